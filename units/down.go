package units

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"kranz/units/checkout"
	"kranz/units/container"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// DownOptions adjust a down.
type DownOptions struct {
	// Force kills the services at once, and clears a runtime that cannot be taken down in good order.
	Force bool
	// Kill, once it is closed, has the down kill what it still waits for.
	Kill <-chan struct{}
	// Progress, if set, is shown the services while they stop.
	Progress func([]report.Service)
}

// Down stops the services, dependents first, and returns once the runtime is
// gone. With no runtime it does nothing.
func (p *Project) Down(ctx context.Context, o DownOptions) error {
	if err := p.endRuntime(ctx, o); err != nil {
		return err
	}
	// If somebody has made a new runtime meanwhile, the containers are its own.
	if e, _, err := p.Find(ctx); e == nil && err == nil {
		container.StopOrphans(ctx, p.State(nil), p.Warn)
	}
	return nil
}

func (p *Project) endRuntime(ctx context.Context, o DownOptions) error {
	gentle := ctx
	if o.Force {
		var cancel context.CancelFunc
		gentle, cancel = context.WithTimeout(ctx, engine.ForceAfter)
		defer cancel()
		p = p.clone()
		p.Locks = proc.Locker{Takeover: true}
	}
	obs, err := p.ObserveLive(gentle)
	if other, ok := errors.AsType[*checkout.OtherBuild](err); ok && o.Force {
		// Its own copy gets the first try, since only that can run its stop commands.
		err = other.Command(gentle, "down", "--force").Run()
	}
	if obs != nil {
		stopProgress := p.showProgress(gentle, obs.Engine, plan.Names(plan.Filter(obs.Services, (*plan.Service).Active)), o.Progress)
		err = obs.Engine.Down(gentle, o.Kill)
		stopProgress()
	}
	if obs != nil && err == nil {
		obs.WarnDetached("the runtime has not stopped", plan.Filter(obs.Services, func(s *plan.Service) bool {
			return s.Record.HasResource() && !s.InForce.StopOnExit
		}))
	}
	if obs == nil && err == nil && o.Force {
		for _, rt := range p.Finder.RuntimesWithoutFiles(ctx) {
			p.Warn.Printf("systemd runs a runtime called %s that has lost its files; `kranz down --force -p %s` clears it", rt.Name, rt.Name)
		}
	}
	// A full disk or a damaged file must not keep services running.
	broken := errors.Is(err, live.ErrDamaged) || errors.Is(err, syscall.ENOSPC)
	mayClear := (o.Force || broken) && !HasCode(err, fault.RuntimeConflict)
	if err == nil || ctx.Err() != nil || !mayClear {
		return err
	}
	p.Warn.Printf("the runtime was cleared by force: %s", Explain(err).Message)
	return p.clear(ctx)
}

// clear removes the checkout's runtime without the help of its files or its binary.
func (p *Project) clear(ctx context.Context) error {
	home, err := p.Home()
	if err != nil {
		return err
	}
	name := p.NameWithoutFiles(ctx)
	if rt := live.RootedAt(home.Runtimes(), p.Directory); rt != nil {
		name = rt.Name
	} else if _, err := home.Open(name); name == "" || err == nil {
		return nil // the name has passed to another checkout
	}
	return p.Finder.Systemd.Clear(ctx, home, name, p.Warn)
}

// Exit returns how a service ended the runtime with this id, or nil if none did.
func (p *Project) Exit(runtimeID string) *record.Exit {
	if profile := p.Profile(); profile.RuntimeID == runtimeID {
		return profile.Exit
	}
	return nil
}

// ExplainAbsence adds to the error of a missing runtime the failure that has ended the last one, if one did.
func (p *Project) ExplainAbsence(ctx context.Context, err error) error {
	if !HasCode(err, fault.RuntimeNotFound) {
		return err
	}
	exit := p.Profile().Exit
	if exit == nil || exit.Code == 0 {
		return err
	}
	explained := withDetails(checkout.Classify(err), Details{})
	explained.Message += fmt.Sprintf(": its last runtime ended because %s exited with code %d", exit.Service, exit.Code)
	explained.Details.Why, _ = p.Why(ctx, report.WhyQuery{Selectors: []string{exit.Service}}) // the files may have lost the service
	return explained
}
