package model

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kranz/units/logs"
)

func numbered(first, count int) []logs.Event {
	lines := make([]logs.Event, count)
	for i := range lines {
		lines[i].Sequence = uint64(first + i)
	}
	return lines
}

func TestScrollbackStaysBoundedUnbrokenAndStill(t *testing.T) {
	view := View{Height: 20, Rows: func(e logs.Event) int { return 1 + int(e.Sequence%3) }}
	rapid.Check(t, func(t *rapid.T) {
		next := 1_000_000
		b := NewScrollback(numbered(next-Page, Page))
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 3), 0, 12).Draw(t, "steps") {
			at, _ := b.Bottom()
			shown, held := b.Lines[at], b.Held
			switch step {
			case 0:
				skipped, count := rapid.IntRange(0, 1).Draw(t, "skipped"), rapid.IntRange(1, 4000).Draw(t, "count")
				b.Append(numbered(next+skipped, count), skipped > 0)
				next += skipped + count
			case 1:
				b.AddEarlier(numbered(int(b.Lines[0].Sequence)-Page, Page))
			case 2:
				b.Scroll(rapid.IntRange(-9000, 9000).Draw(t, "rows"), view)
				held = false
			case 3:
				b.Held = true
			}
			at, below := b.Bottom()
			first, last := b.Lines[0].Sequence, b.Lines[len(b.Lines)-1].Sequence
			switch {
			case len(b.Lines) > MaxLines || int(last-first) != len(b.Lines)-1:
				t.Fatalf("%d lines from %d to %d", len(b.Lines), first, last)
			case held && b.Lines[at] != shown, below >= view.Rows(b.Lines[at]):
				t.Fatalf("the view moved from %d to %d, %d rows up", shown.Sequence, b.Lines[at].Sequence, below)
			case b.MoreAfter != (int(last) != next-1), !b.Held && !b.AtEnd():
				t.Fatalf("it ends at %d of %d, with MoreAfter %v", last, next-1, b.MoreAfter)
			}
		}
	})
}

func TestLongLinesCountByTheirSize(t *testing.T) {
	lines, long := numbered(1, 1000), strings.Repeat("x", 32<<10)
	for i := range lines {
		lines[i].Raw = long
	}
	if b := NewScrollback(lines); len(b.Lines)*len(long) > maxBytes {
		t.Errorf("%d lines are kept", len(b.Lines))
	}
}

func TestWhatFitsDoesNotScroll(t *testing.T) {
	b := NewScrollback(numbered(1, 5))
	if b.Scroll(-3, View{Height: 10, Rows: func(logs.Event) int { return 1 }}); b.Held {
		t.Error("the view is held")
	}
}
