package tui

import (
	"slices"
	"strings"

	"kranz/tui/text"
)

// The help is two such columns, which fit 80×24 whole.
const helpKeyWidth, helpColumnWidth = 9, 37

// helpRow is some keys and what they do, or a heading.
type helpRow struct {
	heading, help string
	keys          []string
}

// helpRows gives each binding that has help a row. The keys of one without join the row above.
func helpRows(table []binding) (rows []helpRow) {
	for _, b := range table {
		if b.section != "" {
			rows = append(rows, helpRow{heading: b.section})
		}
		if b.help != "" {
			rows = append(rows, helpRow{help: b.help})
		}
		if last := len(rows) - 1; last >= 0 && !slices.Contains(rows[last].keys, b.keys[0]) {
			rows[last].keys = append(rows[last].keys, b.keys[0])
		}
	}
	return rows
}

func (s *session) showHelp() {
	a := s.app
	var sections [][]text.Line
	for _, row := range helpRows(s.keys) {
		if row.heading != "" {
			sections = append(sections, []text.Line{text.New(a.look.Bold, row.heading)})
			continue
		}
		keys := text.New(a.look.Accent, strings.Join(row.keys, " "))
		line := keys.Left(max(helpKeyWidth, keys.Width()+2)).Add(a.look.Normal, row.help)
		sections[len(sections)-1] = append(sections[len(sections)-1], line)
	}
	a.open(&sheet{title: "Keys", tight: true, body: func(width int) []text.Line {
		if width < 2*helpColumnWidth+2 {
			return spaced(sections)
		}
		half := (len(sections) + 1) / 2
		left, right := spaced(sections[:half]), spaced(sections[half:])
		lines := make([]text.Line, max(len(left), len(right)))
		copy(lines, left)
		for i, line := range right {
			lines[i] = lines[i].Left(helpColumnWidth + 2).Then(line)
		}
		return lines
	}})
}

// spaced joins paragraphs with a blank line between them.
func spaced(paragraphs [][]text.Line) (lines []text.Line) {
	for i, paragraph := range paragraphs {
		if i > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, paragraph...)
	}
	return lines
}
