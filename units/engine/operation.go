package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// startedOperation is a stop, restart or down that its own unit is carrying out.
type startedOperation struct {
	id, unit string
	down     bool
	job      *dbusclient.Job
}

func (e *Engine) startOperation(ctx context.Context, op *live.Operation) (*startedOperation, error) {
	id := live.NewID()[:8]
	if err := e.SaveOperation(id, op); err != nil {
		e.RemoveOperation(id)
		return nil, err
	}
	unit := translate.Operation(e.Site(), id)
	job, err := e.Conn().Create(ctx, unit)
	return &startedOperation{id: id, unit: unit.Name, down: op.Down, job: job}, err
}

// awaitOperation waits for an operation's unit. It fails with live.ErrGone if the runtime is removed first.
func (e *Engine) awaitOperation(ctx context.Context, o *startedOperation) error {
	ctx, stop := e.WatchLocks(ctx, o.down)
	defer stop()
	_, _ = o.job.Wait(ctx) // the job of a unit that is killed and revived fails; the file has the truth
	for ended := false; ; {
		op, err := e.Operation(o.id)
		switch {
		case errors.Is(err, syscall.ENOSPC), err == nil && op.Done:
			e.RemoveOperation(o.id)
			return err
		case err != nil:
			return err
		case op.Failure != nil:
			e.RemoveOperation(o.id)
			return op.Failure.Fault()
		case ended:
			return fault.New(fault.RuntimeUnavailable, "%s ended before it was done", o.unit).WithHint(ForceHint)
		}
		if err := live.Pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
		units, err := e.list(ctx, o.unit)
		if err != nil {
			return err
		}
		ended = !units.Busy(o.unit)
	}
}

// Operate carries out an operation. It is what the operation's unit runs, and picks up where a killed one left off.
func (e *Engine) Operate(ctx context.Context, id string) error {
	op, err := e.Operation(id)
	if err != nil || op.Done {
		return nil // its client reads the same, and reports it
	}
	e.Locker.Takeover = op.Force
	if op.Down {
		err = e.takeDown(ctx, op)
	} else {
		err = e.stopThenStart(ctx, id, op)
	}
	if err == nil || errors.Is(err, live.ErrGone) {
		e.CompleteOperation(id)
		return nil
	}
	failure := fault.New(fault.OperationFailed, "%v", err).WithHint("%v has the output. %s", fault.Try(fault.Logs), ForceHint)
	if typed, ok := errors.AsType[*fault.Error](err); ok {
		failure = fault.New(typed.Code, "%v", err).WithHint("%v", typed.Hint)
		failure.Facts = typed.Facts
	}
	op.Failure = fault.Store(failure)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(e.SaveOperation(id, op), syscall.ENOSPC) {
		return e.AbandonOperation(id)
	}
	return err
}

func (e *Engine) stopThenStart(ctx context.Context, id string, op *live.Operation) error {
	unit := translate.Operation(e.Site(), id).Name
	if !op.Stopped {
		notStopped, err := e.stopFor(ctx, op, unit)
		if errors.Is(err, errNotNeeded) {
			return nil
		}
		if len(op.Start) > 0 && len(notStopped) > 0 {
			return e.restartTheRest(ctx, op, unit, notStopped, err)
		}
		if err != nil || len(op.Start) == 0 {
			return err
		}
		op.Stopped = true
		if err := e.SaveOperation(id, op); err != nil {
			return err
		}
	}
	return e.startAgain(ctx, op, unit)
}

// restartTheRest starts again what a restart has stopped, though it could not stop everything, and returns its failure.
func (e *Engine) restartTheRest(ctx context.Context, op *live.Operation, unit string, notStopped []*plan.Service, cause error) error {
	plainStop := &live.Operation{} // which lifts their marks
	err := e.markRestarting(ctx, notStopped, plainStop, unit)
	if err == nil {
		err = e.startAgain(ctx, op, unit)
	}
	return errors.Join(fmt.Errorf("%w; left running, and not restarted: %s", cause, fault.List(plan.Names(notStopped))), err)
}

// stopFor is a stop, or the first half of a restart.
func (e *Engine) stopFor(ctx context.Context, op *live.Operation, unit string) (notStopped []*plan.Service, err error) {
	snap, err := e.Observe(ctx)
	if err != nil {
		return nil, err
	}
	stopping := snap.Named(op.Stop)
	st := &stopper{Engine: e, authors: map[string]record.Author{}}
	switch {
	case len(op.Start) > 0:
		st.skipIf = startedSince(time.Now())
		st.keepsNeeded = true
	case !op.KeepOnDemandOpen:
		err = e.closeOnDemand(ctx, stopping)
	}
	if err == nil {
		err = e.markRestarting(ctx, stopping, op, unit)
	}
	if err != nil {
		return nil, err
	}
	for _, s := range stopping {
		if !slices.Contains(op.Start, s.Name()) || slices.Contains(op.Replaced, s.Name()) {
			st.authors[s.Key()] = op.By
		}
	}
	return st.stopInOrder(ctx, snap, stopping)
}

// startedSince tells a service that a later restart has already started anew. The
// earlier restart would not start it again, so if that stopped it, it would stay stopped.
func startedSince(began time.Time) func(*record.Record) bool {
	return func(r *record.Record) bool {
		began := live.OnPresentClock(began)
		requestedSince := r.Pending() && r.Request.At.After(began)
		runningSince := r.Run != nil && r.Run.StartedAt.After(began)
		return r.RestartOperation == "" && (requestedSince || runningSince)
	}
}

// errNotNeeded ends a watch's restart that has given way to another start.
var errNotNeeded = errors.New("the restart is no longer needed")

// markRestarting marks the services that a restart will start again, so that nobody takes
// them for stopped in between. A plain stop lifts the marks of an earlier restart.
func (e *Engine) markRestarting(ctx context.Context, services []*plan.Service, op *live.Operation, unit string) error {
	unlock, err := e.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for _, s := range services {
		if op.Initiator.StartReason == record.FileChanged && !e.Record(s.Key()).AwaitsWatch(unit) {
			return errNotNeeded
		}
		event := record.RestartBegan{Target: s.Record.Target}
		if slices.Contains(op.Start, s.Name()) {
			event.Operation = unit
		} else if e.Record(s.Key()).RestartOperation == "" {
			continue
		}
		if _, err := e.Fire(ctx, s.Key(), event); err != nil {
			return err
		}
	}
	return nil
}

// startAgain is the second half of a restart.
func (e *Engine) startAgain(ctx context.Context, op *live.Operation, unit string) error {
	snap, unlock, err := e.observeLocked(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if e.Closing() {
		return nil
	}
	services := snap.StartAgain(unit, op.Stop, op.Start)
	request := record.Request{Initiator: op.Initiator, By: op.By, SkipGates: op.SkipGates, Operation: unit}
	return errors.Join(e.startServices(ctx, snap, services, request), e.openOnDemand(ctx, snap, services))
}
