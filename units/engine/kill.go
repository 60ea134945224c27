package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// This file has a client's side of a stop: cutting it short, and telling how it went.

// kill ends the processes of services now and in no order, whether or not an
// operation is stopping them. It leaves stop commands to the operation.
func (e *Engine) kill(ctx context.Context, services []*plan.Service, left leftovers) error {
	stopper := &stopper{Engine: e, leftovers: left, kills: true}
	errs := make([]error, len(services))
	var wg sync.WaitGroup
	for i, s := range services {
		if s.Record.Active() && (!s.Record.HasResource() || left.endsBySignal(s)) {
			wg.Go(func() { errs[i] = stopper.stop(ctx, s) })
		}
	}
	wg.Wait()
	return errors.Join(append(errs, e.forgetFailedUnits(ctx, services))...)
}

// whenClosed calls kill once now is closed, which a nil one never is. The function
// that it returns ends the wait for that, and returns when kill has.
func (e *Engine) whenClosed(now <-chan struct{}, kill func() error) (finish func()) {
	finished := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		select {
		case <-finished:
		case <-now:
			err := kill()
			if err != nil && !e.Closing() && !e.Gone() {
				e.warnf("not everything could be killed: %v", err)
			}
		}
	})
	return func() {
		close(finished)
		wg.Wait()
	}
}

// awaitStopOrRestart is awaitOperation for a client that may ask for a kill meanwhile. It fills in the outcome's Killed.
func (e *Engine) awaitStopOrRestart(ctx context.Context, outcome *Outcome, kill <-chan struct{}) error {
	finish := e.whenClosed(kill, func() error {
		snap, err := e.Observe(ctx)
		if err != nil {
			return err
		}
		return e.kill(ctx, snap.Named(outcome.Stopped), nil)
	})
	err := e.awaitOperation(ctx, outcome.operation)
	finish()
	outlasts := func(s *plan.Service) bool { return !s.EndsWithRuntime() }
	if errors.Is(err, live.ErrGone) && !slices.ContainsFunc(outcome.Plan.Stop, outlasts) {
		err = nil // a down has overtaken the operation, and has stopped the same services
	}
	ours := slices.DeleteFunc(outcome.reports.Finish(), func(report live.StopReport) bool { return !slices.Contains(outcome.Stopped, report.Name) })
	for _, name := range outcome.Stopped {
		if slices.ContainsFunc(ours, func(report live.StopReport) bool { return report.Killed && report.Name == name }) {
			outcome.Killed = append(outcome.Killed, name)
		}
	}
	e.warnOf(ours)
	return err
}

// reportKill tells whoever has asked for a stop that it has ended in SIGKILL.
func (e *Engine) reportKill(name string, why record.Kill, timeout time.Duration) {
	format := "killed %s " + why.Explain(timeout)
	if why == record.KilledAtTimeout {
		format += "; raise that if its log shows that it was still at work"
	}
	e.ReportStop(live.StopReport{Name: name, Format: format, Killed: true})
}

// warnOf passes reports on. Services of which the same is to be said share a warning.
func (e *Engine) warnOf(reports []live.StopReport) {
	var formats []string
	names := map[string][]string{}
	for _, report := range reports {
		if names[report.Format] == nil {
			formats = append(formats, report.Format)
		}
		names[report.Format] = append(names[report.Format], report.Name)
	}
	for _, format := range formats {
		// A client that kills and the operation that waits both report it.
		slices.Sort(names[format])
		e.warnf(format, fault.List(slices.Compact(names[format])))
	}
}
