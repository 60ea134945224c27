package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"kranz/units"
	"kranz/units/record"
)

// echoTime is how soon after a SIGINT another is taken for the same Ctrl+C. Wrappers
// such as npm pass on the signal that the terminal has already sent to us.
const echoTime = 200 * time.Millisecond

// stillStopping answers the first Ctrl+C.
const stillStopping = "still stopping; press Ctrl+C again to kill what is left"

// secondInterrupt returns a channel that the second Ctrl+C closes. The first is the
// one that ends ctx, and a third ends the process. Call stop when it no longer matters.
func secondInterrupt(ctx context.Context) (second <-chan struct{}, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT)
	var presses int
	var last time.Time
	if ctx.Err() != nil {
		presses, last = 1, time.Now()
	}
	closed := make(chan struct{})
	go func() {
		for range signals {
			if time.Since(last) <= echoTime {
				continue
			}
			presses++
			last = time.Now()
			switch presses {
			case 2:
				close(closed)
			case 3:
				dieBy(syscall.SIGINT)
			}
		}
	}()
	return closed, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// stopping runs a stop or a down, and shows its progress. Once that is under way, the first Ctrl+C
// does not end the wait, and the second one kills.
func (a *app) stopping(ctx context.Context, work func(context.Context, units.Controls) error) error {
	kill, stopListening := secondInterrupt(ctx)
	defer stopListening()
	working, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	progress := a.showProgress(record.UntilStopped)
	defer progress.end()
	defer context.AfterFunc(ctx, func() {
		if underWay := progress.services.Load() != nil; !underWay || signalOf(ctx) != syscall.SIGINT {
			cancel(context.Cause(ctx))
			return
		}
		a.deferredInterrupt.Store(true)
		progress.tell(stillStopping)
	})()
	return work(working, units.Controls{Progress: progress.report, Kill: kill})
}
