package ansi

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPlainAndStyled(t *testing.T) {
	for _, c := range []struct{ name, raw, plain, styled string }{
		{"text", "café\tok \ufffd", "café\tok \ufffd", "café\tok \ufffd"},
		{"colours", "\x1b[1;38:5:9mred\x1b[m", "red", "\x1b[1;38:5:9mred\x1b[m"},
		{"cursor movement", "\x1b[2K\x1b[?25la\x1b[1A\x1bc", "a", "a"},
		{"keyboard mode", "\x1b[>4;2ma", "a", "a"},
		{"title", "\x1b]0;title\aa", "a", "a"},
		{"hyperlink", "\x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\", "link", "link"},
		{"character set", "\x1b(Ba", "a", "a"},
		{"cut short", "a\x1b[31", "a", "a"},
		{"lone escape", "a\x1b\x1bé\x1b", "aé", "aé"},
		{"controls", "a\x00\b\x7f\u009bb\r", "ab", "ab"},
		{"progress bar", "\x1b[1m\r10%\r\r\x1b[Kfailed\r", "10% failed", "\x1b[1m10% failed"},
		{"Latin-1", "caf\xe9", "caf\ufffd", "caf\ufffd"},
	} {
		if got := Plain(c.raw); got != c.plain {
			t.Errorf("%s: Plain = %q, want %q", c.name, got, c.plain)
		}
		if got := Styled(c.raw); got != c.styled {
			t.Errorf("%s: Styled = %q, want %q", c.name, got, c.styled)
		}
	}
}

func TestCleanTextIsHarmless(t *testing.T) {
	style := regexp.MustCompile("\x1b\\[[0-9;:]*m")
	piece := rapid.SampledFrom([]string{"\x1b", "[", "]", "m", "3", ";", "?", "\a", "\\", "\r", "\t", "é", "\xc2", "\x9b", "P", " "})
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		plain := Plain(raw)
		if !utf8.ValidString(plain) || strings.ContainsFunc(plain, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			t.Fatalf("Plain(%q) = %q", raw, plain)
		}
		if styled := Styled(raw); style.ReplaceAllString(styled, "") != plain {
			t.Fatalf("Styled(%q) = %q, which is not %q with styles", raw, styled, plain)
		}
	})
}

func TestSequence(t *testing.T) {
	for _, c := range []struct {
		sequence, rest string
		complete       bool
	}{
		{"\x1b[1;31m", "red", true},
		{"\x1b(B", "a", true},
		{"\x1b]0;title\a", "a", true},
		{"\x1bPdata", "\x1b\\", true},
		{"\x1b", "", false},
		{"\x1b", "é", false},
		{"\x1b[31", "\n", false},
		{"\x1b]0;title", "\nnext line\a", false},
	} {
		if size, complete := Sequence(c.sequence + c.rest); size != len(c.sequence) || complete != c.complete {
			t.Errorf("%q: %d bytes, complete is %v", c.sequence+c.rest, size, complete)
		}
	}
}

func TestUnfinished(t *testing.T) {
	for _, piece := range []string{"é", "€", "😀", "\x1b[1;38:5:9m", "\x1b[?25l", "\x1b(B", "\x1bc", "\x1b]0;tïtle\a", "\x1b]8;;http://h\x1b\\"} {
		for n := range len(piece) + 1 {
			if got := Unfinished([]byte("\x1b]\n\x1b[ma\xff" + piece[:n])); got != n%len(piece) {
				t.Errorf("%d bytes of %q are unfinished", got, piece[:n])
			}
		}
	}
}
