package edit

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v4"
)

// collection is a map or a list as written. The parser says only where nodes
// start, so an entry's end is worked out from the start of what follows it.
type collection struct {
	node *yaml.Node
	// limit is the first line, counted from 0, that lies beyond a block collection.
	limit int
}

func (d *document) top() collection {
	limit := d.written.Line
	for ; limit < len(d.lines)-1; limit++ {
		if line := d.line(limit) + " "; strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "... ") {
			break
		}
	}
	return collection{d.written, limit}
}

func (c collection) isFlow() bool { return c.node.Style&yaml.FlowStyle != 0 }

// stride is the number of nodes in an entry.
func (c collection) stride() int {
	if c.node.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}

func (c collection) count() int { return len(c.node.Content) / c.stride() }

// key returns the first node of an entry.
func (c collection) key(i int) *yaml.Node { return c.node.Content[i*c.stride()] }

// find returns the index of a map's key, or -1.
func (c collection) find(name string) int {
	if c.node.Kind == yaml.MappingNode {
		for i := range c.count() {
			if key := c.key(i); key.Kind == yaml.ScalarNode && key.Value == name && key.ShortTag() != "!!merge" {
				return i
			}
		}
	}
	return -1
}

func (c collection) limitOf(i int) int {
	if i+1 < c.count() {
		return c.key(i+1).Line - 1
	}
	return c.limit
}

// inside returns the value of a map's entry.
func (c collection) inside(i int) collection { return collection{c.node.Content[2*i+1], c.limitOf(i)} }

// margin returns the indentation of a block collection's entries.
func (d *document) margin(c collection) int {
	line := c.key(0).Line - 1
	for c.node.Kind == yaml.SequenceNode && line > 0 && !strings.HasPrefix(strings.TrimSpace(d.line(line)), "-") {
		line--
	}
	return d.indent(line)
}

// span returns the bytes of an entry: whole lines in a block collection.
func (d *document) span(c collection, i int) (from, to int) {
	if c.isFlow() {
		from = d.offset(c.key(i))
		// A long key is written as "? KEY".
		if before, explicit := bytes.CutSuffix(bytes.TrimRight(d.data[:from], " "), []byte("?")); explicit {
			from = len(before)
		}
		return from, d.flowEnd(from)
	}
	first, limit, margin := min(c.key(i).Line, len(d.lines)-1)-1, c.limitOf(i), d.margin(c)
	last := max(first, limit-1)
	for ; last > first; last-- {
		if text := strings.TrimSpace(d.line(last)); text != "" && text[0] != '#' {
			break
		}
	}
	// Comments that follow are the entry's own for as long as they are indented under it.
	for line := last + 1; line < limit; line++ {
		if strings.TrimSpace(d.line(line)) == "" {
			continue
		}
		if d.indent(line) <= margin {
			break
		}
		last = line
	}
	return d.lines[first], d.lines[last+1]
}

// flowEnd returns the end of the flow entry that starts at from, before any
// space or comment that follows it.
func (d *document) flowEnd(from int) int {
	end, depth, tokenStart := from, 0, true
	for i := from; i < len(d.data); i++ {
		switch b := d.data[i]; {
		case isSpace(b):
			continue
		case b == '#' && i > 0 && isSpace(d.data[i-1]):
			length := bytes.IndexAny(d.data[i:], lineBreaks)
			if length < 0 {
				return end
			}
			i += length
			continue
		case tokenStart && (b == '"' || b == '\''):
			// A doubled single quote reads as two strings in a row, to the same effect.
			for i++; i < len(d.data)-1 && d.data[i] != b; i++ {
				if b == '"' && d.data[i] == '\\' {
					i++
				}
			}
		case tokenStart && (b == '&' || b == '!' || b == '?'):
			// An anchor, a tag or the mark of a key comes before its token.
			for i+1 < len(d.data) && !isSpace(d.data[i+1]) && !strings.ContainsRune(",[]{}", rune(d.data[i+1])) {
				i++
			}
		case depth == 0 && (b == ',' || b == ']' || b == '}'):
			return end
		case b == '[' || b == '{':
			depth, tokenStart = depth+1, true
		case b == ']' || b == '}':
			depth--
		case b == ':':
			tokenStart = tokenStart || i+1 < len(d.data) && isSpace(d.data[i+1])
		default:
			tokenStart = b == ','
		}
		end = min(i+1, len(d.data))
	}
	return end
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }
