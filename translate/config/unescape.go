package config

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"sort"
	"strconv"
	"unicode/utf8"

	"kranz/translate/ansi"
)

const (
	escape = ansi.Escape
	// longestEscape is room for a surrogate pair or a named entity.
	longestEscape = 16
)

// replacement is an escape, and what unescape made of it.
type replacement struct{ from, to span }

// unescape takes one layer of escapes off a text: those of string literals, shells,
// URLs and HTML, and a terminal's sequences, which stand for nothing. It reports
// whether there were any, and appends each to replaced unless that is nil. The
// result is text itself, or is written over buffer, which may be nil.
func unescape(buffer, text []byte, replaced *[]replacement) (plain []byte, changed bool) {
	// IndexByte is far faster than IndexAny, so each opener is looked for by itself.
	backslash, percent := indexFrom(text, 0, '\\'), indexFrom(text, 0, '%')
	ampersand, sequence := indexFrom(text, 0, '&'), indexFrom(text, 0, escape)
	var scratch [2 * utf8.UTFMax]byte
	plain = buffer[:0]
	done := 0
	for {
		at := min(backslash, percent, ampersand, sequence)
		if at == len(text) {
			break
		}
		value, size := scratch[:0], 0
		switch at {
		case backslash:
			value, size = decodeBackslash(value, text[at:])
			backslash = indexFrom(text, at+max(size, 1), '\\')
		case percent:
			value, size = decodePercent(value, text[at:])
			percent = indexFrom(text, at+1, '%')
		case ampersand:
			value, size = decodeEntity(value, text[at:])
			ampersand = indexFrom(text, at+1, '&')
		default:
			size = invisibleLength(text[at:])
			sequence = indexFrom(text, at+1, escape)
		}
		// An opener within the escape before it, as in \&, opens nothing.
		if size == 0 || at < done {
			continue
		}
		plain = append(plain, text[done:at]...)
		done = at + size
		if replaced != nil {
			*replaced = append(*replaced, replacement{span{at, done}, span{len(plain), len(plain) + len(value)}})
		}
		if len(value) > 0 {
			plain = append(plain, value...)
		}
	}
	if done == 0 {
		return text, false
	}
	return append(plain, text[done:]...), true
}

// indexFrom returns the first place of c in text that is not before from, or the text's length.
func indexFrom(text []byte, from int, c byte) int {
	if i := bytes.IndexByte(text[from:], c); i >= 0 {
		return from + i
	}
	return len(text)
}

// escapedSpans turns places in what unescape makes of text into places in text.
func escapedSpans(text []byte, spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	var replaced []replacement
	plain, _ := unescape(nil, text, &replaced)
	replaced = append(replaced, replacement{span{len(text), len(text)}, span{len(plain), len(plain) + 1}})
	source := func(at int) span {
		next := replaced[sort.Search(len(replaced), func(i int) bool { return replaced[i].to.end > at })]
		if ahead := next.to.start - at; ahead > 0 {
			return span{next.from.start - ahead, next.from.start - ahead + 1}
		}
		return next.from
	}
	for i, s := range spans {
		spans[i] = span{source(s.start).start, source(s.end - 1).end}
	}
	return spans
}

// Each decoder appends to value what the escape at the start of text stands for.
// size is 0 if there is none, or not all of one.

func decodePercent(value, text []byte) (_ []byte, size int) {
	var decoded [1]byte
	if n, _ := hex.Decode(decoded[:], text[1:min(len(text), len("%00"))]); n == 1 {
		return append(value, decoded[0]), len("%00")
	}
	return value, 0
}

func decodeEntity(value, text []byte) (_ []byte, size int) {
	end := 1
	for end < min(len(text), longestEscape) && (isLetterOrDigit(text[end]) || text[end] == '#') {
		end++
	}
	if end == len(text) || text[end] != ';' {
		return value, 0
	}
	entity := string(text[:end+1])
	if decoded := html.UnescapeString(entity); decoded != entity {
		return append(value, decoded...), len(entity)
	}
	return value, 0
}

func decodeBackslash(value, text []byte) (_ []byte, size int) {
	switch {
	case len(text) < 2:
		return value, 0
	case text[1] == 'e':
		return append(value, escape), 2
	case ' ' <= text[1] && text[1] <= '~' && !isLetterOrDigit(text[1]):
		return append(value, text[1]), 2
	}
	head := string(text[:min(len(text), longestEscape)])
	switch r, multibyte, rest, err := strconv.UnquoteChar(head, 0); {
	case err == nil && multibyte:
		return utf8.AppendRune(value, r), len(head) - len(rest)
	case err == nil:
		return append(value, byte(r)), len(head) - len(rest)
	}
	// Go lacks \u{fc} and JSON's surrogate pairs.
	if braced, opened := bytes.CutPrefix(text[:len(head)], []byte(`\u{`)); opened {
		digits, _, closed := bytes.Cut(braced, []byte("}"))
		if r, err := strconv.ParseUint(string(digits), 16, 21); err == nil && closed {
			return utf8.AppendRune(value, rune(r)), len(`\u{}`) + len(digits)
		}
	}
	if pair := len(`\ud800\udc00`); len(head) >= pair && head[1] == 'u' && head[6:8] == `\u` {
		var character string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, text[:pair]), &character) == nil {
			return append(value, character...), pair
		}
	}
	return value, 0
}

// invisibleLength measures the terminal's sequence that text starts with, or returns 0 if it must stay.
func invisibleLength(text []byte) int {
	size, complete := ansi.Sequence(text)
	// A link can hold a percent-encoded secret, so it stays until that is decoded.
	if !complete || ansi.OpensString(text[1]) && bytes.IndexByte(text[:size], '%') >= 0 {
		return 0
	}
	// The reset of tmux and of the console ends in a shift-in.
	if size < len(text) && text[size] == '\x0f' {
		size++
	}
	return size
}

// possibleEnds returns the length of text, and each place at which an escape may
// start that the text breaks off in.
func possibleEnds(text []byte) []int {
	ends := []int{len(text)}
	last := bytes.LastIndexByte(text, escape)
	if last > bytes.LastIndexByte(text, '\n') && invisibleLength(text[last:]) == 0 {
		ends = append(ends, last)
	}
	for _, end := range ends {
		for i := end - 1; i >= max(end-longestEscape, 0); i-- {
			if c := text[i]; c == '\\' || c == '%' || c == '&' {
				ends = append(ends, i)
			} else if !isLetterOrDigit(c) && c != '#' && c != '{' {
				break
			}
		}
	}
	return ends
}

func isLetterOrDigit(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 }
