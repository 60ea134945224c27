package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kranz/units/lists"
)

// Redacted stands in for a secret wherever a value is shown.
const Redacted = "[redacted]"

const redactedJSON = `"` + Redacted + `"`

// shortSecret is the length below which a secret turns up in other text by chance.
const shortSecret = 8

// IsSecret reports whether all of the value of a variable, header or parameter is
// to be hidden: its name says so (see isSecretName), or it has a URL with a password
// or a webhook's. Any other value is shown only through Project.Mask, which hides
// what is secret within it and leaves the rest of a list of options readable.
func IsSecret(name, value string) bool {
	return namesSecret(name, value) || len(urlSecrets(value)) > 0
}

// HoldsSecret reports whether a text spells out a secret; see findSecrets. It is
// for a value that is shown whole or not at all.
func HoldsSecret(text string) bool { return len(findSecrets(text)) > 0 }

// SecretFallbacks returns each x of a ${PASSWORD:-x} in text, for Project.Secrets.
// It leaves out a plain word such as postgres, which would be hidden in every field.
func SecretFallbacks(text string) (secrets []string) {
	for _, reference := range strings.Split(text, "${")[1:] {
		reference = "${" + reference
		name, at := fallbackOf(reference, 0)
		if value := reference[at.start:at.end]; tellsSecret(value) && !isPlainWord(value) && namesSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Mask hides the project's Secrets in the text of a definition or a message, and
// any secret that is written out in it, such as a URL's password or --token=x.
// A short one of the Secrets is hidden only where it is a word of its own, and a
// value such as 1 or true, which gives nothing away, is left alone, as is one of the PlainNames.
func (p *Project) Mask(text string) string {
	spans := findSecrets(text)
	for _, secret := range p.Secrets {
		if trivial(secret) || slices.Contains(p.PlainNames, secret) {
			continue
		}
		spans = appendOccurrences(spans, text, secret)
		// The text may have been through QuoteWords.
		if quoted := strings.ReplaceAll(secret, "'", quotedQuote); quoted != secret {
			spans = appendOccurrences(spans, text, quoted)
		}
	}
	var masked strings.Builder
	done := 0
	for _, s := range mergeSpans(spans) {
		masked.WriteString(text[done:s.start])
		masked.WriteString(Redacted)
		done = s.end
	}
	return masked.String() + text[done:]
}

// MaskWords is Mask for an argument vector, where a word can be secret because
// of the one before it, as after --password.
func (p *Project) MaskWords(words []string) []string {
	masked := strings.Split(p.Mask(strings.Join(words, wordBreak)), wordBreak)
	if len(masked) == len(words) {
		return masked
	}
	// There are no words, or one of them has a NUL of its own.
	return lists.Map(words, p.Mask)
}

// MaskArguments returns the arguments with each value that holds a secret hidden.
func (p *Project) MaskArguments(arguments Arguments) Arguments {
	masked := maps.Clone(arguments)
	for name, raw := range arguments {
		var value any
		if json.Unmarshal(raw, &value) == nil && p.Mask(fmt.Sprint(value)) != fmt.Sprint(value) {
			masked[name] = json.RawMessage(redactedJSON)
		}
	}
	return masked
}

// RunSecrets returns what a [Masker] must hide in the output of a command or a
// probe. env is its resolved NAME=VALUE environment, known is Project.Secrets,
// and argv is what it executes. argv and any of the probes may be nil.
//
// Of a value that only holds a secret, such as a URL with a password, the rest
// stays readable. So does a path or a bare address, whatever its name.
func RunSecrets(env, known, argv []string, probes ...*Probe) []string {
	var secrets []string
	addParts := func(text string) (found bool) {
		spans := findSecrets(text)
		for _, s := range spans {
			secrets = append(secrets, text[s.start:s.end])
		}
		return len(spans) > 0
	}
	addVariable := func(name, value string) {
		addParts(value)
		if namesSecret(name, value) {
			secrets = append(secrets, value)
			secrets = append(secrets, credentialsIn(name, value)...)
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		addVariable(name, value)
	}
	for _, value := range known {
		if !addParts(value) {
			secrets = append(secrets, value)
		}
	}
	addParts(strings.Join(argv, wordBreak))
	for _, probe := range probes {
		if probe == nil {
			continue
		}
		addParts(probe.URL)
		addParts(probe.Command)
		for _, header := range probe.Headers {
			addVariable(header.Name, header.Value)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return s == "" || s == Redacted || isPath(s) || isBareURL(s) })
	for _, secret := range secrets {
		secrets = append(secrets, compoundParts(secret)...)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// credentialsIn returns the parts of a secret header that a server prints by
// themselves: what follows the scheme, or the value of each cookie.
func credentialsIn(name, value string) (parts []string) {
	if scheme, rest, ok := strings.Cut(value, " "); ok && oneOf(strings.ToLower(scheme), "bearer", "basic", "token") {
		return []string{rest}
	}
	if strings.HasSuffix(strings.ToUpper(name), "COOKIE") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, content, _ := strings.Cut(cookie, "=")
			parts = append(parts, content)
		}
	}
	return parts
}

// compoundParts returns the items of a list, and the halves of user:password or
// name=value, that would be masked anywhere as secrets of their own. Of
// ${NAME:-x} it returns x, which is what the program gets.
func compoundParts(secret string) (parts []string) {
	if _, at := fallbackOf(secret, 0); tellsSecret(secret[at.start:at.end]) {
		secret = secret[at.start:at.end]
		parts = append(parts, secret)
	}
	add := func(part string) {
		if isDistinctive(part) && !isPath(part) && !readsAsName(part) {
			parts = append(parts, part)
		}
	}
	for _, item := range splitAtAny(secret, ",;|\"'[]{}"+spaces) {
		if strings.Contains(item, "://") {
			continue // findSecrets knows which part of a URL is secret
		}
		add(item)
		for _, half := range splitAtAny(item, ":=") {
			add(half)
		}
	}
	return parts
}

func splitAtAny(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// span is the place of a secret in a text.
type span struct{ start, end int }

// mergeSpans sorts spans and joins those that overlap.
func mergeSpans(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func appendOccurrences(spans []span, text, secret string) []span {
	for from := 0; ; {
		i := strings.Index(text[from:], secret)
		if i < 0 {
			return spans
		}
		start, end := from+i, from+i+len(secret)
		from = start + 1
		if len(secret) >= shortSecret || isWord(text, start, end) {
			spans = append(spans, span{start, end})
			from = end
		}
	}
}

func trivial(value string) bool { return len(value) < 3 || isSetting(value) }

// isSetting reports whether a value only turns something on or off.
func isSetting(value string) bool {
	return len(value) <= len("false") && oneOf(strings.ToLower(value), "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null")
}

// isWord reports whether no letter or digit touches text[start:end].
func isWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return !unicode.In(before, unicode.Letter, unicode.Digit) && !unicode.In(after, unicode.Letter, unicode.Digit)
}

func oneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }
