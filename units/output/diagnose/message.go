package diagnose

import "strings"

// readMessage reads what follows the labels of a line that names no level. The
// offset of the message in its result counts from there.
func readMessage(line, message, word string, stamped bool) reading {
	rest := trimStart(message[len(word):])
	if key := strings.IndexByte(word, '='); key > 0 && key == keyLength(word) {
		// A shell's "LEVEL=error" is no record.
		if level := levelOfFields(message); level != 0 && rest != "" {
			return reading{level: level, block: single, traits: traits{stamped: true}}
		}
		return reading{}
	}
	if r := readPhrase(message, word, rest); r.level != 0 {
		return r
	}
	// The first two tests spare most lines the third.
	if (strings.IndexByte(word, 'E') >= 0 || strings.HasSuffix(message, "):")) && isException(strings.TrimPrefix(message, "[")) {
		r := traceStart(trace)
		r.slack = rubySlack(rest)
		return r
	}
	if strings.IndexByte(message, ':') < 0 {
		return reading{}
	}
	if !stamped && len(message) == len(line) {
		if r := readPlaced(message, word); r.level != 0 || r.detail {
			return r
		}
	}
	return readClauses(message, word)
}

// readPhrase knows messages by their first words.
func readPhrase(message, word, rest string) reading {
	var fails bool
	switch word {
	case "[vite]":
		return readVite(message, rest)
	case "[nodemon]":
		fails = strings.HasPrefix(rest, "app crashed")
	case "rake", "rails", "bin/rails":
		if rest == "aborted!" {
			return failure(announced, 3)
		}
	case "multiprocessing.pool.RemoteTraceback:", "concurrent.futures.process._RemoteTraceback:":
		return traceStart(trace)
	case "Invalid":
		fails = strings.HasPrefix(rest, "HTTP_HOST header: ")
	case "http:":
		if strings.HasPrefix(rest, "panic serving ") {
			return failure(goStack, 0)
		}
		fails = startsWithAny(rest, "proxy error: ", "Accept error: ")
	case "panic":
		// Gin prints the request's headers before the message.
		if rest == "recovered:" {
			return failure(trace, 2*messageSlack)
		}
	case "Completed":
		if len(rest) > 4 && rest[0] == '5' && isStatus(rest[:3]) && rest[3] == ' ' && isUpper(rest[4]) {
			return failure(single, 0)
		}
	case "Internal", "Service", "Bad", "Gateway", "Not":
		// Django logs the reason for a status, and the path.
		fails = startsWithAny(message, "Internal Server Error: /", "Service Unavailable: /", "Bad Gateway: /", "Gateway Timeout: /", "Not Implemented: /")
		if startsWithAny(message, "Not Found: /", "Bad Request: /") {
			return reading{level: Warn, block: single}
		}
	case "PHP":
		if startsWithAny(rest, "Fatal error: ", "Parse error: ") {
			return failure(trace, 0)
		}
		if startsWithAny(rest, "Warning: ", "Deprecated: ", "Notice: ") {
			return reading{level: Warn, block: trace}
		}
	case "Failed", "failed", "Unable", "unable":
		fails = startsWithAny(rest, "to ", "running ")
	case "Could":
		fails = strings.HasPrefix(rest, "not ") && strings.Contains(rest, ": ")
	case "Cannot":
		fails = strings.Contains(rest, ": ") || strings.HasPrefix(rest, "find module ")
	case "Uncaught", "Unhandled":
		fails = isException(rest) || startsWithAny(rest, "exception", "Exception", "rejection", "Rejection", "promise", "error", "Error")
	case "Error", "error":
		verb, _ := cutWord(rest)
		fails = startsWithAny(rest, "while ", "when ", "during ", "occurred", "response from ") ||
			(strings.HasSuffix(verb, "ing") || verb == "in" || verb == "on") && strings.Contains(rest, ": ")
	case "Fatal":
		fails = strings.HasPrefix(rest, "error")
	case "Segmentation":
		fails = strings.HasPrefix(rest, "fault")
	case "Module":
		if strings.HasPrefix(rest, "not found: ") {
			return failure(trace, 0)
		}
	case "curl:":
		fails = strings.HasPrefix(rest, "(")
	}
	if fails || strings.HasPrefix(word, "make") && strings.HasPrefix(rest, "*** ") {
		return failure(logged, 0)
	}
	return reading{}
}

