package edit

import (
	"errors"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"kranz/translate/yamlfile"
)

// layout is how new YAML is written.
type layout struct {
	indent int
	// compact lists have their dashes under the key.
	compact bool
	// quoted puts every value in double quotes, which is safe in any place.
	quoted bool
}

// shortList is the most text that a list keeps on one line.
const shortList = 60

// Encode writes a whole tree in the style of an edit, and checks that it reads back.
func Encode(root *yaml.Node) ([]byte, error) {
	for _, quoted := range []bool{false, true} {
		data := []byte(layout{indent: 2, quoted: quoted}.render(root))
		if again, err := yamlfile.Parse("", data); err == nil && equal(root, again) {
			return data, nil
		}
	}
	return nil, errors.New("the configuration is too large, or holds text that is not UTF-8")
}

// layoutOf returns the layout of a file's first nested map and first list.
func layoutOf(root *yaml.Node) layout {
	l := layout{indent: 2}
	var sawMap, sawList bool
	var visit func(*yaml.Node)
	visit = func(m *yaml.Node) {
		for key, value := range yamlfile.Pairs(m) {
			switch {
			case value.Style&yaml.FlowStyle != 0 || len(value.Content) == 0:
			case value.Kind == yaml.MappingNode:
				if !sawMap {
					// The encoder takes widths from 2 to 9.
					l.indent, sawMap = min(max(value.Content[0].Column-key.Column, 2), 9), true
				}
				visit(value)
			case !sawList:
				l.compact, sawList = value.Column == key.Column, true
			}
		}
	}
	visit(root)
	return l
}

// render returns a collection as lines with no margin.
func (l layout) render(n *yaml.Node) string { return l.dump(l.styled(n, false)) }

// renderBlock is render with a line for each entry, even of a short list.
func (l layout) renderBlock(n *yaml.Node) string {
	styled := l.styled(n, false)
	styled.Style = 0
	return l.dump(styled)
}

// renderFlow returns a collection's entries on one line, with no brackets around them.
func (l layout) renderFlow(n *yaml.Node) string {
	line := strings.TrimSpace(l.dump(l.styled(n, true)))
	return line[min(1, len(line)):max(len(line)-1, 0)]
}

// dump returns nothing for what cannot be encoded, which then fails to read back.
func (l layout) dump(n *yaml.Node) string {
	data, _ := yaml.Dump(n, yaml.WithIndent(l.indent), yaml.WithCompactSeqIndent(l.compact), yaml.WithLineWidth(-1))
	return string(data)
}

// styled copies a tree, without its comments and tags, and picks each node's style.
func (l layout) styled(n *yaml.Node, flow bool) *yaml.Node {
	if n.Kind == yaml.ScalarNode {
		return l.scalar(n, flow)
	}
	out := &yaml.Node{Kind: n.Kind}
	if flow = flow || isShortList(n); flow {
		out.Style = yaml.FlowStyle
	}
	for i, item := range n.Content {
		if yamlfile.IsKey(n, i) {
			out.Content = append(out.Content, styledKey(item.Value))
		} else {
			out.Content = append(out.Content, l.styled(item, flow))
		}
	}
	return out
}

func isShortList(n *yaml.Node) bool {
	length := 0
	for _, item := range n.Content {
		if length += len(item.Value) + len(", "); item.Kind != yaml.ScalarNode {
			return false
		}
	}
	return n.Kind == yaml.SequenceNode && length <= shortList
}

func styledKey(name string) *yaml.Node {
	key := yamlfile.Text(name)
	if strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("_-./", r)
	}) {
		key.Style = yaml.DoubleQuotedStyle
	}
	return key
}

func (l layout) scalar(n *yaml.Node, flow bool) *yaml.Node {
	switch n.ShortTag() {
	case "!!null":
		return yamlfile.Scalar("!!null", "null")
	case "!!bool", "!!int", "!!float":
		return yamlfile.Scalar(n.ShortTag(), n.Value)
	}
	out := yamlfile.Text(n.Value)
	unusual := strings.ContainsFunc(n.Value, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	multiline := strings.Contains(n.Value, "\n")
	// A block that began or ended with blank lines would blur where its entry ends.
	tidy := strings.TrimSpace(n.Value) == strings.TrimSuffix(n.Value, "\n") && n.Value != "\n"
	switch {
	case l.quoted, unusual, multiline && (flow || !tidy):
		out.Style = yaml.DoubleQuotedStyle
	case multiline:
		out.Style = yaml.LiteralStyle
	}
	return out
}
