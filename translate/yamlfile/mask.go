package yamlfile

import (
	"bytes"
	"strings"

	"kranz/translate/lazy"
)

// indicators are the characters of a ${NAME} reference that would end a plain
// scalar inside [ ] or { }.
const indicators = "{}[],?"

// reference matches ${NAME}, ${NAME:-default} and the like, one level of nesting included.
// It stops at quotes, so it never runs out of a quoted scalar.
var reference = lazy.Regexp{Pattern: `\$\{#?\w+(?:[-+?:=^,#%/](?:[^{}"'\n]|\{[^{}"'\n]*\})*)?\}`}

// maskReferences lets `ports: [${PORT}]` parse, by swapping the indicators of
// each reference for private-use characters. The swap is one for one, so lines
// and columns hold. The replacer undoes it; it is nil if nothing was swapped.
func maskReferences(data []byte) ([]byte, *strings.Replacer) {
	const first = '\U0010FF00'
	// The stand-ins share their first three bytes.
	if !bytes.Contains(data, []byte("${")) || bytes.Contains(data, []byte(string(first))[:3]) {
		return data, nil
	}
	var to, from []string
	for i, c := range indicators {
		standIn := string(first + rune(i))
		to, from = append(to, string(c), standIn), append(from, standIn, string(c))
	}
	mask := strings.NewReplacer(to...)
	return reference.Get().ReplaceAllFunc(data, func(ref []byte) []byte {
		return []byte(mask.Replace(string(ref)))
	}), strings.NewReplacer(from...)
}
