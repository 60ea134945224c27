package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// startServices writes a request into each service's record and hands all of their
// units to systemd in one call. The runtime's lock must be held.
func (e *Engine) startServices(ctx context.Context, snap *Snapshot, services []*plan.Service, request record.Request) error {
	if err := e.ensureMonitor(ctx, snap.Units); err != nil || len(services) == 0 {
		return err
	}
	e.warnUnenforcedLimits(ctx, services)

	var units []translate.Unit
	var err error
	for _, launch := range snap.Launches(services) {
		var unit translate.Unit
		unit, err = e.request(ctx, snap, launch, request)
		if err != nil {
			break
		}
		units = append(units, unit)
	}
	if err == nil {
		err = e.createUnits(ctx, units)
	}
	if err == nil {
		return nil
	}
	for _, s := range services[:len(units)] {
		e.refuse(ctx, translate.ServiceKey(s.Name()), err)
	}
	return fmt.Errorf("cannot start %s: %w", fault.List(plan.Names(services)), err)
}

// request writes a service's spec and its request, and returns the unit that is to serve it.
func (e *Engine) request(ctx context.Context, snap *Snapshot, l plan.Launch, request record.Request) (translate.Unit, error) {
	def := l.Configured
	if script, held := e.DebugScript(translate.ServiceKey(l.Name())); held {
		def = def.ForDebugging(script)
	}
	unit := translate.Service(e.Site(), snap.Project, def, l.Order)
	if l.Configured.Supervision == config.Detached {
		unit = translate.DetachedStart(e.Site(), snap.Project, l.Configured, int(rand.Int32()), l.Order)
	}
	for _, old := range slices.Compact([]string{l.Record.Unit, unit.Name}) {
		if _, loaded := snap.Units[old]; !loaded {
			continue
		}
		if err := unload(ctx, e.Conn(), old); err != nil {
			return unit, err
		}
	}
	spec := snap.Config.ServiceSpec(def)
	spec.Gates = l.Gates
	spec.Printed = e.Printed(spec).Digests()
	if request.StartReason == record.Restart && l.Record.RestartOperation == "" {
		request.StartReason = record.ManualStart // the restart has not stopped this one, and only needs it
	}
	if !request.SkipGates {
		request.Waiting = l.First
	}
	event := record.StartRequested{Definition: spec.Definition, Unit: unit.Name, Request: request, InBackoff: l.Record.State == record.Backoff}
	_, err := e.FireWithSpec(ctx, l.Key(), spec, event)
	return unit, err
}

// refuse closes a request or run whose unit systemd would not take.
func (e *Engine) refuse(ctx context.Context, key string, reason error) {
	cause := record.Cause{Type: record.StartFailed, Message: "was not accepted by systemd: " + reason.Error()}
	_, _ = e.Fire(ctx, key, record.StartRefused{Cause: cause}) // reason is the error to report
}

// unload clears the way for a new definition of a unit that has ended or waits to restart.
func unload(ctx context.Context, conn *dbusclient.Conn, unit string) error {
	return errors.Join(stopUnit(ctx, conn, unit), conn.ResetFailed(ctx, unit))
}

func (e *Engine) createUnits(ctx context.Context, units []translate.Unit) error {
	return retry(func() error {
		first, pulledIn := units[0], units[1:]
		if len(units) > 1 {
			first, pulledIn = translate.Submission(e.Site(), live.NewID()[:8], units), units
		}
		_, err := e.Conn().Create(ctx, first, pulledIn...)
		if errors.Is(err, dbusclient.ErrUnitExists) {
			for _, u := range units {
				err = errors.Join(err, unload(ctx, e.Conn(), u.Name))
			}
		}
		return err
	})
}

func (e *Engine) warnUnenforcedLimits(ctx context.Context, services []*plan.Service) {
	limited := plan.Filter(services, func(s *plan.Service) bool { return s.Configured.Limits != config.Limits{} })
	if len(limited) == 0 {
		return
	}
	controllers, _ := e.Conn().Controllers(ctx) // if they cannot be listed, none is known to work
	for _, s := range limited {
		if text := UnenforcedLimits(s.Configured, controllers); text != "" {
			e.warnf("%s", text)
		}
	}
}

// UnenforcedLimits says which of a service's limits do nothing on this host, if any.
func UnenforcedLimits(s *config.Service, controllers []string) string {
	var limits, lacking []string
	check := func(set bool, name, controller string) {
		if set && !slices.Contains(controllers, controller) {
			limits = append(limits, "limits."+name)
			lacking = append(lacking, controller)
		}
	}
	check(s.Limits.MemoryBytes > 0, "memory", "memory")
	check(s.Limits.CPUPercent > 0, "cpu", "cpu")
	check(s.Limits.Tasks > 0, "tasks", "pids")
	if len(limits) == 0 {
		return ""
	}
	return fmt.Sprintf("%s of %s cannot be enforced; the user manager lacks these cgroup controllers: %s", fault.List(limits), s.Name, fault.List(lacking))
}
