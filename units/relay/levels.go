package relay

import (
	"strings"
	"unsafe"

	"kranz/journalread"
	"kranz/units/diagnose"
)

// classify gives a batch of output its levels. It leaves the run's classifier as it
// is, so that a repeat of the batch gets the same; strikeOff takes over the new state.
func (r *run) classify(c *content) {
	classifier := r.Classifiers[r.Pending.Kind]
	var (
		previous string
		level    diagnose.Level
		begins   bool
		// settled is set if the previous line left the classifier as it found it.
		settled bool
	)
	// The text is only read, and no part of it is kept.
	text := unsafe.String(unsafe.SliceData(c.text), len(c.text))
	for line := range strings.SplitSeq(text, "\n") {
		// Floods tend to repeat one line.
		if !settled || line != previous {
			before := classifier
			level, begins = classifier.Classify(line, r.Pending.Split)
			previous, settled = line, classifier == before
		}
		c.levels = c.levels.Add(level, begins)
	}
	c.classifier = classifier
}

// noteLevels returns the levels of a note's lines. Only that of a failure has an error, its first.
func noteLevels(c content) journalread.Levels {
	if !c.record.Failed {
		return nil
	}
	levels := journalread.Levels{}.Add(diagnose.Error, true)
	for range strings.Count(string(c.text), "\n") {
		levels = levels.Add(diagnose.Info, false)
	}
	return levels
}
