package logs

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"kranz/journalread"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// Page is what there is to say about an answer besides its events.
type Page struct {
	// Truncated says that something was cut or lost.
	Truncated  bool
	NextCursor string
	Generation int
	Retention  []RunRetention

	search *logSearch
}

// Read passes emit the output that a query picks, oldest first.
func (r *Reader) Read(ctx context.Context, q Query, emit func(Event) error) (*Page, error) {
	search, err := r.newSearch(q)
	if err != nil {
		return nil, err
	}
	missing := false
	result, err := r.readLogs(ctx, search, func(e Event) error {
		if e.Lost {
			missing = true
			r.Warn.Printf("some output of %s is missing: the journal dropped it or no longer holds it", e.Stream)
		}
		return emit(e)
	})
	return &Page{
		Truncated: result.Truncated, NextCursor: search.encodeCursor(result.Cursor), Generation: r.Generation,
		Retention: r.retention(ctx, search, missing), search: search,
	}, err
}

func (r *Reader) readLogs(ctx context.Context, search *logSearch, emit func(Event) error) (journalread.Result, error) {
	if r.JournalID == "" || len(search.targets) == 0 {
		return journalread.Result{}, nil // nothing has ever run
	}
	r.awaitOutput(ctx, slices.Collect(maps.Keys(search.targets))...)

	// A tail is small, so all of it can be seen before any of it is labelled.
	var held []journalread.Line
	labels := runLabels{}
	result, err := r.Journal.Read(ctx, search.query, func(l journalread.Line) error {
		first := labels[l.Target] == 0
		labels.see(l)
		if search.query.Tail > 0 {
			held = append(held, l)
			return nil
		}
		// A stream cannot be seen ahead, so history says whether more runs are to come.
		if first && !search.oneRun {
			if newest, ok := r.NewestRun(search.targets[l.Target]); ok && newest.Number > l.Run {
				labels[l.Target] = severalRuns
			}
		}
		return emit(search.event(l, labels))
	})
	if errors.Is(err, journalread.ErrBadCursor) {
		return result, errInvalidCursor()
	}
	for _, l := range held {
		if err == nil {
			err = emit(search.event(l, labels))
		}
	}
	for _, run := range search.named {
		if !run.Live && run.FinishedAt.IsZero() {
			r.Warn.Printf("%s#%d ended unobserved, so its last lines may be missing", run.Target, run.Number)
		}
	}
	return result, err
}

// Clear hides the output so far of what the selectors name, and returns their names.
func (r *Reader) Clear(ctx context.Context, selectors []string, withActions bool) ([]string, error) {
	targets, err := r.logTargets(selectors, withActions || len(selectors) == 0)
	if err != nil {
		return nil, err
	}
	keys := lists.Map(targets, record.Target.Key)
	r.awaitOutput(ctx, keys...)
	if r.Runtime != nil {
		AwaitRelay(ctx, r.Runtime, r.Services)
		for _, key := range keys {
			r.Runtime.Tell(live.ErrorsDismissed, key)
		}
		if _, err := r.Runtime.AwaitLook(ctx, nil); err != nil {
			r.Warn.Printf("errors may not have been dismissed: %v", err)
		}
	}
	return lists.Map(targets, record.Target.String), r.hide(keys, func(key string, h *history.Hidden) {
		h.ShownFrom = r.nextLine(key)
		h.ClearedAt = time.Now()
	})
}

// nextLine returns the place of the next line that a target will print.
func (r *Reader) nextLine(key string) history.Line {
	last := r.History.LastRun(key)
	if r.Runtime != nil {
		rec := r.Runtime.Record(key)
		last = max(last, rec.LastNumber)
		if rec.InRun(last) || rec.Pending() && rec.Request.Run == last && last > 0 {
			progress, _ := stream.ReadProgress(r.Runtime.StreamDir(key, last)) // there is none before the first line
			return history.Line{Run: last, Sequence: progress.Numbered + 1}
		}
	}
	return history.Line{Run: last + 1, Sequence: 1}
}

// Journalctl returns the journalctl command, with extra arguments, for the
// entries of what the selectors name. A run of 0 means every run.
func (r *Reader) Journalctl(ctx context.Context, selectors []string, run int, overflow bool, extra []string) (*exec.Cmd, error) {
	search, err := r.newSearch(Query{Selectors: selectors, Run: run, All: true})
	if err != nil {
		return nil, err
	}
	if r.JournalID == "" {
		return nil, fault.New(fault.RuntimeNotFound, "this checkout has never run, so the journal has nothing of it").WithHint("`kranz up -d` starts it.")
	}
	var keys []string
	for _, s := range search.query.Targets {
		if run < 0 && s.LastRun != search.query.Targets[0].LastRun {
			return nil, fault.New(fault.InvalidRun, "run %d has a different number in each of these", run).WithHint("Select one service or action.")
		}
		if len(selectors) > 0 {
			keys = append(keys, s.Target)
		}
	}
	if run < 0 {
		run = search.query.Targets[0].LastRun
	}
	journal := r.Journal
	if overflow {
		journal = journal.Overflow()
		if _, err := os.Stat(journal.Dir); errors.Is(err, os.ErrNotExist) {
			return nil, fault.New(fault.OperationFailed, "no output has gone to the overflow journal").WithHint("Leave out --overflow.")
		}
	}
	return exec.Command("journalctl", append(journal.Arguments(r.JournalID, keys, run), extra...)...), nil
}
