package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"kranz/units/linux/proc"
	"kranz/units/record"
)

// MaxRuns is how many run summaries each target keeps.
const MaxRuns = 100

// Hidden is the output of one target that kranz no longer shows. The journal
// cannot delete, so this is all that clearing and deleting do.
type Hidden struct {
	// ShownFrom is the first line after the last clear. Release 0.2.0 stored only ClearedAt, which then counts instead.
	ShownFrom   Line      `json:"shown_from,omitzero"`
	ClearedAt   time.Time `json:"cleared_at,omitzero"`
	DeletedRuns []int     `json:"deleted_runs,omitempty"`
}

// Line is a place in a target's output.
type Line struct {
	Run      int    `json:"run"`
	Sequence uint64 `json:"sequence"`
}

// Clears reports whether a clear has hidden some of a run's output, and whether all.
func (h Hidden) Clears(run record.Run) (some, all bool) {
	if h.ShownFrom.Run == 0 {
		some = run.StartedAt.Before(h.ClearedAt)
		return some, some && !run.Live && run.FinishedAt.Before(h.ClearedAt)
	}
	all = run.Number < h.ShownFrom.Run
	return all || run.Number == h.ShownFrom.Run && h.ShownFrom.Sequence > 1, all
}

// storedRun is a line of a target's ledger.
type storedRun struct {
	record.Run
	FirstChange int `json:"first_change,omitempty"`
}

func (c Checkout) runs(key string) ledger[storedRun] {
	return ledger[storedRun]{
		store:  c.store,
		path:   c.path("runs", key),
		number: func(r storedRun) int { return r.Number },
		compact: func(entries []storedRun) []storedRun {
			latest := map[int]storedRun{}
			for _, r := range entries {
				if earlier, saved := latest[r.Number]; saved {
					r.FirstChange = earlier.FirstChange
				}
				r.Run = withOutcome(r.Run)
				latest[r.Number] = r
			}
			runs := slices.SortedFunc(maps.Values(latest), func(a, b storedRun) int { return a.Number - b.Number })
			return runs[max(0, len(runs)-MaxRuns):]
		},
	}
}

// withOutcome reads a stored summary that calls a service's run stopped, however that ended.
func withOutcome(r record.Run) record.Run {
	switch {
	case r.Status != record.StatusStopped:
	case r.Cause != nil:
		r.Status = record.StatusFailed
	case r.Completed:
		r.Status = record.StatusSucceeded
	}
	return r
}

// NextRun gives out a target's next run number, which is greater than after.
// The number is good even when the error says that it could not be stored.
func (c Checkout) NextRun(key string, after int) (int, error) {
	number := max(after, c.LastRun(key)) + 1 // a counter that cannot be locked may still be read
	err := c.runs(key).locked(func(n *counter) error {
		number = max(number, n.last+1)
		n.last = number
		c.runs(key).mark(number)
		return n.save()
	})
	return number, err
}

// SaveRun stores a run's summary, in place of an earlier one of that run.
func (c Checkout) SaveRun(run record.Run) error {
	l := c.runs(run.Target.Key())
	stored := storedRun{Run: run, FirstChange: c.changes().last() + 1}
	return l.locked(func(n *counter) error {
		if run.Number > n.last { // NextRun could not store it
			if err := n.add(run.Number - n.last); err != nil {
				return err
			}
		}
		return l.append(n, stored)
	})
}

// LastRun returns the highest run number that a target has been given.
func (c Checkout) LastRun(key string) int { return c.runs(key).last() }

// SaveOutput stores what a run wrote in its summary, if that is still kept.
func (c Checkout) SaveOutput(key string, number int, output record.Output) error {
	runs, err := c.Runs(key)
	at := slices.IndexFunc(runs, func(run record.Run) bool { return run.Number == number })
	if at < 0 {
		return err
	}
	runs[at].Output = output
	return c.SaveRun(runs[at])
}

// FlushRuns returns once a target's run counter and summaries would survive a power cut.
func (c Checkout) FlushRuns(key string) error { return c.runs(key).flush() }

// Runs returns a target's retained runs, oldest first, deleted ones included.
func (c Checkout) Runs(key string) ([]record.Run, error) {
	stored, err := c.runs(key).read()
	var runs []record.Run
	sequence := 0
	for _, r := range stored {
		// A higher number is a later run, also if an older release stored it or the count of changes was lost.
		sequence = max(sequence, r.FirstChange)
		r.Sequence = sequence
		runs = append(runs, r.Run)
	}
	return runs, err
}

// NewestRun returns the last of Runs, or nil if there is none or they cannot be read.
func (c Checkout) NewestRun(key string) *record.Run {
	runs, _ := c.Runs(key)
	if len(runs) == 0 {
		return nil
	}
	return &runs[len(runs)-1]
}

// Keys returns the key of each target that has runs.
func (c Checkout) Keys() ([]string, error) {
	files, err := proc.Names(c.path("runs"))
	var keys []string
	for _, file := range files {
		if key, ok := strings.CutSuffix(file, ".jsonl"); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (c Checkout) hidden() document[map[string]Hidden] {
	return document[map[string]Hidden]{c.store, c.path("hidden.json")}
}

// Hidden returns what is hidden, by target key.
func (c Checkout) Hidden() (map[string]Hidden, error) { return c.hidden().read() }

// Hide changes what is hidden of some targets.
func (c Checkout) Hide(keys []string, change func(key string, h *Hidden)) error {
	return c.hidden().update(func(all *map[string]Hidden) {
		if *all == nil {
			*all = map[string]Hidden{}
		}
		for _, key := range keys {
			h := (*all)[key]
			change(key, &h)
			(*all)[key] = h
		}
	})
}
