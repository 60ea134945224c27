package edit

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text(key), value}}
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// fields returns a map's values by key. Anything else, nil included, has none.
func fields(m *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	if m != nil && m.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(m.Content, 2) {
			values[pair[0].Value] = pair[1]
		}
	}
	return values
}

func child(m *yaml.Node, key string) *yaml.Node { return fields(m)[key] }

// without returns a map less one key. Nothing, or null, counts as an empty map.
func without(m *yaml.Node, key string) *yaml.Node {
	rest := &yaml.Node{Kind: yaml.MappingNode}
	switch {
	case m == nil || m.ShortTag() == "!!null":
		return rest
	case m.Kind != yaml.MappingNode:
		return m
	}
	for pair := range slices.Chunk(m.Content, 2) {
		if pair[0].Value != key {
			rest.Content = append(rest.Content, pair...)
		}
	}
	return rest
}

// literal returns a scalar as JSON spells it, or "" if it is a string there.
// A number that JSON cannot spell, such as 0755, is a string.
func literal(n *yaml.Node) string {
	switch n.ShortTag() {
	case "!!null":
		return "null"
	case "!!bool", "!!int", "!!float":
		if value := strings.ToLower(n.Value); value == "true" || value == "false" {
			return value
		}
		if n.Value != "" && strings.Trim(n.Value, "0123456789+-.eE") == "" && json.Valid([]byte(n.Value)) {
			return n.Value
		}
	}
	return ""
}

// equal reports whether two trees are the same JSON, in the same order.
func equal(a, b *yaml.Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		spelling := literal(a)
		return spelling == literal(b) && (spelling != "" || a.Value == b.Value)
	}
	for i, item := range a.Content {
		if isKey(a, i) && item.Value != b.Content[i].Value || !isKey(a, i) && !equal(item, b.Content[i]) {
			return false
		}
	}
	return true
}

func isKey(parent *yaml.Node, i int) bool { return parent.Kind == yaml.MappingNode && i%2 == 0 }
