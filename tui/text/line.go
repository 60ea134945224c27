// Package text is styled text, measured in terminal cells. A Line never holds a
// control character and has no markup, so nothing that is put into one can
// affect the terminal or the text around it.
package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/uniseg"

	"kranz/translate/ansi"
)

type span struct {
	text  string
	style tcell.Style
}

// Line is one row of text. Its methods leave it unchanged.
type Line []span

// New returns s in one style. Line breaks and tabs become spaces.
func New(style tcell.Style, s string) Line {
	return Line{{strings.ReplaceAll(ansi.Plain(strings.ReplaceAll(s, "\n", " ")), "\t", " "), style}}
}

// Plain returns s in the default style.
func Plain(s string) Line { return New(tcell.StyleDefault, s) }

// Space returns n blank cells.
func Space(n int) Line { return Line{{text: strings.Repeat(" ", max(n, 0))}} }

// Paragraphs returns the lines of s, wrapped to a width.
func Paragraphs(style tcell.Style, s string, width int) []Line {
	var lines []Line
	for line := range strings.SplitSeq(strings.TrimRight(s, "\n"), "\n") {
		lines = append(lines, New(style, line).Wrap(width)...)
	}
	return lines
}

// Join returns the lines that are not empty as one, with a separator between them.
func Join(separator Line, lines ...Line) Line {
	var joined Line
	for _, l := range lines {
		if l.Width() == 0 {
			continue
		}
		if joined != nil {
			joined = append(joined, separator...)
		}
		joined = append(joined, l...)
	}
	return joined
}

// Add returns l followed by s.
func (l Line) Add(style tcell.Style, s string) Line { return l.Then(New(style, s)) }

// Then returns l followed by more.
func (l Line) Then(more Line) Line { return slices.Concat(l, more) }

// String returns the text without its styles.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].text
	}
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// Width returns the number of cells that l covers.
func (l Line) Width() int {
	total := 0
	for _, s := range l {
		_, width := prefix(s.text, len(s.text)*2)
		total += width
	}
	return total
}

// Clip returns l, cut to a width with an ellipsis if it is wider.
func (l Line) Clip(width int) Line {
	s := l.String()
	if size, _ := prefix(s, width); size == len(s) {
		return l
	} else if width < 1 {
		return nil
	}
	size, _ := prefix(s, width-1)
	parts := l.split(size)
	return parts[0].Then(Line{{"…", parts[1][0].style}})
}

// Left returns l in exactly width cells, padded on the right.
func (l Line) Left(width int) Line {
	l = l.Clip(width)
	return l.Then(Space(width - l.Width()))
}

// Right returns l in exactly width cells, padded on the left.
func (l Line) Right(width int) Line {
	l = l.Clip(width)
	return Space(width - l.Width()).Then(l)
}

// Skip returns l without its first cells.
func (l Line) Skip(cells int) Line {
	size, _ := prefix(l.String(), cells)
	return l.split(size)[1]
}

// Wrap breaks l into at least one row, between words where that wastes little.
func (l Line) Wrap(width int) []Line {
	var breaks []int
	s := l.String()
	for at := 0; ; {
		size, _ := prefix(s[at:], max(width, 4))
		if size == 0 || at+size == len(s) {
			return l.split(breaks...)
		}
		if space := strings.LastIndexByte(s[at:at+size], ' '); space >= size/2 {
			size = space + 1
		}
		at += size
		breaks = append(breaks, at)
	}
}

// Hang wraps body beside a label, and indents its later rows to match.
func Hang(label, body Line, width int) []Line {
	indent := label.Width()
	rows := body.Wrap(width - indent)
	for i := range rows {
		rows[i], label = label.Then(rows[i]), Space(indent)
	}
	return rows
}

// In returns all of l in one style.
func (l Line) In(style tcell.Style) Line { return Line{{l.String(), style}} }

// Mark returns l with the matches of a pattern in a style.
func (l Line) Mark(pattern *regexp.Regexp, style tcell.Style) Line {
	var marked Line
	for i, part := range l.split(slices.Concat(pattern.FindAllStringIndex(l.String(), -1)...)...) {
		if i%2 == 1 {
			part = part.In(style)
		}
		marked = append(marked, part...)
	}
	return marked
}

// split cuts l at ascending byte offsets.
func (l Line) split(offsets ...int) []Line {
	parts := make([]Line, len(offsets)+1)
	part, at := 0, 0
	for _, s := range l {
		for s.text != "" {
			for part < len(offsets) && offsets[part] <= at {
				part++
			}
			size := len(s.text)
			if part < len(offsets) {
				size = min(size, offsets[part]-at)
			}
			parts[part] = append(parts[part], span{s.text[:size], s.style})
			s.text, at = s.text[size:], at+size
		}
	}
	return parts
}

// prefix measures the longest start of s that fits in limit cells.
func prefix(s string, limit int) (size, width int) {
	for size < len(s) {
		cluster, cells := firstCluster(s[size:])
		if width+cells > limit {
			break
		}
		size, width = size+len(cluster), width+cells
	}
	return size, width
}

func firstCluster(s string) (cluster string, cells int) {
	if s[0] < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf) {
		return s[:1], 1
	}
	cluster, _, cells, _ = uniseg.FirstGraphemeClusterInString(s, -1)
	return cluster, cells
}
