package probe

import (
	"net/url"
	"slices"
	"strings"

	"kranz/translate/config"
)

// userAgent marks the requests of HTTP probes.
const userAgent = "kranz-probe"

// Paths returns what the HTTP probes among some ask for. Any of them may be nil.
func Paths(probes ...*config.Probe) []string {
	var paths []string
	for _, p := range probes {
		if p == nil || p.Type != config.HTTPProbe {
			continue
		}
		if u, err := url.Parse(p.URL); err == nil {
			paths = append(paths, u.RequestURI())
		}
	}
	return paths
}

// IsAccessLine reports whether a line of output is a server's note of a request for one of the paths.
// Few servers log the user agent, so a request that someone else made for the same path counts too.
func IsAccessLine(line string, paths []string) bool {
	words := accessWords(line)
	if !slices.Contains(words, "GET") {
		return false
	}
	return strings.Contains(line, userAgent) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(paths, word) })
}

func accessWords(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(` "',=|`+"\t", r) })
}
