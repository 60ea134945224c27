package units

import (
	"context"
	"errors"
	"time"

	"kranz/journalread"
)

// LogsBefore returns the last count lines that a query picks before anchor, oldest first.
func (p *Project) LogsBefore(ctx context.Context, q LogQuery, anchor Event, count int) ([]Event, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	q.Tail, q.All = count, false
	search, err := obs.searchLogs(q)
	if err != nil {
		return nil, err
	}
	search.query.Before = &journalread.Line{Time: anchor.Timestamp, Run: anchor.Run, Sequence: anchor.Sequence}
	for key, t := range search.targets {
		if t.String() == anchor.Stream {
			search.query.Before.Target = key
		}
	}
	var events []Event
	_, err = obs.readLogs(ctx, search, func(e Event) error {
		// The anchor may itself be the notice of a gap, which no filter holds back.
		if !e.sameRun(anchor) || e.Sequence < anchor.Sequence {
			events = append(events, e)
		}
		return nil
	})
	return events, err
}

// LogsAfter returns the first count lines that a query picks after anchor. With
// the zero Event they are the oldest that the journal holds.
func (p *Project) LogsAfter(ctx context.Context, q LogQuery, anchor Event, count int) ([]Event, error) {
	q.Tail, q.All = 0, true
	if !anchor.Timestamp.IsZero() {
		// Lines that were stored together share their time.
		q.Since = anchor.Timestamp.Add(-time.Microsecond)
	}
	var events []Event
	full := errors.New("the page is full")
	_, err := p.Logs(ctx, q, func(e Event) error {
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

func (e Event) sameRun(other Event) bool { return e.Stream == other.Stream && e.Run == other.Run }
