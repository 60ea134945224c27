package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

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
		if s.Record.Active() && (!s.Record.Up() || left.endsBySignal(s)) {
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

// awaitStop is awaitOperation for a stop or restart. It fills in the outcome's Killed.
func (e *Engine) awaitStop(ctx context.Context, outcome *Outcome, kill <-chan struct{}) error {
	reports := outcome.reports
	defer reports.Close()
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
	ours := slices.DeleteFunc(reports.Read(), func(report live.StopReport) bool { return !slices.Contains(outcome.Stopped, report.Name) })
	for _, name := range outcome.Stopped {
		if slices.ContainsFunc(ours, func(report live.StopReport) bool { return report.Kind == live.WasKilled && report.Name == name }) {
			outcome.Killed = append(outcome.Killed, name)
		}
	}
	e.warnOf(ours)
	return err
}

// warnOf puts reports into words. Services of which the same is to be said share a warning.
func (e *Engine) warnOf(reports []live.StopReport) {
	var order []live.StopReport
	names := map[live.StopReport][]string{}
	for _, report := range reports {
		killed := func(other live.StopReport) bool { return other.Kind == live.WasKilled && other.Name == report.Name }
		if report.Kind == live.CutShort && slices.ContainsFunc(reports, killed) {
			continue
		}
		name := report.Name
		report.Name = ""
		if report.Killed != record.KilledAtTimeout && report.Kind != live.CutShort {
			report.Timeout = 0
		}
		if names[report] == nil {
			order = append(order, report)
		}
		names[report] = append(names[report], name)
	}
	for _, report := range order {
		// A client that kills and the operation that waits both report it.
		list := fault.List(slices.Compact(slices.Sorted(slices.Values(names[report]))))
		switch {
		case report.Kind == live.CutShort:
			e.warnf("%s had not stopped near the shutdown.timeout of %s, so any job in flight was cut short; raise that to let it finish, or try another shutdown.signal", list, report.Timeout)
		case report.Kind == live.LeftoversEnded:
			e.warnf("ended what %s had left running in the background", list)
		case report.Kind == live.LeftRunning:
			e.warnf("the runtime has left running %s", list)
		case report.Kind == live.NotStopped:
			e.warnf("found no process of %s to stop; anything started elsewhere, such as a container, may still run", list)
		case report.Killed == record.KilledAtTimeout:
			e.warnf("killed %s %s; raise that to allow a slower stop", list, report.Killed.Explain(report.Timeout))
		default:
			e.warnf("killed %s %s", list, report.Killed.Explain(report.Timeout))
		}
	}
}
