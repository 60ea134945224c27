package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// occurrence gathers the lines of one error.
type occurrence struct {
	source      string
	began, last time.Time
	// order counts the errors begun. rank is the same, but that a compiler's errors share that of their first.
	order, rank int
	gist        gist
	// tagged is set if a multiplexer has put a name before the lines.
	tagged bool
	// access is the request that the first line tells of, if any.
	access Access
	// placed is set once a line has given a frame, or a line of a source file.
	placed bool
	// followsCause is set if it began right after an error that gave a place.
	followsCause bool
	// closings are the lines of the errors that came right after this one and only close it.
	// This one writes its own to asClosing, if that is set and it turns out to be such an error.
	closings  []*[]string
	asClosing *[]string

	head []string
	// tail is the latest lines after the head, of which there were beyond.
	tail   []string
	beyond int
	// blanks counts empty lines, which are kept only if more text follows.
	blanks int
}

// endsBefore tells apart two errors that a Classifier joined because it knows no
// times: a logger's line, and long after it a trace with nothing in between.
func (o *occurrence) endsBefore(line Line) bool {
	if line.Time.Sub(o.last) < longPause {
		return false
	}
	var fresh Classifier
	_, begins := fresh.Classify(line.Text)
	return begins
}

func (o *occurrence) add(line Line) {
	o.last = line.Time
	text := printable(strings.TrimPrefix(line.Text, "\uFEFF"))
	if text == "" {
		o.blanks++
		return
	}
	first := len(o.head) == 0
	for ; o.blanks > 0 && !first; o.blanks-- {
		o.keep("")
	}
	o.blanks = 0
	o.keep(text)
	tag, untagged := cutTag(text)
	o.tagged = o.tagged || first && tag != 0
	if o.tagged {
		text = untagged
	}
	o.placed = o.placed || givesPlace(text)
	if !first {
		o.gist.add(text)
		return
	}
	o.access, _ = ParseAccess(text)
	// A record holds its stack in one field, where nobody could read it.
	for frame := range strings.Lines(o.gist.begin(text, o.access)) {
		frame = printable(frame)
		o.placed = true
		o.keep(frame)
		o.gist.add(frame)
	}
}

func (o *occurrence) keep(text string) {
	// A copy, so as not to hold on to the whole of a journal entry.
	text = strings.Clone(shorten(text, maxLineBytes))
	if len(o.head) < headLines {
		o.head = append(o.head, text)
		return
	}
	o.tail = append(o.tail[max(len(o.tail)+1-tailLines, 0):], text)
	o.beyond++
}

func (o *occurrence) kept() (lines []string, omitted int) {
	if o.beyond <= tailLines {
		return slices.Concat(o.head, o.tail), 0
	}
	omitted = o.beyond - tailLines
	notice := []string{fmt.Sprintf("… %d of %d lines left out …", omitted, headLines+o.beyond)}
	return slices.Concat(o.head, notice, o.tail), omitted
}
