package engine

import (
	"context"
	"errors"

	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// EndDebug starts a debugged service by its usual definition, and then releases the hold.
// The outcome is nil if there was nothing to start, as after somebody has stopped it.
func (e *Engine) EndDebug(ctx context.Context, hold *live.DebugHold) (*Outcome, error) {
	outcome, err := e.startAsUsual(ctx, hold)
	if e.Gone() || errors.Is(err, ErrClosing) {
		err = nil
	}
	if err == nil {
		hold.Release()
	}
	return outcome, err
}

func (e *Engine) startAsUsual(ctx context.Context, hold *live.DebugHold) (*Outcome, error) {
	// Under the lock, no start is between reading the hold and writing its record.
	unlock, err := e.Lock(ctx)
	if err != nil {
		return nil, err
	}
	err = hold.End()
	r := e.Record(hold.Key)
	unlock()

	request := plan.Request{Verb: plan.Restart, Selectors: []string{r.Target.Name}}
	switch {
	case err != nil:
		return nil, err
	case !r.Rules.Debugged, r.RestartOperation != "", r.State == record.Stopping, r.State == record.Stopped, r.Cause().Blocks():
		return nil, nil
	case r.Phase() == record.PhaseWaiting:
		// It must go on waiting for its dependencies, which NoDeps would skip.
	default:
		request.NoDeps = true
	}
	outcome, err := e.Apply(ctx, request, nil)
	if fault.Is(err, fault.SelectorNotFound) {
		return nil, nil // the configuration no longer has it
	}
	return outcome, err
}
