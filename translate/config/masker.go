package config

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxPattern bounds Masker.Reach. A longer secret is matched in overlapping parts.
	maxPattern = 16 << 10

	// The search looks at gramSize bytes in every stride, which cannot miss a
	// pattern of shortSecret bytes, and so costs the same for any number of them.
	gramSize   = 4
	stride     = shortSecret - gramSize + 1
	filterBits = 13
)

// Masker hides known secrets in output, be it one text or a stream in pieces.
//
// A secret is hidden wherever it stands, as it is, percent-encoded or escaped for
// JSON or a shell. So is each line of one that has several. A short secret or a
// plain word such as postgres would wreck the log, and is hidden only as a
// password: in :SECRET@ and in password=SECRET.
//
// Masking never adds or removes a newline. A nil Masker hides nothing.
type Masker struct {
	patterns []pattern
	reach    int
	// grams holds, for the last few grams of each long pattern, where they are in it.
	grams map[uint32][]gramPlace
	// filter has a bit set for the hash of each gram.
	filter [1 << filterBits / 64]uint64
	// short lists the patterns that grams would miss.
	short []pattern
}

// pattern is a secret with the text that must surround it.
type pattern struct {
	text   []byte
	secret span
}

type gramPlace struct{ pattern, offset int }

// NewMasker returns a Masker for what RunSecrets returned, or nil for no secrets.
func NewMasker(secrets []string) *Masker {
	m := &Masker{grams: map[uint32][]gramPlace{}}
	added := map[string]bool{}
	add := func(before, secret, after string) {
		if text := before + secret + after; !added[text] {
			added[text] = true
			m.add(pattern{[]byte(text), span{len(before), len(before) + len(secret)}})
		}
	}
	for _, secret := range secrets {
		for _, form := range spellings(strings.TrimSpace(secret)) {
			for len(form) > maxPattern {
				add("", form[:maxPattern], "")
				form = form[maxPattern/2:]
			}
			if isDistinctive(form) {
				add("", form, "")
				continue
			}
			add(":", form, "@")
			if !trivial(form) {
				add("password=", form, "")
				add("Password=", form, "")
			}
		}
		// Programs indent, prefix and escape lines, so each is a secret by itself too.
		for line := range strings.Lines(strings.ReplaceAll(secret, `\n`, "\n")) {
			line = strings.TrimSpace(line)
			if isDistinctive(line) && len(line) <= maxPattern && !strings.HasPrefix(line, "-----") {
				add("", line, "")
			}
		}
	}
	if len(m.patterns) == 0 {
		return nil
	}
	return m
}

func isDistinctive(secret string) bool { return len(secret) >= shortSecret && !isPlainWord(secret) }

// spellings returns the forms in which programs print a secret.
func spellings(secret string) []string {
	if secret == "" {
		return nil
	}
	plain := []string{secret}
	// It may have been percent-encoded where it was found.
	if decoded, err := url.PathUnescape(secret); err == nil && decoded != secret {
		plain = append(plain, decoded)
	}
	var forms []string
	for _, s := range plain {
		query := url.QueryEscape(s)
		encoded := strings.ReplaceAll(query, "+", "%20")
		// As JavaScript's encodeURIComponent has it.
		component := strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(encoded)
		asJSON, _ := json.Marshal(s) // a string always encodes
		quoted := strconv.Quote(s)
		forms = append(forms, s, query, encoded, component, lowerEscapes(encoded), strings.ReplaceAll(encoded, "%2F", "/"),
			url.UserPassword("", s).String()[1:], string(asJSON[1:len(asJSON)-1]), quoted[1:len(quoted)-1],
			strings.ReplaceAll(s, "'", quotedQuote),
			// A terminal puts a carriage return before each newline.
			strings.ReplaceAll(s, "\n", "\r\n"))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func lowerEscapes(encoded string) string {
	parts := strings.Split(encoded, "%")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToLower(part[:2]) + part[2:]
	}
	return strings.Join(parts, "%")
}

func (m *Masker) add(p pattern) {
	m.patterns = append(m.patterns, p)
	m.reach = max(m.reach, len(p.text))
	if len(p.text) < shortSecret {
		m.short = append(m.short, p)
		return
	}
	// The end of a secret is more often unique than its start, which names its issuer.
	for offset := len(p.text) - shortSecret; offset <= len(p.text)-gramSize; offset++ {
		gram := binary.LittleEndian.Uint32(p.text[offset:])
		m.grams[gram] = append(m.grams[gram], gramPlace{len(m.patterns) - 1, offset})
		hash := hashGram(gram)
		m.filter[hash/64] |= 1 << (hash % 64)
	}
}

func hashGram(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - filterBits) }

