package units

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"kranz/units/checkout"
	"kranz/units/live"
	"kranz/units/plan"
)

// Exec is the use of a checkout's services for the length of a command of `kranz exec --up`. Commands
// that overlap, as under `make -j`, share them, and the last to end stops what any has started.
type Exec struct {
	project *Project
	// lock is shared by the checkout's commands, and exclusive while the last one stops their services.
	lock *os.File
}

// BeginExec begins an Exec for a request, and creates the runtime if there is none.
// The caller applies the request, which is ForExec, and must call End whatever happens.
func (p *Project) BeginExec(ctx context.Context, r plan.Request) (*Exec, error) {
	if err := p.PrepareWorktree(); err != nil {
		return nil, err
	}
	// A tag would pass for a selector, and have its services started in vain.
	for _, name := range r.Selectors {
		if _, err := p.Service(ctx, name); err != nil {
			return nil, err
		}
	}
	if _, err := p.Plan(ctx, r); err != nil {
		return nil, err
	}
	if _, err := checkout.MakeStateDir(); err != nil {
		return nil, err
	}
	lock, err := p.State(nil).OpenExecLock()
	if err != nil {
		return nil, err
	}
	x := &Exec{project: p, lock: lock}
	if rt := live.RootedAt(live.Listed(), p.Directory); rt != nil && x.tryLock(syscall.LOCK_EX) {
		rt.TakeStartedByExec(nil) // an earlier exec was killed, and the user may rely on its services by now
	}
	for err == nil && !x.tryLock(syscall.LOCK_SH) {
		err = live.Pause(ctx, 20*time.Millisecond)
	}
	if err == nil {
		err = x.ensureRuntime(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return x, nil
}

// ensureRuntime is a step of its own, since an Apply that fails does not say whether it has created one.
func (x *Exec) ensureRuntime(ctx context.Context) error {
	e, created, err := x.project.ensure(ctx)
	if err != nil {
		return err
	}
	return e.AddStartedByExec(live.Started{Runtime: created})
}

func (x *Exec) tryLock(how int) bool {
	return !errors.Is(syscall.Flock(int(x.lock.Fd()), how|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// End stops what any Exec has started and nobody else has asked for since, as Undo
// does, or leaves that to another that goes on. Kill is as in Controls.
func (x *Exec) End(ctx context.Context, kill <-chan struct{}) error {
	defer x.lock.Close() //nolint:errcheck // closing releases the lock whatever it reports
	// flock gives up the shared lock before it tries, so of two that end together one succeeds.
	if !x.tryLock(syscall.LOCK_EX) {
		return nil
	}
	obs, err := x.project.ObserveLive(ctx)
	if obs == nil {
		return err
	}
	return x.project.undo(ctx, obs, obs.Runtime.TakeStartedByExec(plan.Names(obs.Services)), kill)
}

// noteStartedByExec notes what a request for an Exec is about to start. Whoever else
// asks for a service wants it to stay, so their request drops the note of it and of what it needs.
func (a *applier) noteStartedByExec(rt *live.Runtime, planned *plan.Plan) error {
	if a.request.ForExec {
		down := plan.Filter(planned.StartingOrIdle(), func(s *plan.Service) bool { return !s.InUse() })
		return rt.AddStartedByExec(live.Started{Services: plan.Names(down), Runtime: a.created})
	}
	if planned.Verb == plan.Up || planned.Verb == plan.Start {
		rt.DropStartedByExec(live.Started{Services: planned.Targets})
	}
	return nil
}
