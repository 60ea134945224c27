package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Request is a plan.Request with how to go about it.
type Request struct {
	plan.Request
	// Terminal is lent to an interactive action, which then ends before Apply returns.
	Terminal *Terminal
	// Reason and Trigger replace the usual ones in what the runtime does by itself.
	Reason  record.Reason
	Trigger string

	// Prepare, if set, is called under the runtime's lock, and returns the snapshot to plan by.
	Prepare func(*Snapshot) (*Snapshot, error)
	// Approve, if set, is the last to be asked before anything is done.
	Approve func(*Snapshot, *plan.Plan) error
	// Progress, if set, is shown the services that take long to stop.
	Progress func(*Snapshot, []*plan.Service)
	// Kill, once it is closed, has a stop kill what it still waits for.
	Kill <-chan struct{}
}

// Outcome is what Apply did.
type Outcome struct {
	Plan *plan.Plan
	// Config is the one that was planned by.
	Config *live.Config
	// Started and Stopped name the services that were not already so.
	Started, Stopped []string
	// Killed names those of Stopped that took SIGKILL.
	Killed []string
	// Armed names the on_demand services that now wait for a connection.
	Armed []string
	// Cursor is the changes cursor from just before anything happened.
	Cursor int
	// Run is the number of the action's run.
	Run int
}

// ErrClosing means that the runtime is on its way down, and starts nothing.
var ErrClosing = errors.New("the runtime is ending")

// errStillStopping asks for another attempt, once what is stopping has stopped.
var errStillStopping = errors.New("something is still stopping")

// Apply carries out a request. It returns once old runs have ended and new ones
// are with systemd. Whatever has been handed to systemd goes on if ctx ends or the process dies.
func (e *Engine) Apply(ctx context.Context, r Request) (*Outcome, error) {
	remarks := e.FollowRemarks()
	defer remarks.Close()
	outcome, operation, err := e.begin(ctx, r)
	for errors.Is(err, errStillStopping) {
		if err := live.Pause(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
		outcome, operation, err = e.begin(ctx, r)
	}
	switch {
	case err != nil && e.Gone():
		return nil, e.abandon(ctx) // whatever went wrong, that is why
	case err != nil:
		return nil, err
	case operation != nil:
		err = e.awaitStop(ctx, operation, outcome, r, remarks)
	case outcome.Plan.Interactive():
		err = e.runInteractive(outcome.Plan.Run, outcome.Run, r.Terminal)
	}
	return outcome, err
}

// begin does all of a request that needs the runtime's lock. What stops
// anything is handed to an operation, for the caller to wait for.
func (e *Engine) begin(ctx context.Context, r Request) (*Outcome, *startedOperation, error) {
	unlock, err := e.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if e.Closing() && r.Verb != plan.Stop {
		return nil, nil, ErrClosing
	}
	snap, p, err := e.plan(ctx, r)
	if err != nil {
		return nil, nil, err
	}

	outcome := &Outcome{
		Plan: p, Config: snap.Config, Started: plan.Names(p.Start),
		Armed:   plan.Names(plan.Filter(p.Idle, func(s *plan.Service) bool { return s.Record.Phase() != record.PhaseIdle })),
		Stopped: plan.Names(plan.Filter(p.Stop, func(s *plan.Service) bool { return s.Active() || s.Record.OnDemandOpen && r.Verb == plan.Stop })),
	}
	outcome.Cursor, _ = e.Checkout().Cursor() // 0 replays everything, which is safe
	by := func(usual record.Reason) record.Initiator { return e.initiator(cmp.Or(r.Reason, usual), r.Trigger) }
	// From here on an interrupt would leave records without their units.
	ctx = context.WithoutCancel(ctx)
	var operation *startedOperation
	switch {
	case r.Verb == plan.RunAction:
		outcome.Run, err = e.beginAction(ctx, snap, p.Run, p.Invocation, by(record.Invoked))
	case len(p.Stop) == 0 && r.Verb != plan.Stop:
		err = errors.Join(
			e.submit(ctx, snap, p.Start, record.Request{Initiator: by(record.ManualStart), SkipGates: r.NoDeps}),
			e.arm(ctx, snap, snap.Named(p.Targets)),
		)
	default:
		if err := e.arm(ctx, snap, p.Idle); err != nil {
			return nil, nil, err
		}
		operation, err = e.startOperation(ctx, &live.Operation{
			Initiator: by(record.Restart), Stop: plan.Names(p.Stop), Start: plan.Names(p.Start),
			SkipGates: r.NoDeps, KeepArmed: r.Reason == record.Demanded,
		})
	}
	return outcome, operation, err
}

// plan plans a request, and fails unless it can be carried out now. The runtime's lock must be held.
func (e *Engine) plan(ctx context.Context, r Request) (*Snapshot, *plan.Plan, error) {
	snap, err := e.observeLocked(ctx)
	if err == nil && r.Prepare != nil {
		snap, err = r.Prepare(snap)
	}
	if err != nil {
		return nil, nil, err
	}
	p, err := snap.Plan(r.Request)
	switch {
	case err != nil:
	case slices.ContainsFunc(p.Start, func(s *plan.Service) bool { return s.Record.Live() && !slices.Contains(p.Stop, s) }):
		err = errStillStopping
	case p.Run != nil:
		err = snap.AdmitAction(p.Run, r.Terminal != nil)
	default:
		err = e.checkEnvironments(snap, plan.Filter(p.Start, (*plan.Service).Active))
	}
	if err == nil && r.Approve != nil {
		err = r.Approve(snap, p)
	}
	return snap, p, err
}

// checkEnvironments fails if a service that is to be restarted could not start again. Its dotenv
// files are read at each start, so the last good configuration does not stand in for them.
func (e *Engine) checkEnvironments(snap *Snapshot, services []*plan.Service) error {
	for _, s := range services {
		_, _, err := e.Environment(snap.Config.ServiceSpec(s.Configured), s.Configured.Lifecycle.Start.Context, 0)
		if err != nil {
			return fault.New(fault.InvalidConfig, "%s could not start again: %s", s.Name(), snap.Project.Mask(err.Error())).
				WithHint("Nothing was stopped. Correct that, and try again.")
		}
	}
	return nil
}

// RestartChanged restarts one service because a file changed.
func (e *Engine) RestartChanged(ctx context.Context, name, path string) error {
	_, err := e.Apply(ctx, Request{
		Request: plan.Request{Verb: plan.Restart, Selectors: []string{name}, NoDeps: true},
		Reason:  record.FileChanged, Trigger: path,
	})
	return err
}
