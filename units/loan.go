package units

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"kranz/units/live"
	"kranz/units/plan"
)

// Loan is the use of a checkout's services for the length of a command. Commands
// that overlap, as under `make -j`, share them, and the last to end stops what any has started.
type Loan struct {
	project *Project
	// lock is shared by the loans of the checkout, and exclusive while the last one stops their services.
	lock *os.File
}

// Borrow begins a loan for a request, and creates the runtime if there is none.
// The caller applies the request, which is Borrowed, and must End the loan whatever happens.
func (p *Project) Borrow(ctx context.Context, r Request) (*Loan, error) {
	if _, err := p.Plan(ctx, r); err != nil {
		return nil, err
	}
	if _, err := makeStateDir(); err != nil {
		return nil, err
	}
	lock, err := p.checkout(nil).OpenLoanLock()
	if err != nil {
		return nil, err
	}
	l := &Loan{project: p, lock: lock}
	if rt := rootedAt(listedRuntimes(), p.directory); rt != nil && l.tryLock(syscall.LOCK_EX) {
		rt.TakeDebt(nil) // that of a loan that was killed, whose services the user may rely on by now
	}
	for err == nil && !l.tryLock(syscall.LOCK_SH) {
		err = live.Pause(ctx, 20*time.Millisecond)
	}
	if err == nil {
		err = l.ensureRuntime(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return l, nil
}

// ensureRuntime is a step of its own, since an Apply that fails does not say whether it has created one.
func (l *Loan) ensureRuntime(ctx context.Context) error {
	e, created, err := l.project.ensure(ctx)
	if err != nil {
		return err
	}
	return e.AddDebt(live.Debt{Runtime: created})
}

func (l *Loan) tryLock(how int) bool {
	return !errors.Is(syscall.Flock(int(l.lock.Fd()), how|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// End stops what loans have started and nobody else has asked for since, as Undo
// does, or leaves that to another loan that goes on. Kill is as in a Request.
func (l *Loan) End(ctx context.Context, kill <-chan struct{}) error {
	defer l.lock.Close() //nolint:errcheck // closing releases the lock whatever it reports
	// flock gives up the shared lock before it tries, so of two that end together one succeeds.
	if !l.tryLock(syscall.LOCK_EX) {
		return nil
	}
	obs, err := l.project.observeLive(ctx)
	if obs == nil {
		return err
	}
	return obs.undo(ctx, obs.Runtime.TakeDebt(plan.Names(obs.Services)), kill)
}

// noteDebt adds what a borrowed request is about to start to the runtime's debt. Whoever
// else asks for a service wants it to stay, so that takes it and what it needs out again.
func (a *applier) noteDebt(rt *live.Runtime, planned *Plan) error {
	if a.request.Borrowed {
		down := plan.Filter(slices.Concat(planned.Start, planned.Idle), func(s *plan.Service) bool { return !s.Active() && !s.Record.OnDemandOpen })
		return rt.AddDebt(live.Debt{Services: plan.Names(down), Runtime: a.created})
	}
	if planned.Verb == Up || planned.Verb == Start {
		rt.DropDebt(live.Debt{Services: planned.Targets})
	}
	return nil
}
