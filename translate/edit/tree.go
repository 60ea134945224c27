package edit

import (
	"maps"
	"math"
	"slices"
	"strconv"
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

// orderedLike returns a copy of a tree in which the keys that each map shares
// with its counterpart in model are in the model's order.
func orderedLike(n, model *yaml.Node) *yaml.Node {
	if n == nil || model == nil || n.Kind != yaml.MappingNode || model.Kind != yaml.MappingNode {
		return n
	}
	out := &yaml.Node{Kind: n.Kind, Content: slices.Clone(n.Content)}
	own, known := fields(n), fields(model)
	slot := 0
	for pair := range slices.Chunk(model.Content, 2) {
		if value := own[pair[0].Value]; value != nil {
			for known[n.Content[slot].Value] == nil {
				slot += 2
			}
			out.Content[slot], out.Content[slot+1] = pair[0], orderedLike(value, pair[1])
			slot += 2
		}
	}
	return out
}

// same is equal but for the order of keys.
func same(a, b *yaml.Node) bool {
	if a == nil || b == nil || a.Kind != b.Kind || a.Kind == yaml.ScalarNode || len(a.Content) != len(b.Content) {
		return equal(a, b)
	}
	if a.Kind == yaml.MappingNode {
		return maps.EqualFunc(fields(a), fields(b), same)
	}
	return slices.EqualFunc(a.Content, b.Content, same)
}

// literal returns a scalar as JSON spells it, or "" if it is a string there.
// A number that would not come back from a client as it went, such as 0755,
// 1.20 or a 19-digit id, is a string.
func literal(n *yaml.Node) string {
	switch n.ShortTag() {
	case "!!null":
		return "null"
	case "!!bool", "!!int", "!!float":
		if value := strings.ToLower(n.Value); value == "true" || value == "false" {
			return value
		}
		if survivesAsFloat(n.Value) {
			return n.Value
		}
	}
	return ""
}

// survivesAsFloat keeps to the range in which no common JSON encoder uses an exponent.
func survivesAsFloat(number string) bool {
	f, err := strconv.ParseFloat(number, 64)
	return number == "0" || err == nil && 1e-4 <= math.Abs(f) && math.Abs(f) < 1e15 && strconv.FormatFloat(f, 'f', -1, 64) == number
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
