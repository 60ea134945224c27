package logs

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// RunQuery picks runs.
type RunQuery struct {
	// Targets are service names and action ids, in any case; none means all.
	Targets  []string
	Since    time.Time
	Statuses []string
	// Limit keeps the newest.
	Limit int
	// RetentionOnly says that the runs' output does not matter, which saves a look at the journal.
	RetentionOnly bool
}

// Runs is an answer to a RunQuery.
type Runs struct {
	Runs      []record.Run `json:"runs"`
	Retention []Retention  `json:"retention"`
	// Truncated says that the limit dropped something.
	Truncated bool `json:"truncated,omitempty"`
}

// Retention says how much of a target's history is kept.
type Retention struct {
	Target            record.Target `json:"target"`
	MaxRuns           int           `json:"max_runs"`
	OldestRetainedRun int           `json:"oldest_retained_run,omitempty"`
	EvictedRuns       int           `json:"evicted_runs"`
}

// Runs returns run summaries, oldest first.
func (r *Reader) Runs(ctx context.Context, q RunQuery) (*Runs, error) {
	known := []record.Status{record.StatusStopped, record.StatusStarting, record.StatusRunning, record.StatusUnhealthy, record.StatusStopping, record.StatusUnknown,
		record.StatusSucceeded, record.StatusFailed, record.StatusTimedOut, record.StatusCancelled}
	var statuses []record.Status
	for _, word := range q.Statuses {
		statuses = append(statuses, record.Status(strings.ToLower(word)))
		if !slices.Contains(known, statuses[len(statuses)-1]) {
			return nil, fault.New(fault.InvalidRunsQuery, "%q is not a status of a run", word).WithHint("Use any of %s.", fault.Join(known))
		}
	}
	targets, err := r.runTargets(q.Targets)
	if err != nil {
		return nil, err
	}
	answer := &Runs{Runs: []record.Run{}, Retention: []Retention{}}
	for _, t := range targets {
		h, err := r.historyOf(t)
		if err != nil {
			return nil, err
		}
		if h.latest > 0 || len(q.Targets) > 0 {
			answer.Retention = append(answer.Retention, Retention{Target: t, MaxRuns: history.MaxRuns, OldestRetainedRun: h.oldest(), EvictedRuns: h.evicted})
		}
		for _, run := range h.runs {
			matches := len(statuses) == 0 || slices.Contains(statuses, run.Status)
			if matches && !run.StartedAt.Before(q.Since) {
				answer.Runs = append(answer.Runs, run)
			}
		}
	}
	slices.SortStableFunc(answer.Runs, func(a, b record.Run) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.StartedAt.Compare(b.StartedAt))
	})
	if over := len(answer.Runs) - q.Limit; q.Limit > 0 && over > 0 {
		answer.Runs = answer.Runs[over:]
		answer.Truncated = true
	}
	if !q.RetentionOnly {
		r.checkRetention(ctx, answer.Runs)
	}
	return answer, nil
}

// runHistory is what is kept of one target's runs.
type runHistory struct {
	target record.Target
	// runs are oldest first, without the deleted.
	runs            []record.Run
	latest, evicted int
}

// RunsOf returns the runs that are kept of a target, oldest first. History that cannot be read has none.
func (r *Reader) RunsOf(t record.Target) []record.Run {
	h, _ := r.historyOf(t)
	return h.runs
}

// NewestRun returns the last of RunsOf.
func (r *Reader) NewestRun(t record.Target) (record.Run, bool) {
	h, _ := r.historyOf(t)
	return h.find(-1)
}

