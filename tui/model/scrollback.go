package model

import (
	"slices"

	"kranz/units/logs"
)

const (
	// Page is how many lines are fetched from the journal at a time.
	Page = 500
	// MaxLines and maxBytes bound a Scrollback. The journal has the rest.
	MaxLines = 5000
	maxBytes = 8 << 20
	// margin is the lines above the bottom of the view that are always kept: a tall screen's worth.
	margin = 200
)

// View is the space that a Scrollback is shown in.
type View struct {
	Height int
	// Rows returns how many rows a line takes, at least 1.
	Rows func(logs.Event) int
}

// Scrollback is a bounded window onto a log. It shows the newest lines until it is held.
type Scrollback struct {
	Lines []logs.Event
	// MoreBefore and MoreAfter say that the journal goes on beyond Lines.
	MoreBefore, MoreAfter bool
	// Held says that the view stands still. Only then can it have a Mark.
	Held bool
	Mark Mark

	// bottom is the last line in view, and below is how many of its rows are cut off.
	bottom, below int
	// cursor is the marked line, and anchor the other end of a selection.
	cursor, anchor int
}

// NewScrollback returns a window that shows the end of a log.
func NewScrollback(tail []logs.Event) Scrollback {
	b := Scrollback{MoreBefore: len(tail) >= Page}
	b.Append(tail, false)
	return b
}

// NewExcerpt returns a window that is held at one of some lines from within a log.
func NewExcerpt(lines []logs.Event, at int, moreBefore bool, v View) Scrollback {
	b := Scrollback{Lines: lines, MoreBefore: moreBefore, MoreAfter: true, Held: true, bottom: at}
	b.fill(v)
	return b
}

// Append takes in new output, which with gap does not follow on from the output before it.
func (b *Scrollback) Append(lines []logs.Event, gap bool) {
	if b.Held {
		b.MoreAfter = b.MoreAfter || gap
		if !b.MoreAfter {
			b.AddLater(lines)
		}
		return
	}
	if gap {
		*b = Scrollback{MoreBefore: true}
	}
	b.Lines = append(b.Lines, lines...)
	b.bottom, b.below = len(b.Lines)-1, 0
	b.trimFront()
}

// AddLater adds the lines that follow Lines, and leaves the view where it is.
func (b *Scrollback) AddLater(lines []logs.Event) {
	b.Lines = append(b.Lines, lines...)
	b.trimFront()
	b.trimBack()
}

// AddEarlier adds the page that precedes Lines, and leaves the view where it is.
func (b *Scrollback) AddEarlier(page []logs.Event) {
	b.prepend(page)
	b.trimBack()
	b.trimFront()
}

func (b *Scrollback) prepend(page []logs.Event) {
	b.Lines, b.MoreBefore = slices.Concat(page, b.Lines), len(page) >= Page
	b.shift(len(page))
}

// More reports whether the journal goes on beyond Lines in direction -1 or 1.
func (b *Scrollback) More(direction int) bool {
	if direction < 0 {
		return b.MoreBefore
	}
	return b.MoreAfter
}

// excess returns how many lines must go for the rest to fit, given them in the order of keeping.
func (b *Scrollback) excess(nth func(int) *logs.Event) int {
	bytes := 0
	for i := range b.Lines {
		if bytes += len(nth(i).Raw); i == MaxLines || bytes > maxBytes {
			return len(b.Lines) - i
		}
	}
	return 0
}

func (b *Scrollback) trimFront() {
	first, _ := b.kept()
	if n := min(b.excess(func(i int) *logs.Event { return &b.Lines[len(b.Lines)-1-i] }), first); n > 0 {
		clear(b.Lines[:n])
		b.Lines, b.MoreBefore = b.Lines[n:], true
		b.shift(-n)
	}
}

func (b *Scrollback) trimBack() {
	_, last := b.kept()
	if n := min(b.excess(func(i int) *logs.Event { return &b.Lines[i] }), len(b.Lines)-1-last); n > 0 {
		b.Lines, b.MoreAfter = slices.Delete(b.Lines, len(b.Lines)-n, len(b.Lines)), true
		b.shift(0)
	}
}

// Bottom returns the index of the last line in view, and how many of its rows are below the view.
func (b *Scrollback) Bottom() (line, below int) { return min(b.bottom, len(b.Lines)-1), b.below }

// AtEnd reports whether the last of Lines is in view.
func (b *Scrollback) AtEnd() bool { return b.bottom >= len(b.Lines)-1 && b.below == 0 }

// NearStart reports whether the lines before Lines will soon be wanted.
func (b *Scrollback) NearStart() bool { return b.Held && b.bottom < margin }

// NearEnd reports whether the lines after Lines will soon be wanted.
func (b *Scrollback) NearEnd() bool { return len(b.Lines)-b.bottom < margin }

// Release shows the newest of Lines again, and keeps doing so.
func (b *Scrollback) Release() {
	b.Held, b.Mark = false, NoMark
	b.Append(nil, false)
}

// Scroll moves the view by some rows, up if they are negative. Leaving the end holds it.
func (b *Scrollback) Scroll(rows int, v View) {
	if b.bottom < 0 && rows <= 0 || len(b.Lines) == 0 {
		return
	}
	b.move(rows, v)
	if rows < 0 {
		b.fill(v)
	}
	b.Held = b.Held || !b.AtEnd()
}

func (b *Scrollback) move(rows int, v View) {
	for b.below -= rows; b.below < 0 && b.bottom < len(b.Lines)-1; {
		b.bottom++
		b.below += v.Rows(b.Lines[b.bottom])
	}
	for b.below = max(b.below, 0); b.bottom > 0 && b.below >= v.Rows(b.Lines[b.bottom]); b.bottom-- {
		b.below -= v.Rows(b.Lines[b.bottom])
	}
}

// fill moves down until no row of the view is empty.
func (b *Scrollback) fill(v View) {
	shown := -b.below
	for i := min(b.bottom, len(b.Lines)-1); i >= 0 && shown < v.Height; i-- {
		shown += v.Rows(b.Lines[i])
	}
	if shown < v.Height {
		b.move(v.Height-shown, v)
	}
}
