package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Redacted stands in for a secret wherever a value is shown.
const Redacted = "[redacted]"

const redactedJSON = `"` + Redacted + `"`

// IsSecret reports whether the value of a variable, header or parameter must not be shown.
func IsSecret(name, value string) bool {
	name = strings.ReplaceAll(strings.ToUpper(name), "-", "_")
	if strings.HasPrefix(name, PortVariablePrefix) {
		return false // the port of a service named auth
	}
	for _, part := range []string{
		"PASSWORD", "PASSWD", "SECRET", "TOKEN", "APIKEY", "API_KEY", "PRIVATE_KEY",
		"ACCESS_KEY", "CREDENTIAL", "AUTH", "SESSION_KEY", "SIGNING", "DSN",
	} {
		if strings.Contains(name, part) {
			return true
		}
	}
	for _, end := range []string{"_KEY", "_PASS", "_PWD"} {
		if strings.HasSuffix(name, end) {
			return true
		}
	}
	return maskURLPasswords(value) != value
}

// maskURLPasswords hides the password of each scheme://user:password@host.
// url.Parse is no help: it refuses the unescaped passwords that people write.
func maskURLPasswords(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	parts := strings.Split(text, "://")
	for i, part := range parts[1:] {
		word := part
		if end := strings.IndexAny(part, " \t\n"); end >= 0 {
			word = part[:end]
		}
		authority, _, _ := strings.Cut(word, "/")
		if isCutPassword(authority) {
			authority = word
		}
		if colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@'); 0 <= colon && colon+1 < at {
			parts[i+1] = part[:colon+1] + Redacted + part[at:]
		}
	}
	return strings.Join(parts, "://")
}

// isCutPassword reports whether what precedes a URL's first slash is no host and
// port, but a user and the start of a password, as in u:ab/cd@host.
func isCutPassword(authority string) bool {
	_, port, found := strings.Cut(authority, ":")
	_, err := strconv.ParseUint(port, 10, 16)
	return found && err != nil && !strings.ContainsAny(authority, "@[${")
}

// Mask hides the project's Secrets, and the password of any URL, in text.
// A short secret is hidden only where it is a word of its own, and a value
// such as 1 or true, which gives nothing away, is left alone.
func (p *Project) Mask(text string) string {
	const short = 8
	var found []string
	for _, secret := range p.Secrets {
		// The text may have been through QuoteWords.
		for _, form := range []string{secret, strings.ReplaceAll(secret, "'", `'\''`)} {
			if !trivial(secret) && strings.Contains(text, form) {
				found = append(found, form)
			}
		}
	}
	if found == nil {
		return maskURLPasswords(text)
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var masked strings.Builder
	for i := 0; i < len(text); {
		match := slices.IndexFunc(found, func(secret string) bool {
			return strings.HasPrefix(text[i:], secret) && (len(secret) >= short || isWord(text, i, i+len(secret)))
		})
		if match < 0 {
			masked.WriteByte(text[i])
			i++
			continue
		}
		masked.WriteString(Redacted)
		i += len(found[match])
	}
	return maskURLPasswords(masked.String())
}

// MaskArguments returns the arguments with each value that holds one of the project's Secrets hidden.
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

func trivial(value string) bool {
	return len(value) < 3 || len(value) <= len("false") &&
		slices.Contains([]string{"true", "false", "yes", "off", "none", "null"}, strings.ToLower(value))
}

// isWord reports whether no letter or digit touches text[start:end].
func isWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return !unicode.In(before, unicode.Letter, unicode.Digit) && !unicode.In(after, unicode.Letter, unicode.Digit)
}
