package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/gdamore/tcell/v2"
	"pgregory.net/rapid"

	"kranz/units/logs"
)

func TestFitting(t *testing.T) {
	for _, c := range []struct {
		got  Line
		want string
	}{
		{Plain("abcdef").Clip(6), "abcdef"},
		{Plain("abcdef").Clip(4), "abc…"},
		{Plain("abc").Clip(0), ""},
		{Plain("日本語").Left(4), "日… "},
		{Plain("e\u0301").Right(3), "  e\u0301"},
		{Plain("ab").Add(tcell.StyleDefault, "cd").Skip(3), "d"},
		{Plain("a\nb\tc\x1b[31m\x07"), "a b c"},
		{Join(Plain(", "), Plain("a"), nil, Plain("b")), "a, b"},
	} {
		if c.got.String() != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestMarkCrossesStyles(t *testing.T) {
	red, mark := tcell.StyleDefault.Foreground(tcell.ColorRed), tcell.StyleDefault.Reverse(true)
	got := Plain("ab").Add(red, "cd").Mark(regexp.MustCompile("bc"), mark)
	if want := (Line{{text: "a"}, {"bc", mark}, {"d", red}}); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestAnyOutputWrapsWholeAndWithoutControls(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b", "[", "]", "m", "38", "5", "2", ";", ":", "\a", "\t", "\r", " ", "word", "界", "\u0301", "\u009b", "\xff", "\x1b[1m"})
	rapid.Check(t, func(t *rapid.T) {
		raw, width := strings.Join(rapid.SliceOf(pieces).Draw(t, "raw"), ""), rapid.IntRange(4, 30).Draw(t, "width")
		line := Output(logs.Event{Raw: raw}, tcell.StyleDefault)
		var joined string
		for _, row := range line.Wrap(width) {
			if joined += row.String(); row.Width() > width {
				t.Fatalf("%q is too wide", row)
			}
		}
		if joined != line.String() || strings.ContainsFunc(joined, unicode.IsControl) {
			t.Fatalf("%q became %q", line, joined)
		}
	})
}
