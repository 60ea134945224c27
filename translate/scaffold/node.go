package scaffold

import "go.yaml.in/yaml/v4"

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// mapping takes keys and values in turn.
func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

// get returns the value of a key, or nil. The map may be nil too.
func get(m *yaml.Node, key string) *yaml.Node {
	for i := 1; m != nil && m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
		if m.Content[i-1].Value == key {
			return m.Content[i]
		}
	}
	return nil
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
