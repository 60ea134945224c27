package units

import (
	"context"
	"errors"
	"slices"
	"time"

	"kranz/translate"
	"kranz/units/checkout"
	"kranz/units/doctor"
	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
)

// AwaitAction returns the result of a run, or with 0 of the latest, once it has ended. If ctx
// ends first, or a limit other than 0, the run goes on. MaxLines is as for ActionResult.
func (p *Project) AwaitAction(ctx context.Context, id string, run, maxLines int, limit time.Duration) (logs.Result, error) {
	e, err := p.Listed(ctx)
	if err == nil && run == 0 {
		var latest logs.Result
		latest, err = p.ActionResult(ctx, id, -1, -1)
		id = latest.ID.String()
		run = latest.Run
	}
	if err == nil && e != nil {
		err = waitAtMost(ctx, limit, func(ctx context.Context) error {
			_, err := e.AwaitRun(ctx, translate.ActionKey(id), run)
			return err
		})
	}
	if errors.Is(err, errWaitTimeout) {
		err = fault.New(fault.WaitTimeout, "%s has not ended after %s, and goes on", id, limit)
	}
	if checkout.UnlessGone(err) != nil {
		return logs.Result{}, err
	}
	result, err := p.ActionResult(ctx, id, run, maxLines)
	if result.Status == record.StatusFailed {
		doctor.BlameHost(p.Checkout, func() []string {
			tail, _ := p.ActionResult(ctx, result.ID.String(), result.Run, logs.LastLines) // without it, the error is all there is to go by
			return slices.Concat([]string{result.Error}, tail.Stdout, tail.Stderr)
		})
	}
	return result, err
}

// CancelAction ends an action's run and all that it started. It reports whether one was running.
// The token is an agent's, for a run that is somebody else's.
func (p *Project) CancelAction(ctx context.Context, id, token string) (action string, cancelled bool, err error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return "", false, err
	}
	t, err := obs.Logs().ActionTarget(id)
	if err != nil {
		return "", false, err
	}
	r := obs.Record(t)
	if !r.Live() {
		return t.String(), false, nil
	}
	if err := p.approveEnd(obs, plan.Cancel, r, token); err != nil {
		return "", false, err
	}
	return t.String(), true, obs.Engine.Cancel(ctx, r)
}
