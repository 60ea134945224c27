package units

import (
	"context"
	"errors"
	"syscall"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/live"
	"kranz/units/state"
)

// doubtful reports whether a record claims something that systemd's listing does not bear out.
func doubtful(r *live.Record, states unitStates) bool {
	switch {
	case r.Operation != "" && !states.busy(r.Operation):
		return true
	case r.Live() && r.ClientPID != 0:
		return syscall.Kill(r.ClientPID, 0) != nil
	case r.Live() && r.ExpectsUnit() && !r.Stopping && states[r.Unit].ActiveState != "active":
		return true // it has ended, or is ending, and a hook has more to say
	}
	return r.ExpectsUnit() && !states.busy(r.Unit)
}

// Reconcile brings one record of the runtime that Inside was given into line with systemd.
func (p *Project) Reconcile(ctx context.Context, key string) (*live.Record, error) {
	return p.reconcile(ctx, p.host, key)
}

// reconcile folds in what the hooks have left and then, if the record still
// counts on a unit that is gone, revives a killed launcher or closes the record.
func (p *Project) reconcile(ctx context.Context, rt *live.Runtime, key string) (*live.Record, error) {
	seen, err := rt.Update(key, nil)
	if err != nil || !seen.ExpectsUnit() && seen.Operation == "" && !seen.Live() {
		return seen, err
	}
	// Whoever holds the lock may be between writing a request and creating its unit.
	unlock, ok := rt.TryLock()
	if !ok {
		return seen, nil
	}
	defer unlock()
	return p.reconcileLocked(ctx, rt, key)
}

// recreate defines a service's unit again, after `systemctl reset-failed` took it from a killed launcher.
func (p *Project) recreate(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn, key string) error {
	cfg, err := p.liveConfig(rt)
	if err != nil {
		return err
	}
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	order := translate.ProjectGraph(cfg.Project).Ordering(spec.Service.Name)
	return p.createUnits(ctx, rt, conn, []translate.Unit{translate.Service(rt.Site(), cfg.Project, spec.Service, order)})
}

func (p *Project) reconcileLocked(ctx context.Context, rt *live.Runtime, key string) (*live.Record, error) {
	seen := rt.Record(key)
	operation := seen.Operation
	if seen.Request != nil && operation == "" {
		operation = seen.Request.Operation
	}
	states, err := p.client.list(ctx, rt.Manager, translate.Literal(seen.Unit), translate.Literal(operation))
	if err != nil {
		return nil, err
	}
	revive := false
	r, err := rt.Update(key, func(r *live.Record) error {
		if r.Operation == seen.Operation && !states.busy(r.Operation) {
			r.Operation = ""
		}
		switch {
		case r.Live() && r.ClientPID != 0 && syscall.Kill(r.ClientPID, 0) != nil:
		case !r.ExpectsUnit() || states.busy(r.Unit):
			return nil
		case r.Request != nil && (r.Request.Orphaned || states[r.Unit].ActiveState == "failed"):
			// A launcher that fails or is stopped ends its request, unless its hook was killed too.
			revive = r.Request.Orphaned || seen.Request != nil
			return nil
		case r.RunNumber() != seen.RunNumber() || (r.Request == nil) != (seen.Request == nil):
			return nil // systemctl started it after the listing
		case r.Request != nil && states.busy(r.Request.Operation):
			// The restart was killed before it made the unit. It is revived, and looks for its mark.
			r.Operation = r.Request.Operation
		}
		return rt.Vanish(r)
	})
	if err != nil || !revive {
		return r, err
	}
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err == nil {
		_, err = conn.Start(ctx, r.Unit)
	}
	if errors.Is(err, dbusclient.ErrNoSuchUnit) && !r.Detached {
		err = p.recreate(ctx, rt, conn, key)
	}
	if errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return rt.Update(key, func(r *live.Record) error {
			return rt.Fail(r, &state.Cause{Type: state.StartFailed, Message: "lost its launcher while it was waiting to start"})
		})
	}
	return r, err
}
