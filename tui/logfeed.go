package tui

import (
	"context"
	"errors"
	"slices"
	"time"

	"kranz/tui/model"
	"kranz/units/logs"
	"kranz/units/report"
)

const (
	// floodRate is the lines in a second past which output is no longer followed line by line.
	floodRate = 5000
	// floodGap is the least time between two looks at the end of a flood.
	floodGap = 250 * time.Millisecond
)

var errFlood = errors.New("the output comes too fast to follow")

// batch is the output that came between two frames.
type batch struct {
	events []logs.Event
	// gap says that events do not follow on from the batch before.
	gap bool
}

func (b *batch) add(events []logs.Event, gap bool) {
	if gap || len(b.events)+len(events) > model.MaxLines {
		*b = batch{gap: true}
	}
	b.events = append(b.events, events[max(0, len(events)-model.MaxLines):]...)
}

// feed passes on the last lines of a query, and then new ones as they come. Nobody can read
// a flood, so while one lasts it only looks at the end now and then. The journal has the rest.
type feed struct {
	snapshot *report.Snapshot
	query    logs.Query
	send     func(add func(*batch))

	// flooded is the newest line so far, during a flood.
	flooded *logs.Event
	// lines counts those that have come since a time.
	lines int
	since time.Time
}

func (f *feed) run(ctx context.Context) error {
	for {
		began, first := time.Now(), true
		var took time.Duration
		err := f.snapshot.Logs().Follow(ctx, f.query, nil, func(events []logs.Event) error {
			tail := first
			first = false
			f.send(func(b *batch) { b.add(events, tail) })
			if tail {
				took = time.Since(began)
			}
			if len(events) > 0 && f.floods(events, tail) {
				f.flooded = new(events[len(events)-1])
				return errFlood
			}
			return nil
		})
		if !errors.Is(err, errFlood) {
			return err
		}
		if !sleep(ctx, max(floodGap, min(10*took, time.Second))) {
			return nil
		}
	}
}

// floods reports whether a flood has begun or, given the last lines, whether it has gone on since the look before.
func (f *feed) floods(events []logs.Event, tail bool) bool {
	if tail {
		f.since = time.Time{}
		return f.flooded != nil && len(events) >= f.query.Tail && !slices.ContainsFunc(events, sameLine(*f.flooded))
	}
	if time.Since(f.since) > time.Second {
		f.lines, f.since = 0, time.Now()
	}
	f.lines += len(events)
	return f.lines > floodRate
}

func sameLine(a logs.Event) func(logs.Event) bool {
	return func(b logs.Event) bool { return a.Stream == b.Stream && a.Run == b.Run && a.Sequence == b.Sequence }
}
