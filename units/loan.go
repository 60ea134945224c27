package units

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"kranz/units/live"
)

// Loan is the use of a checkout's services for the length of a command. Commands
// that overlap, as under `make -j`, share them, and the last to end stops what any has started.
type Loan struct {
	project *Project
	// lock is shared by the loans of the checkout, and exclusive while the last one stops their services.
	lock *os.File
	// runtimeID is of the runtime that debt is about.
	runtimeID string
	debt      live.Debt
}

// Borrow begins a loan for a request, and creates the runtime if there is none. The
// caller applies the request, notes the outcome, and must End the loan whatever happens.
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
	if err == nil {
		l.runtimeID = e.ID
		l.debt.Runtime = created
	}
	return err
}

func (l *Loan) tryLock(how int) bool {
	return !errors.Is(syscall.Flock(int(l.lock.Fd()), how|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Note adds what an outcome, which may be nil, has started to what the loan's end stops.
func (l *Loan) Note(outcome *Outcome) {
	if outcome == nil {
		return
	}
	created := l.debt.Runtime && l.runtimeID == outcome.Session.ID
	l.runtimeID = outcome.Session.ID
	l.debt = debtOf(outcome)
	l.debt.Runtime = l.debt.Runtime || created
}

// End stops what the loan has started, as Undo does, or leaves that to another loan that goes on.
// Kill is as in a Request.
func (l *Loan) End(ctx context.Context, kill <-chan struct{}) error {
	defer l.lock.Close() //nolint:errcheck // closing releases the lock whatever it reports
	obs, err := l.project.observeLive(ctx)
	if obs == nil {
		return err
	}
	if obs.Runtime.ID == l.runtimeID && obs.Runtime.LeaveDebt(l.debt) != nil {
		return obs.undo(ctx, l.debt, kill)
	}
	// flock gives up the shared lock before it tries, so of two that end together one succeeds.
	if !l.tryLock(syscall.LOCK_EX) {
		return nil
	}
	debt, err := obs.Runtime.TakeDebts()
	if err != nil {
		return err
	}
	// Another loan may have begun and ended since the first look.
	obs, err = l.project.observeLive(ctx)
	if obs == nil {
		return err
	}
	return obs.undo(ctx, debt, kill)
}
