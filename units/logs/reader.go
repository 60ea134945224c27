// Package logs reads what a checkout's services and actions have done: their
// output from the journal, and their runs and changes from the history.
// It returns data, and leaves it to others to judge whether a service is well.
package logs

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/record"
)

// Reader answers for one look at a project: it knows the services and the runtime
// of that moment, and reads the journal and the history afresh at each call.
type Reader struct {
	*engine.Snapshot
	History history.Checkout
	// Journal holds the output, in entries that are marked with JournalID. That is "" if nothing has ever run.
	Journal   journalread.Journal
	JournalID string
	Warn      fault.Warn
	// SuggestRuntimes adds to the error for an unknown selector the other runtimes in which it matches.
	SuggestRuntimes func(error) error
}

// awaitOutput waits, briefly, until the output of the targets' runs that have only just ended can be read.
func (r *Reader) awaitOutput(ctx context.Context, keys ...string) {
	r.awaitDrains(ctx, keys)
	if r.Runtime != nil {
		r.Runtime.AwaitOutput(ctx, lists.Map(keys, func(key string) *record.Record { return r.Records[key] })...)
	}
}

// drainWait is how long a read waits for a drain. That is enough for full spools at journald's pace.
const drainWait = 5 * time.Second

// awaitDrains waits, briefly, for the output that an ended runtime has left of these targets, and warns if more is to come.
func (r *Reader) awaitDrains(ctx context.Context, keys []string) {
	home, err := live.FindHome()
	if err != nil {
		return // a drain would have kept the manager running
	}
	ctx, cancel := context.WithTimeout(ctx, drainWait)
	defer cancel()
	for {
		names := engine.Draining(home, r.JournalID, keys)
		if len(names) == 0 {
			return
		}
		if live.Pause(ctx, 20*time.Millisecond) != nil {
			r.Warn.Printf("the last output of %s is still on its way to the journal; ask again in a moment", fault.List(names))
			return
		}
	}
}