func (r *Reader) historyOf(t record.Target) (runHistory, error) {
	h := runHistory{target: t}
	key := t.Key()
	runs, err := r.History.Runs(key)
	if err != nil {
		return h, err
	}
	hidden, err := r.History.Hidden()
	if err != nil {
		return h, err
	}
	// The record is fresher, and has the run even if the disk was full. It is
	// read after the history, so a run that began in between is not taken for lost.
	var current *record.Run
	if r.Runtime != nil {
		current = r.Runtime.Record(key).Run
	}
	if current != nil {
		if totals, ok := stream.ReadTotals(r.Runtime.StreamDir(key, current.Number)); ok && current.Output.State != record.OutputUnavailable {
			current.Output = live.OutputOf(totals)
		}
		current.Sequence = math.MaxInt
		if at := slices.IndexFunc(runs, func(run record.Run) bool { return run.Number == current.Number }); at >= 0 {
			current.Sequence = runs[at].Sequence
			runs = slices.Delete(runs, at, at+1)
		}
		runs = append(runs, *current)
	}
	if len(runs) > 0 {
		h.latest, h.evicted = runs[len(runs)-1].Number, runs[0].Number-1
	}
	for _, run := range runs {
		if run.Live && (current == nil || run.Number != current.Number) {
			run.CloseAsLost()
		}
		if some, all := hidden[key].Clears(run); all {
			run.Output.State = record.OutputUnavailable
		} else if some {
			run.Output.State = record.OutputPartial
		}
		if !slices.Contains(hidden[key].DeletedRuns, run.Number) {
			h.runs = append(h.runs, run)
		}
	}
	return h, nil
}

func (h runHistory) oldest() int {
	if len(h.runs) == 0 {
		return 0
	}
	return h.runs[0].Number
}

// find returns run n, counting back from the newest that is kept if n is negative.
func (h runHistory) find(n int) (record.Run, bool) {
	at := len(h.runs) + n
	if n > 0 {
		at = slices.IndexFunc(h.runs, func(r record.Run) bool { return r.Number == n })
	}
	if at < 0 || at >= len(h.runs) {
		return record.Run{}, false
	}
	return h.runs[at], true
}

// kept says which runs can still be asked for: "api has runs 1-3, 5".
func (h runHistory) kept() string {
	var ranges []string
	for i := 0; i < len(h.runs); i++ {
		first := h.runs[i].Number
		for i+1 < len(h.runs) && h.runs[i+1].Number == h.runs[i].Number+1 {
			i++
		}
		if last := h.runs[i].Number; last == first {
			ranges = append(ranges, fmt.Sprint(first))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, last))
		}
	}
	switch len(h.runs) {
	case 0:
		return h.target.String() + " has no runs"
	case 1:
		return h.target.String() + " has run " + ranges[0]
	}
	return h.target.String() + " has runs " + strings.Join(ranges, ", ")
}

// journalNotice is what to tell a user who has cleared logs or deleted a run.
const journalNotice = "kranz no longer shows that output, but the journal cannot delete and holds it until it is rotated out"

// DeleteRun drops a finished run and hides its output. Its number is never used again.
func (r *Reader) DeleteRun(target string, number int) (record.Run, error) {
	targets, err := r.runTargets([]string{target})
	if err != nil {
		return record.Run{}, err
	}
	h, err := r.historyOf(targets[0])
	if err != nil {
		return record.Run{}, err
	}
	run, ok := h.find(number)
	switch {
	case !ok:
		return run, fault.New(fault.RunNotFound, "there is no run %s#%d", h.target, number).WithHint("%s.", h.kept())
	case run.Live:
		return run, fault.New(fault.RunActive, "%s#%d is still running", h.target, run.Number).WithHint("Stop it or cancel it first.")
	}
	return run, r.hide([]string{h.target.Key()}, func(_ string, h *history.Hidden) { h.DeletedRuns = append(h.DeletedRuns, run.Number) })
}

func (r *Reader) hide(keys []string, change func(key string, h *history.Hidden)) error {
	if r.Runtime != nil {
		defer r.Runtime.Wakeup().Wake()
	}
	err := r.History.Hide(keys, change)
	if err == nil {
		r.Warn.Print(journalNotice)
	}
	return err
}

// Printed is how many lines a run has printed, none of them after At.
type Printed struct {
	Run, Lines int
	At         time.Time
}

// Printed returns the latest run of each service and action, by name. It reads the relay's own counts, and so needs no journal.
func (r *Reader) Printed() map[string]Printed {
	all := make(map[string]Printed, len(r.Records))
	for key, rec := range r.Records {
		if rec.Run == nil {
			continue
		}
		printed := Printed{Run: rec.Run.Number, Lines: int(rec.Run.Output.CapturedLines), At: rec.Run.FinishedAt}
		progress, open := stream.ReadProgress(r.Runtime.StreamDir(key, rec.Run.Number))
		if open {
			printed.Lines = int(progress.Totals.Lines)
			printed.At = time.UnixMicro(progress.Previous)
		}
		all[rec.Target.String()] = printed
	}
	return all
}
