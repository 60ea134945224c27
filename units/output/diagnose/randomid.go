package diagnose

import (
	"strings"
	"unicode"
)

// randomLength measures the id that s starts with if it is drawn from both cases,
// digits, "_" and "-", as a nanoid is. Unlike a name in camel case, it falls
// into many short pieces, of which few could be words.
func randomLength(s string) int {
	const shortest, longest = 10, 64
	n := 0
	for n < min(len(s), longest) && (isAlnum(s[n]) || s[n] == '_' || s[n] == '-') {
		n++
	}
	id := s[:n]
	if n < shortest || !strings.ContainsFunc(id, unicode.IsUpper) || !strings.ContainsFunc(id, unicode.IsLower) {
		return 0
	}
	// The "order" of "order_…" says what the id is of.
	prefix := id[:letters(id)]
	if len(prefix) >= 3 && len(prefix) < n && !isDigit(id[len(prefix)]) && prefix == strings.ToLower(prefix) {
		return 0
	}
	pieces, inWords := 0, 0
	for rest := id; rest != ""; {
		piece := rest[:pieceLength(rest)]
		rest = rest[len(piece):]
		if isAlnum(piece[0]) {
			pieces++
		}
		if len(piece) >= 3 && isLower(piece[1]) && couldBeWord(piece) {
			inWords += len(piece)
		}
	}
	if pieces*3 < n || inWords*2 >= n {
		return 0
	}
	return n
}

// pieceLength measures the "get", "User", "ID" or "42" that s starts with.
func pieceLength(s string) int {
	if !isLetter(s[0]) {
		return max(digits(s), 1)
	}
	n := 1
	if isUpper(s[0]) && (len(s) == 1 || !isLower(s[1])) {
		for n < len(s) && isUpper(s[n]) && (n+1 == len(s) || !isLower(s[n+1])) {
			n++
		}
		return n
	}
	for n < len(s) && isLower(s[n]) {
		n++
	}
	return n
}

// couldBeWord asks for a vowel among the first four letters, and no rare letter twice.
func couldBeWord(piece string) bool {
	const rare = "jqxzJQXZ"
	return strings.ContainsAny(piece[:min(len(piece), 4)], "aeiouyAEIOU") && strings.IndexAny(piece, rare) == strings.LastIndexAny(piece, rare)
}
