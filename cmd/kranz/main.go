// Command kranz runs a development stack as systemd user units. Its commands
// parse, call package units and print; what they do is decided there.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"kranz/units/live"
)

func main() {
	// Most commands end before their heap has reached the 16 MB at which this begins to collect.
	debug.SetGCPercent(400)
	if len(os.Args) > 2 && os.Args[1] == "internal" {
		os.Exit(internal(os.Args[2:]))
	}
	live.DecodeQuickly()
	ctx := interruptible()
	a := newApp(os.Stdin, os.Stdout, os.Stderr)
	code := a.execute(ctx, os.Args[1:])
	if a.deferredInterrupt.Load() {
		code = exitBySignal(syscall.SIGINT) // the script that ran it was meant to end too
	}
	if sig := signalOf(ctx); sig != 0 && code == exitBySignal(sig) {
		dieBy(sig)
	}
	os.Exit(code)
}

// interruption is the cause of a context that a signal ended.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return i.signal.String() }
func (interruption) Unwrap() error   { return context.Canceled }

// interruptible returns a context that the first signal ends. A second one ends the
// process, unless a command listens for it through secondInterrupt.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		sig := <-signals
		signal.Stop(signals)
		cancel(interruption{sig.(syscall.Signal)})
	}()
	return ctx
}

// signalOf returns the signal that ended ctx, or 0.
func signalOf(ctx context.Context) syscall.Signal {
	i, _ := errors.AsType[interruption](context.Cause(ctx))
	return i.signal
}

func exitBySignal(sig syscall.Signal) int { return 128 + int(sig) }

// dieBy ends the process by a signal, which tells a calling shell to end its loop or script too.
// It returns if the process was started with that signal ignored.
func dieBy(sig syscall.Signal) {
	signal.Reset(sig)
	if syscall.Kill(os.Getpid(), sig) == nil {
		time.Sleep(100 * time.Millisecond) // another thread may be the one to take it
	}
}
