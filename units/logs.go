package units

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"slices"
	"sync"
	"time"

	"kranz/journalread"
	"kranz/units/live"
	"kranz/units/state"
)

// Event is one line of output.
type Event struct {
	// Stream is the service's name or the action's id.
	Stream    string     `json:"stream"`
	Kind      state.Kind `json:"kind"`
	Owner     string     `json:"owner"`
	Action    string     `json:"action,omitempty"`
	Run       int        `json:"run,omitempty"`
	Source    string     `json:"source"`
	Sequence  uint64     `json:"sequence"`
	Timestamp time.Time  `json:"timestamp"`
	Level     string     `json:"level"`
	// Text has no escape sequences, and Raw keeps them.
	Text string `json:"text"`
	Raw  string `json:"raw"`
	// Split says that the line was too long and goes on in the next event.
	Split bool `json:"split,omitempty"`
	// ShowRun says that the stream's name needs its run number to be told apart.
	ShowRun bool `json:"-"`
}

// Styled returns the line with its colours and styles, and no other escape sequence.
func (e Event) Styled() string { return journalread.Styled(e.Raw) }

// Plain removes escape sequences and control characters from text bound for a terminal.
func Plain(text string) string { return journalread.Plain(text) }

// LogPage is what there is to say about an answer besides its events.
type LogPage struct {
	// Truncated says that something was cut or lost.
	Truncated  bool
	NextCursor string
	Generation int
	Retention  []LogRetention
}

// Logs passes emit the output that a query picks, oldest first.
func (p *Project) Logs(ctx context.Context, q LogQuery, emit func(Event) error) (*LogPage, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := p.planLogs(sc, q)
	if err != nil {
		return nil, err
	}
	result, err := p.readLogs(ctx, sc, plan, emit)
	return &LogPage{Truncated: result.Truncated, NextCursor: plan.sealed(result.Cursor), Generation: sc.cfg.Generation, Retention: plan.retention}, err
}

func (p *Project) readLogs(ctx context.Context, sc *scene, plan *logPlan, emit func(Event) error) (journalread.Result, error) {
	if plan.query.Checkout == "" || len(plan.targets) == 0 {
		return journalread.Result{}, nil // nothing has ever run
	}
	sc.awaitOutput(ctx, slices.Collect(maps.Keys(plan.targets))...)

	// A tail is small, so all of it can be seen before any of it is labelled.
	var held []journalread.Line
	labels := runLabels{}
	result, err := plan.journal.Read(ctx, plan.query, func(l journalread.Line) error {
		first := labels[l.Target] == 0
		labels.see(l)
		if plan.query.Tail > 0 {
			held = append(held, l)
			return nil
		}
		// A stream cannot be seen ahead, so history says whether more runs are to come.
		if first && !plan.oneRun {
			if newest, ok := p.newestRun(sc, plan.targets[l.Target]); ok && newest.Number > l.Run {
				labels[l.Target] = severalRuns
			}
		}
		return emit(plan.event(l, labels))
	})
	if errors.Is(err, journalread.ErrBadCursor) {
		return result, errInvalidCursor()
	}
	for _, l := range held {
		if err == nil {
			err = emit(plan.event(l, labels))
		}
	}
	for _, r := range plan.retention {
		if r.unfinished {
			p.warnf("%s#%d ended unobserved, so its last lines may be missing", r.Stream, r.Run)
		}
	}
	// The journal can show a gap in a run, but not a run of which nothing is left.
	if q := plan.query; len(labels) == 0 && q.Match == nil && len(q.Sources) == 0 && q.Since.IsZero() && q.After == "" {
		for _, r := range plan.retention {
			if r.Output.State == state.OutputComplete && r.Output.CapturedLines > 0 {
				result.Truncated = true
				p.warnRotated(r.Stream, r.Run, r.Output)
			}
		}
	}
	return result, err
}

func (p *Project) warnRotated(target string, run int, output Output) {
	p.warnf("the %d lines of %s#%d are no longer in the journal", output.CapturedLines, target, run)
}

// runLabels holds, by target, the one run that has been shown, or severalRuns.
type runLabels map[string]int

const severalRuns = -1

func (r runLabels) see(l journalread.Line) {
	if r[l.Target] == 0 {
		r[l.Target] = l.Run
	} else if r[l.Target] != l.Run {
		r[l.Target] = severalRuns
	}
}

