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
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/live"
	"kranz/units/output/diagnose"
	"kranz/units/record"
)

// Event is one line of output.
type Event struct {
	// Stream is the service's name or the action's id.
	Stream    string      `json:"stream"`
	Kind      record.Kind `json:"kind"`
	Owner     string      `json:"owner"`
	Action    string      `json:"action,omitempty"`
	Run       int         `json:"run,omitempty"`
	Source    string      `json:"source"`
	Sequence  uint64      `json:"sequence"`
	Timestamp time.Time   `json:"timestamp"`
	Level     string      `json:"level"`
	// Text has no escape sequences, and Raw keeps them.
	Text string `json:"text"`
	Raw  string `json:"raw"`
	// Split says that the line was too long and goes on in the next event.
	Split bool `json:"split,omitempty"`
	// Begins says that the line is the first of an error.
	Begins bool `json:"begins_error,omitempty"`
	// Context says that the line is only near one that the query picked.
	Context bool `json:"context,omitempty"`
	// Lost says that nobody wrote the line: it stands for output that is missing.
	Lost bool `json:"lost,omitempty"`
	// ShowRun says that the stream's name needs its run number to be told apart.
	ShowRun bool `json:"-"`
}

// Styled returns the line with its colours and styles, and no other escape sequence.
func (e Event) Styled() string { return journalread.Styled(e.Raw) }

// Structured is a JSON log line in parts: its level, its message and its other fields.
type Structured = diagnose.Entry

// Structured takes the line apart if it is a JSON object with a level or a message.
func (e Event) Structured() (Structured, bool) { return diagnose.ParseJSON(e.Raw) }

// Plain removes escape sequences and control characters from text bound for a terminal.
func Plain(text string) string { return journalread.Plain(text) }

// LogPage is what there is to say about an answer besides its events.
type LogPage struct {
	// Truncated says that something was cut or lost.
	Truncated  bool
	NextCursor string
	Generation int
	Retention  []LogRetention

	search *logSearch
}

// Logs passes emit the output that a query picks, oldest first.
func (p *Project) Logs(ctx context.Context, q LogQuery, emit func(Event) error) (*LogPage, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	search, err := obs.searchLogs(q)
	if err != nil {
		return nil, err
	}
	missing := false
	result, err := obs.readLogs(ctx, search, func(e Event) error {
		if e.Lost {
			missing = true
			p.warnf("some output of %s is missing: the journal dropped it or no longer holds it", e.Stream)
		}
		return emit(e)
	})
	return &LogPage{
		Truncated: result.Truncated, NextCursor: search.sealed(result.Cursor), Generation: obs.Generation,
		Retention: obs.retention(ctx, search, missing), search: search,
	}, err
}

