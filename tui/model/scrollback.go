package model

import (
	"regexp"
	"slices"

	"kranz/units"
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
	Rows func(units.Event) int
}

// Scrollback is a bounded window onto a log. It shows the newest lines until it is held.
type Scrollback struct {
	Lines []units.Event
	// MoreBefore and MoreAfter say that the journal goes on beyond Lines.
	MoreBefore, MoreAfter bool
	// Held says that the view stands still, and Unseen counts the lines that have come since.
	Held   bool
	Unseen int

	// bottom is the last line in view, and below is how many of its rows are cut off.
	bottom, below int
	// match is the line that a search has stepped to, if matched is set.
	match   int
	matched bool
}

// NewScrollback returns a window that shows the end of a log.
func NewScrollback(tail []units.Event) Scrollback {
	b := Scrollback{MoreBefore: len(tail) >= Page}
	b.Append(tail, 0)
	return b
}

// NewExcerpt returns a window that is held at one of some lines from within a log.
func NewExcerpt(lines []units.Event, at int, moreBefore bool, v View) Scrollback {
	b := Scrollback{Lines: lines, MoreBefore: moreBefore, MoreAfter: true, Held: true, bottom: at}
	b.fill(v)
	return b
}

// Append takes in new output, which follows a number of skipped lines.
func (b *Scrollback) Append(lines []units.Event, skipped int) {
	if b.Held {
		b.Unseen += skipped + len(lines)
		if b.MoreAfter = b.MoreAfter || skipped > 0; !b.MoreAfter {
			b.AddLater(lines)
		}
		return
	}
	if skipped > 0 {
		*b = Scrollback{MoreBefore: true}
	}
	b.Lines = append(b.Lines, lines...)
	b.bottom, b.below = len(b.Lines)-1, 0
	b.trimFront()
}

// AddLater adds the lines that follow Lines, and leaves the view where it is.
func (b *Scrollback) AddLater(lines []units.Event) {
	b.Lines = append(b.Lines, lines...)
	b.trimFront()
	b.trimBack()
}

// AddEarlier adds the page that precedes Lines, and leaves the view where it is.
func (b *Scrollback) AddEarlier(page []units.Event) {
	b.Lines, b.MoreBefore = slices.Concat(page, b.Lines), len(page) >= Page
	b.bottom, b.match = b.bottom+len(page), b.match+len(page)
	b.trimBack()
	b.trimFront()
}

// excess returns how many lines must go for the rest to fit, given them in the order of keeping.
func (b *Scrollback) excess(nth func(int) *units.Event) int {
	bytes := 0
	for i := range b.Lines {
		if bytes += len(nth(i).Raw); i == MaxLines || bytes > maxBytes {
			return len(b.Lines) - i
		}
	}
	return 0
}

func (b *Scrollback) trimFront() {
	if n := min(b.excess(func(i int) *units.Event { return &b.Lines[len(b.Lines)-1-i] }), b.bottom-margin); n > 0 {
		b.Lines, b.MoreBefore = slices.Delete(b.Lines, 0, n), true
		b.bottom, b.match = b.bottom-n, b.match-n
	}
}

func (b *Scrollback) trimBack() {
	if n := min(b.excess(func(i int) *units.Event { return &b.Lines[i] }), len(b.Lines)-1-b.bottom); n > 0 {
		b.Lines, b.MoreAfter = slices.Delete(b.Lines, len(b.Lines)-n, len(b.Lines)), true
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
	b.Held, b.Unseen, b.matched = false, 0, false
	b.Append(nil, 0)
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

// Match returns the line that a search has stepped to, or -1.
func (b *Scrollback) Match() int {
	if !b.matched || b.match < 0 || b.match >= len(b.Lines) {
		return -1
	}
	return b.match
}

// Step shows the next line that matches, going by direction -1 or 1. It reports whether Lines has one.
func (b *Scrollback) Step(pattern *regexp.Regexp, direction int, v View) bool {
	from := b.Match() + direction
	if b.Match() < 0 {
		from, _ = b.Bottom()
	}
	for i := from; i >= 0 && i < len(b.Lines); i += direction {
		if pattern.MatchString(b.Lines[i].Text) {
			b.Center(i, v)
			return true
		}
	}
	return false
}

// Center holds the view around a line, and makes that the match.
func (b *Scrollback) Center(line int, v View) {
	b.bottom, b.below, b.match, b.matched, b.Held = line, 0, line, true, true
	b.move(v.Height/2, v)
	b.fill(v)
}
