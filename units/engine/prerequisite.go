package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/record"
)

// RunPrerequisite runs one before_start entry of a service whose start was asked for
// at a time, and returns the cause if it failed. Starts that need the same entry
// at the same time share one execution.
func (e *Engine) RunPrerequisite(ctx context.Context, service string, entry config.Prerequisite, asked time.Time) (*record.Cause, error) {
	for {
		step, err := e.joinPrerequisite(ctx, service, entry, asked)
		if fault.Is(err, fault.ActionNotFound) {
			return nil, nil // the user has removed it since the service was started
		}
		if f, ok := errors.AsType[*fault.Error](err); ok && f.Code == fault.PortConflict {
			return &record.Cause{Type: record.PortConflict, Port: f.Facts.Port, PID: f.Facts.PID, Process: f.Facts.Process, Message: "was refused, since " + f.Message}, nil
		}
		if err != nil || step == nil {
			return nil, err
		}
		r, err := e.AwaitRun(ctx, step.key, step.run)
		switch {
		case err != nil:
			return nil, err
		case step.fingerprint == "" || r.RunNumber() != step.run || r.Interrupted():
			continue
		case r.State == record.Exited:
			return nil, e.MarkDone(step.fingerprint)
		}
		return &record.Cause{
			Type: record.PrerequisiteFailed, Action: entry.Action, ActionRun: step.run, ExitCode: r.Run.ExitCode,
			Message: record.BlockedPrefix + fmt.Sprintf("its prerequisite %s %s", entry.Action, r.Run.Problem()),
		}, nil
	}
}

// prerequisiteStep is a run that a start has to wait for.
type prerequisiteStep struct {
	key string
	run int
	// fingerprint is empty if the run is not the prerequisite's, and only keeps its owner busy.
	fingerprint string
}

// joinPrerequisite returns nil if the entry need not run.
func (e *Engine) joinPrerequisite(ctx context.Context, service string, entry config.Prerequisite, asked time.Time) (*prerequisiteStep, error) {
	snap, unlock, err := e.observeLocked(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	a, err := snap.Action(entry.Action)
	if err != nil {
		return nil, err
	}
	invocation, err := a.Render(entry.Params)
	if err != nil {
		return nil, err
	}
	d := record.DefineAction(a, invocation)
	if snap.PrerequisiteDone(entry, d) {
		return nil, nil
	}

	// A run for another start counts if it had not ended when this start was asked for.
	last := snap.Record(d.Target)
	same := last.Run != nil && last.Fingerprint == d.Fingerprint && last.Run.StartReason == record.Prerequisite && !last.Interrupted()
	if same && (last.Live() || last.Run.FinishedAt.After(asked) || !entry.Always && last.Run.Completed) {
		return &prerequisiteStep{d.Target.Key(), last.Run.Number, d.Fingerprint}, nil
	}
	if busy := snap.RunningAction(a.Owner); busy != nil {
		return &prerequisiteStep{key: busy.Target.Key(), run: busy.Run.Number}, nil
	}
	run, err := e.beginAction(context.WithoutCancel(ctx), snap, a, invocation, e.initiator(record.Prerequisite, service), snap.Record(record.ServiceTarget(service)).StartedBy)
	return &prerequisiteStep{d.Target.Key(), run, d.Fingerprint}, err
}
