package units

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/journalread"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// LineWait is a wait for a line of output.
type LineWait struct {
	Selectors []string
	Pattern   *regexp.Regexp
	// Since, if set, passes over what was printed up to then.
	Since   time.Time
	Timeout time.Duration
}

// untilMatched is the Condition of a LineWait's result.
const untilMatched record.Condition = "match"

var errMatched = errors.New("the line has come")

// Await returns once each selected service has printed a line that matches. All of its
// current run counts, also what came before the wait; for one that is down, the next run does.
func (w LineWait) Await(ctx context.Context, p *Project) (*Waited, error) {
	if len(w.Selectors) == 0 {
		return nil, fault.New(fault.MissingSelector, "a wait for a line needs the service that is to print it").WithHint("%v lists them.", fault.Try(fault.Services))
	}
	obs, chosen, err := p.ObserveSelected(ctx, w.Selectors)
	if err != nil {
		return nil, err
	}
	if obs.Engine == nil {
		return nil, p.NotRunning(ctx)
	}
	w.Timeout = cmp.Or(w.Timeout, report.DefaultWait)
	waits, waiting := errgroup.WithContext(ctx)
	matches := make([]logs.Event, len(chosen))
	for i, s := range chosen {
		waits.Go(func() (err error) {
			matches[i], err = w.awaitService(waiting, obs, s)
			return err
		})
	}
	if err := waits.Wait(); err != nil {
		return nil, err
	}
	obs, err = p.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return p.waited(obs, untilMatched, plan.Names(chosen), matches), nil
}

func (w LineWait) awaitService(ctx context.Context, obs *report.Observation, s *plan.Service) (logs.Event, error) {
	first := currentRun(obs, s)
	query := logs.Query{
		Selectors: []string{s.Name()}, FromRun: first, Grep: w.Pattern, Since: w.Since, Tail: 1,
		Sources: []string{journalread.Stdout, journalread.Stderr},
	}

	var watcher sync.WaitGroup
	defer watcher.Wait()
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	over := make(chan struct{})
	watcher.Go(func() {
		defer close(over)
		// If the watch fails, what has been printed so far decides.
		_ = obs.Engine.Watch(watching, func(snap *engine.Snapshot) (bool, time.Duration) {
			now := snap.Named([]string{s.Name()})
			return len(now) == 0 || printsNoMore(now[0], first), 0
		})
	})

	var match logs.Event
	findMatch := func(events []logs.Event) error {
		for _, match = range events {
			if !match.Lost {
				return errMatched
			}
		}
		return nil
	}
	err := waitAtMost(ctx, w.Timeout, func(ctx context.Context) error { return obs.Logs().Follow(ctx, query, over, findMatch) })
	showLogs := fault.Try(fault.Logs, s.Name())
	switch {
	case errors.Is(err, errMatched):
		return match, nil
	case errors.Is(err, errWaitTimeout):
		return match, fault.New(fault.WaitTimeout, "%s has printed no line that matches %q after %s", s.Name(), w.Pattern, w.Timeout).
			WithHint("%v shows what it has printed.", showLogs)
	case err == nil:
		return match, fault.New(fault.TerminalFailure, "%s is down, and has printed no line that matches %q", s.Name(), w.Pattern).
			WithHint("%v shows what it printed, and %v why it is down.", showLogs, fault.Try(fault.Why, s.Name()))
	}
	return match, err
}

// currentRun returns the number of the first run whose output counts for a wait.
func currentRun(obs *report.Observation, s *plan.Service) int {
	if s.Record.Live() || s.Record.Phase() == record.PhaseCompleted {
		return s.Record.RunNumber()
	}
	last := s.Record.RunNumber()
	for _, run := range obs.Logs().RunsOf(s.Record.Target) {
		// Of this runtime's runs, one that the record lacks has only just begun, and is the one awaited.
		if !obs.Runtime.Began(run) {
			last = max(last, run.Number)
		}
	}
	return last + 1
}

// printsNoMore reports whether a service is down and not on its way up. One that has
// merely not been started yet may still be, as in any wait.
func printsNoMore(s *plan.Service, firstRun int) bool {
	return !s.Active() && (s.Record.Cause() != nil || s.Record.RunNumber() >= firstRun)
}
