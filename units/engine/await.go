package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Goal is what Await waits for.
type Goal struct {
	Services  []string
	Condition record.Condition
	// OfStart says that the services have just been asked to start, so that one which is stopped has failed to.
	OfStart bool
	// Endless has the wait go on whatever runs or ends, until one of the services can no longer be run.
	Endless bool
}

// Awaited is how far some services are from a goal.
type Awaited struct {
	// Snapshot is nil if the wait ended before the first look.
	Snapshot *Snapshot
	// Unmet have not reached the goal, and Culprits are why some never will.
	Unmet, Culprits []*plan.Service
	// Blocked is the one that the first culprit keeps from the goal.
	Blocked *plan.Service
	// Removed names those that are no longer in the configuration.
	Removed []string
}

// Await looks at the runtime after each change, until the goal is met or cannot
// be. It returns the last look even with an error. Progress may be nil.
func (e *Engine) Await(ctx context.Context, g Goal, progress func(*Snapshot)) (Awaited, error) {
	e.awaitMonitorCaughtUp(ctx)
	e.SyncWatches(ctx)
	began := time.Now()
	var last Awaited
	err := e.Watch(ctx, func(snap *Snapshot) (done bool, again time.Duration) {
		last, again = g.judge(snap, began)
		if len(last.Removed) > 0 {
			return true, 0
		}
		if progress != nil {
			progress(snap)
		}
		// In a runtime that is ending, how it ends is the answer.
		if (len(last.Unmet) > 0 || g.Condition == record.UntilReady) && (e.Closing() || snap.Exit() != nil) {
			return false, again
		}
		return len(last.Unmet) == 0 || len(last.Culprits) > 0, again
	})
	return last, err
}

func (g Goal) judge(snap *Snapshot, began time.Time) (a Awaited, again time.Duration) {
	a.Snapshot = snap
	for _, name := range g.Services {
		s := snap.Service(name)
		if s == nil {
			if g.Condition != record.UntilStopped && !g.Endless {
				a.Removed = append(a.Removed, name)
			}
			continue
		}
		prospect := s.Record.Meets(g.Condition)
		if g.OfStart {
			prospect = s.Record.Started()
		}
		if prospect == record.Met && !g.Endless {
			continue
		}
		a.Unmet = append(a.Unmet, s)
		if g.Endless && s.Record.Live() {
			continue // how it ends is for its availability rules to deal with
		}
		culprit, after := g.culprit(snap, s, prospect, began)
		again = sooner(again, after)
		if culprit != nil && !slices.Contains(a.Culprits, culprit) {
			a.Culprits = append(a.Culprits, culprit)
			a.Blocked = cmp.Or(a.Blocked, s)
		}
	}
	return a, again
}

// culprit returns the service to blame if s cannot reach the goal any more, or else when to ask again.
func (g Goal) culprit(snap *Snapshot, s *plan.Service, prospect record.Prospect, began time.Time) (culprit *plan.Service, again time.Duration) {
	restartedByHand := s.Record.State == record.Stopped && snap.betweenRuns(s.Record)
	if prospect == record.Never && !restartedByHand {
		return s, 0
	}
	if g.Condition == record.UntilStopped || g.Condition == record.UntilUnhealthy {
		return nil, 0
	}
	for _, link := range snap.Chain(s) {
		stuck, after := link.Record.Stuck(live.OnPresentClock(began), time.Now(), g.OfStart)
		if stuck {
			return link, 0
		}
		again = sooner(again, after)
	}
	return nil, again
}
