package engine

import (
	"context"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// adoptUnits gives a record to each busy unit that no record accounts for, so
// that whatever systemd runs shows, and can be stopped. It updates records.
func (e *Engine) adoptUnits(ctx context.Context, cfg *live.Config, records map[string]*record.Record, units Units) error {
	known := map[string]bool{}
	for _, r := range records {
		// A unit that comes or goes with an inactive record is ordinary: its launcher
		// has yet to speak, or its last hook has. One that is active has a command running.
		known[r.Unit] = r.Active() || !r.Restored && units[r.Unit].ActiveState != "active"
		if r.OnDemandOpen {
			known[demandSocket(e.Name, r.Target.Name)] = true
		}
	}
	for unit := range units {
		if known[unit] || !units.Busy(unit) {
			continue
		}
		spec := e.specOfUnit(cfg, unit)
		if spec == nil || e.Closing() && records[spec.Definition.Target.Key()] != nil {
			continue // a down closes the records before it stops the slice
		}
		r, err := e.adopt(ctx, spec, unit)
		if err != nil {
			return err
		}
		records[r.Target.Key()] = r
	}
	return nil
}

// specOfUnit returns the spec of the target that a unit runs, or nil for a unit that needs no record.
func (e *Engine) specOfUnit(cfg *live.Config, unit string) *live.Spec {
	role, subject, ok := translate.ParseUnit(e.Name, unit)
	switch {
	case !ok:
		return nil
	case role == translate.RoleAction:
		for _, a := range cfg.Project.Actions() {
			if _, id, _ := translate.ParseUnit(e.Name, translate.JobUnit(e.Name, role, a.ID(), 1)); id == subject {
				return cfg.ActionSpec(a, config.Invocation{Command: a.Command})
			}
		}
		return nil
	case role != translate.RoleLaunch && role != translate.RoleStart && unit != demandSocket(e.Name, subject):
		return nil
	}
	for i := range cfg.Project.Services {
		s := &cfg.Project.Services[i]
		if _, name, _ := translate.ParseUnit(e.Name, translate.ServiceUnit(e.Name, s.Name)); name == subject {
			return cfg.ServiceSpec(s)
		}
	}
	// It has left the configuration too, and its name is all that is known.
	return cfg.ServiceSpec(&config.Service{Name: subject, Supervision: config.Process, StopOnExit: true})
}

// adopt reads the record before it lists the unit again, so that a unit which has
// ended since the first listing is not taken for one that nobody knows of.
func (e *Engine) adopt(ctx context.Context, spec *live.Spec, name string) (*record.Record, error) {
	target := spec.Definition.Target
	if err := e.EnsureSpec(spec); err != nil {
		return nil, err
	}
	r, err := e.Fire(ctx, target.Key())
	if err != nil {
		return nil, err
	}
	units, err := e.list(ctx, translate.Literal(name))
	switch {
	case err != nil || !units.Busy(name):
		return r, err
	case name == demandSocket(e.Name, target.Name):
		if r.Restored {
			return e.Fire(ctx, target.Key(), record.OnDemandOpened{Target: target})
		}
		return r, nil
	}
	found := record.UnitFound{Compared: r.Version(), Unit: name, Stopping: units.Ending(name)}
	if units[name].ActiveState == "active" {
		found.PID = e.systemd.MainPID(ctx, e.Manager, name)
		found.Cgroup = proc.Cgroup(found.PID)
	}
	// A launcher whose execve has failed is the main process of a run that is closed.
	ownLauncher := r.Run != nil && r.Run.PID == found.PID
	unrecorded := found.PID != 0 && !ownLauncher && target.Kind == record.ServiceKind && !r.Rules.Detached
	if !r.Restored && !unrecorded {
		return r, nil
	}
	return e.Fire(ctx, target.Key(), found)
}
