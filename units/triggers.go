package units

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/ports"
	"kranz/units/state"
)

// syncTriggers brings a runtime's timers and on_demand sockets from one
// configuration to the next. The runtime's lock must be held.
func (p *Project) syncTriggers(ctx context.Context, rt *live.Runtime, old, project *config.Project) error {
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return err
	}
	for _, was := range old.Actions() {
		if now := project.Action(was.ID()); was.Schedule != "" && (now == nil || now.Schedule != was.Schedule) {
			timer, _ := translate.Schedule(rt.Site(), was)
			err = errors.Join(err, stopUnit(ctx, conn, timer.Name))
		}
	}
	for _, a := range project.Actions() {
		if a.Schedule == "" {
			continue
		}
		if was := old.Action(a.ID()); was == nil || was.Schedule != a.Schedule {
			timer, service := translate.Schedule(rt.Site(), a)
			if err := createPair(ctx, conn, timer, service); err != nil {
				p.warnf("%s is not scheduled, because systemd does not accept %q: %v", a.ID(), a.Schedule, err)
			}
		}
	}

	// An armed port follows its service's definition at once: nothing runs by the old one.
	for i := range old.Services {
		was := &old.Services[i]
		if was.OnDemand == nil {
			continue
		}
		now, r := project.Service(was.Name), rt.Record(translate.ServiceKey(was.Name))
		if !r.Armed || now != nil && (r.Active() || live.Fingerprint([]any{was.OnDemand, was.Ports}) == live.Fingerprint([]any{now.OnDemand, now.Ports})) {
			continue
		}
		err = errors.Join(err, p.disarm(ctx, rt, []*service{{def: was, rec: r}}))
		if now != nil && now.OnDemand != nil {
			err = errors.Join(err, p.armOne(ctx, rt, conn, now))
		}
	}
	return err
}

// createPair creates a timer or socket with the service that it triggers.
func createPair(ctx context.Context, conn *dbusclient.Conn, trigger, service translate.Unit) error {
	return retry(func() error { return finish(ctx)(conn.Create(ctx, trigger, service)) })
}

// describeScheduled describes actions, and asks systemd when the scheduled ones run next.
func (p *Project) describeScheduled(ctx context.Context, sc *scene, actions []*config.Action) []Action {
	described := sc.describeActions(actions)
	for i, a := range actions {
		if a.Schedule == "" || sc.rt == nil {
			continue
		}
		conn, err := p.client.systemd(ctx, sc.rt.Manager)
		timer, _ := translate.Schedule(sc.rt.Site(), a)
		var wall, monotonic uint64
		var now unix.Timespec
		if err != nil || errors.Join(
			conn.Property(ctx, timer.Name, "Timer", "NextElapseUSecRealtime", &wall),
			conn.Property(ctx, timer.Name, "Timer", "NextElapseUSecMonotonic", &monotonic),
			unix.ClockGettime(unix.CLOCK_MONOTONIC, &now),
		) != nil {
			continue // it has no timer, and so no next run
		}
		// systemd says "never" with 0 or with all bits set.
		if int64(wall) > 0 {
			described[i].NextRun = time.UnixMicro(int64(wall))
		} else if int64(monotonic) > 0 {
			described[i].NextRun = time.Now().Add(time.Duration(monotonic)*time.Microsecond - time.Duration(now.Nano())).Round(time.Millisecond)
		}
	}
	return described
}

// RunScheduled begins the action with this key in the runtime that Inside was
// given, unless its owner is busy.
func (p *Project) RunScheduled(ctx context.Context, key string) error {
	cfg, err := p.host.Config()
	if err != nil || p.host.Closing() {
		return err
	}
	for _, a := range cfg.Project.Actions() {
		if translate.ActionKey(a.ID()) == key {
			_, err = p.Apply(ctx, Request{Operation: RunAction, Action: a.ID(), reason: state.Scheduled})
		}
	}
	if HasCode(err, "action_busy") {
		return nil
	}
	return err
}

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

func demandSocket(rt *live.Runtime, name string) string {
	return translate.HelperUnit(rt.Name, translate.RoleDemand, name, ".socket")
}

func (p *Project) armOne(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn, s *config.Service) error {
	proxy, err := systemdProgram("systemd-socket-proxyd")
	if err != nil {
		return err
	}
	socket, service := translate.OnDemand(rt.Site(), s, proxy)
	if err := createPair(ctx, conn, socket, service); err != nil {
		if held, _ := ports.Inspect(s.OnDemand.Port); len(held) > 0 { // otherwise err says more
			cause := live.PortConflict(held[0])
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

// Wake starts the on_demand service with this key, in the runtime that Inside
// was given, and returns once it is ready or has failed. Either way the proxy
// then runs: it answers or refuses the connection, which would otherwise stay
// queued and trigger start after start.
func (p *Project) Wake(ctx context.Context, key string) error {
	name := p.host.Record(key).Target.Name
	outcome, err := p.Apply(ctx, Request{Operation: Start, Selectors: []string{name}, Confirmed: true, reason: state.Demanded})
	if err == nil {
		_, err = p.AwaitReady(ctx, outcome, WaitOptions{})
	}
	return err
}

// Rest stops the on_demand service with this key now that its proxy is idle,
// unless something that runs depends on it.
func (p *Project) Rest(ctx context.Context, key string) error {
	r := p.host.Record(key)
	if !r.Armed || !r.Active() || r.Operation != "" || p.host.Closing() {
		return nil
	}
	request := Request{Operation: Stop, Selectors: []string{r.Target.Name}, reason: state.Demanded}
	plan, err := p.Plan(ctx, request)
	if err == nil && len(plan.Targets) == 1 {
		_, err = p.Apply(ctx, request)
	}
	return err
}
