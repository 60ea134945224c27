package units

import (
	"context"
	"fmt"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/state"
)

// RunPrerequisite runs one before_start entry of a service, in the runtime that
// Inside was given, and returns the cause if it failed. Starts that need the
// same entry at the same time share one execution.
func (p *Project) RunPrerequisite(ctx context.Context, service string, entry config.Prerequisite, since time.Time) (*Cause, error) {
	rt := p.host
	for {
		step, err := p.joinPrerequisite(ctx, service, entry, since)
		if HasCode(err, "action_not_found") {
			return nil, nil // the user has removed it since the service was started
		}
		if err != nil || step.done {
			return nil, err
		}
		r, err := p.awaitRun(ctx, rt, step.key, step.run)
		switch {
		case err != nil:
			return nil, err
		case !step.ours || r.Run.Number != step.run || r.Interrupted():
			continue
		case r.Run.Status == state.Succeeded:
			return nil, rt.MarkDone(step.fingerprint)
		}
		return &Cause{
			Type: state.PrerequisiteFailed, Action: entry.Action, ActionRun: step.run, ExitCode: r.Run.ExitCode,
			Message: fmt.Sprintf("is blocked: its prerequisite %s %s", entry.Action, resultOf(r.Target, r.Run).Error),
		}, nil
	}
}

// prerequisiteReasons returns why the prerequisites that a start of s would run need approval.
func (sc *scene) prerequisiteReasons(s *service) []string {
	var reasons []string
	for _, entry := range s.def.BeforeStart {
		a := sc.cfg.Project.Action(entry.Action)
		invocation, _ := a.Render(entry.Params) // the loader has checked both
		if invocation.Confirm == nil || !entry.Always && sc.rt != nil && sc.rt.Done(invocationFingerprint(a, invocation)) {
			continue
		}
		for _, reason := range invocation.Confirm {
			reasons = append(reasons, fmt.Sprintf("%s first runs %s: %s", s.name(), a.ID(), reason))
		}
	}
	return reasons
}

// prerequisiteStep is the run that a start has to wait for: its own, or whichever keeps the owner busy.
type prerequisiteStep struct {
	done, ours       bool
	key, fingerprint string
	run              int
}

func (p *Project) joinPrerequisite(ctx context.Context, service string, entry config.Prerequisite, since time.Time) (step prerequisiteStep, err error) {
	rt := p.host
	unlock, err := rt.Lock(ctx)
	if err != nil {
		return step, err
	}
	defer unlock()
	sc, err := p.lookLocked(ctx, rt)
	if err != nil {
		return step, err
	}
	a, err := sc.action(entry.Action)
	if err != nil {
		return step, err
	}
	invocation, err := a.Render(entry.Params)
	if err != nil {
		return step, err
	}
	step.key, step.fingerprint = translate.ActionKey(a.ID()), invocationFingerprint(a, invocation)
	if step.done = !entry.Always && rt.Done(step.fingerprint); step.done {
		return step, nil
	}

	// A run for another start counts if it had not ended when this start was asked for.
	last := sc.record(state.ActionTarget(a))
	step.ours = last.Run != nil && last.Fingerprint == step.fingerprint && last.Run.StartReason == state.Prerequisite && !last.Interrupted() &&
		(last.Live() || last.Run.FinishedAt.After(since) || !entry.Always && last.Run.Completed)
	if step.ours {
		step.run = last.Run.Number
		return step, nil
	}
	if busy := sc.busyWith(a.Owner); busy != nil {
		step.key, step.run = busy.Target.Key(), busy.Run.Number
		return step, nil
	}
	step.ours = true
	by := p.client.initiator(state.Prerequisite)
	by.Trigger = service
	step.run, err = p.beginAction(context.WithoutCancel(ctx), sc, a, invocation, by)
	return step, err
}
