package engine

import (
	"context"
	"errors"
	"fmt"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/linux/ports"
	"kranz/units/plan"
	"kranz/units/record"
)

func demandSocket(runtime, service string) string {
	return translate.HelperUnit(runtime, translate.RoleDemand, service, ".socket")
}

// openOnDemand has systemd hold the on_demand ports of those services that have one.
func (e *Engine) openOnDemand(ctx context.Context, snap *Snapshot, services []*plan.Service) error {
	var errs []error
	for _, s := range services {
		if s.Configured.OnDemand != nil && !s.Removed() {
			errs = append(errs, e.openOnDemandPort(ctx, s.Configured, snap.Units.Busy(demandSocket(e.Name, s.Name()))))
		}
	}
	return errors.Join(errs...)
}

func (e *Engine) openOnDemandPort(ctx context.Context, s *config.Service, listening bool) error {
	if !listening {
		socket, service := translate.OnDemand(e.Site(), s)
		if err := e.createTrigger(ctx, socket, service); err != nil {
			return e.explainUnopened(s, err)
		}
	}
	target := record.ServiceTarget(s.Name)
	_, err := e.Fire(ctx, target.Key(), record.OnDemandOpened{Target: target, By: e.caller.Author})
	return err
}

func (e *Engine) explainUnopened(s *config.Service, err error) error {
	held, _ := ports.Inspect(s.OnDemand.Port) // otherwise err says more
	if len(held) == 0 {
		return fmt.Errorf("cannot hold port %d for %s: %w", s.OnDemand.Port, s.Name, err)
	}
	cause := Attribute(&held[0], e.Home().Runtimes()).Conflict()
	return fault.New(fault.PortConflict, "%s %s", s.Name, cause.Message).WithHint("Free the port, or change on_demand.port.").
		With(fault.Facts{Service: s.Name, Port: cause.Port, PID: cause.PID, Process: cause.Process})
}

// closeOnDemand releases the on_demand ports of those services for which systemd holds one.
func (e *Engine) closeOnDemand(ctx context.Context, services []*plan.Service) error {
	var errs []error
	for _, s := range services {
		if s.Record.OnDemandOpen {
			errs = append(errs, e.closeOnDemandPort(ctx, s.Record.Target.Name))
		}
	}
	return errors.Join(errs...)
}

func (e *Engine) closeOnDemandPort(ctx context.Context, name string) error {
	_, err := e.Fire(ctx, translate.ServiceKey(name), record.OnDemandClosed{})
	return errors.Join(err, e.releaseOnDemandPort(ctx, name))
}

func (e *Engine) releaseOnDemandPort(ctx context.Context, name string) error {
	proxy := translate.HelperUnit(e.Name, translate.RoleDemand, name, ".service")
	return errors.Join(stopUnit(ctx, e.Conn(), demandSocket(e.Name, name)), stopUnit(ctx, e.Conn(), proxy))
}

// reopenOnDemand has the open ports follow a new configuration. They do so at once,
// even while their services run: a port is systemd's, and no part of a run.
func (e *Engine) reopenOnDemand(ctx context.Context, old, project *config.Project) error {
	var errs []error
	for _, was := range old.Services {
		if was.OnDemand == nil || !e.Record(translate.ServiceKey(was.Name)).OnDemandOpen {
			continue
		}
		now := project.Service(was.Name)
		stays := now != nil && now.OnDemand != nil
		if stays && *was.OnDemand == *now.OnDemand {
			continue
		}
		errs = append(errs, e.closeOnDemandPort(ctx, was.Name))
		if stays {
			errs = append(errs, e.openOnDemandPort(ctx, now, false))
		}
	}
	return errors.Join(errs...)
}

// createTrigger creates a timer or socket with the service that it triggers.
func (e *Engine) createTrigger(ctx context.Context, trigger, service dbusclient.Unit) error {
	return retry(func() error { return awaitJob(ctx)(e.Conn().Create(ctx, trigger, service)) })
}
