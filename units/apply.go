package units

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kranz/units/live"
	"kranz/units/state"
)

// Outcome is what Apply did.
type Outcome struct {
	Plan    *Plan
	Session *Session
	// Created says that there was no runtime before.
	Created bool
	// Started and Stopped name the services that were not already so.
	Started, Stopped []string
	// Armed names the on_demand services that now wait for a connection.
	Armed []string
	// Cursor is the changes cursor from just before anything happened.
	Cursor int
	// Run is the number of the action's run.
	Run int

	rt *live.Runtime
}

// errAgain asks for another attempt, once what is stopping has stopped.
var errAgain = errors.New("something is still stopping")

// Apply carries out a request. It returns once old runs have ended and new ones
// are with systemd; AwaitReady and AwaitAction wait for more. Whatever has been
// handed to systemd goes on if ctx ends or the process dies.
//
// It creates the runtime if the request starts something, except for MCP
// clients, which must ask for one with Create.
func (p *Project) Apply(ctx context.Context, r Request) (*Outcome, error) {
	if len(r.Selectors) == 0 && r.Operation != Up && r.Operation != RunAction {
		return nil, Errorf("missing_selector", "%s needs a service or tag", r.Operation).
			WithHint("`kranz up -d` starts everything, and `kranz down` stops everything.")
	}
	created := false
	for {
		outcome, err := p.attempt(ctx, r, &created)
		if !errors.Is(err, errAgain) && (!errors.Is(err, live.ErrGone) || p.host != nil) {
			return outcome, err
		}
		if err := pause(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (p *Project) attempt(ctx context.Context, r Request, created *bool) (*Outcome, error) {
	rt, _, err := p.find(ctx)
	if err != nil {
		return nil, err
	}
	if rt == nil {
		if outcome, err := p.withoutRuntime(ctx, r); outcome != nil || err != nil {
			return outcome, err
		}
	}
	fresh := false
	if r.Operation != Stop && p.client.Surface != MCP {
		if rt, fresh, err = p.ensure(ctx); err != nil {
			return nil, err
		}
		*created = *created || fresh
	}

	outcome, operation, err := p.begin(ctx, rt, r, fresh)
	if err != nil && rt.Gone() {
		return nil, live.ErrGone // whatever went wrong, that is why
	} else if err != nil {
		return nil, err
	}
	outcome.Created = *created
	if operation != nil {
		err = p.awaitOperation(ctx, rt, operation, outcome.Stopped, r.Progress)
	} else if a := outcome.Plan.action; a != nil && a.Interactive {
		err = p.runInteractive(rt, a, outcome.Run, r.Terminal)
	}
	return outcome, err
}

// withoutRuntime answers a request that must not create a runtime: a stop, or
// one that would fail anyway. For the rest it returns nothing.
func (p *Project) withoutRuntime(ctx context.Context, r Request) (*Outcome, error) {
	if p.client.Surface == MCP || p.host != nil {
		return nil, p.NotRunning(ctx)
	}
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := sc.plan(r)
	if err == nil && plan.action != nil {
		err = sc.admit(plan.action, r)
	}
	if err != nil {
		return nil, err
	}
	if r.Operation == Stop {
		p.warnDetached("with no runtime, kranz has not looked at the detached", plan.stop)
		return &Outcome{Plan: plan}, nil
	}
	return nil, p.approve(nil, plan, r)
}

// begin does all of a request that needs the runtime's lock. What stops
// anything is handed to an operation, for the caller to wait for.
func (p *Project) begin(ctx context.Context, rt *live.Runtime, r Request, fresh bool) (*Outcome, *operation, error) {
	unlock, err := rt.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if rt.Closing() && r.Operation != Stop {
		return nil, nil, errAgain
	}
	sc, plan, err := p.prepare(ctx, rt, r, fresh)
	if err != nil {
		return nil, nil, err
	}
	if len(plan.stop) == 0 && slices.ContainsFunc(plan.start, func(s *service) bool { return s.rec.Live() }) {
		return nil, nil, errAgain
	}
	if plan.action != nil {
		if err := sc.admit(plan.action, r); err != nil {
			return nil, nil, err
		}
	}
	if err := sc.checkEnvironments(filter(plan.start, (*service).active)); err != nil {
		return nil, nil, err
	}
	if err := p.approve(rt, plan, r); err != nil {
		return nil, nil, err
	}
	p.warnIfPending(filter(sc.withDependencies(plan.start, false), func(s *service) bool {
		return !slices.Contains(plan.start, s)
	}))

	outcome := &Outcome{
		Plan: plan, Session: p.client.session(rt, sc.cfg), rt: rt,
		Started: namesOf(plan.start), Armed: namesOf(filter(sc.resting(plan), func(s *service) bool { return s.rec.Phase() != live.Idle })),
		Stopped: namesOf(filter(plan.stop, func(s *service) bool { return s.active() || s.rec.Armed && r.Operation == Stop })),
	}
	outcome.Cursor, _ = rt.Checkout().Cursor() // 0 replays everything, which is safe
	// From here on an interrupt would leave records without their units.
	ctx = context.WithoutCancel(ctx)
	switch r.Operation {
	case RunAction:
		outcome.Run, err = p.beginAction(ctx, sc, plan.action, plan.invocation, r.initiator(p, state.Invoked))
	case Up, Start:
		err = errors.Join(
			p.submit(ctx, sc, plan.start, live.Request{Initiator: r.initiator(p, state.ManualStart), SkipGates: r.NoDeps}),
			p.arm(ctx, sc, sc.named(plan.Targets)),
		)
	default:
		operation, err := p.beginOperation(ctx, rt, &live.Operation{
			Initiator: r.initiator(p, state.Restart), Stop: namesOf(plan.stop), Start: namesOf(plan.start),
			SkipGates: r.NoDeps, KeepArmed: r.reason == state.Demanded,
		})
		return outcome, operation, err
	}
	return outcome, nil, err
}

func (r Request) initiator(p *Project, usual state.Reason) state.Initiator {
	initiator := p.client.initiator(usual)
	if r.reason != "" {
		initiator.StartReason, initiator.Trigger = r.reason, r.trigger
	}
	return initiator
}

// prepare reloads, so that nothing stale is started, and plans. The runtime's lock must be held.
func (p *Project) prepare(ctx context.Context, rt *live.Runtime, r Request, fresh bool) (*scene, *Plan, error) {
	sc, err := p.lookLocked(ctx, rt)
	if err != nil {
		return nil, nil, err
	}
	// What the runtime does by itself must not pick up a file that is half edited.
	reloads := r.Operation != Stop && p.host == nil
	if reloads && !fresh {
		if sc, err = p.refresh(ctx, sc, r); err != nil {
			return nil, nil, err
		}
	}
	plan, err := sc.plan(r)
	if err != nil || !reloads {
		return sc, plan, err
	}
	if moved, err := p.moveTakenPorts(sc, slices.Concat(plan.start, sc.resting(plan))); !moved || err != nil {
		return sc, plan, err
	}
	if sc, err = p.refresh(ctx, sc, r); err != nil {
		return nil, nil, err
	}
	plan, err = sc.plan(r)
	return sc, plan, err
}

// lookLocked is look for a caller that holds the runtime's lock.
func (p *Project) lookLocked(ctx context.Context, rt *live.Runtime) (*scene, error) {
	sc, err := p.lookLive(ctx)
	if err != nil {
		return nil, err
	}
	if sc == nil || sc.rt.ID != rt.ID {
		return nil, live.ErrGone
	}
	for key, r := range sc.records {
		if doubtful(r, sc.units) {
			if sc.records[key], err = p.reconcileLocked(ctx, rt, key); err != nil {
				return nil, err
			}
		}
	}
	return sc.with(sc.cfg), nil
}

// with returns the scene under another configuration.
func (sc *scene) with(cfg *live.Config) *scene {
	next := newScene(sc.rt, cfg, sc.records)
	next.units = sc.units
	return next
}

// refresh reloads before a start. Only up fails on a file that does not load.
func (p *Project) refresh(ctx context.Context, sc *scene, r Request) (*scene, error) {
	recaptured := sc.cfg.Recaptured
	if r.Operation == Up {
		var err error
		if recaptured, err = p.recapture(sc, r); err != nil {
			return nil, err
		}
	}
	cfg, err := p.reload(ctx, sc.rt, sc.cfg, recaptured, ReloadOptions{})
	if cfg == nil && r.Operation != Up {
		p.warnLastGood(err)
		return sc, nil
	} else if err != nil {
		return nil, err
	}
	return sc.with(cfg), nil
}

// recapture gives the caller's environment to the services that an up will start.
func (p *Project) recapture(sc *scene, r Request) (map[string]string, error) {
	env, err := live.CaptureEnviron()
	if err != nil {
		return nil, err
	}
	id := env.ID()
	if id == sc.cfg.Environ && len(sc.cfg.Recaptured) == 0 {
		return nil, nil
	}
	if err := sc.rt.SaveEnviron(env); err != nil {
		return nil, err
	}
	// Which services start depends on the files, which must load first: with the
	// caller's variables for all but what is running or done.
	settled := map[string]bool{"": true}
	for _, s := range sc.services {
		settled[s.def.ID] = !sc.startable(s, false)
	}
	project, err := p.readWith(sc.rt, func(ownerID string) string {
		if settled[ownerID] {
			return sc.cfg.EnvironOf(ownerID)
		}
		return id
	})
	if err != nil {
		return nil, err
	}
	plan, err := sc.with(live.NewConfig(project, 0, "")).plan(r)
	if err != nil {
		return nil, err
	}
	recaptured := map[string]string{}
	maps.Copy(recaptured, sc.cfg.Recaptured)
	for _, s := range plan.start {
		recaptured[s.def.ID] = id
	}
	return recaptured, nil
}
