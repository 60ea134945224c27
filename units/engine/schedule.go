package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// SyncTriggers brings the runtime's timers and on_demand sockets from one
// configuration to the next. The runtime's lock must be held.
func (e *Engine) SyncTriggers(ctx context.Context, old, project *config.Project) error {
	var err error
	for _, was := range old.Actions() {
		if rescheduled(was, project) {
			timer, _ := translate.Schedule(e.Site(), was)
			err = errors.Join(err, stopUnit(ctx, e.Conn(), timer.Name))
		}
	}
	for _, a := range project.Actions() {
		if !rescheduled(a, old) {
			continue
		}
		timer, service := translate.Schedule(e.Site(), a)
		if err := e.createTrigger(ctx, timer, service); err != nil {
			e.warnf("%s is not scheduled, because systemd does not accept %q: %v", a.ID(), a.Schedule, err)
		}
	}
	return errors.Join(err, e.reopenOnDemand(ctx, old, project))
}

// rescheduled reports whether an action has a schedule that it lacks in another configuration.
func rescheduled(a *config.Action, other *config.Project) bool {
	if a.Schedule == "" {
		return false
	}
	there := other.Action(a.ID())
	return there == nil || there.Schedule != a.Schedule
}

// NextRun asks systemd when a scheduled action runs next. It is zero for one that has no timer.
func (e *Engine) NextRun(ctx context.Context, a *config.Action) time.Time {
	timer, _ := translate.Schedule(e.Site(), a)
	var wall, monotonic uint64
	err := errors.Join(
		e.Conn().Property(ctx, timer.Name, "Timer", "NextElapseUSecRealtime", &wall),
		e.Conn().Property(ctx, timer.Name, "Timer", "NextElapseUSecMonotonic", &monotonic),
	)
	// systemd says "never" with 0 or with all bits set.
	switch {
	case err == nil && int64(wall) > 0:
		return time.UnixMicro(int64(wall))
	case err == nil && int64(monotonic) > 0:
		return time.Now().Add(-sinceMonotonic(monotonic)).Round(time.Millisecond)
	}
	return time.Time{}
}

// sinceMonotonic returns how long ago one of systemd's monotonic timestamps was.
func sinceMonotonic(usec uint64) time.Duration {
	return proc.Monotonic() - time.Duration(usec)*time.Microsecond
}

// RunScheduled begins the action with this key, unless its last run goes on.
// It waits for any other action of the same owner.
func (e *Engine) RunScheduled(ctx context.Context, key string) error {
	err := e.runScheduled(ctx, key)
	for fault.Is(err, fault.ActionBusy) {
		err = e.runScheduled(ctx, key)
	}
	if errors.Is(err, live.ErrGone) || errors.Is(err, ErrClosing) {
		return nil
	}
	return err
}

func (e *Engine) runScheduled(ctx context.Context, key string) error {
	snap, err := e.Observe(ctx)
	if err != nil {
		return err
	}
	actions := snap.Project.Actions()
	at := slices.IndexFunc(actions, func(a *config.Action) bool { return translate.ActionKey(a.ID()) == key && a.Schedule != "" })
	if at < 0 {
		return nil
	}
	if busy := snap.RunningAction(actions[at].Owner); busy != nil {
		if busy.Target.Key() == key {
			return nil
		}
		if _, err := e.AwaitRun(ctx, busy.Target.Key(), busy.Run.Number); err != nil {
			return err
		}
	}
	_, err = e.Apply(ctx, plan.Request{Verb: plan.RunAction, Action: actions[at].ID(), Reason: record.Scheduled}, nil)
	return err
}
