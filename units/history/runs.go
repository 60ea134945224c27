package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"kranz/units/record"
)

// MaxRuns is how many run summaries each target keeps.
const MaxRuns = 100

// Hidden is the output of one target that kranz no longer shows. The journal
// cannot delete, so this is all that clearing and deleting do.
type Hidden struct {
	ClearedAt   time.Time `json:"cleared_at,omitzero"`
	DeletedRuns []int     `json:"deleted_runs,omitempty"`
}

func (c Checkout) runs(key string) ledger[record.Run] {
	return ledger[record.Run]{
		store:  c.store,
		path:   c.path("runs", key),
		number: func(r record.Run) int { return r.Number },
		compact: func(entries []record.Run) []record.Run {
			latest := map[int]record.Run{}
			for _, r := range entries {
				latest[r.Number] = withOutcome(r)
			}
			runs := slices.SortedFunc(maps.Values(latest), func(a, b record.Run) int { return a.Number - b.Number })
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
	number := after + 1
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
	return l.locked(func(n *counter) error { return l.append(n, run) })
}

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
func (c Checkout) Runs(key string) ([]record.Run, error) { return c.runs(key).read() }

// Keys returns the key of each target that has runs.
func (c Checkout) Keys() ([]string, error) {
	files, err := names(c.path("runs"))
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
func (c Checkout) Hide(keys []string, change func(*Hidden)) error {
	return c.hidden().update(func(all *map[string]Hidden) error {
		if *all == nil {
			*all = map[string]Hidden{}
		}
		for _, key := range keys {
			h := (*all)[key]
			change(&h)
			(*all)[key] = h
		}
		return nil
	})
}
