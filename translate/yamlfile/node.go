package yamlfile

import (
	"iter"

	"go.yaml.in/yaml/v4"
)

// Scalar returns a single value with a tag such as !!int.
func Scalar(tag, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: value}
}

// Text returns a string.
func Text(value string) *yaml.Node { return Scalar("!!str", value) }

// Map returns a map of keys and values, which are given in turn.
func Map(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

// List returns a list.
func List(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

// Pairs iterates over the keys and values of a map. Anything else, nil included, has none.
func Pairs(m *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 1; m != nil && m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
			if !yield(m.Content[i-1], m.Content[i]) {
				return
			}
		}
	}
}

// Entry returns the key with this name in a map, and its value, or nils.
func Entry(m *yaml.Node, name string) (key, value *yaml.Node) {
	for key, value := range Pairs(m) {
		if key.Value == name {
			return key, value
		}
	}
	return nil, nil
}

// Get returns the value at a path of keys, or nil.
func Get(n *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		_, n = Entry(n, name)
	}
	return n
}

// IsKey reports whether the child at index i is the key of an entry.
func IsKey(parent *yaml.Node, i int) bool { return parent.Kind == yaml.MappingNode && i%2 == 0 }

// Clone returns a copy of a tree that shares no node with it, or within itself.
func Clone(n *yaml.Node) *yaml.Node {
	copied := *n
	copied.Content = nil
	for _, child := range n.Content {
		copied.Content = append(copied.Content, Clone(child))
	}
	return &copied
}
