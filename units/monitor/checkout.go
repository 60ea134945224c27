package monitor

import (
	"context"
	"log"
	"os"
	"sync/atomic"

	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/place"
)

// checkoutWatch notices that the checkout has been moved, or that git has removed its worktree.
type checkoutWatch struct {
	// restart ends this monitor. The next one has the new paths in its probes and watches.
	restart context.CancelFunc
	// busy is set while a move is being noted, and for good once a down has been asked for.
	busy atomic.Bool
}

// watchCheckout makes the checkout the working directory, where it can be found again after
// a move. The context that it returns ends when the monitor has to start anew.
func watchCheckout(ctx context.Context, rt *live.Runtime) (context.Context, *checkoutWatch) {
	_ = os.Chdir(rt.Directory) // if it is gone, a command in its new place says where that is
	ctx, restart := context.WithCancel(ctx)
	return ctx, &checkoutWatch{restart: restart}
}

// checkCheckout costs one stat while nothing has happened, and two in a linked worktree.
func (m *monitor) checkCheckout(ctx context.Context) {
	w, rt := m.checkout, m.rt
	if w.busy.Load() {
		return
	}
	removed := rt.Worktree.Removed()
	if !removed && place.Identify(rt.Directory) == rt.Identity {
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
		w.busy.Store(true)
		m.tasks.Go(func() {
			defer w.busy.Store(false)
			err := m.patient().Follow(ctx, to)
			report(err)
			if err == nil {
				w.restart()
			}
		})
	case removed:
		w.busy.Store(true)
		log.Printf("git has removed the worktree %s, so the runtime goes down", rt.Worktree.Root)
		m.withEngine(func(e *engine.Engine) error {
			err := e.EndOrphan(ctx)
			w.busy.Store(err == nil)
			return err
		})
	}
}
