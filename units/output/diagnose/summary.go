package diagnose

import (
	"cmp"
	"strconv"
	"strings"
)

// gist picks out of an error's lines, as they come, those that say what it is.
type gist struct {
	// headline is the first line without its labels.
	headline string
	// wanting is set while the headline only announces the message.
	wanting bool
	// replace is set if that message is to stand in the headline's place.
	replace bool
	// inNodeHeader is set up to the caret under the source line that Node prints first.
	inNodeHeader bool
	// inGinHeader is set up to the first frame, before which Gin prints the message.
	inGinHeader bool
	// request identifies an access line.
	request string

	// exception is the first one named, or in Python the last; cause is its root.
	exception, cause  string
	inPython, inGroup bool
	wantsCause        bool
	// file is where a compiler says the fault is.
	file string
	// origin is the innermost frame that is not a library's.
	origin string
}

// begin takes the first line, and the request that it tells of, if any. For a JSON or logfmt record it returns the stack in it.
func (g *gist) begin(line string, access Access) (stack string) {
	own := read(line)
	message := trimStart(line[min(own.message, len(line)):])
	if own.stamped && own.block == single && levelOfFields(message) != 0 {
		g.headline, stack = describeRecord(message)
		g.headline = printable(cmp.Or(g.headline, shorten(message, maxLineBytes)))
		g.inPython = strings.HasSuffix(message, "(most recent call last):")
		return stack
	}
	message = shorten(message, maxLineBytes)
	if own.stamped {
		message = withoutLabels(message)
	}
	g.headline = cmp.Or(message, trimStart(shorten(line, maxLineBytes)))
	word, rest := cutWord(message)
	switch {
	case isRequest(word, rest) && access.Status != 0:
		path, _, _ := strings.Cut(access.Path, "?")
		g.request = strconv.Itoa(access.Status)
		g.headline = access.Method + " " + path + " " + g.request
	case own.block == announced && readPlaced(message, word).block == announced:
		g.inNodeHeader = true
		g.file = ownCode(message)
	case own.block == pythonFrames || strings.HasPrefix(message, "+ Exception Group "):
		g.add(line)
	case own.slack > 0 && strings.HasPrefix(line, "ERROR") && word == "in":
		g.file = rest
		g.wanting, g.replace = true, true
	case message == "panic recovered:":
		g.inGinHeader = true
	case own.isHeading() || isPreamble(message):
		g.wanting, g.replace = true, true
	case own.block == announced && isLonePath(message):
		g.file = message
		g.wanting, g.replace = true, true
	case isException(message):
		g.exception = strings.TrimSuffix(message, ":")
	case strings.HasSuffix(message, ":"):
		g.wanting = true
	}
	return ""
}

// add takes each line after the first.
func (g *gist) add(line string) {
	line = shorten(line, maxLineBytes)
	if startsWithAny(line, "npm error", "npm ERR!") {
		line = strings.TrimPrefix(line[min(len("npm error"), len(line)):], " ")
	}
	text := trimStart(line)
	// The tracebacks of an exception group stand behind a bar, and pytest's behind an E.
	pytest := strings.HasPrefix(text, "E   ")
	if pytest || g.inGroup && strings.HasPrefix(text, "| ") {
		line = text[2:]
		text = trimStart(line)
	}
	switch {
	case text == "":
	case pytest && g.exception == "":
		g.exception = text
	case g.inNodeHeader:
		g.inNodeHeader = text[0] != '^'
		g.wanting, g.replace = true, true
	case strings.Contains(text, "Traceback (most recent call last)"):
		g.inPython = true
		g.inGroup = g.inGroup || strings.Contains(text, "Exception Group ")
	case isPythonFrame(text):
		g.inPython = true
		g.origin = cmp.Or(ownCode(text), g.origin)
	case g.inPython:
		if !isIndented(line) {
			g.exception, g.inPython = text, false
		}
	case startsWithAny(text, "Caused by", "[cause]: "):
		_, g.cause, _ = strings.Cut(text, ": ")
		g.wantsCause = g.cause == ""
	case isFrame(line, text) || line[0] == '\t' && strings.Contains(text, ".go:"):
		g.origin = cmp.Or(g.origin, ownCode(text))
		g.wanting, g.wantsCause, g.inGinHeader = false, false, false
	case g.inGinHeader:
		g.headline = "panic recovered: " + text
	case isDjangoCheck(text):
		g.cause = cmp.Or(g.cause, text)
	case g.wantsCause && isIndented(line):
		// anyhow numbers its causes, and the last is the root.
		g.cause = strings.TrimPrefix(text[digits(text):], ": ")
	default:
		g.addText(strings.TrimPrefix(text, "ℹ "))
	}
}

