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
	listening, stop := context.WithCancel(context.Background())
	// pressed waits out the echoes of the last Ctrl+C, and then for the next.
	pressed := func() bool {
		for last := time.Now(); ; {
			select {
			case <-listening.Done():
				return false
			case <-signals:
			}
			if time.Since(last) > echoTime {
				return true
			}
		}
	}
	closed := make(chan struct{})
	go func() {
		defer signal.Stop(signals)
		select {
		case <-listening.Done():
			return
		case <-ctx.Done():
		}
		select {
		case <-signals: // the first one, if it came after Notify
		default:
		}
		if !pressed() {
			return
		}
		close(closed)
		if pressed() {
			dieBy(syscall.SIGINT)
		}
	}()
	return closed, stop
}

// stopWork is a stop or a down. It reports its progress, and kills what is left once kill is closed.
type stopWork func(ctx context.Context, report func([]units.Service), kill <-chan struct{}) error

// stopping is withProgress for a stop or a down. Once that is under way, the first Ctrl+C
// does not end the wait, and the second one kills.
func (a *app) stopping(ctx context.Context, work stopWork) error {
	kill, stopListening := secondInterrupt(ctx)
	defer stopListening()
	working, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	var err error
	progress := make(chan []units.Service)
	go func() {
		defer close(progress)
		err = work(working, func(services []units.Service) { progress <- services }, kill)
	}()

	underWay := false
	// watch shows the progress until the work is done, or fails if it is interrupted first.
	watch := func(interrupted <-chan struct{}) error {
		return a.withProgress(record.UntilStopped, func(show func([]units.Service)) error {
			for {
				select {
				case <-interrupted:
					return context.Cause(ctx)
				case services, more := <-progress:
					if !more {
						return nil
					}
					underWay = true
					if show != nil {
						show(services)
					}
				}
			}
		})
	}
	interruption := watch(ctx.Done())
	switch {
	case interruption == nil:
		return err
	case underWay && signalOf(ctx) == syscall.SIGINT:
		a.deferredInterrupt = true
		a.tellNow(stillStopping)
	default:
		cancel(interruption)
	}
	_ = watch(nil) // nothing interrupts it
	return err
}
