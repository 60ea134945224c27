package model

import (
	"slices"
	"strings"
	"testing"

	"kranz/units/logs"
)

var oneRowEach = View{Height: 10, Rows: func(logs.Event) int { return 1 }}

func TestAnErrorIsSelectedWithoutWhatLiesBetweenItsLines(t *testing.T) {
	b := NewScrollback([]logs.Event{
		{Stream: "api", Level: "error", Begins: true},
		{Stream: "web", Level: "error", Begins: true},
		{Stream: "api", Level: "info", Source: "stdout"},
		{Stream: "api", Level: "error"},
		{Stream: "api", Level: "error", Begins: true},
	})
	b.Center(ErrorMark, 0, oneRowEach)
	if got := b.Selected(); !slices.Equal(got, []int{0, 3}) {
		t.Errorf("the lines are %v", got)
	}
}

func TestNewOutputNeverShortensASelection(t *testing.T) {
	b := NewScrollback(numbered(1, 1000))
	b.Put(RangeMark, 0)
	b.MoveMark(999, oneRowEach)
	for i := range 3 {
		b.Append(numbered(1001+i*4000, 4000), false)
	}
	selected := b.Selected()
	if len(selected) != 1000 || b.Lines[selected[0]].Sequence != 1 || len(b.Lines) > MaxLines {
		t.Errorf("%d of %d lines are selected", len(selected), len(b.Lines))
	}
}

func TestLongLinesFillASelectionSooner(t *testing.T) {
	b := NewScrollback([]logs.Event{{}})
	b.Put(RangeMark, 0)
	page := slices.Repeat([]logs.Event{{Raw: strings.Repeat("x", maxBytes/128)}}, Page)
	full := b.Extend(page, -1, oneRowEach)
	if selected := len(b.Selected()); !full || selected != 129 {
		t.Errorf("%d lines are selected, and full is %v", selected, full)
	}
}

func TestASearchBeginsAtTheMarkOnlyWhileThatIsInView(t *testing.T) {
	b := NewScrollback(numbered(0, 100))
	b.Center(PlaceMark, 50, oneRowEach)
	if older, newer := b.Origin(-1, oneRowEach), b.Origin(1, oneRowEach); older != 49 || newer != 51 {
		t.Errorf("beside the mark it begins at %d and %d", older, newer)
	}
	b.Scroll(-1000, oneRowEach)
	if older, newer := b.Origin(-1, oneRowEach), b.Origin(1, oneRowEach); older != 9 || newer != 0 {
		t.Errorf("at the top it begins at %d and %d", older, newer)
	}
}
