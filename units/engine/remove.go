package engine

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// This file removes what is left of a runtime once its services have stopped, or cannot be stopped in good order.

// Remove removes the runtime's directory, once its units have stopped.
func (e *Engine) Remove(ctx context.Context) error {
	unlock, err := e.Home().Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if e.Gone() {
		return nil
	}
	if err := e.SaveUnsaved(); err != nil {
		_ = e.Checkout().SkipChange() // err says why this may fail too
		e.ReportStop(live.StopReport{Name: err.Error(), Format: "the latest runs and changes are missing from the history: %s"})
	}
	e.leaveOutput(ctx)
	e.systemd.startDrains(ctx, e.Home())
	return errors.Join(e.systemd.resetFailed(ctx, e.Manager, e.Name), e.Home().Remove(e.Name))
}

// UnlessRemoved returns the error of a request, or live.ErrGone if the runtime was removed while the request held its
// lock, as by a forced down while the client was suspended. It then stops any units that the request has created since.
func (e *Engine) UnlessRemoved(ctx context.Context, err error) error {
	if !e.Gone() {
		return err
	}
	unlock, err := e.Home().Lock(ctx)
	if err != nil {
		return live.ErrGone
	}
	defer unlock()
	if _, err := os.Stat(e.Dir); err != nil {
		_ = e.systemd.ClearUnits(ctx, e.Manager, e.Name) // the next command says so if any are left
	}
	return live.ErrGone
}

// stopSlice returns once a runtime's slice has stopped. Starting any unit in it
// cancels the stop, as `systemctl restart` may at the wrong moment.
func stopSlice(ctx context.Context, conn *dbusclient.Conn, runtime string) error {
	for {
		err := awaitJob(ctx)(conn.Stop(ctx, translate.Slice(runtime)))
		if !errors.Is(err, jobResult(dbusclient.JobCanceled)) {
			return unlessStopped(err)
		}
	}
}

// ClearUnits stops a runtime's slice, and with it all that is left in it, and has systemd forget what failed.
func (s *Systemd) ClearUnits(ctx context.Context, m dbusclient.Manager, runtime string) error {
	if err := stopSlice(ctx, s.Conn(m), runtime); err != nil {
		return err
	}
	return s.resetFailed(ctx, m, runtime)
}

func (s *Systemd) resetFailed(ctx context.Context, m dbusclient.Manager, runtime string) error {
	units, err := s.List(ctx, m, translate.Patterns(runtime)...)
	for name, u := range units {
		if u.ActiveState == "failed" {
			err = errors.Join(err, s.Conn(m).ResetFailed(ctx, name))
		}
	}
	return err
}

// ForceAfter is how long a forced down gives each gentler way.
const ForceAfter = 15 * time.Second

// Clear removes a runtime without the help of its files or its binary. If the home's
// Locker takes over, it kills the services at once. It names what it leaves running.
func (s *Systemd) Clear(ctx context.Context, home live.Home, runtime string, warn fault.Warn) error {
	m := home.Manager
	left, err := findLeftovers(ctx, s.Conn(m), m, runtime)
	if err != nil {
		return err
	}
	sig := syscall.SIGTERM
	if home.Locker.Takeover {
		sig = syscall.SIGKILL
		_ = s.killServices(ctx, m, runtime) // stopping the slice ends what this does not
	}
	gentle, cancel := context.WithTimeout(ctx, ForceAfter)
	defer cancel()
	if s.ClearUnits(gentle, m, runtime) != nil {
		err = errors.Join(s.Conn(m).Kill(ctx, translate.Slice(runtime), syscall.SIGKILL), s.ClearUnits(ctx, m, runtime))
	}
	if err != nil {
		return fault.New(fault.RuntimeShutdownTimeout, "runtime %s would not stop: %w", runtime, err).
			WithHint("`systemctl --user status '%s'` shows what is left.", translate.Slice(runtime))
	}
	// Without the files, nothing says that a detached service is not meant to stay.
	_, _ = proc.End(ctx, left.endingWith(nil), sig, leftoverGrace) // what survives is named below
	for _, l := range left {
		if proc.Any(l) {
			warn.Printf(leftRunning, l.name)
		}
	}
	unlock, err := home.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return s.Sweep(ctx, home)
}

// killServices spares the monitor, which has their last lines to send.
func (s *Systemd) killServices(ctx context.Context, m dbusclient.Manager, runtime string) error {
	units, err := s.List(ctx, m, translate.Patterns(runtime)...)
	for name := range units {
		role, _, ok := translate.ParseUnit(runtime, name)
		if ok && role == translate.RoleLaunch && units.Busy(name) {
			_, stopErr := s.Conn(m).Stop(ctx, name)
			err = errors.Join(err, stopErr, s.Conn(m).Kill(ctx, name, syscall.SIGKILL))
		}
	}
	return err
}

// Sweep removes the directories that have outlived their units. The home's lock must be held.
func (s *Systemd) Sweep(ctx context.Context, home live.Home) error {
	defer s.startDrains(ctx, home)
	names := home.Names()
	if len(names) == 0 {
		return nil
	}
	units, err := s.List(ctx, home.Manager, "kranz-*.slice")
	if err != nil {
		return err
	}
	for _, name := range names {
		if units.Busy(translate.Slice(name)) {
			continue
		}
		if rt, err := home.Open(name); err == nil {
			New(rt, s, Caller{Warn: fault.Discard}).leaveOutput(ctx)
		}
		if err := errors.Join(s.ClearUnits(ctx, home.Manager, name), home.Remove(name)); err != nil {
			return err
		}
	}
	return nil
}
