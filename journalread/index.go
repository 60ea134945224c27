package journalread

import (
	"context"
	"fmt"

	"kranz/units/output/diagnose"
)

// A search for warnings or errors has journalctl match KRANZ_INDEX, and so reads only the entries that have some.

// LastIndexed holds a run's latest line in each of the two indexes. A search for errors that
// meets line 10 and then line 90 cannot tell from the numbers whether an error in between was
// lost. So line 90 is stored with the number of the error before it.
type LastIndexed struct{ Warn, Error Sent }

// Sent is a line's number, and when its batch began, in Unix microseconds. It is zero for no line.
type Sent struct {
	Sequence uint64
	Time     int64
}

// LastIndexedAfter returns the LastIndexed of the batch that follows this one.
func (b Batch) LastIndexedAfter() LastIndexed {
	lastIndexed := b.LastIndexed
	line := Sent{Sequence: b.Sequence - 1, Time: micros(b.Began)}
	for _, s := range b.Levels {
		line.Sequence += uint64(s.Lines)
		if s.Level >= diagnose.Warn {
			lastIndexed.Warn = line
		}
		if s.isError() || b.Mark == MarkLost {
			lastIndexed.Error = line
		}
	}
	return lastIndexed
}

func (s LastIndexed) encode() string {
	return fmt.Sprint(s.Warn.Sequence, s.Warn.Time, s.Error.Sequence, s.Error.Time)
}

// parseLastIndexed leaves zero what is malformed.
func parseLastIndexed(text string) (s LastIndexed) {
	_, _ = fmt.Sscan(text, &s.Warn.Sequence, &s.Warn.Time, &s.Error.Sequence, &s.Error.Time)
	return s
}

// skipped returns the line of s that is in the reader's index, and whether the journal has lost
// it: the read has only come as far as the number next, and the line is later than since.
func (r *reader) skipped(s LastIndexed, next uint64, since int64) (Sent, bool) {
	line := s.Warn
	if r.index == diagnose.Error {
		line = s.Error
	}
	return line, r.index != 0 && line.Sequence >= next && line.Time > max(since, r.start.at.time())
}

// matches returns the journalctl arguments for the entries that satisfy one of the terms and are in the index.
func (r *reader) matches(journal Journal, terms []string) []string {
	if r.index == 0 {
		return journal.anyOf(terms)
	}
	return journal.anyOf(terms, fieldIndex+"="+r.index.String())
}

// nextInIndex returns a run's first entry in the index after a time, or nil.
func (r *reader) nextInIndex(ctx context.Context, run Run, after int64) (*entry, error) {
	terms := []string{runTerm(r.Checkout, run.Target, run.Number)}
	return r.journal.first(ctx, merging{
		args: func(_ part, journal Journal) []string {
			return append(position{}.seek(after), r.matches(journal, terms)...)
		},
		admit: func(e *entry) (bool, error) { return e.at.time > after, nil },
	})
}

// wants reports whether an entry is of a selected run, and after what time that is wanted.
func (r *reader) wants(e *entry) (since int64, ok bool) {
	if e.copied && r.index != diagnose.Error {
		return 0, false
	}
	return r.selects(e.target, e.run)
}
