package scaffold

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v4"
)

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// mapping takes keys and values in turn.
func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

// entries yields the keys and values of a map. Anything else, nil too, has none.
func entries(m *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if m == nil || m.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(m.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// get returns the value of a key, or nil. The map may be nil too.
func get(m *yaml.Node, key string) *yaml.Node {
	for name, value := range entries(m) {
		if name.Value == key {
			return value
		}
	}
	return nil
}

// scalar returns the text of a node, or "" if it is missing, null or a collection.
func scalar(n *yaml.Node) string {
	if n == nil || n.ShortTag() == "!!null" {
		return ""
	}
	return n.Value
}

// list returns the items of a list. Anything else, nil too, has none.
func list(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// items returns the texts of a list, or the keys of a map.
func items(n *yaml.Node) []string {
	var all []string
	for _, item := range list(n) {
		all = append(all, scalar(item))
	}
	for key := range entries(n) {
		all = append(all, key.Value)
	}
	return all
}

// set adds a key that the map does not have yet, and returns its value.
func set(m *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	m.Content = append(m.Content, text(key), value)
	return value
}

// values returns the values of a map, which may be nil.
func values(m *yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for i := 1; m != nil && i < len(m.Content); i += 2 {
		all = append(all, m.Content[i])
	}
	return all
}
