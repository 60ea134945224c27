package diagnose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"kranz/translate/ansi"
)

// appendVisible appends line to out without its escape sequences, as far as the
// capacity of out allows.
func appendVisible(out []byte, line string) []byte {
	n := len(out)
	out = out[:cap(out)]
	for i := 0; i < len(line) && n < len(out); {
		if line[i] != ansi.Escape {
			out[n] = line[i]
			n++
			i++
			continue
		}
		size, _ := ansi.Sequence(line[i:])
		i += size
	}
	return out[:n]
}

// printable returns s as valid UTF-8 with no escape sequence and no control
// character but the tab, so that it is safe on a terminal.
func printable(s string) string {
	if strings.IndexByte(s, ansi.Escape) >= 0 {
		s = string(appendVisible(make([]byte, 0, len(s)), s))
	}
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, trimEnd(s))
}

// shorten cuts s to about limit bytes and marks the cut.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

// digits counts the digits that s starts with.
func digits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// letters counts the ASCII letters that s starts with.
func letters(s string) int {
	n := 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	return n
}

func isNumber(s string) bool { return s != "" && digits(s) == len(s) }

// number returns the value of a string of digits, or a million if it is more.
// Unlike strconv's, it never allocates.
func number(s string) int {
	n := 0
	for i := range len(s) {
		n = min(n*10+int(s[i]-'0'), 1e6)
	}
	return n
}

func trimStart(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

func trimEnd(s string) string {
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// cutWord splits s, which starts with a word, into that and the words after it.
func cutWord(s string) (word, rest string) {
	n := 0
	for n < len(s) && s[n] > ' ' {
		n++
	}
	return s[:n], trimStart(s[n:])
}

// isIndented does not count one space, which Next.js and Vitest put before every line.
func isIndented(line string) bool {
	return strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "\t")
}

func startsWithAny(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if s != "" && s[0] == prefix[0] && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func endsWithAny(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
