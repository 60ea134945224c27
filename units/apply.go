package units

import (
	"context"
	"errors"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
)

// Request is something to do to services, or a run of an action.
type Request struct {
	Verb      Verb
	Selectors []string
	// NoDeps touches the selected services only, and skips their gates.
	NoDeps bool
	// NoRestart has Up leave alone the services that run by an old definition.
	NoRestart bool
	Action    string
	Params    config.Arguments
	// Typed and Omitted stand in for Params: NAME=VALUE as a user types it, and names to leave out.
	Typed, Omitted []string
	// Args are appended to the action's command, as words.
	Args []string
	// Borrowed says that what it starts is for a Loan.
	Borrowed bool
	// Terminal is lent to an interactive action, which then ends before Apply returns.
	Terminal *Terminal

	// Confirmed says that the user has approved whatever the plan may need.
	Confirmed bool
	// Token approves exactly the plan that it came with.
	Token string
	// Expect, unless nil, approves a plan whose targets are exactly these, and that has nothing marked `confirm`.
	Expect []string
	// Progress, if set, is shown the affected services while they stop.
	Progress func([]Service)
	// Kill, once it is closed, has a stop kill what it still waits for.
	Kill <-chan struct{}
}

func (r Request) planned() plan.Request {
	return plan.Request{Verb: r.Verb, Selectors: r.Selectors, NoDeps: r.NoDeps, NoRestart: r.NoRestart, Action: r.Action, Params: r.Params, Typed: r.Typed, Omitted: r.Omitted, Args: r.Args}
}

// Outcome is what Apply did.
type Outcome struct {
	engine.Outcome
	Session *Session
	// Created says that there was no runtime before.
	Created bool

	engine *engine.Engine
}

// Plan says what a request would do, and does nothing. With no selector it plans for every service.
func (p *Project) Plan(ctx context.Context, r Request) (*Plan, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	// The operation would reload first, and a token must outlast that.
	if r.Verb != Stop {
		if invalid := obs.readDisk(ctx); invalid != nil {
			p.loader(obs.engine).warnLastGood(invalid)
		}
	}
	planned, err := obs.plan(r)
	if err == nil && planned.RequiresConfirmation && obs.engine != nil && p.client.Tokens {
		planned.ConfirmationToken = newToken(planned)
	}
	return planned, err
}

func (obs *observation) plan(r Request) (*Plan, error) {
	if obs.unloadable != nil && r.Verb != Stop {
		return nil, obs.unloadable
	}
	planned, err := obs.Plan(r.planned())
	return planned, suggestRuntimes(err, obs.project.directory)
}

