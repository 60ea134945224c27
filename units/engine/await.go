package engine

import (
	"context"
	"slices"
	"time"

	"kranz/units/plan"
	"kranz/units/record"
)

// Goal is what Await waits for.
type Goal struct {
	Services  []string
	Condition record.Condition
	// OfStart says that the services have just been asked to start, so that one which is stopped has failed to.
	OfStart bool
}

// Awaited is how far some services are from a goal.
type Awaited struct {
	// Snapshot is nil if the wait ended before the first look.
	Snapshot *Snapshot
	// Unmet have not reached the goal, and Culprits are why some never will.
	Unmet, Culprits []*plan.Service
	// Removed names those that are no longer in the configuration.
	Removed []string
}

// Await looks at the runtime after each change, until the goal is met or cannot
// be. It returns the last look even with an error. Progress may be nil.
func (e *Engine) Await(ctx context.Context, g Goal, progress func(*Snapshot)) (Awaited, error) {
	ctx, stop := e.WatchLocks(ctx, false)
	defer stop()
	var last Awaited
	err := e.Watch(ctx, func(snap *Snapshot) (done bool, again time.Duration) {
		last, again = g.judge(snap)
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

func (g Goal) judge(snap *Snapshot) (a Awaited, again time.Duration) {
	a.Snapshot = snap
	for _, name := range g.Services {
		s := snap.Service(name)
		if s == nil {
			if g.Condition != record.UntilStopped {
				a.Removed = append(a.Removed, name)
			}
			continue
		}
		verdict := s.Record.Meets(g.Condition)
		if g.OfStart {
			var after time.Duration
			verdict, after = s.Record.Started(time.Now())
			again = sooner(again, after)
		}
		if verdict == record.Met {
			continue
		}
		a.Unmet = append(a.Unmet, s)
		if culprit := g.culprit(snap, s, verdict); culprit != nil && !slices.Contains(a.Culprits, culprit) {
			a.Culprits = append(a.Culprits, culprit)
		}
	}
	return a, again
}

// culprit returns the service to blame if s cannot reach the goal any more, or nil.
func (g Goal) culprit(snap *Snapshot, s *plan.Service, verdict record.Verdict) *plan.Service {
	restartedByHand := s.Record.State == record.Stopped && snap.betweenRuns(s.Record)
	if verdict == record.Hopeless && !restartedByHand {
		return s
	}
	for _, link := range snap.Chain(s) {
		if g.OfStart && link.Record.CrashLooping() {
			return link
		}
	}
	return nil
}
