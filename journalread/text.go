package journalread

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escape = '\x1b'
	// stringOpeners, after an escape, begin a title, a link or another string.
	stringOpeners = "]PX^_"
)

// Plain returns raw as valid UTF-8 with no escape sequences and no control
// characters but tabs. A carriage return between two texts, as a progress bar
// writes, becomes a space.
func Plain(raw string) string { return clean(raw, false) }

// Styled is like Plain but keeps the sequences that set colours and styles.
// It adds no reset: a style lasts until the caller ends it.
func Styled(raw string) string { return clean(raw, true) }

func clean(raw string, keepStyles bool) string {
	n := printable(raw)
	if n == len(raw) {
		return raw
	}
	var out strings.Builder
	out.Grow(len(raw))
	var begun, returned bool
	write := func(text string) {
		if text == "" {
			return
		}
		if begun && returned {
			out.WriteByte(' ')
		}
		out.WriteString(text)
		begun, returned = true, false
	}
	for ; ; n = printable(raw) {
		write(raw[:n])
		if raw = raw[n:]; raw == "" {
			return out.String()
		}
		r, size := utf8.DecodeRuneInString(raw)
		switch r {
		case escape:
			size = sequenceLength(raw)
			if keepStyles && isStyle(raw[:size]) {
				out.WriteString(raw[:size])
			}
		case utf8.RuneError:
			write(string(r))
		case '\r':
			returned = true
		}
		raw = raw[size:]
	}
}

// printable returns the length of the prefix of s that needs no cleaning.
func printable(s string) int {
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c <= '~' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || unicode.IsControl(r) {
			return i
		}
		i += size
	}
	return len(s)
}

// sequenceLength measures the ECMA-48 escape sequence that s starts with.
// A malformed one ends before the first byte that does not belong.
func sequenceLength(s string) int {
	if len(s) == 1 {
		return 1
	}
	i, lastInner := 1, byte('/')
	switch {
	case s[1] == '[':
		i, lastInner = 2, '?'
	case strings.IndexByte(stringOpeners, s[1]) >= 0:
		// A string runs to BEL or the next escape, which is its terminator if well-formed.
		if end := strings.IndexAny(s[2:], "\a\x1b"); end >= 0 {
			return 2 + end
		}
		return len(s)
	}
	for i < len(s) && s[i] >= ' ' && s[i] <= lastInner {
		i++
	}
	if i < len(s) && s[i] > lastInner && s[i] <= '~' {
		i++
	}
	return i
}

// Unfinished returns how many bytes at the end of raw are the start of a character
// or an escape sequence, and so mean nothing until the rest comes.
func Unfinished(raw []byte) int {
	// A stray escape must not hold back much. Titles and links are far shorter.
	const longest = 4 << 10
	text := string(raw[max(len(raw)-longest, bytes.LastIndexByte(raw, '\n')+1):])
	for i := 0; i < len(text); {
		if !utf8.FullRuneInString(text[i:]) {
			return len(text) - i
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		if text[i] == escape {
			size = sequenceLength(text[i:])
			if isUnfinished(text[i:], size) {
				return len(text) - i
			}
		}
		i += size
	}
	return 0
}

// isUnfinished reports whether more could belong to the sequence of size bytes that s starts with.
func isUnfinished(s string, size int) bool {
	if size > 1 && strings.IndexByte(stringOpeners, s[1]) >= 0 {
		return size == len(s) || s[size:] == string(escape)
	}
	// The letter m would end any other, and is passed over after one that has ended.
	return size == len(s) && sequenceLength(s+"m") > size
}

// isStyle reports whether an escape sequence is SGR. With other parameters than
// numbers, the same final letter changes how the keyboard behaves.
func isStyle(sequence string) bool {
	parameters, ok := strings.CutPrefix(sequence, "\x1b[")
	return ok && strings.TrimLeft(parameters, "0123456789;:") == "m"
}
