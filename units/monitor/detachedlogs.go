package monitor

import (
	"context"
	"errors"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
)

// followLogs runs a detached service's logs command until its run ends. The
// command has a unit of its own, so that it outlasts the monitor.
func (w *runWatch) followLogs(ctx context.Context, e *engine.Engine, service *config.Service) error {
	unit := translate.DetachedLogs(w.rt.Site(), service, w.run)
	// Once in a run: a command that has ended would print everything again.
	if started := translate.Digest(unit.Name); !w.rt.Done(started) {
		_, err := e.Conn().Create(ctx, unit)
		if err != nil && !errors.Is(err, dbusclient.ErrUnitExists) {
			return err
		}
		report(w.rt.MarkDone(started))
		e.Disconnect()
	}

	<-ctx.Done()
	if r := w.rt.Record(w.key); r.InRun(w.run) {
		return nil // it is the monitor that is ending
	}
	ctx = context.WithoutCancel(ctx)
	_, err := e.Conn().Stop(ctx, unit.Name)
	if errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return nil
	}
	return err
}
