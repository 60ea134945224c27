package config

import (
	"encoding/binary"
	"strings"
)

const (
	// The search looks at gramSize bytes in every stride, which cannot miss a
	// pattern of shortSecret bytes, and so costs the same for any number of them.
	gramSize   = 4
	stride     = shortSecret - gramSize + 1
	filterBits = 14

	// commonBytes are those of a typical log, the most frequent last.
	commonBytes = `jxqzkvwyb_,=/-fgh."9876543mpucdl:21nsroia0te `
)

// pattern is a secret with the text that must surround it.
type pattern struct {
	text   string
	secret span
	// keyed says that it counts only as the value of a key that names a secret.
	keyed bool
}

// patternSet finds any number of patterns, as they are, in one pass.
type patternSet struct {
	all []pattern
	// grams holds, for the last few grams of each long pattern, where they are in it.
	grams map[uint32][]place
	// filter is set for the hash of each gram.
	filter [1 << filterBits]bool
	// short holds the rarest byte of each pattern that grams would miss.
	short []place
}

// place is an offset in one of the patterns.
type place struct{ pattern, offset int }

func (s *patternSet) add(p pattern) {
	index := len(s.all)
	s.all = append(s.all, p)
	if len(p.text) < shortSecret {
		s.short = append(s.short, place{index, rarestByte(p.text)})
		return
	}
	// The end of a secret is more often unique than its start, which names its issuer.
	for offset := len(p.text) - shortSecret; offset <= len(p.text)-gramSize; offset++ {
		gram := []byte(p.text[offset : offset+gramSize])
		key := binary.LittleEndian.Uint32(gram)
		s.grams[key] = append(s.grams[key], place{index, offset})
		s.filter[hashGram(gram)] = true
	}
}

func rarestByte(text string) (offset int) {
	for i := range len(text) {
		if strings.IndexByte(commonBytes, text[i]) < strings.IndexByte(commonBytes, text[offset]) {
			offset = i
		}
	}
	return offset
}

func hashGram(text []byte) uint32 {
	return binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> (32 - filterBits)
}

// find returns the places of the secrets in text, in no order.
func (s *patternSet) find(text []byte) (spans []span) {
	keys := secretKeys{}
	match := func(known place, at int) {
		p, start := &s.all[known.pattern], at-known.offset
		end := start + len(p.text)
		if start < 0 || end > len(text) || string(text[start:end]) != p.text {
			return
		}
		if p.keyed && (end < len(text) && (isLetterOrDigit(text[end]) || text[end] == '_') || !keys.endsInOne(text[:start])) {
			return
		}
		spans = append(spans, span{start + p.secret.start, start + p.secret.end})
	}
	for i := s.nextGram(text, 0); i >= 0; i = s.nextGram(text, i+stride) {
		for _, known := range s.grams[binary.LittleEndian.Uint32(text[i:])] {
			match(known, i)
		}
	}
	for _, known := range s.short {
		rare := s.all[known.pattern].text[known.offset]
		for i := indexFrom(text, 0, rare); i < len(text); i = indexFrom(text, i+1, rare) {
			match(known, i)
		}
	}
	return spans
}

// nextGram returns the first of from, from+stride and so on that passes the filter, or -1.
func (s *patternSet) nextGram(text []byte, from int) int {
	filter := &s.filter
	// Four at a time share one check of the bounds, which would cost as much as they do.
	for ; from+4*stride <= len(text); from += 4 * stride {
		four := text[from : from+4*stride : from+4*stride]
		if filter[hashGram(four)] || filter[hashGram(four[stride:])] || filter[hashGram(four[2*stride:])] || filter[hashGram(four[3*stride:])] {
			break
		}
	}
	for ; from+gramSize <= len(text); from += stride {
		if filter[hashGram(text[from:])] {
			return from
		}
	}
	return -1
}

// unfinished returns where the first secret starts that text breaks off in, or
// the text's length. See Masker.Undecided for telling.
func (s *patternSet) unfinished(text []byte) (first int, telling bool) {
	first = len(text)
	for _, p := range s.all {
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
