package yamlfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// What the aliases of one file may expand to.
const (
	maxAliasNodes = 100_000
	maxAliasBytes = 4 * config.MaxFileSize
)

// resolved is what a node means, with the size that it has once its aliases are expanded.
type resolved struct {
	node         *yaml.Node
	nodes, bytes int
}

// resolver visits each written node once. An alias shares its anchor's node and is
// only weighed, so a bomb costs no more than its text.
type resolver struct {
	path    string
	unmask  *strings.Replacer
	anchors map[*yaml.Node]resolved // those that are complete
	aliased resolved                // the size of all aliases so far
	refused bool
	faults  config.Diagnostics
}

func (r *resolver) fail(at *yaml.Node, hint, format string, args ...any) {
	r.faults.Add(config.Fault(Position(r.path, at), hint, format, args...))
}

func (r *resolver) resolve(n *yaml.Node) resolved {
	if r.unmask != nil {
		for _, text := range []*string{&n.Value, &n.HeadComment, &n.LineComment, &n.FootComment} {
			if *text != "" {
				*text = r.unmask.Replace(*text)
			}
		}
	}
	if n.Kind == yaml.AliasNode {
		return r.alias(n)
	}
	out := resolved{node: n, nodes: 1, bytes: len(n.Value)}
	content := make([]*yaml.Node, len(n.Content))
	for i, written := range n.Content {
		child := r.resolve(written)
		content[i] = child.node
		out.nodes += child.nodes
		out.bytes += child.bytes
	}
	if n.Kind == yaml.MappingNode {
		content = r.entries(n, content)
	}
	if !slices.Equal(content, n.Content) {
		out.node = new(*n)
		out.node.Content = content
	}
	if n.Anchor != "" {
		r.anchors[n] = out
	}
	return out
}

func (r *resolver) alias(n *yaml.Node) resolved {
	anchor, complete := r.anchors[n.Alias]
	r.aliased.nodes += anchor.nodes
	r.aliased.bytes += anchor.bytes
	switch {
	case r.refused:
	case !complete:
		r.fail(n, "", "alias *%s is inside its own anchor", n.Value)
	case r.aliased.nodes > maxAliasNodes:
		r.fail(n, "", "aliases expand to more than 100,000 nodes")
	case r.aliased.bytes > maxAliasBytes:
		r.fail(n, "", "aliases expand to more than 16 MiB")
	default:
		return anchor
	}
	r.refused = true
	return resolved{node: Map()}
}

// entries checks the keys of a written map, given its resolved content, and puts
// merged entries where their "<<" stood. The map's own keys win, then the earlier source.
func (r *resolver) entries(written *yaml.Node, content []*yaml.Node) []*yaml.Node {
	lines := make(map[string]int, len(content)/2)
	for i := 0; i < len(content); i += 2 {
		switch key := content[i]; {
		case key.Kind != yaml.ScalarNode:
			r.fail(written, `Quote a value that starts with "{{".`, "a key must be plain text")
		case isMerge(key):
		case lines[key.Value] != 0:
			r.fail(written.Content[i], "Remove or rename one of them.", "duplicate key %q, first set on line %d", key.Value, lines[key.Value])
		default:
			lines[key.Value] = written.Content[i].Line
		}
	}
	if len(lines) == len(content)/2 {
		return content // it has no "<<"
	}
	var merged []*yaml.Node
	for i := 0; i < len(content); i += 2 {
		key, value := content[i], content[i+1]
		if !isMerge(key) {
			merged = append(merged, key, value)
			continue
		}
		if value.Kind != yaml.SequenceNode {
			value = List(value)
		}
		for _, source := range value.Content {
			if source.Kind != yaml.MappingNode {
				r.fail(written.Content[i+1], "", `"<<" takes a map or a list of maps`)
			}
			for key, value := range Pairs(source) {
				if lines[key.Value] == 0 {
					lines[key.Value] = key.Line
					merged = append(merged, key, value)
				}
			}
		}
	}
	return merged
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }
