package main

import (
	"context"
	"fmt"
	"time"
)

// waitLimit bounds every command and every wait.
var waitLimit = 5 * time.Minute

// settle keeps the tail of one step out of the time of the next.
const settle = time.Second

// trial is the context of one experiment. Its first failure ends it. Every later step then
// returns at once and the rows are dropped, so an experiment need not check each step.
type trial struct {
	context.Context
	cancel context.CancelCauseFunc
}

func newTrial(ctx context.Context) trial {
	ctx, cancel := context.WithCancelCause(ctx)
	return trial{ctx, cancel}
}

// ok ends the trial unless err is nil, and reports whether it goes on.
func (t trial) ok(err error) bool {
	if err != nil {
		t.cancel(err)
	}
	return t.Err() == nil
}

func since(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

// poll asks until the answer is yes.
func (s *stack) poll(what string, done func() bool) {
	for begun := time.Now(); s.trial.Err() == nil && !done(); time.Sleep(2 * time.Millisecond) {
		if time.Since(begun) > waitLimit {
			s.ok(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// interleave gives each item one turn per round, and begins each round with
// the next item, so that drift in the machine's speed falls on all alike.
func interleave[T any](rounds int, items []T, turn func(T)) {
	for round := range rounds {
		for i := range items {
			turn(items[(round+i)%len(items)])
		}
	}
}
