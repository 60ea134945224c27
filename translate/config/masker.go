package config

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

const (
	// maxPattern bounds Masker.Reach. A longer secret is matched in overlapping parts.
	maxPattern = 4 << 10
	// maxLayers is how many escapings, one within another, are seen through.
	maxLayers = 4
)

// Masker hides known secrets in output, be it one text or a stream in pieces.
//
// A secret is hidden wherever it stands, in the text as it is or under any of its
// layers of escapes and colours; see unescape. So is each line of one that has
// several. A short secret or a plain word such as postgres would wreck the log, and
// is hidden only as a password: in :SECRET@, and after a key that names a secret.
//
// Masking never adds or removes a newline. A nil Masker hides nothing.
type Masker struct {
	patterns patternSet
	reach    int
}

// NewMasker returns a Masker for what RunSecrets returned, or nil for no secrets.
// A secret that is one of plainNames counts as a plain word.
func NewMasker(secrets []string, plainNames ...string) *Masker {
	m := &Masker{}
	added := map[pattern]bool{}
	add := func(before, secret, after string, keyed bool) {
		p := pattern{before + secret + after, span{len(before), len(before) + len(secret)}, keyed}
		if added[p] {
			return
		}
		added[p] = true
		m.patterns = append(m.patterns, p)
		// There is room for each byte to be percent-encoded, and for colours and a key.
		m.reach = max(m.reach, 3*len(p.text)+1<<10)
	}
	for _, secret := range secrets {
		for _, form := range spellings(strings.TrimSpace(secret)) {
			for len(form) > maxPattern {
				add("", form[:maxPattern], "", false)
				form = form[maxPattern/2:]
			}
			if IsMaskedAnywhere(form, plainNames) {
				add("", form, "", false)
				continue
			}
			add(":", form, "@", false)
			if !isSetting(form) {
				add("", form, "", true)
			}
		}
		// Programs indent, prefix and escape lines, so each is a secret by itself too.
		for line := range strings.Lines(strings.ReplaceAll(secret, `\n`, "\n")) {
			line = strings.TrimSpace(line)
			if IsMaskedAnywhere(line, plainNames) && len(line) <= maxPattern && !strings.HasPrefix(line, "-----") {
				add("", line, "", false)
			}
		}
	}
	if len(added) == 0 {
		return nil
	}
	return m
}

// IsMaskedAnywhere reports whether a Masker hides a secret wherever it stands, and not only as a password.
func IsMaskedAnywhere(secret string, plainNames []string) bool {
	return isDistinctive(secret) && !slices.Contains(plainNames, secret)
}

func isDistinctive(secret string) bool { return len(secret) >= shortSecret && !isPlainWord(secret) }

// spellings returns what a secret can look like once the output is unescaped.
func spellings(secret string) []string {
	forms := []string{secret, latin1(secret)}
	// These have no opener by which unescape could tell them from ordinary text.
	for _, change := range [][2]string{
		{"'", quotedQuote}, {"'", `'"'"'`}, // a shell
		{"'", "''"}, {`"`, `""`}, // SQL, YAML and CSV
		{" ", "+"},     // a form
		{"\n", "\r\n"}, // a terminal
	} {
		forms = append(forms, strings.ReplaceAll(secret, change[0], change[1]))
	}
	// What reads as an escape in the secret itself is decoded along with the output.
	for _, form := range forms {
		plain := []byte(form)
		for range maxLayers {
			plain, _ = unescape(nil, plain, nil)
			forms = append(forms, string(plain))
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return form == "" })
}

// latin1 returns text with a byte for each character that fits one, which is what \xfc can mean.
func latin1(text string) string {
	var encoded []byte
	for _, r := range text {
		if r <= 0xff {
			encoded = append(encoded, byte(r))
		} else {
			encoded = append(encoded, string(r)...)
		}
	}
	return string(encoded)
}

// layerBuffers spares a flood of coloured lines a copy of each batch as garbage.
var layerBuffers = sync.Pool{New: func() any { return new([]byte) }}

// find returns the places, in no order, of the secrets in text and under so many layers of it.
func (m *Masker) find(text []byte, layers int) []span {
	spans := m.patterns.find(text)
	if layers == 0 {
		return spans
	}
	buffer := layerBuffers.Get().(*[]byte)
	defer layerBuffers.Put(buffer)
	if plain, changed := unescape(*buffer, text, nil); changed {
		*buffer = plain
		spans = append(spans, escapedSpans(text, m.find(plain, layers-1))...)
	}
	return spans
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
	if m == nil {
		return text[from:to]
	}
	var masked []byte
	done := from
	for _, s := range mergeSpans(m.find(text, maxLayers)) {
		start, end := max(s.start, from), min(s.end, to)
		if start >= end {
			continue
		}
		masked = append(masked, text[done:start]...)
		for line := range bytes.Lines(text[start:end]) {
			content := bytes.TrimRight(line, "\r\n")
			if len(content) > 0 {
				masked = append(masked, marker...)
				masked = appendStyles(masked, content)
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

// appendStyles keeps the colour codes within a secret, lest a colour outlast its reset.
func appendStyles(masked, secret []byte) []byte {
	for i := indexFrom(secret, 0, escape); i < len(secret); i = indexFrom(secret, i+1, escape) {
		sequence := secret[i : i+invisibleLength(secret[i:])]
		if bytes.HasPrefix(sequence, []byte("\x1b[")) {
			masked = append(masked, sequence...)
		}
	}
	return masked
}

// Undecided returns how many bytes at the end of text will be part of a secret
// if the stream goes on accordingly. telling says that they would give away much
// of it: four bytes, or half. Less than that is mostly chance.
func (m *Masker) Undecided(text []byte) (n int, telling bool) {
	if m == nil {
		return 0, false
	}
	text = text[max(len(text)-m.reach, 0):]
	start, telling := m.unfinished(text, maxLayers)
	// What is hidden already need not wait, as when a secret ends as it starts.
	for _, s := range mergeSpans(m.find(text, maxLayers)) {
		if s.start < start && start < s.end {
			start = s.end
		}
	}
	return len(text) - start, telling && start < len(text)
}

// unfinished is patternSet.unfinished for text and so many layers of it.
func (m *Masker) unfinished(text []byte, layers int) (start int, telling bool) {
	start = len(text)
	for _, end := range possibleEnds(text) {
		if at, tells := m.patterns.unfinished(text[:end]); at < end {
			start, telling = min(start, at), telling || tells
		}
	}
	plain, changed := unescape(nil, text, nil)
	if !changed || layers == 0 {
		return start, telling
	}
	if at, tells := m.unfinished(plain, layers-1); at < len(plain) {
		escaped := escapedSpans(text, []span{{at, len(plain)}})
		start, telling = min(start, escaped[0].start), telling || tells
	}
	return start, telling
}