// find returns the places of the secrets in text, in order.
func (m *Masker) find(text []byte) (spans []span) {
	if m == nil {
		return nil
	}
	match := func(p pattern, start int) {
		if start >= 0 && bytes.HasPrefix(text[start:], p.text) {
			spans = append(spans, span{start + p.secret.start, start + p.secret.end})
		}
	}
	for i := m.nextGram(text, 0); i >= 0; i = m.nextGram(text, i+stride) {
		for _, place := range m.grams[binary.LittleEndian.Uint32(text[i:])] {
			match(m.patterns[place.pattern], i-place.offset)
		}
	}
	// Only a password in a URL makes a short pattern, so they all end in @.
	for end := 0; len(m.short) > 0; {
		at := bytes.IndexByte(text[end:], '@')
		if at < 0 {
			break
		}
		end += at + 1
		for _, p := range m.short {
			match(p, end-len(p.text))
		}
	}
	return mergeSpans(spans)
}

// nextGram returns the first of from, from+stride and so on that passes the filter, or -1.
func (m *Masker) nextGram(text []byte, from int) int {
	filter := &m.filter
	for i := from; i+gramSize <= len(text); i += stride {
		hash := hashGram(binary.LittleEndian.Uint32(text[i : i+gramSize]))
		if filter[hash/64]&(1<<(hash%64)) != 0 {
			return i
		}
	}
	return -1
}

// Mask returns a whole text, such as a probe's output, with its secrets hidden.
func (m *Masker) Mask(text string) string {
	return string(m.MaskPart([]byte(text), 0, len(text), Redacted))
}

// Reach is how many bytes on either side of a piece of a stream can decide what
// is secret in it. It is at most 16 KiB.
func (m *Masker) Reach() int {
	if m == nil {
		return 0
	}
	return m.reach
}

// MaskPart returns text[from:to], or a copy with marker in the place of each
// secret, also of one that lies partly outside it.
func (m *Masker) MaskPart(text []byte, from, to int, marker string) []byte {
	var masked []byte
	done := from
	for _, s := range m.find(text) {
		start, end := max(s.start, from), min(s.end, to)
		if start >= end {
			continue
		}
		masked = append(masked, text[done:start]...)
		for line := range bytes.Lines(text[start:end]) {
			content := bytes.TrimRight(line, "\r\n")
			if len(content) > 0 {
				masked = append(masked, marker...)
			}
			masked = append(masked, line[len(content):]...)
		}
		done = end
	}
	if done == from {
		return text[from:to]
	}
	return append(masked, text[done:to]...)
}

// Undecided returns how many bytes at the end of text will be part of a secret
// if the stream goes on accordingly. telling says that they would give away much
// of it: four bytes, or half. Less than that is mostly chance.
func (m *Masker) Undecided(text []byte) (n int, telling bool) {
	if m == nil {
		return 0, false
	}
	text = text[max(len(text)-m.reach, 0):]
	// What is hidden already need not wait, as when a secret ends as it starts.
	hidden := len(text)
	if spans := m.find(text); len(spans) > 0 && spans[len(spans)-1].end == len(text) {
		hidden = spans[len(spans)-1].start
	}
	for _, p := range m.patterns {
		start := partialMatch(text, p.text) + p.secret.start
		if start >= len(text) || start > hidden {
			continue
		}
		shown := len(text) - start
		n = max(n, shown)
		telling = telling || shown >= 4 || 2*shown >= p.secret.end-p.secret.start
	}
	return n, telling
}

// partialMatch returns the start of the longest end of text with which pattern
// starts but does not finish.
func partialMatch(text, pattern []byte) int {
	for start := max(len(text)-len(pattern)+1, 0); ; start++ {
		skip := bytes.IndexByte(text[start:], pattern[0])
		if skip < 0 {
			return len(text)
		}
		start += skip
		if bytes.HasPrefix(pattern, text[start:]) {
			return start
		}
	}
}
