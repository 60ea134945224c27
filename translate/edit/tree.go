package edit

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// single returns a map of one entry.
func single(key string, value *yaml.Node) *yaml.Node { return yamlfile.Map(yamlfile.Text(key), value) }

// fields returns a map's values by key. Anything else, nil included, has none.
func fields(m *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for key, value := range yamlfile.Pairs(m) {
		values[key.Value] = value
	}
	return values
}

// without returns a map less one key. Nothing, or null, counts as an empty map.
func without(m *yaml.Node, name string) *yaml.Node {
	if m != nil && m.Kind != yaml.MappingNode && m.ShortTag() != "!!null" {
		return m
	}
	rest := yamlfile.Map()
	for key, value := range yamlfile.Pairs(m) {
		if key.Value != name {
			rest.Content = append(rest.Content, key, value)
		}
	}
	return rest
}

// orderLike puts the keys that each map of a tree shares with its counterpart in model in the model's order.
func orderLike(n, model *yaml.Node) {
	own, known := fields(n), fields(model)
	slot := 0
	for key, counterpart := range yamlfile.Pairs(model) {
		if value := own[key.Value]; value != nil {
			for known[n.Content[slot].Value] == nil {
				slot += 2
			}
			orderLike(value, counterpart)
			n.Content[slot], n.Content[slot+1] = key, value
			slot += 2
		}
	}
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
		if yamlfile.IsKey(a, i) && item.Value != b.Content[i].Value || !yamlfile.IsKey(a, i) && !equal(item, b.Content[i]) {
			return false
		}
	}
	return true
}
