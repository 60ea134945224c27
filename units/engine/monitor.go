package engine

import (
	"context"
	"errors"
	"slices"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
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
