package engine

import (
	"context"
	"errors"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/linux/proc"
	"kranz/units/record"
)

// This file compares records with systemd in one direction: a record that counts
// on a unit that is gone. adopt.go has the other.

// needsReconcile reports whether a record claims something that a listing does not bear out.
func needsReconcile(r *record.Record, units Units) bool {
	switch {
	case r.RestartOperation != "" && !units.Busy(r.RestartOperation):
		return true
	case r.Restored && r.Phase() == record.PhaseUnknown:
		return true // it may not be stored yet, and so be unknown to the monitor
	case r.State == record.Running && r.ExpectsUnit() && units[r.Unit].ActiveState != "active":
		return true // it has ended, or is ending, and a hook has more to say
	}
	return lostUnitOrClient(r, units)
}

// lostUnitOrClient reports whether the unit or the client that a record counts on is gone.
func lostUnitOrClient(r *record.Record, units Units) bool {
	if r.Live() && r.ClientPID != 0 {
		return !proc.Alive(r.ClientPID)
	}
	return r.ExpectsUnit() && !units.Busy(r.Unit)
}

// Reconcile takes in what the hooks have left and then, if the record still
// counts on a unit that is gone, revives a killed launcher or closes the record.
func (e *Engine) Reconcile(ctx context.Context, key string) (*record.Record, error) {
	r, err := e.Fire(ctx, key)
	if err != nil || !r.ActiveOrRestarting() {
		return r, err
	}
	// Whoever holds the lock may be between writing a request and creating its unit.
	unlock, ok := e.TryLock()
	if !ok {
		return r, nil
	}
	defer unlock()
	return e.reconcileLocked(ctx, key)
}

// reconcileLocked is Reconcile for a caller that holds the runtime's lock.
func (e *Engine) reconcileLocked(ctx context.Context, key string) (*record.Record, error) {
	r, err := e.Fire(ctx, key)
	if err != nil || !r.ActiveOrRestarting() {
		return r, err
	}
	operation := r.RestartOperation
	if r.Pending() && operation == "" {
		operation = r.Request.Operation
	}
	units, err := e.list(ctx, translate.Literal(r.Unit), translate.Literal(operation))
	if err != nil {
		return nil, err
	}
	var events []record.Event
	if r.RestartOperation != "" && !units.Busy(r.RestartOperation) {
		events = append(events, record.OperationEnded{Operation: r.RestartOperation})
	}
	if lostUnitOrClient(r, units) {
		events = append(events, record.UnitLost{
			Compared: r.Version(), UnitFailed: units[r.Unit].ActiveState == "failed",
			OperationBusy: r.Pending() && units.Busy(r.Request.Operation),
		})
	}
	r, err = e.Fire(ctx, key, events...)
	if err != nil || !r.Pending() || !r.Request.LauncherKilled || units.Busy(r.Unit) {
		return r, err
	}
	return e.reviveLauncher(ctx, r)
}

func (e *Engine) reviveLauncher(ctx context.Context, r *record.Record) (*record.Record, error) {
	_, err := e.Conn().Start(ctx, r.Unit)
	if errors.Is(err, dbusclient.ErrNoSuchUnit) && !r.Rules.Detached {
		err = e.recreate(ctx, r.Target.Key())
	}
	if errors.Is(err, dbusclient.ErrNoSuchUnit) {
		cause := record.Cause{Type: record.StartFailed, Message: "lost its launcher while it was waiting to start"}
		return e.Fire(ctx, r.Target.Key(), record.StartRefused{Cause: cause})
	}
	return r, err
}

// recreate defines a service's unit again, after `systemctl reset-failed` took it from a killed launcher.
func (e *Engine) recreate(ctx context.Context, key string) error {
	cfg, err := e.Config()
	if err != nil {
		return err
	}
	spec, err := e.Spec(key)
	if err != nil {
		return err
	}
	order := translate.ProjectGraph(cfg.Project).Ordering(spec.Service.Name)
	return e.createUnits(ctx, []translate.Unit{translate.Service(e.Site(), cfg.Project, spec.Service, order)})
}
