package main

import (
	"fmt"
	"slices"

	"kranz/tui/text"
)

// region is the last lines of a terminal, redrawn in place.
type region struct {
	*stream
	drawn []string
}

// draw replaces the region's lines. Nothing may wrap or scroll away, or the
// cursor could not get back to the first of them.
func (r *region) draw(lines []string) error {
	columns, rows := r.size()
	if room := max(rows-1, 2); len(lines) > room {
		lines = append(lines[:room-1:room-1], r.paint(dim, fmt.Sprintf("… and %d more", len(lines)-room+1)))
	}
	if slices.Equal(lines, r.drawn) {
		return nil
	}
	r.text("\r") // the terminal may have echoed ^C
	if len(r.drawn) > 0 {
		r.text(fmt.Sprintf("\x1b[%dA", len(r.drawn)))
	}
	for _, line := range lines {
		if width(line) >= columns {
			line = text.Plain(line).Clip(columns - 1).String()
		}
		r.text(line + "\x1b[K\n")
	}
	r.text("\x1b[J")
	r.drawn = lines
	return r.Flush()
}
