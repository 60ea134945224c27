package units

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kranz/units/checkout"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/report"
)

// Terminal is the files of a terminal that a call may take over.
type Terminal = engine.Terminal

// Controls are how a caller takes part in a request while it is carried out. Each may be left out.
type Controls struct {
	// Terminal is lent to an interactive action, which then ends before Apply returns.
	Terminal *Terminal
	// Progress is shown the affected services while they stop.
	Progress func([]report.Service)
	// Kill, once it is closed, has a stop kill what it still waits for.
	Kill <-chan struct{}
}

// Outcome is what Apply did.
type Outcome struct {
	engine.Outcome
	Session *report.Session
	// Created says that there was no runtime before.
	Created bool

	engine *engine.Engine
}

// Plan says what a request would do, and does nothing. With no selector it plans for every service.
func (p *Project) Plan(ctx context.Context, r plan.Request) (*plan.Plan, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return nil, err
	}
	// The operation would reload first, and a token must outlast that.
	if r.Verb != plan.Stop {
		if invalid := obs.ReadDisk(ctx); invalid != nil {
			p.Loader(obs.Engine).WarnLastGood(invalid)
		}
	}
	planned, err := p.plan(obs, r)
	if err == nil && planned.RequiresConfirmation && obs.Engine != nil && p.client.Tokens {
		planned.ConfirmationToken = newToken(planned)
	}
	return planned, err
}

func (p *Project) plan(obs *report.Observation, r plan.Request) (*plan.Plan, error) {
	if obs.Unloadable != nil && r.Verb != plan.Stop {
		return nil, obs.Unloadable
	}
	r.By = p.client.asker()
	planned, err := obs.Plan(r)
	if err != nil {
		return nil, report.SuggestRuntimes(err, p.Directory)
	}
	return planned, p.RequireDotenvs(planned.Contexts()...)
}

// Apply carries out a request. It returns once old runs have ended and new ones
// are with systemd; AwaitReady and AwaitAction wait for more. Whatever has been
// handed to systemd goes on if ctx ends or the process dies.
//
// It creates the runtime if the request starts something, unless the policy is JoinsOnly.
func (p *Project) Apply(ctx context.Context, r plan.Request, controls Controls) (*Outcome, error) {
	if len(r.Selectors) == 0 && r.Verb != plan.Up && r.Verb != plan.RunAction {
		return nil, fault.New(fault.MissingSelector, "%s needs a service or tag", r.Verb).
			WithHint("`kranz up -d` starts everything, `kranz restart --all` restarts it, and `kranz down` stops it.")
	}
	a := &applier{project: p, request: r, controls: controls}
	for {
		outcome, err := a.attempt(ctx)
		switch {
		case outcome != nil:
			if r.Verb == plan.Stop && err == nil {
				err = p.stopOrphans(ctx, r.Selectors)
			}
			return outcome, err
		case errors.Is(err, errEnvCommandsRan):
			// They ran without the lock, so the runtime may have changed.
		case errors.Is(err, errNeedsDependencies):
			if err := a.startDependencies(ctx); err != nil {
				return nil, err
			}
		case errors.Is(err, engine.ErrStillStopping), errors.Is(err, engine.ErrClosing), errors.Is(err, live.ErrGone):
			if err := live.Pause(ctx, engine.RetryPause); err != nil {
				return nil, err
			}
		default:
			return nil, err
		}
	}
}

// applier is one call of Apply.
type applier struct {
	project  *Project
	request  plan.Request
	controls Controls
	// commands are those of the runtime with the id runtimeID.
	commands  *engine.EnvCommands
	runtimeID string
	// created says that an attempt has created a runtime.
	created bool
	// dependencies starts what the request's action depends on.
	dependencies plan.Request
}

var (
	errEnvCommandsRan    = errors.New("the commands of environments had yet to run")
	errNeedsDependencies = errors.New("the action's dependencies had yet to be started")
)

