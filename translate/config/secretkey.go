package config

import (
	"bytes"
	"strings"
)

// secretKeys remembers which keys name a secret, since a flood repeats a few.
type secretKeys map[string]bool

// endsInOne reports whether what follows text is the value of such a key, as after
// DB_PASSWORD=, "password": ", :token => ', ('pwd', b' or --password and a space.
func (k secretKeys) endsInOne(text []byte) bool {
	const longest = 128
	text = text[max(len(text)-longest, 0):]
	end := len(text)
	if end > 2 && text[end-2] == 'b' && isQuote(text[end-1]) && !isNameByte(text[end-3]) {
		end -= len("b'")
	}
	for end > 0 && partsKeyAndValue(text[:end]) {
		end--
	}
	start := end
	for start > 0 && isNameByte(text[start-1]) {
		start--
	}
	// A full stop ends a sentence, not a key.
	if end == len(text) || start == end || text[end-1] == '.' {
		return false
	}
	// In prose and in a test report, a word such as key or PASS is followed by just a space or a bracket.
	if text[start] != '-' && !bytes.ContainsAny(text[end:], "=:>|'\"`") {
		return false
	}
	secret, seen := k[string(text[start:end])]
	if !seen {
		key := string(text[start:end])
		secret = strings.EqualFold(key, "pwd") || isSecretName(nameWords(key))
		k[key] = secret
	}
	return secret
}

// partsKeyAndValue reports whether the last byte of text can stand between the two.
func partsKeyAndValue(text []byte) bool {
	switch c := text[len(text)-1]; c {
	case ' ', '\t', '=', ':', '>', '(', '[', ']', '{', '$', '|':
		return true
	case ',':
		// Only right after a quoted key, as in a pair.
		key := bytes.TrimRight(text[:len(text)-1], `"'`)
		return len(key) == len(text)-2 && len(key) > 0 && isNameByte(key[len(key)-1])
	default:
		return isQuote(c)
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }
