package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"

	"kranz/translate"
	"kranz/units/container"
	"kranz/units/history"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Down stops the services, dependents first, and returns once the runtime is
// gone. It kills them instead once kill is closed, and from the start if the Locker takes over.
func (e *Engine) Down(ctx context.Context, kill <-chan struct{}) error {
	reports := e.FollowStopReports()
	defer func() { e.warnOf(reports.Finish()) }()
	if e.Locker.Takeover {
		_ = e.killEverything(ctx) // the operation stops whatever this does not
	}
	defer e.whenClosed(kill, func() error { return e.killEverything(ctx) })()
	if err := e.End(ctx, nil); !e.Gone() {
		return err
	}
	return nil // whoever's down it was
}

// killEverything kills all the processes that a down would wait for, but for stop commands.
func (e *Engine) killEverything(ctx context.Context) error {
	snap, err := e.Observe(ctx)
	if err != nil {
		return err
	}
	left, err := e.findLeftovers(ctx)
	if err != nil {
		return err
	}
	err = e.kill(ctx, snap.Services, left)
	// An action that still runs is the operation's to cancel, or it would count as failed.
	ended := slices.DeleteFunc(left.endingWith(nil), func(l leftover) bool { return snap.Units.Busy(l.unit()) })
	e.endLeftovers(ctx, ended, syscall.SIGKILL)
	return err
}

// End has an operation take the runtime down, and the monitor with it. Exit is nil unless a service's availability rules demand it.
func (e *Engine) End(ctx context.Context, exit *record.Exit) error {
	operation, err := e.startOperation(ctx, &live.Operation{Down: true, Exit: exit, Force: e.Locker.Takeover})
	if err != nil {
		return err
	}
	return e.awaitOperation(ctx, operation)
}

// takeDown is the work of a down's unit.
func (e *Engine) takeDown(ctx context.Context, op *live.Operation) error {
	if err := e.beginDown(ctx, op.Exit); err != nil {
		return err
	}
	snap, err := e.Observe(ctx)
	if err == nil {
		err = e.stopEverything(ctx, snap, op.Force)
	}
	removed := e.Worktree.Removed()
	if err != nil && !errors.Is(err, live.ErrGone) {
		if !removed {
			return errors.Join(err, e.Reopen())
		}
		// Nobody is there to mend a stop command and try again.
		e.warnf("the worktree is gone, so the runtime ends although %v", err)
	}
	if removed {
		// Its containers and networks go with it, since Docker has room for only 31 networks.
		store := live.Store(e.StateDir, e.Locker, e.Warn)
		if err := container.RemoveProjects(ctx, store, e.Directory, e.caller.Warn); err != nil {
			e.warnf("%v; `kranz prune` tries again", err)
		}
	}
	err = e.CloseRecords(ctx)
	if len(e.Streams()) > 0 && snap != nil {
		// Once the slice is stopping, a monitor that is killed stays dead, and the FIFOs go with it.
		_, _ = e.Conn().Start(ctx, translate.MonitorUnit(e.Name)) // without it, the loss is announced
		brief, cancel := context.WithTimeout(ctx, LastOutputWait)
		e.AwaitOutput(brief, slices.Collect(maps.Values(e.Records()))...)
		cancel()
	}
	err = errors.Join(err, stopSlice(ctx, e.Conn(), e.Name))
	if err != nil {
		return err
	}
	return e.Remove(ctx)
}

// beginDown marks the runtime as on its way down, and leaves in the lasting state what must outlast it.
func (e *Engine) beginDown(ctx context.Context, exit *record.Exit) error {
	unlock, err := e.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	first := exit != nil && !e.Closing()
	profile, err := e.Checkout().Profile()
	if err == nil && (first || profile.Directory == "") {
		_ = e.Checkout().UpdateProfile(func(profile *history.Profile) { // the runtime ends regardless
			if first {
				profile.Exit = exit
			}
			// The profile may have been damaged, and nothing else will say which journal has the output.
			e.Describe(profile)
		})
	}
	return e.MarkClosing()
}

func (e *Engine) stopEverything(ctx context.Context, snap *Snapshot, force bool) error {
	left, err := e.findLeftovers(ctx)
	if err != nil {
		return err
	}
	var cancels sync.WaitGroup
	for _, r := range snap.Records {
		if r.Target.Kind == record.ActionKind && r.Active() {
			// Stopping the slice ends an action that this does not.
			cancels.Go(func() { _ = e.Cancel(ctx, r) })
		}
	}
	ending := plan.Filter(snap.Services, func(s *plan.Service) bool { return s.Active() && s.EndsWithRuntime() || left.endsBySignal(s) })
	closeErr := e.closeOnDemand(ctx, snap.Services)
	_, err = (&stopper{Engine: e, leftovers: left}).stopInOrder(ctx, snap, ending)
	err = errors.Join(closeErr, err)
	cancels.Wait()
	if err != nil && !e.Worktree.Removed() {
		return err // the runtime stays
	}

	// These come last, since a service may need what its prerequisite has started.
	left, findErr := e.findLeftovers(ctx)
	sig := syscall.SIGTERM
	if force {
		sig = syscall.SIGKILL
	}
	e.endLeftovers(ctx, left.endingWith(snap.Services), sig)
	e.reportLeftovers(snap, left)
	return errors.Join(err, findErr)
}

// CloseRecords ends the runs that are still open, while the monitor is there to relay their last lines.
func (e *Engine) CloseRecords(ctx context.Context) error {
	var errs []error
	for key, r := range e.Records() {
		if r.Active() {
			_, err := e.Fire(ctx, key, record.RuntimeEnded{})
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