// Apply carries out a request. It returns once old runs have ended and new ones
// are with systemd; AwaitReady and AwaitAction wait for more. Whatever has been
// handed to systemd goes on if ctx ends or the process dies.
//
// It creates the runtime if the request starts something, unless the policy is JoinsOnly.
func (p *Project) Apply(ctx context.Context, r Request) (*Outcome, error) {
	if len(r.Selectors) == 0 && r.Verb != Up && r.Verb != RunAction {
		return nil, fault.New(fault.MissingSelector, "%s needs a service or tag", r.Verb).
			WithHint("`kranz up -d` starts everything, and `kranz down` stops everything.")
	}
	a := &applier{project: p, request: r}
	for {
		outcome, err := a.attempt(ctx)
		if !errors.Is(err, engine.ErrClosing) && !errors.Is(err, live.ErrGone) {
			return outcome, suggestRuntimes(err, p.directory)
		}
		if err := live.Pause(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// applier is one call of Apply, which tries again if its runtime ends under it.
type applier struct {
	project *Project
	request Request
	// created says that an attempt has created a runtime.
	created bool
}

func (a *applier) attempt(ctx context.Context) (*Outcome, error) {
	p, r := a.project, a.request
	e, units, err := p.find(ctx)
	if err != nil {
		return nil, err
	}
	if e == nil {
		outcome, err := a.withoutRuntime(ctx)
		if outcome != nil || err != nil {
			return outcome, err
		}
	}
	fresh := false
	if r.Verb != Stop && !p.client.JoinsOnly && !usable(e, units) {
		e, fresh, err = p.ensure(ctx)
		if err != nil {
			return nil, err
		}
		a.created = a.created || fresh
	}

	request := engine.Request{
		Request: r.planned(), Terminal: r.Terminal, Progress: p.progress(e, r.Progress), Kill: r.Kill,
		Approve: func(snap *engine.Snapshot, planned *Plan) error { return a.approve(p.observed(e, snap), planned) },
	}
	if r.Verb != Stop {
		request.Prepare = func(snap *engine.Snapshot) (*engine.Snapshot, error) {
			return a.prepare(ctx, p.observed(e, snap), fresh)
		}
	}
	done, err := newEnvCommands(p, e).apply(ctx, request)
	if done == nil {
		return nil, err
	}
	return &Outcome{Outcome: *done, Session: p.client.session(e.Runtime, done.Config), Created: a.created, engine: e}, err
}

// progress adapts a view's callback, which may be nil, to the engine's.
func (p *Project) progress(e *engine.Engine, show func([]Service)) func(*engine.Snapshot, []*plan.Service) {
	if show == nil {
		return nil
	}
	return func(snap *engine.Snapshot, services []*plan.Service) { show(p.observed(e, snap).describe(services)) }
}

// withoutRuntime answers a request that must not create a runtime: a stop, or
// one that would fail anyway. For the rest it returns nothing.
func (a *applier) withoutRuntime(ctx context.Context) (*Outcome, error) {
	p, r := a.project, a.request
	if p.client.JoinsOnly {
		return nil, p.NotRunning(ctx)
	}
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	planned, err := obs.plan(r)
	if err == nil && planned.Run != nil {
		err = obs.AdmitAction(planned.Run, r.Terminal != nil)
	}
	if err != nil {
		return nil, err
	}
	if planned.Run != nil {
		if holder := engine.HeldElsewhere(obs.Project.Service(planned.Run.Owner), "", listedRuntimes); holder != nil {
			return nil, holder.Refusal(planned.Run)
		}
	}
	if r.Verb == Stop {
		obs.warnDetached("with no runtime, kranz has not looked at the detached", planned.Stop)
		return &Outcome{Outcome: engine.Outcome{Plan: planned}}, nil
	}
	return nil, p.client.approve(nil, planned, r)
}

func (a *applier) approve(obs *observation, planned *Plan) error {
	if err := a.project.client.approve(obs.Runtime, planned, a.request); err != nil {
		return err
	}
	if planned.Run != nil {
		warnOfOtherCheckout(a.project, obs.Project, obs.Runtime.Name, obs.Project.Service(planned.Run.Owner).Dependencies()...)
	}
	concerned := obs.WithDependencies(planned.Start, false)
	if planned.Verb == Up {
		concerned = obs.Services
	}
	obs.warnIfOutdated(plan.Filter(concerned, func(s *plan.Service) bool { return !slices.Contains(planned.Start, s) }))
	return a.noteDebt(obs.Runtime, planned)
}

// prepare reloads, so that nothing stale is started. A fresh runtime has only just loaded its files.
func (a *applier) prepare(ctx context.Context, obs *observation, fresh bool) (*engine.Snapshot, error) {
	if !fresh {
		if err := a.refresh(ctx, obs); err != nil {
			return nil, err
		}
	}
	planned, err := obs.Plan(a.request.planned())
	if err != nil {
		return nil, err
	}
	moved, err := obs.moveTakenPorts(slices.Concat(planned.Start, planned.Idle))
	if moved && err == nil {
		err = a.refresh(ctx, obs)
	}
	return obs.Snapshot, err
}

// refresh reloads, and updates obs. Only up fails on a file that does not load.
func (a *applier) refresh(ctx context.Context, obs *observation) error {
	l := a.project.loader(obs.engine)
	recaptured := obs.Config.Recaptured
	if a.recaptures(obs) {
		fresh, err := a.recapture(obs)
		switch {
		case err == nil:
			recaptured = fresh
		case a.request.Verb == Up:
			return err
		}
	}
	cfg, err := l.reload(ctx, obs.Config, recaptured, ReloadOptions{})
	if cfg == nil && a.request.Verb != Up {
		l.warnLastGood(err)
		return nil
	}
	if err == nil {
		obs.Snapshot = obs.With(cfg)
	}
	return err
}

func (obs *observation) warnIfOutdated(services []*plan.Service) {
	outdated := plan.Filter(services, func(s *plan.Service) bool { return s.Outdated != nil })
	if len(outdated) > 0 {
		obs.project.warnf("still running by an earlier configuration: %s; %v applies the new one, and %v ends a service that it no longer has",
			fault.List(plan.Names(outdated)), fault.Try(fault.Restart), fault.Try(fault.Stop))
	}
}