func (g *gist) addText(text string) {
	if file := fileNamed(text); file != "" {
		g.file = cmp.Or(g.file, file)
		return
	}
	if g.exception == "" && rubyClass(g.headline) == "" {
		g.headline += rubyClass(text)
	}
	if isExcerpt(text) || isPreamble(text) {
		return
	}
	// What an exception group holds says more than the group.
	if (g.exception == "" || strings.Contains(g.exception, "ExceptionGroup: ")) && isException(text) {
		g.exception = strings.TrimSuffix(text, ":")
	}
	// Node's AggregateError has no message, and lists one error for each address that it tried.
	if strings.HasPrefix(cmp.Or(g.cause, g.exception), "AggregateError") && !strings.HasPrefix(text, "AggregateError") && isException(text) {
		g.cause = text
	}
	if !g.wanting {
		return
	}
	g.wanting = false
	if g.replace {
		g.headline = strings.Trim(text, "_ ")
	} else {
		g.headline += " " + text
	}
}

// summary returns the line to show, and a key that repeats of the error share.
func (g *gist) summary() (summary, key string) {
	summary = cmp.Or(g.exception, g.headline)
	if g.cause != "" && !strings.Contains(summary, g.cause) {
		summary += "; caused by " + g.cause
	}
	if g.file != "" && !strings.Contains(summary, g.file) && placeLength(summary) == 0 {
		// The file must outlast a cut.
		summary = shorten(summary, maxSummaryBytes*2/3) + " (" + g.file + ")"
	}
	// A compiler's own frames differ with who asked it, so its file stands in for them.
	return summary, fingerprint(summary) + servers(summary) + "\n" + fingerprint(cmp.Or(g.file, g.origin)) + g.request
}

// isPreamble reports whether a line says that something failed, and no more.
func isPreamble(text string) bool {
	return strings.Contains(text, " failed with ") && endsWithAny(text, " error:", " errors:") && !strings.Contains(text, "`") ||
		startsWithAny(text, "✗ Build failed", "error during build:", "error when starting ", "failed to load config from ", "#<Thread:") ||
		// npm's fields, such as "code ENOENT".
		startsWithAny(text, "code ", "syscall ", "path ", "errno ") && strings.Count(text, " ") == 1 ||
		strings.HasSuffix(text, " aborted!") || text == "Error:" || text == "Failure:"
}

// fileNamed returns the place that a line of a compiler's message gives, or "".
func fileNamed(text string) string {
	for _, label := range [...]string{"File: ", "file: ", "--> ", "╭─[", ",-["} {
		if place, found := strings.CutPrefix(text, label); found {
			return strings.Trim(place, " ]")
		}
	}
	if n := placeLength(text); n > 0 && n >= len(text)-1 {
		return text[:n]
	}
	return ""
}

// ownCode returns a frame, or "" if it is in a runtime or a library.
func ownCode(frame string) string {
	if containsAny(frame, "node_modules", "node:", "<anonymous>)", "-packages/", "/lib/python", "<frozen ", "/gems/", "/lib/ruby/",
		"java.base/", "/rustc/", "runtime/", "net/http/", "/pkg/mod/", "@v") || !containsAny(frame, ":", ", line ") {
		return ""
	}
	return frame
}

// withoutLabels drops what loggers put between the level and the message.
func withoutLabels(message string) string {
	for {
		word, rest := cutWord(message)
		if rest == "" {
			return message
		}
		if word == "[" {
			// A padded name of a thread.
			_, rest, _ = strings.Cut(rest, "]")
			rest = trimStart(rest)
		}
		// Separators, processes such as "(4711):" and "12#12:", nginx's "*6" and Puma's "+0000".
		if strings.Trim(word, "0123456789+-|:#*()[]") != "" || isNumber(word) && !startsWithAny(rest, "--- ") {
			return message
		}
		message = rest
	}
}

// describeRecord returns the message and error of a JSON or logfmt line, and its stack.
func describeRecord(line string) (headline, stack string) {
	var message, reason, request string
	for f := firstField(line); f.found; f = f.next() {
		switch f.key {
		case "err", "error", "exception", "error.message":
			if strings.HasPrefix(f.value, "{") {
				stack = cmp.Or(stack, decode(member(f.value, "stack")))
				f.value = cmp.Or(member(f.value, "message"), f.value)
			}
			text := decode(f.value)
			if strings.Contains(text, "\n") {
				stack = cmp.Or(stack, text)
			} else if !isNothing(text) {
				reason = text
			}
		case "stack", "stacktrace", "stack_trace", "error.stack_trace", "exc_info", "traceback", "@x":
			if text := decode(f.value); strings.Contains(text, "\n") {
				stack = text
			}
		default:
			switch {
			case isMessageKey(f.key) && (message == "" || f.key != "event"):
				message = decode(f.value)
			case isStatusKey(f.key):
				request += " status " + decode(f.value)
			case isRequestKey(f.key):
				path, _, _ := strings.Cut(decode(f.value), "?")
				request += " " + path
			}
		}
	}
	headline, more, _ := strings.Cut(cmp.Or(message, trimStart(request)), "\n")
	if !strings.Contains(headline, reason) {
		headline = strings.TrimPrefix(headline+": "+reason, ": ")
	}
	return shorten(headline, maxLineBytes), cmp.Or(stack, more)
}
