package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// This file has the steps of a request, in their order: LockAndObserve, Admit, Submit and Finish.

// Outcome is what a request has done.
type Outcome struct {
	Plan *plan.Plan
	// Config is the one that was planned by.
	Config *live.Config
	// Started and Stopped name the services that were not already so.
	Started, Stopped []string
	// Killed names those of Stopped that took SIGKILL.
	Killed []string
	// OnDemandOpened names the on_demand services that now wait for a connection.
	OnDemandOpened []string
	// Cursor is the changes cursor from just before anything happened.
	Cursor int
	// Run is the number of the action's run.
	Run int

	// operation is set if one is carrying out the plan, and reports then follows what it has to say.
	operation *startedOperation
	reports   live.StopReports
	// withoutRoom is the snapshot by which the client itself must stop the services, in a full runtime directory.
	withoutRoom *Snapshot
}

// The reasons why a request has done nothing, and can be tried again in a moment.
var (
	ErrClosing       = errors.New("the runtime is ending")
	ErrStillStopping = errors.New("something is still stopping")
)

// RetryPause is that moment.
const RetryPause = 20 * time.Millisecond

// LockAndObserve takes the runtime's lock for a request, and the snapshot to plan it by.
func (e *Engine) LockAndObserve(ctx context.Context, verb plan.Verb) (snap *Snapshot, unlock func(), err error) {
	// A launcher that waits for room may hold the lock, and is not to blame.
	if full := e.CheckRoom(); full != nil {
		if verb != plan.Stop {
			return nil, nil, full
		}
		snap, err = e.Observe(ctx)
		if err == nil {
			snap.unlocked = true
		}
		return snap, func() {}, err
	}
	snap, unlock, err = e.observeLocked(ctx)
	if err == nil && e.Closing() && verb != plan.Stop {
		unlock()
		return nil, nil, ErrClosing
	}
	return snap, unlock, err
}

// Admit fails unless a plan can be carried out now.
func (e *Engine) Admit(snap *Snapshot, p *plan.Plan, hasTerminal bool) error {
	switch {
	case p.MustWait():
		return ErrStillStopping
	case p.Run != nil:
		return snap.AdmitAction(p.Run, hasTerminal)
	}
	if err := snap.CheckDirectories(p); err != nil {
		return err
	}
	return e.checkEnvironments(snap, plan.Filter(p.Start, (*plan.Service).Active))
}

// checkEnvironments fails if a service that is to be restarted could not start again. Its dotenv
// files are read at each start, so the last good configuration does not stand in for them.
func (e *Engine) checkEnvironments(snap *Snapshot, services []*plan.Service) error {
	for _, s := range services {
		_, _, err := command.Environment(e.Runtime, snap.Config.ServiceSpec(s.Configured), s.Configured.Lifecycle.Start.Context, 0)
		if err != nil {
			return fault.New(fault.InvalidConfig, "%s could not start again: %s", s.Name(), snap.Project.Mask(err.Error())).
				WithHint("Nothing was stopped. Correct that, and try again.")
		}
	}
	return nil
}

// Submit hands a plan to systemd, after which it goes on if ctx ends or the process dies. What stops
// anything goes to an operation's unit. The runtime's lock must be held, and Finish called once it is released.
func (e *Engine) Submit(ctx context.Context, snap *Snapshot, p *plan.Plan, r plan.Request) (outcome *Outcome, err error) {
	outcome = &Outcome{
		Plan: p, Config: snap.Config, Started: plan.Names(p.Start),
		OnDemandOpened: plan.Names(plan.Filter(p.Idle, func(s *plan.Service) bool { return s.Record.Phase() != record.PhaseIdle })),
		Stopped:        plan.Names(plan.Filter(p.Stop, func(s *plan.Service) bool { return s.Active() || s.Record.OnDemandOpen && r.Verb == plan.Stop })),
	}
	outcome.Cursor, _ = e.Checkout().Cursor() // 0 replays everything, which is safe
	by := func(usual record.Reason) record.Initiator { return e.initiator(cmp.Or(r.Reason, usual), r.Trigger) }
	author := e.caller.Author
	if r.Reason != "" {
		author = record.Author{}
	}
	// From here on an interrupt would leave records without their units.
	ctx = context.WithoutCancel(ctx)
	switch {
	case r.Verb == plan.RunAction:
		outcome.Run, err = e.beginAction(ctx, snap, p.Run, p.Invocation, by(record.Invoked), author)
	case len(p.Stop) == 0 && r.Verb != plan.Stop:
		err = errors.Join(
			e.startServices(ctx, snap, p.Start, record.Request{Initiator: by(record.ManualStart), By: author, SkipGates: r.NoDeps}),
			e.openOnDemand(ctx, snap, snap.Named(p.Targets)),
		)
	case snap.unlocked:
		outcome.withoutRoom = snap
	default:
		if err := e.openOnDemand(ctx, snap, p.Idle); err != nil {
			return nil, err
		}
		outcome.reports = e.FollowStopReports()
		outcome.operation, err = e.startOperation(ctx, &live.Operation{
			Initiator: by(record.Restart), By: author, Replaced: r.Replaced(), Stop: plan.Names(p.Stop), Start: plan.Names(p.Start),
			SkipGates: r.NoDeps, KeepOnDemandOpen: r.Reason == record.Demanded,
		})
		if err != nil {
			outcome.reports.Finish()
			return nil, err
		}
	}
	return outcome, err
}

// Finish returns once the old runs of a submitted plan have ended and the new ones are with systemd. An interactive
// action runs on the terminal meanwhile. Once kill is closed, a stop kills what it still waits for. Both may be nil.
func (e *Engine) Finish(ctx context.Context, outcome *Outcome, terminal *Terminal, kill <-chan struct{}) error {
	switch {
	case outcome.operation != nil:
		return e.awaitStopOrRestart(ctx, outcome, kill)
	case outcome.withoutRoom != nil:
		return e.stopWithoutRoom(ctx, outcome.withoutRoom, outcome.Plan.Stop, kill)
	case outcome.Plan.Interactive():
		return e.runInteractive(outcome.Plan.Run, outcome.Run, terminal)
	}
	return nil
}

// Apply takes all the steps for a request that needs no reload and no approval, as those of
// the runtime's own processes do. Check, unless nil, can refuse the plan under the runtime's lock.
func (e *Engine) Apply(ctx context.Context, r plan.Request, check func(*Snapshot, *plan.Plan) error) (*Outcome, error) {
	for {
		outcome, err := e.planAndSubmit(ctx, r, check)
		if err == nil {
			return outcome, e.Finish(ctx, outcome, nil, nil)
		}
		if !errors.Is(err, ErrStillStopping) {
			return nil, e.UnlessRemoved(ctx, err)
		}
		if err := live.Pause(ctx, RetryPause); err != nil {
			return nil, err
		}
	}
}

func (e *Engine) planAndSubmit(ctx context.Context, r plan.Request, check func(*Snapshot, *plan.Plan) error) (*Outcome, error) {
	snap, unlock, err := e.LockAndObserve(ctx, r.Verb)
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := snap.Plan(r)
	if err == nil {
		err = e.Admit(snap, p, false)
	}
	if err == nil && check != nil {
		err = check(snap, p)
	}
	if err != nil {
		return nil, err
	}
	return e.Submit(ctx, snap, p, r)
}