func (obs *observation) readLogs(ctx context.Context, search *logSearch, emit func(Event) error) (journalread.Result, error) {
	if search.query.Checkout == "" || len(search.targets) == 0 {
		return journalread.Result{}, nil // nothing has ever run
	}
	obs.awaitOutput(ctx, slices.Collect(maps.Keys(search.targets))...)

	// A tail is small, so all of it can be seen before any of it is labelled.
	var held []journalread.Line
	labels := runLabels{}
	result, err := search.journal.Read(ctx, search.query, func(l journalread.Line) error {
		first := labels[l.Target] == 0
		labels.see(l)
		if search.query.Tail > 0 {
			held = append(held, l)
			return nil
		}
		// A stream cannot be seen ahead, so history says whether more runs are to come.
		if first && !search.oneRun {
			if newest, ok := obs.newestRun(search.targets[l.Target]); ok && newest.Number > l.Run {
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
			obs.project.warnf("%s#%d ended unobserved, so its last lines may be missing", run.Target, run.Number)
		}
	}
	return result, err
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

func (search *logSearch) event(l journalread.Line, labels runLabels) Event {
	t := search.targets[l.Target]
	e := Event{
		Stream: t.String(), Kind: t.Kind, Owner: t.Name, Run: l.Run, Source: l.Source, Sequence: l.Sequence,
		Timestamp: l.Time, Raw: l.Text, Level: l.Level.String(), Begins: l.Begins,
		Split: l.Split, Context: l.Context, Lost: l.Lost, ShowRun: labels[l.Target] == severalRuns,
	}
	if t.Action != nil {
		e.Owner, e.Action, e.ShowRun = t.Action.Owner, t.Action.Name, true
	}
	if l.Lost {
		e.Raw = live.NotePrefix + e.Raw
	}
	e.Text = journalread.Plain(e.Raw)
	return e
}

// Follow passes emit what a query picks as a first batch, even if that is
// empty, and then new output as it comes. It returns nil, having passed on all
// that was written, once the runtime ends or finish is closed; finish may be nil.
func (p *Project) Follow(ctx context.Context, q LogQuery, finish <-chan struct{}, emit func([]Event) error) error {
	obs, err := p.observe(ctx)
	if err != nil {
		return err
	}
	search, err := obs.searchLogs(q)
	if err != nil {
		return err
	}
	return obs.follow(ctx, search, finish, emit)
}

func (obs *observation) follow(ctx context.Context, search *logSearch, finish <-chan struct{}, emit func([]Event) error) error {
	if search.query.Checkout == "" {
		return emit([]Event{}) // nothing has ever run
	}
	keys := slices.Collect(maps.Keys(search.targets))
	obs.awaitOutput(ctx, keys...)

	following, end := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer end(nil)
	if obs.Runtime == nil {
		end(journalread.ErrEnded)
	} else {
		search.query.Feed = obs.Runtime.Feed()
		wg.Go(func() {
			_ = obs.Runtime.Wakeup().Await(following, func() (bool, time.Duration, error) { return obs.Runtime.Gone(), 0, nil })
			obs.awaitDrains(following, keys)
			end(journalread.ErrEnded)
		})
		wg.Go(func() {
			select {
			case <-finish:
				if now, _ := obs.project.observeLive(following); now != nil {
					now.awaitOutput(following, keys...)
				} else {
					obs.awaitDrains(following, keys)
				}
				end(journalread.ErrEnded)
			case <-following.Done():
			}
		})
	}

	labels := runLabels{}
	return search.journal.Follow(following, search.query, func(lines []journalread.Line) error {
		for _, l := range lines {
			labels.see(l)
		}
		events := make([]Event, len(lines))
		for i, l := range lines {
			events[i] = search.event(l, labels)
		}
		return emit(events)
	})
}

// ClearLogs hides the output so far of what the selectors name, and returns their names.
func (p *Project) ClearLogs(ctx context.Context, selectors []string, withActions bool) ([]string, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := obs.logTargets(selectors, withActions || len(selectors) == 0)
	if err != nil {
		return nil, err
	}
	names, keys := make([]string, len(targets)), make([]string, len(targets))
	for i, t := range targets {
		names[i], keys[i] = t.String(), t.Key()
	}
	obs.awaitOutput(ctx, keys...)
	p.warn(JournalNotice)
	now := time.Now()
	return names, obs.hide(keys, func(h *history.Hidden) { h.ClearedAt = now })
}

// Journalctl returns the journalctl command, with extra arguments, for the
// entries of what the selectors name. A run of 0 means every run.
func (p *Project) Journalctl(ctx context.Context, selectors []string, run int, overflow bool, extra []string) (*exec.Cmd, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	search, err := obs.searchLogs(LogQuery{Selectors: selectors, Run: run, All: true})
	if err != nil {
		return nil, err
	}
	if search.query.Checkout == "" {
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
	if overflow {
		search.journal = search.journal.Overflow()
		if missing(search.journal.Dir) {
			return nil, fault.New(fault.OperationFailed, "no output has gone to the overflow journal").WithHint("Leave out --overflow.")
		}
	}
	return exec.Command("journalctl", append(search.journal.Arguments(search.query.Checkout, keys, run), extra...)...), nil
}