// startDependencies returns once all that an approved action depends on is ready, so that only the action remains.
func (a *applier) startDependencies(ctx context.Context) error {
	outcome, err := a.project.Apply(ctx, a.dependencies, Controls{})
	if err != nil {
		return err
	}
	if len(outcome.Started) > 0 {
		a.project.Warn.Printf("starting %s for the action; %v ends that", fault.List(outcome.Started), fault.Try(fault.Stop, outcome.Started...))
	}
	a.request.NoDeps = true
	a.request.Confirmed = true
	a.request.Token = ""
	_, err = a.project.AwaitReady(ctx, outcome, WaitOptions{})
	return err
}

// attempt takes a request through its steps. With no outcome, it has started and stopped nothing.
func (a *applier) attempt(ctx context.Context) (*Outcome, error) {
	p, r := a.project, a.request
	e, listing, err := p.Find(ctx)
	if err != nil {
		return nil, err
	}
	if e == nil {
		planned, err := a.planWithoutRuntime(ctx)
		if err != nil {
			return nil, err
		}
		if r.Verb == plan.Stop {
			return &Outcome{Outcome: engine.Outcome{Plan: planned}}, nil
		}
	}
	fresh := false
	if r.Verb != plan.Stop && !p.client.JoinsOnly && !usable(e, listing) {
		e, fresh, err = p.ensure(ctx)
		if err != nil {
			return nil, err
		}
		a.created = a.created || fresh
	}
	if a.runtimeID != e.ID {
		a.runtimeID = e.ID
		a.commands = p.NewEnvCommands(e)
	}

	submitted, err := a.submit(ctx, e, fresh)
	if err != nil {
		return nil, e.UnlessRemoved(ctx, err)
	}

	stopProgress := p.showProgress(ctx, e, submitted.Stopped, a.controls.Progress)
	err = e.Finish(ctx, submitted, a.controls.Terminal, a.controls.Kill)
	stopProgress()
	return &Outcome{Outcome: *submitted, Session: report.NewSession(e.Runtime, submitted.Config), Created: a.created, engine: e}, err
}

// submit takes the steps that need the runtime's lock: observe, reload, plan, approve, and hand to systemd.
// A fresh runtime has only just loaded its files.
func (a *applier) submit(ctx context.Context, e *engine.Engine, fresh bool) (*engine.Outcome, error) {
	r := a.request
	snap, unlock, err := e.LockAndObserve(ctx, r.Verb)
	if err != nil {
		return nil, err
	}
	unlock = sync.OnceFunc(unlock)
	defer unlock()
	obs := a.project.Observed(e, snap)

	if r.Verb != plan.Stop && !fresh {
		if err := a.reload(ctx, obs); err != nil {
			return nil, err
		}
	}
	planned, err := a.planOnFreePorts(ctx, obs)
	if err != nil {
		return nil, err
	}
	if a.commands.DueFor(obs.Snapshot, planned, r) {
		unlock() // they may take minutes, and others must not wait for that
		return nil, cmp.Or(command.EnvFault(obs.Project, a.commands.Run(ctx)), errEnvCommandsRan)
	}
	if err := e.Admit(obs.Snapshot, planned, a.controls.Terminal != nil); err != nil {
		return nil, err
	}
	if err := a.project.client.approve(e.Runtime, planned, r); err != nil {
		return nil, err
	}
	if planned.Run != nil && planned.Run.DependsOn != nil && !r.NoDeps {
		a.dependencies = plan.DependenciesOf(planned.Run)
		return nil, errNeedsDependencies
	}
	obs.WarnOfPlan(planned)
	if err := a.noteStartedByExec(e.Runtime, planned); err != nil {
		return nil, err
	}
	return e.Submit(ctx, obs.Snapshot, planned, r)
}

