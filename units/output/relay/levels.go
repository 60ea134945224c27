package relay

import (
	"bytes"
	"slices"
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

// nextBatch is a flood's likely next batch, classified while journald was busy with the last.
type nextBatch struct {
	before diagnose.Continuous
	lines  []byte
	classified
}

// classifyPending classifies the text of the pending batch of output.
func (r *run) classifyPending(text []byte) classified {
	classifier, f := r.Classifiers[r.Pending.Kind], r.nextBatch
	if len(text) < bulkSize {
		r.nextBatch = nil
	}
	if f != nil && f.before == classifier && !r.Pending.Split && bytes.Equal(f.lines, text) {
		return f.classified
	}
	return classify(classifier, text, r.Pending.Split)
}

// classifyNextBatch classifies the lines that wait behind the pending batch, if they fill a window. Should
// the next batch turn out to differ, as when a secret is masked in it, it is classified again.
func (r *run) classifyNextBatch(c content) {
	s, from := r.spools[r.Pending.Kind], r.Pending.To
	if s.written()-from < windowSize {
		return
	}
	var window []byte
	if r.nextBatch != nil {
		window = r.nextBatch.lines
		r.nextBatch = nil
	}
	data, err := s.read(slices.Grow(window[:0], windowSize)[:windowSize], from, from+windowSize)
	end := bytes.LastIndexByte(data, '\n')
	if err == nil && end >= 0 {
		r.nextBatch = &nextBatch{before: c.classifier, lines: data[:end], classified: classify(c.classifier, data[:end], false)}
	}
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
