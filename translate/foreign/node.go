package foreign

import (
	"strconv"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// node returns a new node that errors will place where at is.
func (c *conversion) node(at *yaml.Node, kind yaml.Kind, tag, value string) *yaml.Node {
	n := &yaml.Node{Kind: kind, Tag: tag, Value: value, Line: at.Line, Column: at.Column}
	if file, ok := c.result.Files[at]; ok {
		c.result.Files[n] = file
	}
	return n
}

func (c *conversion) str(at *yaml.Node, value string) *yaml.Node {
	return c.node(at, yaml.ScalarNode, "!!str", value)
}

func (c *conversion) integer(at *yaml.Node, value int) *yaml.Node {
	return c.node(at, yaml.ScalarNode, "!!int", strconv.Itoa(value))
}

func (c *conversion) yes(at *yaml.Node) *yaml.Node {
	return c.node(at, yaml.ScalarNode, "!!bool", "true")
}

func (c *conversion) mapping(at *yaml.Node) *yaml.Node {
	return c.node(at, yaml.MappingNode, "!!map", "")
}

func (c *conversion) list(at *yaml.Node, items ...*yaml.Node) *yaml.Node {
	n := c.node(at, yaml.SequenceNode, "!!seq", "")
	n.Content = items
	return n
}

// put adds an entry to a mapping, unless the value is nil or an empty collection.
func (c *conversion) put(m *yaml.Node, key string, value *yaml.Node) {
	if value != nil && (value.Kind == yaml.ScalarNode || len(value.Content) > 0) {
		m.Content = append(m.Content, c.str(value, key), value)
	}
}

// single returns a mapping of one entry.
func (c *conversion) single(key string, value *yaml.Node) *yaml.Node {
	m := c.mapping(value)
	c.put(m, key, value)
	return m
}

// child returns the value at a path of keys, or nil if it is missing or blank.
func child(m *yaml.Node, path ...string) *yaml.Node {
	if value := yamlfile.Get(m, path...); value != nil && !isBlank(value) {
		return value
	}
	return nil
}

// isBlank reports a null or an empty string, which Process Compose takes as unset.
func isBlank(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Value == "" || n.ShortTag() == "!!null")
}

// walk visits n and every value below it, but no keys.
func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for i, item := range n.Content {
		if !yamlfile.IsKey(n, i) {
			walk(item, visit)
		}
	}
}
