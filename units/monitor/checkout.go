package monitor

import (
	"context"
	"log"
	"os"
	"sync/atomic"

	"kranz/units/engine"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// checkoutWatch notices that the checkout has been moved or replaced, or that git has removed its worktree.
type checkoutWatch struct {
	// restart ends this monitor. The next one has the new paths in its probes and watches.
	restart context.CancelFunc
	// busy is set while a move is being noted, and for good once a down has been asked for.
	busy atomic.Bool
	// entered says that the checkout is the monitor's working directory.
	entered bool
}

// enterCheckout makes the checkout the working directory, where it can be found again after a move.
func (m *monitor) enterCheckout() {
	if !m.checkout.entered {
		m.checkout.entered = os.Chdir(m.rt.Directory) == nil // if it is gone, a command in its new place says where that is
	}
}

// leaveIdleCheckout lets the checkout's disk be unmounted while no service runs.
func (m *monitor) leaveIdleCheckout() {
	if w := m.checkout; w.entered && len(m.runs) == 0 && !w.busy.Load() {
		w.entered = os.Chdir("/") != nil
	}
}

// checkCheckout costs one stat while nothing has happened, and two in a linked worktree.
func (m *monitor) checkCheckout(ctx context.Context) {
	w, rt := m.checkout, m.rt
	if w.busy.Load() {
		return
	}
	intact := rt.Worktree.Intact()
	if intact && place.Identify(rt.Directory) == rt.Identity {
		return
	}
	now, err := live.Open(rt.Dir)
	if err != nil || rt.Closing() {
		return
	}
	switch to := rt.MovedTo(); {
	case now.Directory != rt.Directory && (to == "" || to == now.Directory):
		w.restart()
	case to != "":
		m.follow(func(rt *live.Runtime) error { return rt.Follow(ctx, to) })
	case now.Identity != rt.Identity:
		w.restart()
	case rt.Replaced():
		m.follow(func(rt *live.Runtime) error { return rt.Reidentify(ctx) })
	case intact:
	case rt.Worktree.Removed():
		w.busy.Store(true)
		log.Printf("git has removed the worktree %s, so the runtime goes down", rt.Worktree.Root)
		m.withEngine(ctx, endRuntime, func(e *engine.Engine) error { return e.End(ctx, nil) })
	case rt.Worktree.Repaired():
		m.follow(func(rt *live.Runtime) error { return rt.Reidentify(ctx) })
	}
}

// follow notes a move in the background, where it can wait for a lock, and then starts the monitor anew.
func (m *monitor) follow(note func(*live.Runtime) error) {
	m.checkout.busy.Store(true)
	m.tasks.Go(func() {
		defer m.checkout.busy.Store(false)
		err := note(m.withoutLockLimit())
		m.failures.note("follow the checkout to its new place", nil, err)
		if err == nil {
			m.checkout.restart()
		}
	})
}