func (plan *logPlan) event(l journalread.Line, labels runLabels) Event {
	t := plan.targets[l.Target]
	e := Event{
		Stream: t.String(), Kind: t.Kind, Owner: t.Name, Run: l.Run, Source: l.Source, Sequence: l.Sequence,
		Timestamp: l.Time, Raw: l.Text, Split: l.Split, ShowRun: labels[l.Target] == severalRuns,
	}
	if t.Action != nil {
		e.Owner, e.Action, e.ShowRun = t.Action.Owner, t.Action.Name, true
	}
	if l.Lost {
		e.Raw = live.NotePrefix + e.Raw
	}
	e.Text = journalread.Plain(e.Raw)
	e.Level = journalread.Level(e.Text)
	return e
}

// awaitOutput waits, briefly, until the output of runs that have only just
// ended can be read: it is on its way through the monitor and journald.
func (sc *scene) awaitOutput(ctx context.Context, keys ...string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, key := range keys {
		r := sc.records[key]
		if r == nil || r.Run == nil || r.Live() || r.Drained || time.Since(r.Run.FinishedAt) > time.Minute {
			continue
		}
		_ = sc.rt.TargetBell(key).Await(ctx, func() (bool, time.Duration, error) { // then read what there is
			now := sc.rt.Record(key)
			return now.Drained || now.RunNumber() != r.Run.Number, 0, nil
		})
	}
}

// Follow passes emit what a query picks as a first batch, even if that is
// empty, and then new output as it comes. It returns nil, having passed on all
// that was written, once the runtime ends or finish is closed; finish may be nil.
func (p *Project) Follow(ctx context.Context, q LogQuery, finish <-chan struct{}, emit func([]Event) error) error {
	sc, err := p.look(ctx)
	if err != nil {
		return err
	}
	plan, err := p.planLogs(sc, q)
	if err != nil {
		return err
	}
	if plan.query.Checkout == "" {
		return emit([]Event{}) // nothing has ever run
	}
	keys := slices.Collect(maps.Keys(plan.targets))
	sc.awaitOutput(ctx, keys...)

	following, end := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer end(nil)
	if sc.rt == nil {
		end(journalread.ErrEnded)
	} else {
		wg.Go(func() {
			_ = sc.rt.Bell().Await(following, func() (bool, time.Duration, error) { return sc.rt.Gone(), 0, nil })
			end(journalread.ErrEnded)
		})
		wg.Go(func() {
			select {
			case <-finish:
				if now, _ := p.lookLive(following); now != nil {
					now.awaitOutput(following, keys...)
				}
				end(journalread.ErrEnded)
			case <-following.Done():
			}
		})
	}

	labels := runLabels{}
	return plan.journal.Follow(following, plan.query, func(lines []journalread.Line) error {
		for _, l := range lines {
			labels.see(l)
		}
		events := make([]Event, len(lines))
		for i, l := range lines {
			events[i] = plan.event(l, labels)
		}
		return emit(events)
	})
}

// ClearLogs hides the output so far of what the selectors name, and returns their names.
func (p *Project) ClearLogs(ctx context.Context, selectors []string, withActions bool) ([]string, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := p.logTargets(sc, selectors, withActions || len(selectors) == 0)
	if err != nil {
		return nil, err
	}
	names, keys := make([]string, len(targets)), make([]string, len(targets))
	for i, t := range targets {
		names[i], keys[i] = t.String(), t.Key()
	}
	sc.awaitOutput(ctx, keys...)
	p.warn(JournalNotice)
	now := time.Now()
	return names, p.hide(sc, keys, func(h *state.Hidden) { h.ClearedAt = now })
}

// Journalctl returns the journalctl command, with extra arguments, for the
// entries of what the selectors name. A run of 0 means every run.
func (p *Project) Journalctl(ctx context.Context, selectors []string, run int, extra []string) (*exec.Cmd, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := p.planLogs(sc, LogQuery{Selectors: selectors, Run: run, All: true})
	if err != nil {
		return nil, err
	}
	if plan.query.Checkout == "" {
		return nil, Errorf("runtime_not_found", "this checkout has never run, so the journal has nothing of it").WithHint("`kranz up -d` starts it.")
	}
	var keys []string
	for _, s := range plan.query.Targets {
		if run < 0 && s.LastRun != plan.query.Targets[0].LastRun {
			return nil, Errorf("invalid_run", "run %d has a different number in each of these", run).WithHint("Select one service or action.")
		}
		if len(selectors) > 0 {
			keys = append(keys, s.Target)
		}
	}
	if run < 0 {
		run = plan.query.Targets[0].LastRun
	}
	return exec.Command("journalctl", append(plan.journal.Arguments(plan.query.Checkout, keys, run), extra...)...), nil
}
