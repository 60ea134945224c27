package config

import "bytes"

// pattern is a secret with the text that must surround it.
type pattern struct {
	text   string
	secret span
	// keyed says that it counts only as the value of a key that names a secret.
	keyed bool
}

// patternSet finds patterns as they are, with no escapes.
type patternSet []pattern

// find returns the places of the secrets in text, in no order.
func (s patternSet) find(text []byte) (spans []span) {
	keys := secretKeys{}
	for _, p := range s {
		for start := p.next(text, 0); start >= 0; start = p.next(text, start+1) {
			end := start + len(p.text)
			endsWord := end == len(text) || !isLetterOrDigit(text[end]) && text[end] != '_'
			if !p.keyed || endsWord && keys.endsInOne(text[:start]) {
				spans = append(spans, span{start + p.secret.start, start + p.secret.end})
			}
		}
	}
	return spans
}

// next returns the first place of the pattern in text that is not before from, or -1.
func (p pattern) next(text []byte, from int) int {
	if i := bytes.Index(text[from:], []byte(p.text)); i >= 0 {
		return from + i
	}
	return -1
}

// unfinished returns where the first secret starts that text breaks off in, or
// the text's length. See Masker.Undecided for telling.
func (s patternSet) unfinished(text []byte) (first int, telling bool) {
	first = len(text)
	for _, p := range s {
		start := partialMatch(text, p.text) + p.secret.start
		if start >= len(text) || p.keyed && !(secretKeys{}).endsInOne(text[:start]) {
			continue
		}
		shown := len(text) - start
		first = min(first, start)
		telling = telling || shown >= 4 || 2*shown >= p.secret.end-p.secret.start
	}
	return first, telling
}

// partialMatch returns the start of the longest end of text with which pattern
// starts but does not finish.
func partialMatch(text []byte, pattern string) int {
	for start := max(len(text)-len(pattern)+1, 0); ; start++ {
		start = indexFrom(text, start, pattern[0])
		if string(text[start:]) == pattern[:len(text)-start] {
			return start
		}
	}
}
