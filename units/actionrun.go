package units

import (
	"context"
	"errors"
	"fmt"
	"os"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

func needsTerminal(a *config.Action) error {
	return Errorf("interactive_action", "%s is interactive and needs a terminal", a.ID()).
		WithHint("Run `kranz actions run %s` in one, or use the TUI.", config.QuoteWords([]string{a.ID()}))
}

// busyWith returns the record of the action that keeps an owner busy, or nil.
func (sc *scene) busyWith(owner string) *live.Record {
	for _, r := range sc.records {
		if r.Target.Action != nil && r.Target.Action.Owner == owner && r.Live() {
			return r
		}
	}
	return nil
}

// admit fails unless an action may begin now.
func (sc *scene) admit(a *config.Action, r Request) error {
	if a.Interactive && r.Terminal == nil {
		return needsTerminal(a)
	}
	if busy := sc.busyWith(a.Owner); busy != nil {
		return Errorf("action_busy", "%s is running, and %s runs one action at a time", busy.Target, a.Owner).
			WithHint("Wait for it, or end it with `kranz actions cancel %s`.", config.QuoteWords([]string{busy.Target.String()})).
			With(Details{Requested: a.ID(), Running: busy.Target.String()})
	}
	return nil
}

// beginAction opens a run and, unless the action is interactive, hands it to
// systemd. The runtime's lock must be held.
func (p *Project) beginAction(ctx context.Context, sc *scene, a *config.Action, invocation config.Invocation, by state.Initiator) (int, error) {
	rt, t := sc.rt, state.ActionTarget(a)
	key := t.Key()
	if err := rt.Prepare(key); err != nil {
		return 0, err
	}
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return 0, err
	}
	// A run that failed to launch is closed before its unit ends, whose hook would then end this one.
	if last := sc.record(t).Unit; sc.units.busy(last) {
		if err := stopUnit(ctx, conn, last); err != nil {
			return 0, err
		}
	}
	var unit translate.Unit
	r, err := rt.Update(key, func(r *live.Record) error {
		r.Target, r.Request = t, &live.Request{Initiator: by, Run: rt.NextRun(r, key)}
		unit = translate.Action(rt.Site(), a.ID(), r.Request.Run, invocation.Command.Timeout)
		r.Unit, r.Fingerprint = unit.Name, invocationFingerprint(a, invocation)
		if err := errors.Join(rt.SaveSpec(key, sc.cfg.ActionSpec(a, invocation)), rt.Reserve(r), rt.Begin(r)); err != nil {
			return err
		}
		r.Run.Params, r.Run.CommandPreview = sc.cfg.Project.MaskArguments(invocation.Values), sc.cfg.Project.Mask(invocation.Preview)
		if a.Interactive {
			r.Unit, r.ClientPID, r.Run.Output.State = "", os.Getpid(), state.OutputUnavailable
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if a.Interactive {
		return r.Run.Number, nil
	}
	if err = p.ensureMonitor(ctx, rt, conn); err == nil {
		_, err = conn.Create(ctx, unit)
	}
	if err != nil {
		refuse(rt, key, err)
		return 0, fmt.Errorf("cannot run %s: %w", a.ID(), err)
	}
	return r.Run.Number, nil
}

func invocationFingerprint(a *config.Action, i config.Invocation) string {
	return live.Fingerprint([]any{a.ID(), i.Command, i.Env})
}

// refuse closes a request or run whose unit systemd would not take.
func refuse(rt *live.Runtime, key string, reason error) {
	_, _ = rt.Update(key, func(r *live.Record) error { // reason is the error to report
		return rt.Fail(r, &state.Cause{Type: state.StartFailed, Message: "was not accepted by systemd: " + reason.Error()})
	})
}
