package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kranz/journalread"
)

// Before returns the last count lines that a query picks before anchor, oldest first. With
// the zero Event they are the newest that the journal holds.
func (r *Reader) Before(ctx context.Context, q Query, anchor Event, count int) ([]Event, error) {
	q.Tail = count
	q.All = false
	search, err := r.newSearch(q)
	if err != nil {
		return nil, err
	}
	search.query.Before = search.lineOf(anchor)
	var events []Event
	_, err = r.readLogs(ctx, search, func(e Event) error {
		// The anchor may itself be the notice of a gap, which no filter holds back.
		if !e.sameRun(anchor) || e.Sequence < anchor.Sequence {
			events = append(events, e)
		}
		return nil
	})
	return events, err
}

// After returns the first count lines that a query picks after anchor. With
// the zero Event they are the oldest that the journal holds.
func (r *Reader) After(ctx context.Context, q Query, anchor Event, count int) ([]Event, error) {
	q.Tail = 0
	q.All = true
	search, err := r.newSearch(q)
	if err != nil {
		return nil, err
	}
	search.query.Following = search.lineOf(anchor)
	var events []Event
	full := errors.New("the page is full")
	_, err = r.readLogs(ctx, search, func(e Event) error {
		if !e.sameRun(anchor) || e.Sequence > anchor.Sequence {
			events = append(events, e)
		}
		if len(events) == count {
			return full
		}
		return nil
	})
	if errors.Is(err, full) {
		err = nil
	}
	return events, err
}

// lineOf returns nil for the zero Event.
func (search *logSearch) lineOf(e Event) *journalread.Line {
	if e.Timestamp.IsZero() {
		return nil
	}
	line := &journalread.Line{Time: e.Timestamp, Place: e.Place, Run: e.Run, Sequence: e.Sequence}
	for key, t := range search.targets {
		if t.String() == e.Stream {
			line.Target = key
		}
	}
	return line
}

// anchorFormat holds a line's time, place, run, sequence and target.
const anchorFormat = "before %d %x %d %d %d %s"

// Earlier returns the Query.Before that gives what precedes some of the page's events, or "" for none.
func (page *Page) Earlier(events []Event) string {
	// Context can reach back past the matches of other services.
	first := slices.IndexFunc(events, func(e Event) bool { return !e.Context && !e.Lost })
	if first < 0 {
		return ""
	}
	line := page.search.lineOf(events[first])
	return page.search.encodeCursor(fmt.Sprintf(anchorFormat, line.Time.UnixMicro(), line.Place.Series, line.Place.Number, line.Run, line.Sequence, line.Target))
}

// anchor reads a Query.Before. It returns nil for none.
func (search *logSearch) anchor(before string) (*journalread.Line, error) {
	text, err := search.decodeCursor(before)
	if before == "" || err != nil {
		return nil, err
	}
	var line journalread.Line
	var micros int64
	var series []byte
	_, err = fmt.Sscanf(text, anchorFormat, &micros, &series, &line.Place.Number, &line.Run, &line.Sequence, &line.Target)
	if err != nil {
		return nil, errInvalidCursor()
	}
	line.Time = time.UnixMicro(micros)
	copy(line.Place.Series[:], series)
	return &line, nil
}

func (e Event) sameRun(other Event) bool { return e.Stream == other.Stream && e.Run == other.Run }
