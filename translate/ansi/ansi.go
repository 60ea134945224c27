// Package ansi finds the terminal's escape sequences in a program's output, and removes them. It does no I/O.
package ansi

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape begins every sequence.
const Escape = '\x1b'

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
		begun = true
		returned = false
	}
	for ; ; n = printable(raw) {
		write(raw[:n])
		if raw = raw[n:]; raw == "" {
			return out.String()
		}
		r, size := utf8.DecodeRuneInString(raw)
		switch r {
		case Escape:
			size, _ = Sequence(raw)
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

// Sequence measures the ECMA-48 escape sequence that s starts with. One that is not
// complete ends with s, or before the first byte that cannot belong to it.
func Sequence[T string | []byte](s T) (size int, complete bool) {
	if len(s) == 1 {
		return 1, false
	}
	i := 1
	lastInner := byte('/')
	switch {
	case s[1] == '[':
		i = 2
		lastInner = '?'
	case OpensString(s[1]):
		// A string ends with BEL, or before the escape of its terminator, which is a sequence of its own.
		for i = 2; i < len(s) && s[i] != '\n'; i++ {
			switch s[i] {
			case '\a':
				return i + 1, true
			case Escape:
				return i, true
			}
		}
		return i, false
	}
	for i < len(s) && s[i] >= ' ' && s[i] <= lastInner {
		i++
	}
	if i < len(s) && s[i] > lastInner && s[i] <= '~' {
		return i + 1, true
	}
	return i, false
}

// OpensString reports whether a byte, after an escape, begins a title, a link or another string.
func OpensString(c byte) bool { return strings.IndexByte("]PX^_", c) >= 0 }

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
		if text[i] == Escape {
			var complete bool
			size, complete = Sequence(text[i:])
			rest := text[i+size:]
			halfTerminated := complete && OpensString(text[i+1]) && text[i+size-1] != '\a' && rest == string(Escape)
			if !complete && rest == "" || halfTerminated {
				return len(text) - i
			}
		}
		i += size
	}
	return 0
}

// isStyle reports whether an escape sequence is SGR. With other parameters than
// numbers, the same final letter changes how the keyboard behaves.
func isStyle(sequence string) bool {
	parameters, ok := strings.CutPrefix(sequence, "\x1b[")
	return ok && strings.TrimLeft(parameters, "0123456789;:") == "m"
}
