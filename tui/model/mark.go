package model

import (
	"cmp"
	"slices"

	"kranz/units/logs"
)

// Mark says why a line of a Scrollback stands out.
type Mark int

// The marks.
const (
	NoMark Mark = iota
	// PlaceMark is on a line that the user has gone to, such as a match.
	PlaceMark
	// ErrorMark is on the first line of an error, and selects all of it.
	ErrorMark
	// LineMark selects one line, which the keys move.
	LineMark
	// RangeMark selects the lines between that one and an anchor.
	RangeMark
)

// Marked returns the marked line, or -1.
func (b *Scrollback) Marked() int {
	if b.Mark == NoMark {
		return -1
	}
	return b.cursor
}

// Selecting reports whether the keys move the mark, and not the view.
func (b *Scrollback) Selecting() bool { return b.Mark == LineMark || b.Mark == RangeMark }

// Selected returns the indices of the selected lines, in order.
func (b *Scrollback) Selected() (lines []int) {
	switch b.Mark {
	case ErrorMark:
		return b.errorAt(b.cursor)
	case LineMark, RangeMark:
		for i := min(b.anchor, b.cursor); i <= max(b.anchor, b.cursor); i++ {
			lines = append(lines, i)
		}
	}
	return lines
}

// errorAt returns the lines of the error that begins at one. Other output may lie between them.
func (b *Scrollback) errorAt(first int) []int {
	lines, head := []int{first}, &b.Lines[first]
	for i := first + 1; i < len(b.Lines); i++ {
		switch e := &b.Lines[i]; {
		case e.Stream != head.Stream || e.Run != head.Run || e.Source != head.Source:
		case e.Begins || e.Level != head.Level:
			return lines
		default:
			lines = append(lines, i)
		}
	}
	return lines
}

// Place returns the line that the user is at: the marked one if it is in view, or else the last in view.
func (b *Scrollback) Place(v View) (line int, marked bool) {
	bottom, _ := b.Bottom()
	if at := b.Marked(); at >= 0 && at <= bottom && at >= b.top(v) {
		return at, true
	}
	return bottom, false
}

// Origin returns the line at which a search in direction -1 or 1 begins.
func (b *Scrollback) Origin(direction int, v View) int {
	switch at, marked := b.Place(v); {
	case marked:
		return at + direction
	case direction < 0:
		return at
	}
	return b.top(v)
}

// Find returns the first of some lines that is wanted, going from one in direction -1 or 1, or else -1.
func Find(lines []logs.Event, from, direction int, wanted func(logs.Event) bool) int {
	for i := from; i >= 0 && i < len(lines); i += direction {
		if wanted(lines[i]) {
			return i
		}
	}
	return -1
}

// Put marks a line and holds the view where it is.
func (b *Scrollback) Put(mark Mark, line int) {
	if line >= 0 {
		b.Mark, b.cursor, b.anchor, b.Held = mark, line, line, true
	}
}

// Center marks a line, and holds the view around it or around all of its error.
func (b *Scrollback) Center(mark Mark, line int, v View) {
	b.Put(mark, line)
	b.ShowMark(v)
}

// ShowMark moves the view to the marked line, and to what is selected below it.
func (b *Scrollback) ShowMark(v View) {
	line, rows := b.cursor, 0
	for i := range slices.Max(append(b.Selected(), line)) - line + 1 {
		if rows < v.Height {
			rows += v.Rows(b.Lines[line+i])
		}
	}
	b.showFrom(line, max(v.Height-rows, 0)/2, v)
}

// MoveMark moves the end of the selection to a line, or as near as Lines go, and keeps it in view.
// It reports whether the bound of a selection has stopped it short.
func (b *Scrollback) MoveMark(line int, v View) (full bool) {
	line = max(0, min(line, len(b.Lines)-1))
	if b.Mark == LineMark {
		b.anchor = line
	}
	b.cursor = b.farthest(line)
	if b.cursor >= b.bottom {
		b.bottom, b.below = b.cursor, 0
	} else if b.cursor < b.top(v) {
		b.showFrom(b.cursor, 0, v)
	}
	return b.cursor != line
}

// farthest returns the line nearest to one that a selection can reach from the anchor.
func (b *Scrollback) farthest(line int) int {
	direction := cmp.Compare(line, b.anchor)
	at, bytes := b.anchor, len(b.Lines[b.anchor].Raw)
	for count := 1; at != line && count < MaxLines; count++ {
		bytes += len(b.Lines[at+direction].Raw)
		if bytes > maxBytes {
			break
		}
		at += direction
	}
	return at
}

// Extend adds the page that goes on from Lines in direction -1 or 1, and is MoveMark to its far end.
func (b *Scrollback) Extend(page []logs.Event, direction int, v View) (full bool) {
	if direction < 0 {
		b.prepend(page)
	} else {
		b.Lines = append(b.Lines, page...)
	}
	full = b.MoveMark(direction*len(b.Lines), v)
	b.trimBack()
	b.trimFront()
	return full
}

// showFrom puts a line so many rows below the top of the view, as far as Lines allow.
func (b *Scrollback) showFrom(line, above int, v View) {
	b.bottom, b.below = line, 0
	b.move(v.Height-above-v.Rows(b.Lines[line]), v)
	b.fill(v)
}

// top returns the first line that begins in view, or the one that fills it.
func (b *Scrollback) top(v View) int {
	bottom, below := b.Bottom()
	rows := -below
	for i := bottom; i >= 0; i-- {
		rows += v.Rows(b.Lines[i])
		if rows > v.Height {
			return min(i+1, bottom)
		}
	}
	return 0
}

// kept returns the first and last of the lines that trimming must leave.
func (b *Scrollback) kept() (first, last int) {
	if b.Selecting() {
		return min(b.bottom-margin, b.anchor, b.cursor), max(b.bottom, b.anchor, b.cursor)
	}
	return b.bottom - margin, b.bottom
}

// shift follows a change in the number of lines before the view, and drops a mark that is no longer among Lines.
func (b *Scrollback) shift(lines int) {
	b.bottom, b.cursor, b.anchor = b.bottom+lines, b.cursor+lines, b.anchor+lines
	if b.cursor < 0 || b.cursor >= len(b.Lines) {
		b.Mark = NoMark
	}
}
