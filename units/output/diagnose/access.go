package diagnose

import "strings"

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
