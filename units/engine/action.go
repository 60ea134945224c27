package engine

import (
	"context"
	"fmt"
	"os"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/plan"
	"kranz/units/record"
)

// beginAction opens a run and, unless the action is interactive, hands it to
// systemd. The runtime's lock must be held.
func (e *Engine) beginAction(ctx context.Context, snap *Snapshot, a *config.Action, invocation config.Invocation, by record.Initiator, author record.Author) (int, error) {
	if holder := HeldElsewhere(snap.Project.Service(a.Owner), e.Name, e.Home().Runtimes); holder != nil {
		return 0, holder.Refusal(a)
	}
	if err := PrepareData(snap.Snapshot, snap.Project.Service(a.Owner)); err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", a.ID(), err)
	}
	spec := snap.Config.ActionSpec(a, invocation)
	key := spec.Definition.Target.Key()
	// A run that failed to launch is closed before its unit ends, whose hook would then end this one.
	if last := snap.Record(spec.Definition.Target).Unit; snap.Units.Busy(last) {
		if err := stopUnit(ctx, e.Conn(), last); err != nil {
			return 0, err
		}
	}
	event := record.ActionRequested{
		Definition: spec.Definition, Runtime: e.Name, By: author,
		Run: record.Run{Initiator: by, Params: snap.Project.MaskArguments(invocation.Values), CommandPreview: snap.Project.Mask(invocation.Preview)},
	}
	if a.Interactive {
		event.ClientPID = os.Getpid()
	}
	r, err := e.FireWithSpec(ctx, key, spec, event)
	if err != nil {
		return 0, err
	}
	if a.Interactive {
		return r.Run.Number, nil
	}
	err = e.ensureMonitor(ctx, snap.Units)
	if err == nil {
		_, err = e.Conn().Create(ctx, translate.Action(e.Site(), a.ID(), r.Run.Number, invocation.Command.Timeout))
	}
	if err != nil {
		e.refuse(ctx, key, err)
		return 0, fmt.Errorf("cannot run %s: %w", a.ID(), err)
	}
	return r.Run.Number, nil
}

// AwaitRun waits for the end of an action's run, and returns the record as it then is.
func (e *Engine) AwaitRun(ctx context.Context, key string, run int) (r *record.Record, err error) {
	checked := time.Now()
	err = e.AwaitRecord(ctx, key, func() (bool, time.Duration, error) {
		if time.Since(checked) < time.Second {
			r, err = e.Fire(ctx, key)
		} else {
			checked = time.Now()
			r, err = e.Reconcile(ctx, key)
		}
		return err == nil && !r.InRun(run), time.Second, err
	})
	return r, err
}

// Cancel ends an action's run and all that it started.
func (e *Engine) Cancel(ctx context.Context, r *record.Record) error {
	if r.ClientPID != 0 {
		return e.cancelInteractive(ctx, r)
	}
	ended := func(now *record.Record) bool { return !now.InRun(r.RunNumber()) }
	st := &stopper{Engine: e, skipIf: ended, authors: map[string]record.Author{r.Target.Key(): e.caller.Author}}
	return st.stop(ctx, &plan.Service{Record: r})
}