// readVite leaves Vite's own heading out of the message, since it reports one
// fault under either of two.
func readVite(message, rest string) reading {
	if strings.HasPrefix(rest, "(") {
		_, rest = cutWord(rest)
	}
	switch {
	case startsWithAny(rest, "Internal server error: ", "Pre-transform error: "):
		_, text, _ := strings.Cut(rest, ": ")
		return reading{level: Error, block: trace, message: len(message) - len(text), traits: traits{slack: messageSlack}}
	case startsWithAny(rest, "http proxy error", "ws proxy ", "Error when evaluating ", "server restart failed", "Failed to ", "error "):
		return reading{level: Error, block: logged, message: len(message) - len(rest)}
	case strings.HasPrefix(rest, "warning: "):
		return reading{level: Warn, block: trace}
	}
	return reading{}
}

// readPlaced reads a line that starts with a place in a file, as those of
// compilers and of Ruby do.
func readPlaced(line, word string) reading {
	if len(word) == len(line) && startsWithAny(line, "/", "file://", "node:", "<anonymous_script>:") {
		// Node prints where it died, the source line, a caret and then the error.
		colon := strings.LastIndexByte(line, ':')
		file := line[:colon]
		if isNumber(line[colon+1:]) && (startsWithAny(file, "node:", "<") || endsWithAny(file, ".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx")) {
			return failure(announced, messageSlack)
		}
	}
	if strings.HasSuffix(word, ":in") && isRubyException(line) {
		r := traceStart(trace)
		r.slack = rubySlack(line)
		if !strings.Contains(line, "<main>': ") {
			// Frames are sure to follow, so what comes before them is the rest of the message.
			r.slack = 4
		}
		return r
	}
	n := placeLength(word)
	if n == 0 {
		return reading{}
	}
	rest := trimStart(strings.TrimPrefix(trimStart(strings.TrimPrefix(line[n:], ":")), "- "))
	kind, _ := cutWord(rest)
	switch {
	case startsWithAny(rest, "error TS") && line[n] == ' ':
		// With --pretty, numbered source lines follow at the margin.
		return failure(report, 1)
	case startsWithAny(rest, "error:", "error[", "error TS", "error CS", "ERROR:", "fatal error:", "syntax error"):
		if strings.Contains(word, ".java:") {
			return failure(trace, 1)
		}
		return failure(trace, 0)
	case kind == "warning:" || kind == "warning" || strings.HasSuffix(kind, "Warning:"):
		return reading{level: Warn, block: trace}
	case kind == "note:":
		return reading{traits: traits{detail: true}}
	case strings.Contains(word, ".go:") && strings.Count(word[:n], ":") == 2 && rest != "":
		// Go's compiler gives a column, and its log package does not.
		return failure(trace, 0)
	}
	return reading{}
}

// readClauses looks at what follows the colons of a message: an exception, as in
// "sync failed: TypeError: …", or at the very end a reason from the system.
func readClauses(message, word string) reading {
	if strings.HasSuffix(word, "Warning:") {
		return reading{level: Warn, block: trace}
	}
	last := ""
	for rest := message; ; {
		colon := strings.IndexByte(rest, ':')
		if colon < 0 {
			break
		}
		rest = rest[colon+1:]
		if !strings.HasPrefix(rest, " ") {
			continue
		}
		// Puma shows an exception as "#<IOError: closed>".
		last = strings.TrimPrefix(rest[1:], "#<")
		if last != "" && isUpper(last[0]) && strings.HasPrefix(last[letters(last):], ": ") && isException(last) {
			return failure(trace, 0)
		}
	}
	if isReason(last, message) {
		return failure(logged, 0)
	}
	return reading{}
}

func isReason(clause, message string) bool {
	if len(clause) < len("not found") {
		return false
	}
	// Go has the C library's words in lower case.
	switch clause[1:] {
	case "ddress already in use", "onnection refused", "ermission denied", "o such file or directory",
		"o space left on device", "peration not permitted", "oo many open files", "xec format error",
		"ommand not found", "nbound variable", "o such host", "ead-only file system":
		return true
	case "ot found":
		// As in "sh: 1: vite: not found".
		return strings.Count(message, ": ") == 3
	}
	return startsWithAny(clause, "No module named ", "[Errno ")
}