// planWithoutRuntime fails for a request that would fail anyway, so that no runtime is created for it.
func (a *applier) planWithoutRuntime(ctx context.Context) (*plan.Plan, error) {
	p, r := a.project, a.request
	if p.client.JoinsOnly {
		return nil, p.NotRunning(ctx)
	}
	if r.Verb != plan.Stop {
		if err := p.PrepareWorktree(); err != nil {
			return nil, err
		}
	}
	obs, err := p.Observe(ctx)
	if err != nil {
		return nil, err
	}
	planned, err := p.plan(obs, r)
	if err != nil {
		return nil, err
	}
	if r.Verb == plan.Stop {
		obs.WarnDetached("with no runtime, kranz has not looked at the detached", planned.Stop)
		return planned, nil
	}
	if planned.Run != nil {
		if err := obs.AdmitAction(planned.Run, a.controls.Terminal != nil); err != nil {
			return nil, err
		}
		if holder := engine.HeldElsewhere(obs.Project.Service(planned.Run.Owner), "", live.Listed); holder != nil {
			return nil, holder.Refusal(planned.Run)
		}
	}
	return planned, p.client.approve(nil, planned, r)
}

// reload reads the files again, so that nothing stale is started, and updates obs. Only up fails on a file that does not load.
func (a *applier) reload(ctx context.Context, obs *report.Observation) error {
	isUp := a.request.Verb == plan.Up
	l := a.project.Loader(obs.Engine)
	recaptured := obs.Config.Recaptured
	if a.recaptures(obs.Snapshot) {
		callers, err := l.Recapture(obs.Snapshot, a.request)
		if err == nil {
			recaptured = callers
		} else if isUp {
			return err
		}
	}
	cfg, err := l.Reload(ctx, obs.Config, recaptured, checkout.ReloadOptions{})
	if cfg == nil && !isUp {
		l.WarnLastGood(err)
		cfg, err = obs.Engine.Config()
	}
	if err == nil {
		cfg, err = a.commands.SaveSecrets(cfg)
	}
	if err == nil {
		obs.Snapshot = obs.With(cfg)
	}
	return err
}

// planOnFreePorts plans the request. If another process holds the automatic port of a
// service that is to start, that gets a new one, which changes the configuration and so the plan.
func (a *applier) planOnFreePorts(ctx context.Context, obs *report.Observation) (*plan.Plan, error) {
	planned, err := a.project.plan(obs, a.request)
	if err != nil {
		return nil, err
	}
	moved, err := a.project.MoveTakenPorts(obs.Runtime, planned.StartingOrIdle())
	if err != nil || !moved {
		return planned, err
	}
	if err := a.reload(ctx, obs); err != nil {
		return nil, err
	}
	return a.project.plan(obs, a.request)
}

// showProgress passes show, unless it is nil, the named services until stop is called. A quick operation is never reported on.
func (p *Project) showProgress(ctx context.Context, e *engine.Engine, names []string, show func([]report.Service)) (stop func()) {
	if show == nil || len(names) == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var showing sync.WaitGroup
	showing.Go(func() {
		const interval = 250 * time.Millisecond
		for rest := interval; live.Pause(ctx, rest) == nil; {
			began := time.Now()
			if snap, err := e.Observe(ctx); err == nil {
				show(p.ObservedInWait(e, snap).Describe(snap.Named(names)))
			}
			rest = max(interval, 10*time.Since(began)) // a large stop needs the CPU more
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}

// recaptures reports whether the request brings the caller's environment into the runtime. An up
// does. So does a start or restart, to replace that of an agent's client, which itself never does.
func (a *applier) recaptures(snap *engine.Snapshot) bool {
	verb := a.request.Verb
	if a.project.client.JoinsOnly || verb == plan.RunAction {
		return false
	}
	return verb == plan.Up || slices.ContainsFunc(snap.Services, func(s *plan.Service) bool { return checkout.HasAgentsEnviron(snap, s.Configured.ID) })
}
