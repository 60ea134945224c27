package yamlfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// What the aliases of one file may expand to.
const (
	maxAliasNodes = 100_000
	maxAliasBytes = 4 * config.MaxFileSize
)

// weight is the size of a node once its aliases are expanded.
type weight struct{ nodes, bytes int }

func (w *weight) add(other weight) {
	w.nodes += other.nodes
	w.bytes += other.bytes
}

// checker visits each written node once. It weighs aliases without expanding
// them, so a bomb costs no more than its text.
type checker struct {
	path    string
	unmask  *strings.Replacer
	weights map[*yaml.Node]weight // of anchors that are complete
	aliased weight
	refused bool
	faults  []config.Diagnostic
}

func (c *checker) fail(at *yaml.Node, message, hint string) {
	if len(c.faults) < config.MaxFaults {
		c.faults = append(c.faults, fault(c.path, at, message, hint))
	}
}

func (c *checker) walk(n *yaml.Node) weight {
	if c.unmask != nil {
		for _, text := range []*string{&n.Value, &n.HeadComment, &n.LineComment, &n.FootComment} {
			if *text != "" {
				*text = c.unmask.Replace(*text)
			}
		}
	}
	if n.Kind == yaml.AliasNode {
		return c.alias(n)
	}
	w := weight{nodes: 1, bytes: len(n.Value)}
	for _, child := range n.Content {
		w.add(c.walk(child))
	}
	if n.Kind == yaml.MappingNode {
		c.keys(n)
	}
	if n.Anchor != "" {
		c.weights[n] = w
	}
	return w
}

func (c *checker) alias(n *yaml.Node) weight {
	if c.refused {
		return weight{}
	}
	w, complete := c.weights[n.Alias]
	c.aliased.add(w)
	switch {
	case !complete:
		c.fail(n, fmt.Sprintf("alias *%s is inside its own anchor", n.Value), "")
	case c.aliased.nodes > maxAliasNodes:
		c.fail(n, "aliases expand to more than 100,000 nodes", "")
	case c.aliased.bytes > maxAliasBytes:
		c.fail(n, "aliases expand to more than 16 MiB", "")
	default:
		return w
	}
	c.refused = true
	return weight{}
}

func (c *checker) keys(mapping *yaml.Node) {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		written, key := mapping.Content[i], target(mapping.Content[i])
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.fail(mapping, "a key must be plain text", `Quote a value that starts with "{{".`)
		case isMerge(key):
			for _, source := range mergeSources(mapping.Content[i+1]) {
				if target(source).Kind != yaml.MappingNode {
					c.fail(source, `"<<" takes a map or a list of maps`, "")
				}
			}
		case repeated:
			c.fail(written, fmt.Sprintf("duplicate key %q, first set on line %d", key.Value, first), "Remove or rename one of them.")
		default:
			lines[key.Value] = written.Line
		}
	}
}
