package edit

import (
	"bytes"
	"cmp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// extend returns the ways to append the one entry of addition to a root field,
// which is made, with comment beside it, if it is missing.
func (d *document) extend(l layout, field string, addition *yaml.Node, comment string) [][]splice {
	top := d.top()
	i := top.find(field)
	if i < 0 {
		return d.append(l, top, single(field, addition), comment)
	}
	switch value := top.inside(i); {
	case value.node.Kind == addition.Kind:
		return d.append(l, value, addition, "")
	case value.node.ShortTag() != "!!null":
		return nil
	case value.node.Value != "" || top.isFlow():
		return [][]splice{{d.replace(l, top, i, addition)}}
	}
	_, end := d.span(top, i)
	return [][]splice{{{end, end, indented(l.render(addition), d.margin(top)+l.indent)}}}
}

// append returns the ways to add an entry: after the last, or else before it,
// for a block scalar that would swallow or lose a line end.
func (d *document) append(l layout, c collection, entry *yaml.Node, comment string) [][]splice {
	last := c.count() - 1
	if last < 0 {
		from := d.offset(c.node)
		from += bytes.IndexAny(d.data[from:], "[{") + 1
		return [][]splice{{{from, from, l.renderFlow(entry)}}}
	}
	from, to := d.span(c, last)
	if c.isFlow() {
		return [][]splice{{{to, to, ", " + l.renderFlow(entry)}}}
	}
	lines := indented(commented(l.render(entry), comment), d.margin(c))
	return [][]splice{{{to, to, lines}}, {{from, from, lines}}}
}

// replace gives a map's entry another value.
func (d *document) replace(l layout, c collection, i int, value *yaml.Node) splice {
	key, old := c.key(i), c.inside(i)
	from, to := d.span(c, i)
	entry := single(key.Value, value)
	if c.isFlow() {
		return splice{from, to, l.renderFlow(entry)}
	}
	lines := l.render(entry)
	if old.isFlow() && old.count() > 0 {
		lines = l.renderFlow(entry) + "\n"
	}
	return splice{from, to, indented(commented(lines, cmp.Or(key.LineComment, old.node.LineComment)), d.margin(c))}
}

// remove undoes append.
func (d *document) remove(c collection, i int) splice {
	from, to := d.span(c, i)
	if !c.isFlow() {
		return splice{from: from, to: to}
	}
	if i > 0 {
		if _, previous := d.span(c, i-1); previous <= from && !bytes.Contains(d.data[previous:from], []byte("#")) {
			return splice{from: previous, to: to}
		}
	}
	return d.removeWithComma(from, to)
}

// removeWithComma removes a flow entry and the comma after it.
func (d *document) removeWithComma(from, to int) splice {
	if rest, ok := bytes.CutPrefix(bytes.TrimLeft(d.data[to:], " \t\r\n"), []byte(",")); ok {
		to = len(d.data) - len(bytes.TrimLeft(rest, " "))
	}
	return splice{from: from, to: to}
}

func commented(lines, comment string) string {
	if comment == "" {
		return lines
	}
	return strings.Replace(lines, "\n", " "+comment+"\n", 1)
}

func indented(lines string, margin int) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", margin))
		}
		out.WriteString(line)
	}
	return out.String()
}
