package units

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// syncTriggers brings a runtime's timers and on_demand sockets from one
// configuration to the next. The runtime's lock must be held.
func (p *Project) syncTriggers(ctx context.Context, rt *live.Runtime, old, project *config.Project) error {
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return err
	}
	for _, was := range old.Actions() {
		if now := project.Action(was.ID()); was.Schedule != "" && (now == nil || now.Schedule != was.Schedule) {
			timer, _ := translate.Schedule(rt.Site(), was)
			err = errors.Join(err, stopUnit(ctx, conn, timer.Name))
		}
	}
	for _, a := range project.Actions() {
		if a.Schedule == "" {
			continue
		}
		if was := old.Action(a.ID()); was == nil || was.Schedule != a.Schedule {
			timer, service := translate.Schedule(rt.Site(), a)
			if err := createPair(ctx, conn, timer, service); err != nil {
				p.warnf("%s is not scheduled, because systemd does not accept %q: %v", a.ID(), a.Schedule, err)
			}
		}
	}
	return errors.Join(err, p.rearm(ctx, rt, conn, old, project))
}

// createPair creates a timer or socket with the service that it triggers.
func createPair(ctx context.Context, conn *dbusclient.Conn, trigger, service translate.Unit) error {
	return retry(func() error { return finish(ctx)(conn.Create(ctx, trigger, service)) })
}

// describeScheduled describes actions, and asks systemd when the scheduled ones run next.
func (p *Project) describeScheduled(ctx context.Context, sc *scene, actions []*config.Action) []Action {
	described := sc.describeActions(actions)
	for i, a := range actions {
		if a.Schedule == "" || sc.rt == nil {
			continue
		}
		conn, err := p.client.systemd(ctx, sc.rt.Manager)
		timer, _ := translate.Schedule(sc.rt.Site(), a)
		var wall, monotonic uint64
		var now unix.Timespec
		if err != nil || errors.Join(
			conn.Property(ctx, timer.Name, "Timer", "NextElapseUSecRealtime", &wall),
			conn.Property(ctx, timer.Name, "Timer", "NextElapseUSecMonotonic", &monotonic),
			unix.ClockGettime(unix.CLOCK_MONOTONIC, &now),
		) != nil {
			continue // it has no timer, and so no next run
		}
		// systemd says "never" with 0 or with all bits set.
		if int64(wall) > 0 {
			described[i].NextRun = time.UnixMicro(int64(wall))
		} else if int64(monotonic) > 0 {
			described[i].NextRun = time.Now().Add(time.Duration(monotonic)*time.Microsecond - time.Duration(now.Nano())).Round(time.Millisecond)
		}
	}
	return described
}

// RunScheduled begins the action with this key in the runtime that Inside was given,
// unless its last run goes on. It waits for any other action of the same owner.
func (p *Project) RunScheduled(ctx context.Context, key string) error {
	rt := p.host
	for {
		sc, err := p.lookLive(ctx)
		if sc == nil || rt.Closing() {
			return err
		}
		actions := sc.cfg.Project.Actions()
		at := slices.IndexFunc(actions, func(a *config.Action) bool { return translate.ActionKey(a.ID()) == key && a.Schedule != "" })
		if at < 0 {
			return nil
		}
		switch busy := sc.busyWith(actions[at].Owner); {
		case busy == nil:
			if _, err = p.Apply(ctx, Request{Operation: RunAction, Action: actions[at].ID(), reason: state.Scheduled}); !HasCode(err, "action_busy") {
				return err
			}
		case busy.Target.Key() == key:
			return nil
		default:
			if _, err := p.awaitRun(ctx, rt, busy.Target.Key(), busy.Run.Number); err != nil {
				return err
			}
		}
	}
}

// CheckSchedules has systemd judge the project's calendar expressions, of which the loader knows only the outline.
func CheckSchedules(ctx context.Context, project *config.Project) error {
	var faults []config.Diagnostic
	for _, a := range project.Actions() {
		if _, err := time.ParseDuration(a.Schedule); a.Schedule == "" || err == nil {
			continue
		}
		// Without the program there is no verdict until a runtime asks for the timer.
		err := exec.CommandContext(ctx, "systemd-analyze", "calendar", "--", a.Schedule).Run()
		if refused, ok := errors.AsType[*exec.ExitError](err); ok && refused.Exited() {
			faults = append(faults, config.Diagnostic{
				Message: fmt.Sprintf("systemd does not accept %q, the schedule of %s", a.Schedule, a.ID()),
				Hint:    "Check its numbers and its time zone.",
			})
		}
	}
	if faults == nil {
		return nil
	}
	return config.Invalid(faults...)
}
