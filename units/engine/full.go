package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"kranz/units/linux/proc"
	"kranz/units/plan"
	"kranz/units/record"
)

// This file has what goes on while the runtime directory is full: looking, and stopping.

// previewRecords is for a full runtime directory, where neither a hook nor we can write down that a run has ended.
func (e *Engine) previewRecords() map[string]*record.Record {
	records := e.Records()
	for key := range records {
		r := e.Preview(key)
		if r.Live() && r.ExpectsUnit() && r.Run.PID != 0 && proc.Ended(r.Run.PID) {
			r = e.Preview(key, record.UnitLost{Compared: r.Version()})
		}
		records[key] = r
	}
	return records
}

// stopWithoutRoom is a stop that the client carries out itself, since systemd has no room for an operation's unit.
func (e *Engine) stopWithoutRoom(ctx context.Context, snap *Snapshot, services []*plan.Service, kill <-chan struct{}) error {
	services = plan.Filter(services, func(s *plan.Service) bool { return snap.Records[s.Key()] != nil })
	defer e.whenClosed(kill, func() (err error) {
		for _, s := range plan.Filter(services, (*plan.Service).Active) {
			_ = e.MarkStopped(s.Key(), e.caller.Author) // as below
			_, killErr := e.killUnit(ctx, s.Record)
			err = errors.Join(err, unlessStopped(killErr))
		}
		return err
	})()
	errs := make([]error, len(services))
	afterDependents(snap, services, func(i int, _ []string) {
		s := services[i]
		if s.Record.HasResource() {
			errs[i] = fmt.Errorf("the stop command of %s cannot be run: %w", s.Name(), &fs.PathError{Op: "write", Path: e.Dir, Err: syscall.ENOSPC})
			return
		}
		_ = e.MarkStopped(s.Key(), e.caller.Author) // without it the service stops all the same, and shows as lost
		if s.Record.OnDemandOpen {
			errs[i] = e.releaseOnDemandPort(ctx, s.Record.Target.Name)
		}
		if s.Record.Unit != "" {
			errs[i] = errors.Join(errs[i], unload(ctx, e.Conn(), s.Record.Unit))
		}
	})
	return errors.Join(errs...)
}
