package units

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/ports"
	"kranz/units/state"
)

// arm has systemd hold the on_demand ports of those services that have one.
func (p *Project) arm(ctx context.Context, sc *scene, services []*service) error {
	var errs []error
	for _, s := range services {
		if s.def.OnDemand == nil || s.removed() {
			continue
		}
		conn, err := p.client.systemd(ctx, sc.rt.Manager)
		if err == nil && !sc.units.busy(demandSocket(sc.rt, s.name())) {
			err = p.armOne(ctx, sc.rt, conn, s.def)
		}
		if err == nil && !sc.rt.Record(s.key()).Active() {
			_, err = sc.rt.Update(s.key(), func(r *live.Record) error {
				r.Dismissed = r.Run != nil && !r.Active() // an earlier failure is over
				return nil
			})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// resting returns the on_demand services that a plan leaves to be started by a connection.
func (sc *scene) resting(plan *Plan) []*service {
	return filter(sc.named(plan.Targets), func(s *service) bool {
		return plan.Operation == Up && s.def.OnDemand != nil && !s.active() && !slices.Contains(plan.start, s)
	})
}

func demandSocket(rt *live.Runtime, name string) string {
	return translate.HelperUnit(rt.Name, translate.RoleDemand, name, ".socket")
}

func (p *Project) armOne(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn, s *config.Service) error {
	socket, service := translate.OnDemand(rt.Site(), s)
	if err := createPair(ctx, conn, socket, service); err != nil {
		if held, _ := ports.Inspect(s.OnDemand.Port); len(held) > 0 { // otherwise err says more
			use := PortUse{Port: s.OnDemand.Port, Listener: &held[0]}
			use.attribute(rt.Home().Runtimes())
			cause := use.conflict()
			return Errorf("port_conflict", "%s %s", s.Name, cause.Message).WithHint("Free the port, or change on_demand.port.").
				With(Details{Service: s.Name, Port: cause.Port, PID: cause.PID, Process: cause.Process})
		}
		return fmt.Errorf("cannot hold port %d for %s: %w", s.OnDemand.Port, s.Name, err)
	}
	return setArmed(rt, s.Name, true)
}

func setArmed(rt *live.Runtime, name string, armed bool) error {
	t := state.ServiceTarget(name)
	if err := rt.Prepare(t.Key()); err != nil {
		return err
	}
	_, err := rt.Update(t.Key(), func(r *live.Record) error {
		r.Target, r.Armed = t, armed
		return nil
	})
	return err
}

// disarm releases the on_demand ports of those services that are armed.
func (p *Project) disarm(ctx context.Context, rt *live.Runtime, services []*service) error {
	var errs []error
	for _, s := range services {
		if !s.rec.Armed {
			continue
		}
		name := s.rec.Target.Name
		conn, err := p.client.systemd(ctx, rt.Manager)
		if err != nil {
			return err
		}
		errs = append(errs, setArmed(rt, name, false), stopUnit(ctx, conn, demandSocket(rt, name)),
			stopUnit(ctx, conn, translate.HelperUnit(rt.Name, translate.RoleDemand, name, ".service")))
	}
	return errors.Join(errs...)
}

// rearm has the armed ports follow a new configuration. They do so at once,
// even while their services run: a port is systemd's, and no part of a run.
func (p *Project) rearm(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn, old, project *config.Project) (err error) {
	for i := range old.Services {
		was := &old.Services[i]
		now := project.Service(was.Name)
		stays := now != nil && now.OnDemand != nil
		if was.OnDemand == nil || stays && *was.OnDemand == *now.OnDemand {
			continue
		}
		r := rt.Record(translate.ServiceKey(was.Name))
		err = errors.Join(err, p.disarm(ctx, rt, []*service{{def: was, rec: r}}))
		if stays && r.Armed {
			err = errors.Join(err, p.armOne(ctx, rt, conn, now))
		}
	}
	return err
}
