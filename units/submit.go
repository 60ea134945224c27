package units

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
)

// submit writes a request into each service's record and hands all of their
// units to systemd in one call. The runtime's lock must be held.
func (p *Project) submit(ctx context.Context, sc *scene, services []*service, request live.Request) error {
	if len(services) == 0 {
		return nil
	}
	rt := sc.rt
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return err
	}
	p.warnUnenforcedLimits(ctx, conn, services)

	graph, starting := sc.startGraph(), map[*service]bool{}
	for _, s := range services {
		starting[s] = true
	}
	var units []translate.Unit
	var keys []string
	for _, s := range services {
		unit := serviceUnit(rt.Site(), sc.cfg.Project, s.def, graph.Ordering(s.name()))
		for _, old := range []string{s.rec.Unit, unit.Name} {
			if _, loaded := sc.units[old]; loaded {
				err = errors.Join(err, unload(ctx, conn, old))
			}
		}
		key := translate.ServiceKey(s.name())
		if err = errors.Join(err, sc.request(s, starting, unit.Name, request)); err != nil {
			break
		}
		units, keys = append(units, unit), append(keys, key)
	}
	if err == nil {
		err = p.createUnits(ctx, rt, conn, units)
	}
	if err == nil {
		return nil
	}
	for _, key := range keys {
		refuse(rt, key, err)
	}
	return fmt.Errorf("cannot start %s: %w", list(namesOf(services)), err)
}

func serviceUnit(site translate.Runtime, project *config.Project, s *config.Service, order translate.Ordering) translate.Unit {
	if s.Supervision == config.Detached {
		return translate.DetachedStart(site, project, s, int(rand.Int32()), order)
	}
	return translate.Service(site, project, s, order)
}

// checkEnvironments fails if a service that is to be restarted could not start again. Its dotenv
// files are read at each start, so the last good configuration does not stand in for them.
func (sc *scene) checkEnvironments(services []*service) error {
	for _, s := range services {
		if _, _, err := sc.rt.Environment(sc.cfg.ServiceSpec(s.def), s.def.Lifecycle.Start.Context, s.rec.Target, 0); err != nil {
			return Errorf("invalid_config", "%s could not start again: %s", s.name(), sc.cfg.Project.Mask(err.Error())).
				WithHint("Nothing was stopped. Correct that, and try again.")
		}
	}
	return nil
}

// unload clears the way for a new definition of a unit that has ended or waits to restart.
func unload(ctx context.Context, conn *dbusclient.Conn, unit string) error {
	return errors.Join(stopUnit(ctx, conn, unit), conn.ResetFailed(ctx, unit))
}

// request writes a service's spec and puts a request into its record. Starting
// holds all that is started with it.
func (sc *scene) request(s *service, starting map[*service]bool, unit string, request live.Request) error {
	spec := sc.cfg.ServiceSpec(s.def)
	request.At = time.Now()
	spec.Gates, request.Waiting = sc.gates(s, starting)
	if request.SkipGates {
		request.Waiting = ""
	}

	key := translate.ServiceKey(s.name())
	if err := sc.rt.Prepare(key); err != nil {
		return err
	}
	_, err := sc.rt.Update(key, func(r *live.Record) error {
		if r.Live() && !r.ExpectsUnit() {
			r.Operation = ""
			return nil // a detached resource that turned up meanwhile; its launcher will find it so
		}
		if r.Live() || r.Request != nil {
			if err := sc.rt.Halt(r, "stopped"); err != nil {
				return err
			}
		}
		r.Define(sc.cfg, s.def)
		r.Unit = unit
		r.Request, r.Restarts, r.RestartAt, r.Operation, r.Spent = &request, 0, time.Time{}, "", false
		return sc.rt.SaveSpec(key, spec)
	})
	return err
}

// createUnits submits units, and the monitor with them if someone has stopped it for good.
func (p *Project) createUnits(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn, units []translate.Unit) error {
	if err := p.ensureMonitor(ctx, rt, conn); err != nil {
		return err
	}
	return retry(func() error {
		_, err := conn.Create(ctx, translate.Submission(rt.Site(), live.NewID()[:8], units), units...)
		if errors.Is(err, dbusclient.ErrUnitExists) {
			for _, u := range units {
				err = errors.Join(err, unload(ctx, conn, u.Name))
			}
		}
		return err
	})
}

// ensureMonitor brings back a monitor that was stopped by hand and then unloaded.
func (p *Project) ensureMonitor(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn) error {
	_, err := conn.Start(ctx, translate.MonitorUnit(rt.Name))
	if errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return p.createMonitor(ctx, rt, conn)
	}
	return err
}

func (p *Project) warnUnenforcedLimits(ctx context.Context, conn *dbusclient.Conn, services []*service) {
	limited := filter(services, func(s *service) bool { return s.def.Limits != config.Limits{} })
	if len(limited) == 0 {
		return
	}
	controllers, _ := conn.Controllers(ctx) // if they cannot be listed, none is known to work
	for _, s := range limited {
		if text := unenforced(s.def, controllers); text != "" {
			p.warn(text)
		}
	}
}

// unenforced says which of a service's limits do nothing on this host, if any.
func unenforced(s *config.Service, controllers []string) string {
	var limits, lacking []string
	for _, l := range []struct {
		set              bool
		name, controller string
	}{{s.Limits.MemoryBytes > 0, "memory", "memory"}, {s.Limits.CPUPercent > 0, "cpu", "cpu"}, {s.Limits.Tasks > 0, "tasks", "pids"}} {
		if l.set && !slices.Contains(controllers, l.controller) {
			limits, lacking = append(limits, "limits."+l.name), append(lacking, l.controller)
		}
	}
	if len(limits) == 0 {
		return ""
	}
	return fmt.Sprintf("%s of %s cannot be enforced; the user manager lacks these cgroup controllers: %s", list(limits), s.Name, list(lacking))
}
