package diagnose

import (
	"cmp"
	"strings"
)

// Access is a server's note of a request that it has answered.
type Access struct {
	// Path keeps its query.
	Method, Path string
	Status       int
}

// ParseAccess reads an access line of any status: plain or coloured, in words, JSON or logfmt.
// Most other lines cost it one pass over their bytes.
func ParseAccess(line string) (Access, bool) {
	if !mentionsMethod(line) {
		return Access{}, false
	}
	_, line = cutTag(printable(strings.TrimPrefix(line, "\uFEFF")))
	line = trimStart(line)
	access := accessInWords(line)
	if access.Status == 0 {
		access = accessInFields(line)
	}
	if access.Status == 0 || !isRequest(access.Method, access.Path) {
		return Access{}, false
	}
	// chi prints the whole URL.
	if _, address, found := strings.Cut(access.Path, "://"); found && access.Path[0] != '/' {
		_, path, _ := strings.Cut(address, "/")
		access.Path = "/" + path
	}
	return access, true
}

func mentionsMethod(line string) bool {
	for i := 0; i+2 < len(line); i++ {
		if isUpper(line[i]) && isUpper(line[i+1]) && startsWithAny(line[i:], "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS") {
			return true
		}
	}
	return false
}

// accessInWords looks for a method and a path, with the status after them or, as Gin and PHP have it, before.
func accessInWords(line string) Access {
	var earlier string
	for rest := line[:min(len(line), maxExamined)]; rest != ""; {
		here := rest
		var word string
		word, rest = cutWord(here)
		switch {
		case isRequest(word, rest):
			method, path, status := cutRequest(here)
			return Access{Method: strings.Trim(method, `"`), Path: strings.Trim(path, `"`), Status: number(cmp.Or(status, earlier))}
		case isStatus(word) && strings.HasPrefix(rest, "|"):
			earlier = word
		case len(word) == len("[500]:") && word[0] == '[' && isStatus(word[1:4]):
			earlier = word[1:4]
		}
	}
	return Access{}
}

// accessInFields reads a JSON or logfmt record, which in logfmt may follow a time and a message.
func accessInFields(line string) Access {
	if brace := strings.Index(line, `{"`); brace >= 0 {
		line = line[brace:]
	}
	for line != "" && line[0] != '{' && !strings.HasPrefix(line[keyLength(line):], "=") {
		_, line = cutWord(line)
	}
	var access Access
	access.addFields(line)
	return access
}

func (a *Access) addFields(record string) {
	for f := firstField(record); f.found; f = f.next() {
		text := unwrap(f.value)
		switch {
		case strings.HasPrefix(f.value, "{"):
			// pino and Caddy nest the request and the response.
			if f.key == "req" || f.key == "request" || f.key == "res" || f.key == "response" {
				a.addFields(f.value)
			}
		case isStatusKey(f.key) && isStatus(text):
			a.Status = number(text)
		case f.key == "method" || f.key == "request_method":
			a.Method = text
		case isRequestKey(f.key) && startsWithAny(text, "/", "http", `\/`):
			a.Path = decode(f.value)
		case isRequestKey(f.key) || isMessageKey(f.key):
			inner := accessInWords(decode(f.value))
			a.Method = cmp.Or(a.Method, inner.Method)
			a.Path = cmp.Or(a.Path, inner.Path)
			a.Status = cmp.Or(a.Status, inner.Status)
		}
	}
}

// isRequest reports whether word is an HTTP method with a path or URL after it.
func isRequest(word, rest string) bool {
	switch strings.TrimPrefix(word, `"`) {
	case "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS":
		return startsWithAny(rest, "/", `"/`, "http")
	}
	return false
}

func isStatus(word string) bool {
	return len(word) == 3 && word[0] >= '1' && word[0] <= '5' && isDigit(word[1]) && isDigit(word[2])
}

// startsWithUnit tells the "ms" of "500 ms" from a field such as "bytes=314".
func startsWithUnit(rest string) bool {
	if !startsWithAny(rest, "ms", "bytes") {
		return false
	}
	return !strings.HasPrefix(rest[letters(rest):], "=") && isUnit(rest[:letters(rest)])
}

// cutRequest takes apart an access line, given from its method on. The status is
// the first one after the path, so that a size of 500 is not taken for it.
func cutRequest(request string) (method, path, status string) {
	method, rest := cutWord(request)
	path, rest = cutWord(rest)
	// chi has the most in between: HTTP/1.1" from 127.0.0.1:42274 - 502.
	for range 5 {
		var word string
		word, rest = cutWord(rest)
		word = strings.TrimSuffix(strings.TrimPrefix(word, "status="), ",")
		if isStatus(word) && !startsWithUnit(rest) {
			return method, path, word
		}
	}
	return method, path, ""
}

// withRequest completes the reading of an access line. Gin and PHP print the
// status before the method.
func (r reading) withRequest(line, request, earlier string) reading {
	_, _, status := cutRequest(request)
	if status == "" && isStatus(earlier) {
		status = earlier
	}
	if status == "" {
		return r
	}
	r.block = single
	r.message = len(line) - len(request)
	if status[0] == '5' {
		r.level = Error
	}
	return r
}
