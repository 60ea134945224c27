package config

import (
	"strconv"
	"strings"
)

// urlSecrets finds the secrets in the authority and the path of each URL in text.
// url.Parse is no help: it refuses the unescaped passwords that people write.
func urlSecrets(text string) (spans []span) {
	parts := strings.Split(text, "://")
	offset := 0
	for i, part := range parts[1:] {
		offset += len(parts[i]) + len("://")
		address := part[:indexOrEnd(part, spaces)]
		web := strings.HasSuffix(parts[i], "http") || strings.HasSuffix(parts[i], "https")
		found, host := userSecrets(address, web)
		if s, ok := webhookSecret(address[host:]); ok && web {
			found = append(found, span{host + s.start, host + s.end})
		}
		for _, s := range found {
			spans = append(spans, span{offset + s.start, offset + s.end})
		}
	}
	return spans
}

// userSecrets finds the password in what follows a URL's scheme, and a token in
// the place of its user. It also returns where the host starts.
func userSecrets(address string, web bool) (spans []span, host int) {
	authority, _, _ := strings.Cut(address, "/")
	if isCutPassword(authority) {
		authority = address
	}
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return nil, 0
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	if strings.Contains(user, "?") || isPortAndQuery(password) {
		return nil, 0 // the @ is in the query
	}
	alone := oneOf(password, "", "x-oauth-basic")
	if !isReference(user) && (looksRandom(user) || web && alone && !isUserName(user)) {
		spans = append(spans, span{0, len(user)})
	}
	if password != "" {
		spans = append(spans, span{len(user) + 1, at})
	}
	return spans, at + 1
}

// isCutPassword reports whether what precedes a URL's first slash is no host and
// port, but a user and the start of a password, as in u:ab/cd@host.
func isCutPassword(authority string) bool {
	_, port, found := strings.Cut(authority, ":")
	return found && !isPort(port) && !strings.ContainsAny(authority, "@[${")
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func isPortAndQuery(text string) bool {
	port, query, _ := strings.Cut(text, "?")
	return isPort(port) && strings.Contains(query, "=")
}

// isUserName reports whether a URL's user reads like git, Alice or j.doe42.
func isUserName(user string) bool {
	const longest, mostDigits = 20, 2
	name := strings.TrimRight(user, "0123456789")
	if name == "" || len(user) > longest || len(user)-len(name) > mostDigits {
		return user == ""
	}
	return strings.Trim(name[1:], "abcdefghijklmnopqrstuvwxyz._-") == ""
}

// webhookSecret finds the part of a host and path that lets anyone post there.
func webhookSecret(address string) (span, bool) {
	address = address[:indexOrEnd(address, "?#'\"`;)")]
	host, _, _ := strings.Cut(address, "/")
	if isLocalHost(host) {
		return span{}, false
	}
	start := len(host) + 1
	if at := strings.Index(address, "/api/webhooks/"); at >= 0 && strings.Contains(host, "discord") {
		start = at + len("/api/webhooks/")
	} else if host == "api.telegram.org" && strings.HasPrefix(address[len(host):], "/bot") {
		start += len("bot")
		address = address[:start+indexOrEnd(address[start:], "/")]
	} else if !strings.HasPrefix(host, "hooks.") && !strings.Contains(host, "webhook.") {
		start = strings.LastIndexByte(address, '/') + 1
		if !strings.Contains(address[:start], "hook") || !looksRandom(address[start:]) {
			return span{}, false
		}
	}
	return span{start, len(address)}, start < len(address) && !isReference(address[start:])
}

// isLocalHost reports whether a host, with any port, is this machine or a container.
func isLocalHost(host string) bool {
	name, _, _ := strings.Cut(host, ":")
	return !strings.Contains(name, ".") || strings.HasPrefix(name, "127.") || name == "0.0.0.0" ||
		strings.HasSuffix(name, ".localhost") || strings.HasSuffix(name, ".internal")
}

// isRemoteURL reports whether a value is a URL with a path on another machine.
func isRemoteURL(value string) bool {
	_, address, _ := strings.Cut(value, "://")
	host, rest, _ := strings.Cut(address, "/")
	return rest != "" && !isLocalHost(host)
}

// isBareURL reports whether a value is a scheme, a host and a port, and no more.
func isBareURL(value string) bool {
	scheme, address, _ := strings.Cut(value, "://")
	return oneOf(scheme, "http", "https") && !strings.ContainsAny(strings.TrimSuffix(address, "/"), "/@?#")
}

// indexOrEnd is strings.IndexAny, with the length of s for none.
func indexOrEnd(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}
