package relay

import (
	"strings"
	"unsafe"

	"kranz/journalread"
	"kranz/units/output/diagnose"
)

// classified is the levels of some lines.
type classified struct {
	levels journalread.Levels
	// classifier has seen the lines.
	classifier diagnose.Continuous
}

// classify gives levels to lines, or with split to the start of one. It works on a copy of
// the classifier, so that a repeat of a batch gets the same levels.
func classify(classifier diagnose.Continuous, lines []byte, split bool) classified {
	var (
		levels   journalread.Levels
		previous string
		level    diagnose.Level
		begins   bool
		// settled is set if the previous line left the classifier as it found it.
		settled bool
	)
	// The text is only read, and no part of it is kept.
	text := unsafe.String(unsafe.SliceData(lines), len(lines))
	for line := range strings.SplitSeq(text, "\n") {
		// Floods tend to repeat one line.
		if !settled || line != previous {
			before := classifier
			level, begins = classifier.Classify(line, split)
			previous = line
			settled = classifier == before
		}
		levels = levels.Add(level, begins)
	}
	return classified{levels, classifier}
}

// noteLevels returns the levels of a note's lines. Only that of a failure has an error, its first.
func noteLevels(c content) journalread.Levels {
	if !c.note.Failed {
		return nil
	}
	levels := journalread.Levels{}.Add(diagnose.Error, true)
	for range strings.Count(string(c.text), "\n") {
		levels = levels.Add(diagnose.Info, false)
	}
	return levels
}
