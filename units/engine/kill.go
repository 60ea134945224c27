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
	conn, err := e.Conn(ctx)
	if err != nil {
		return err
	}
	stopper := &stopper{Engine: e, conn: conn, leftovers: left, kills: true}
	errs := make([]error, len(services))
	var wg sync.WaitGroup
	for i, s := range services {
		if s.Record.Active() && (!s.Record.Up() || left.endsBySignal(s)) {
			wg.Go(func() { errs[i] = stopper.stop(ctx, s) })
		}
	}
	wg.Wait()
	return errors.Join(append(errs, e.forgetFailedUnits(ctx, conn, services))...)
}

// killNamed is kill for the services of a stop.
func (e *Engine) killNamed(ctx context.Context, names []string) error {
	snap, err := e.Observe(ctx)
	if err != nil {
		return err
	}
	return e.kill(ctx, snap.Named(names), nil)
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
	remarks := outcome.remarks
	defer remarks.Close()
	finish := e.whenClosed(kill, func() error { return e.killNamed(ctx, outcome.Stopped) })
	err := e.awaitOperation(ctx, outcome.operation)
	finish()
	outlasts := func(s *plan.Service) bool { return !s.EndsWithRuntime() }
	if errors.Is(err, live.ErrGone) && !slices.ContainsFunc(outcome.Plan.Stop, outlasts) {
		err = nil // a down has overtaken the operation, and has stopped the same services
	}
	ours := slices.DeleteFunc(remarks.Read(), func(remark live.Remark) bool { return !slices.Contains(outcome.Stopped, remark.Name) })
	for _, name := range outcome.Stopped {
		if slices.ContainsFunc(ours, func(remark live.Remark) bool { return remark.Kind == live.WasKilled && remark.Name == name }) {
			outcome.Killed = append(outcome.Killed, name)
		}
	}
	e.warnOf(ours)
	return err
}

// warnOf puts remarks into words. Services of which the same is to be said share a warning.
func (e *Engine) warnOf(remarks []live.Remark) {
	var order []live.Remark
	names := map[live.Remark][]string{}
	for _, remark := range remarks {
		name := remark.Name
		remark.Name = ""
		if remark.Killed != record.KilledAtTimeout {
			remark.Timeout = 0
		}
		if names[remark] == nil {
			order = append(order, remark)
		}
		names[remark] = append(names[remark], name)
	}
	for _, remark := range order {
		// A client that kills and the operation that waits both remark on it.
		list := fault.List(slices.Compact(slices.Sorted(slices.Values(names[remark]))))
		switch {
		case remark.Kind == live.LeftoversEnded:
			e.warnf("ended what %s had left running in the background", list)
		case remark.Kind == live.LeftRunning:
			e.warnf("the runtime has left running %s", list)
		case remark.Kind == live.NotStopped:
			e.warnf("found no process of %s to stop; anything started elsewhere, such as a container, may still run", list)
		case remark.Killed == record.KilledAtTimeout:
			e.warnf("killed %s %s; raise that to allow a slower stop", list, remark.Killed.Explain(remark.Timeout))
		default:
			e.warnf("killed %s %s", list, remark.Killed.Explain(remark.Timeout))
		}
	}
}
