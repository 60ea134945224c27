package diagnose

import (
	"strings"
	"time"
)

// A watcher, a package manager or a test runner adds an error of its own after the one that
// matters: "app crashed", "failed to build". An error that gives no place in the code, and
// comes right after one that does, is taken for such a closing line and made part of that one.
const (
	closingWithin = time.Second
	maxClosings   = 3
)

// follow relates an error that has just begun to the latest one that gave a place.
func (o *occurrence) follow(cause *occurrence) {
	if o.began.Sub(cause.last) >= closingWithin {
		return
	}
	o.followsCause = true
	// The first of a compiler's errors often causes the rest.
	if o.source == cause.source && placeLength(o.gist.headline) > 0 && placeLength(cause.gist.headline) > 0 && !o.gist.inNodeHeader {
		o.rank = cause.rank
	}
	if len(cause.closings) < maxClosings && !o.isAccessLine() {
		o.asClosing = new([]string)
		cause.closings = append(cause.closings, o.asClosing)
	}
}

// closesAnother hands the lines over to the error that they close, if they do. It is asked again as more lines come.
func (o *occurrence) closesAnother(lines []string) bool {
	if o.asClosing == nil {
		return false
	}
	*o.asClosing = lines
	if o.placed {
		*o.asClosing = nil
	}
	return !o.placed
}

// isAccessLine holds also where PHP goes on with the trace that it has printed already.
func (o *occurrence) isAccessLine() bool {
	return o.access.Status >= 500 && (len(o.head) == 1 || o.gist.request != "")
}

// givesPlace reports whether a line is a frame, or names a line of a source file.
func givesPlace(line string) bool {
	text := trimStart(line)
	if text != "" && (isFrame(line, text) || isPythonFrame(text)) {
		return true
	}
	for end := 1; end < len(text); end++ {
		if strings.IndexByte(":( ", text[end]) >= 0 && isSourceFile(text[:end]) && lineNumber(text[end:]) != "" {
			return true
		}
	}
	return false
}
