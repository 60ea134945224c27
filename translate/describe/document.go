// Package describe shows a loaded project as its effective configuration: under
// its YAML keys, in file order, with defaults filled in and secrets redacted.
package describe

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/load"
	"kranz/translate/yamlfile"
)

// Document is a project or a service, ready to print as YAML or JSON.
type Document struct {
	root    *yaml.Node
	origins []load.Origin
}

// WithProvenance returns the document with the file that set each field: as a
// comment on its line in YAML, and as a "provenance" list in JSON.
func (d Document) WithProvenance(origins []load.Origin) Document {
	d.origins = origins
	return d
}

// YAML returns the document as a YAML file.
func (d Document) YAML() ([]byte, error) {
	if d.root == nil {
		return []byte("null\n"), nil
	}
	sources := make(map[string]string, len(d.origins))
	for _, origin := range d.origins {
		sources[shortPath(origin.Field)] = strings.Join(strings.Fields(origin.Source), " ")
	}
	root := yamlfile.Clone(d.root) // Dump strips the tags that JSON needs
	annotate(root, "", sources)
	return yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

// shortPath gives one path to the two ways of writing a service's command.
func shortPath(field string) string {
	if service, ok := strings.CutSuffix(field, ".lifecycle.start.command"); ok {
		return service + ".command"
	}
	return field
}

// annotate puts a comment on each field of a mapping that has a source.
func annotate(mapping *yaml.Node, path string, sources map[string]string) {
	for key, value := range yamlfile.Pairs(mapping) {
		source := sources[shortPath(path+key.Value)]
		switch {
		case value.Kind == yaml.MappingNode:
			annotate(value, path+key.Value+".", sources)
		case source == "":
		case value.Kind == yaml.ScalarNode || value.Style == yaml.FlowStyle:
			value.LineComment = "# " + source
		default:
			key.LineComment = "# " + source
		}
	}
}

// MarshalJSON returns the document as one object, with its keys in order.
func (d Document) MarshalJSON() ([]byte, error) {
	if d.root == nil {
		return []byte("null"), nil
	}
	root := *d.root
	if len(d.origins) > 0 {
		root.Content = append(slices.Clip(root.Content), literal("provenance"), listOf(d.origins, func(o load.Origin) *yaml.Node {
			return object(field{"field", literal(o.Field)}, field{"source", literal(o.Source)})
		}))
	}
	return asJSON(&root), nil
}

func asJSON(root *yaml.Node) []byte {
	return yamlfile.AppendJSON(nil, root, func(n *yaml.Node) string {
		if n.Tag == "!!str" {
			return ""
		}
		return n.Value
	})
}
