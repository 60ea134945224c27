package main

import (
	"context"
	"fmt"
	"time"
)

const (
	// waitLimit bounds every command and every wait.
	waitLimit = 5 * time.Minute
	// settle keeps the tail of one step out of the time of the next.
	settle = time.Second
)

func since(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

// poll asks until the answer is yes or an error.
func poll(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx, 2*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// interleave gives each item one turn per round, and begins each round with
// the next item, so that drift in the machine's speed falls on all alike.
func interleave[T any](rounds int, items []T, turn func(T) error) error {
	for round := range rounds {
		for i := range items {
			if err := turn(items[(round+i)%len(items)]); err != nil {
				return err
			}
		}
	}
	return nil
}
