package engine

import (
	"context"
	"errors"
	"slices"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/linux/proc"
)

// Launch starts a new runtime's monitor and timers.
func (e *Engine) Launch(ctx context.Context, project *config.Project) error {
	if err := e.createMonitor(ctx); err != nil {
		return fault.New(fault.RuntimeStartFailed, "the monitor of %s did not start: %w", e.Name, err).
			WithHint("`journalctl --user -u %s` may say why.", translate.MonitorUnit(e.Name))
	}
	return e.SyncTriggers(ctx, &config.Project{}, project)
}

// ensureMonitor brings back a monitor that was stopped by hand.
func (e *Engine) ensureMonitor(ctx context.Context, units Units) error {
	unit := translate.MonitorUnit(e.Name)
	if units.Busy(unit) && !units.Ending(unit) {
		return nil
	}
	err := awaitJob(ctx)(e.Conn().Start(ctx, unit))
	if _, ended := errors.AsType[jobResult](err); ended {
		return nil // it was killed, and the next one is on its way
	}
	if errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return e.createMonitor(ctx)
	}
	return err
}

// createMonitor starts the monitor, with the units that the runtime has in common with the user's others.
func (e *Engine) createMonitor(ctx context.Context) error {
	journald, err := e.privateJournald()
	if err != nil {
		return err
	}
	shared := append([]translate.Unit{translate.Root()}, journald...)
	return e.createWithShared(ctx, translate.Monitor(e.Site(), shared...), shared)
}

// createWithShared starts a unit, with those of the shared units that are not there yet.
func (e *Engine) createWithShared(ctx context.Context, unit translate.Unit, shared []translate.Unit) error {
	// With no pattern at all, systemd would list every unit.
	patterns := []string{translate.RootSlice}
	for _, u := range shared {
		patterns = append(patterns, u.Name)
	}
	// The shared units may be just leaving with the last runtime. One that has
	// stopped stays loaded while a process that outlived its runtime is in it, and
	// can then be started again but not defined again.
	refused := false
	return retry(func() error {
		units, err := e.list(ctx, patterns...)
		if err != nil {
			return err
		}
		absent := slices.DeleteFunc(slices.Clone(shared), func(u translate.Unit) bool {
			return units.Busy(u.Name) || refused && units[u.Name].LoadState == "loaded"
		})
		err = awaitJob(ctx)(e.Conn().Create(ctx, unit, absent...))
		refused = errors.Is(err, dbusclient.ErrUnitExists)
		if _, ended := errors.AsType[jobResult](err); ended {
			// It was killed or restarted, and the next one is on its way.
			return awaitJob(ctx)(e.Conn().Start(ctx, unit.Name))
		}
		return err
	})
}

// MonitorProblem is what keeps a runtime's monitor from its work.
type MonitorProblem struct {
	Unit string
	// Summary reads after "the monitor".
	Summary string
	Hint    fault.Text
}

// CheckMonitor returns nil if the monitor is at work, or the runtime is only just coming or going.
func (e *Engine) CheckMonitor(ctx context.Context, units Units) *MonitorProblem {
	unit := translate.MonitorUnit(e.Name)
	const consequence = ", so output and probes are on hold"
	pid := e.MonitorPID()
	switch {
	case pid == 0 || e.Closing() || units.Ending(translate.Slice(e.Name)):
		return nil
	case !units.Busy(unit):
		return &MonitorProblem{unit, "is stopped" + consequence, fault.Textf("The next %v brings it back, as does `kranz up -d`.", fault.Try(fault.Start))}
	case units[unit].ActiveState != "active":
		return &MonitorProblem{unit, "is being restarted" + consequence, fault.Textf("If that lasts, `journalctl --user -u %s` says why.", unit)}
	case proc.Suspended(pid) || e.monitorIsSilent(ctx, unit):
		return &MonitorProblem{unit, "does not answer" + consequence, fault.Textf("systemd replaces it within %s.", translate.MonitorWatchdog)}
	}
	return nil
}

// monitorIsSilent reports whether the monitor has missed several of its signs of life.
func (e *Engine) monitorIsSilent(ctx context.Context, unit string) bool {
	var last uint64
	err := e.Conn().Property(ctx, unit, "Service", "WatchdogTimestampMonotonic", &last)
	return err == nil && last != 0 && sinceMonotonic(last) > translate.MonitorWatchdog*3/4
}
