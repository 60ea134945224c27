package diagnose

import (
	"net/netip"
	"strings"
)

// firstEphemeralPort is where the ports begin that Linux gives to clients.
const firstEphemeralPort = 32768

// servers returns the addresses of the servers that text names. They tell errors
// apart, while a client's address differs from one repeat to the next.
func servers(text string) string {
	var found strings.Builder
	previous := ""
	for field := range strings.FieldsFuncSeq(text, endsAddress) {
		word := strings.TrimRight(field, ":.-")
		if isServer(text, previous, word) {
			found.WriteString(" " + word)
		}
		previous = field
	}
	return found.String()
}

func endsAddress(r rune) bool {
	return r > 'z' || !isAlnum(byte(r)) && !strings.ContainsRune(".:-_[]", r)
}

// isServer reports whether word, which follows previous in text, is a server's HOST:PORT or its port.
func isServer(text, previous, word string) bool {
	colon := strings.LastIndexByte(word, ':')
	port := word[colon+1:]
	if !isNumber(port) {
		return false
	}
	fixed := number(port) < firstEphemeralPort
	if colon < 0 {
		// "port 5432", "port=5432" and Python's "('127.0.0.1', 5432)".
		return fixed && (previous == "port" || previous == "port:" || isIP(previous) && strings.Contains(text, "', "+port))
	}
	host := strings.Trim(word[:colon], "[]")
	switch {
	case previous == "ECONNREFUSED" || previous == "ETIMEDOUT" || previous == "http:" || previous == "https:",
		previous == "tcp" && strings.Contains(text, "dial tcp "+word):
		return true
	case host == "localhost" || isIP(host):
		return fixed
	}
	// "db:5432" needs its context, to tell it from a key such as "order:4711".
	return fixed && (host == "" || isLetter(host[0])) && (previous == "connect" || previous == "tcp" || strings.Contains(text, "://"+word) ||
		(previous == "to" || previous == "at") && strings.Contains(text, "onnect"))
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}
