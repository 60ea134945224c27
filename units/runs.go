package units

import (
	"context"
	"fmt"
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
	Runs      []Run       `json:"runs"`
	Retention []Retention `json:"retention"`
	// Truncated says that the limit dropped something.
	Truncated bool `json:"truncated,omitempty"`
}

// Retention says how much of a target's history is kept.
type Retention struct {
	Target            Target `json:"target"`
	MaxRuns           int    `json:"max_runs"`
	OldestRetainedRun int    `json:"oldest_retained_run,omitempty"`
	EvictedRuns       int    `json:"evicted_runs"`
}

// Runs returns run summaries, oldest first.
func (p *Project) Runs(ctx context.Context, q RunQuery) (*Runs, error) {
	known := []Status{record.StatusStopped, record.StatusStarting, record.StatusRunning, record.StatusUnhealthy, record.StatusStopping, record.StatusUnknown,
		record.StatusSucceeded, record.StatusFailed, record.StatusTimedOut, record.StatusCancelled}
	var statuses []Status
	for _, word := range q.Statuses {
		statuses = append(statuses, Status(strings.ToLower(word)))
		if !slices.Contains(known, statuses[len(statuses)-1]) {
			return nil, fault.New(fault.InvalidRunsQuery, "%q is not a status of a run", word).WithHint("Use any of %s.", joinWords(known))
		}
	}
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := obs.runTargets(q.Targets)
	if err != nil {
		return nil, err
	}
	answer := &Runs{Runs: []Run{}, Retention: []Retention{}}
	for _, t := range targets {
		h, err := obs.historyOf(t)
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
	slices.SortStableFunc(answer.Runs, func(a, b Run) int { return a.StartedAt.Compare(b.StartedAt) })
	if over := len(answer.Runs) - q.Limit; q.Limit > 0 && over > 0 {
		answer.Runs, answer.Truncated = answer.Runs[over:], true
	}
	if !q.RetentionOnly {
		obs.checkRetention(ctx, answer.Runs)
	}
	return answer, nil
}

// runTargets resolves names among all that is configured or has ever run.
func (obs *observation) runTargets(names []string) ([]Target, error) {
	all, err := obs.allTargets()
	if err != nil || len(names) == 0 {
		return all, err
	}
	var targets []Target
	for _, name := range names {
		at := slices.IndexFunc(all, func(t Target) bool { return t.String() == name })
		if at < 0 {
			at = slices.IndexFunc(all, func(t Target) bool { return strings.EqualFold(t.String(), name) })
		}
		if at < 0 {
			known := make([]string, len(all))
			for i, t := range all {
				known[i] = t.String()
			}
			return nil, fault.New(fault.SelectorNotFound, "no service or action is called %q", name).
				WithHint("%v", fault.Suggest(name, known, fault.Textf("%v lists the targets that have run.", fault.Try(fault.Runs)))).
				With(fault.Facts{Selector: name})
		}
		if !slices.Contains(targets, all[at]) {
			targets = append(targets, all[at])
		}
	}
	return targets, nil
}

func (obs *observation) allTargets() ([]Target, error) {
	var all []Target
	seen := map[string]bool{}
	add := func(t Target) {
		if !seen[t.Key()] {
			seen[t.Key()], all = true, append(all, t)
		}
	}
	for _, s := range obs.Services {
		add(record.ServiceTarget(s.Name()))
	}
	for _, a := range obs.Project.Actions() {
		add(record.ActionTarget(a))
	}
	checkout := obs.checkout()
	keys, err := checkout.Keys()
	for _, key := range keys {
		if !seen[key] {
			if runs, _ := checkout.Runs(key); len(runs) > 0 { // unreadable history names nothing
				add(runs[0].Target)
			}
		}
	}
	return all, err
}

// runHistory is what is kept of one target's runs.
type runHistory struct {
	target Target
	// runs are oldest first, without the deleted.
	runs            []Run
	latest, evicted int
}

// newestRun returns a target's newest run that is kept. History that cannot be read has none.
func (obs *observation) newestRun(t Target) (Run, bool) {
	h, _ := obs.historyOf(t)
	return h.find(-1)
}

func (obs *observation) historyOf(t Target) (runHistory, error) {
	h, key, checkout := runHistory{target: t}, t.Key(), obs.checkout()
	runs, err := checkout.Runs(key)
	if err != nil {
		return h, err
	}
	hidden, err := checkout.Hidden()
	if err != nil {
		return h, err
	}
	// The record is fresher, and has the run even if the disk was full. It is
	// read after the history, so a run that began in between is not taken for lost.
	var current *Run
	if obs.Runtime != nil {
		current = obs.Runtime.Record(key).Run
	}
	if current != nil {
		if totals, ok := stream.ReadTotals(obs.Runtime.StreamDir(key, current.Number)); ok && current.Output.State != record.OutputUnavailable {
			current.Output = live.OutputOf(totals)
		}
		runs = append(slices.DeleteFunc(runs, func(r Run) bool { return r.Number == current.Number }), *current)
	}
	if len(runs) > 0 {
		h.latest, h.evicted = runs[len(runs)-1].Number, runs[0].Number-1
	}
	for _, run := range runs {
		if run.Live && (current == nil || run.Number != current.Number) {
			run.CloseAsLost()
		}
		if cleared := hidden[key].ClearedAt; run.StartedAt.Before(cleared) {
			if run.Output.State = record.OutputPartial; !run.Live && run.FinishedAt.Before(cleared) {
				run.Output.State = record.OutputUnavailable
			}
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
func (h runHistory) find(n int) (Run, bool) {
	at := len(h.runs) + n
	if n > 0 {
		at = slices.IndexFunc(h.runs, func(r Run) bool { return r.Number == n })
	}
	if at < 0 || at >= len(h.runs) {
		return Run{}, false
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

// JournalNotice is what to tell a user who has cleared logs or deleted a run.
const JournalNotice = "kranz no longer shows that output, but the journal cannot delete and holds it until it is rotated out"

// DeleteRun drops a finished run and hides its output. Its number is never used again.
func (p *Project) DeleteRun(ctx context.Context, target string, number int) (Run, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return Run{}, err
	}
	targets, err := obs.runTargets([]string{target})
	if err != nil {
		return Run{}, err
	}
	h, err := obs.historyOf(targets[0])
	if err != nil {
		return Run{}, err
	}
	run, ok := h.find(number)
	switch {
	case !ok:
		return run, fault.New(fault.RunNotFound, "there is no run %s#%d", h.target, number).WithHint("%s.", h.kept())
	case run.Live:
		return run, fault.New(fault.RunActive, "%s#%d is still running", h.target, run.Number).WithHint("Stop it or cancel it first.")
	}
	p.warn(JournalNotice)
	return run, obs.hide([]string{h.target.Key()}, func(h *history.Hidden) { h.DeletedRuns = append(h.DeletedRuns, run.Number) })
}

func (obs *observation) hide(keys []string, change func(*history.Hidden)) error {
	if obs.Runtime != nil {
		defer obs.Runtime.Wakeup().Wake()
	}
	return obs.checkout().Hide(keys, change)
}
