package journalread

import (
	"fmt"

	"kranz/units/output/diagnose"
)

// Severe holds a run's latest line for each search by level. Such a search skips
// most lines, so it cannot tell a loss from a gap in the numbers. It can from this.
type Severe struct{ Warn, Error Sent }

// Sent is a line's number, and when its batch began, in Unix microseconds. It is zero for no line.
type Sent struct {
	Sequence uint64
	Time     int64
}

// SevereAfter returns the Severe of the batch that follows this one.
func (b Batch) SevereAfter() Severe {
	severe := b.Severe
	line := Sent{Sequence: b.Sequence - 1, Time: micros(b.Began)}
	for _, s := range b.Levels {
		line.Sequence += uint64(s.Lines)
		if s.Level >= diagnose.Warn {
			severe.Warn = line
		}
		if s.isError() || b.Mark == MarkLost {
			severe.Error = line
		}
	}
	return severe
}

func (s Severe) encode() string {
	return fmt.Sprint(s.Warn.Sequence, s.Warn.Time, s.Error.Sequence, s.Error.Time)
}

// parseSevere leaves zero what is malformed.
func parseSevere(text string) (s Severe) {
	_, _ = fmt.Sscan(text, &s.Warn.Sequence, &s.Warn.Time, &s.Error.Sequence, &s.Error.Time)
	return s
}

// unread returns the line of s that the reader's index has, and whether the reader
// should have met it and has not. It expects the number next, and wants lines after since.
func (r *reader) unread(s Severe, next uint64, since int64) (Sent, bool) {
	line := s.Warn
	if r.index == diagnose.Error {
		line = s.Error
	}
	return line, r.index != 0 && line.Sequence >= next && line.Time > max(since, r.start.at.time())
}
