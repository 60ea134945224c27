package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"kranz/units"
	"kranz/units/assess"
	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/plan"
)

// The exit codes of a command that never ran, as shells have them.
const cannotExecute, notFound exitStatus = 126, 127

func (a *app) execCommand() *cobra.Command {
	var names, words []string
	var up bool
	cmd := &cobra.Command{
		Use:   "exec [SERVICE] -- COMMAND...",
		Short: "Run a command in a service's directory and environment",
		Long: `Run a command on this terminal, in a service's directory and environment, and
exit with its code. With no service it gets the project's defaults and ports.
One word that names no program is shell text.

--up first starts the service with its dependencies, or everything, and waits.
Afterwards it stops only what it started, also when it is interrupted.`,
		Example: `  kranz exec api -- python3 manage.py shell
  kranz exec db -- 'psql -h localhost -p $PORT'
  kranz exec --up api -- pytest -x   # for a Makefile or CI`,
		PreRunE: func(cmd *cobra.Command, args []string) error {
			names, words = splitAtDash(cmd, args)
			switch {
			case slices.Contains(names, ""): // as from a variable that is not set
				return misuse(cmd, fault.InvalidArguments, "exec takes one service or none, not ''")
			case !up && (cmd.Flags().Changed("wait") || cmd.Flags().Changed("confirm")):
				return fault.New(fault.InvalidArguments, "--wait and --confirm need --up").WithHint("Without it, exec starts nothing.")
			}
			return a.textOnly("exec")
		},
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			if up {
				return a.execWithServices(ctx, p, names, words)
			}
			cmd, err := a.usersCommand(ctx, p, optional(names), words)
			if err != nil {
				return err
			}
			return a.cannotExecute(cmd, become(cmd))
		}),
	}
	cmd.Flags().BoolVar(&up, "up", false, "start what is missing first, and stop it afterwards")
	cmd.Flags().Var(durationValue(&a.wait), "wait", "with --up, wait at most `DURATION` for readiness (default 2m)")
	return a.withConfirm(cmd)
}

// usersCommand returns the user's command, once all that kranz has to say has been printed.
func (a *app) usersCommand(ctx context.Context, p *units.Project, service string, words []string) (*exec.Cmd, error) {
	cmd, err := p.CommandOf(ctx, service, words)
	if missing, ok := errors.AsType[*command.ProgramError](err); ok {
		status := notFound
		if missing.Exists {
			status = cannotExecute
		}
		return nil, a.neverRan(status, err)
	}
	if err != nil {
		return nil, err
	}
	return cmd, cmp.Or(a.flush(), ctx.Err())
}

func (a *app) neverRan(status exitStatus, reason error) error {
	a.printFailure(units.Explain(reason))
	return status
}

func (a *app) cannotExecute(cmd *exec.Cmd, reason error) error {
	failure := fault.New(fault.OperationFailed, "cannot execute %s: %v", cmd.Args[0], reason)
	if errors.Is(reason, syscall.ENOEXEC) {
		failure = failure.WithHint("A script needs a first line such as #!/bin/sh.")
	}
	return a.neverRan(cannotExecute, failure)
}

// execWithServices runs the command as a child, between the start of what it needs and the stop of that.
func (a *app) execWithServices(ctx context.Context, p *units.Project, names, words []string) (err error) {
	request := plan.Request{Verb: plan.Up, Selectors: names, NoRestart: true, ForExec: true, Confirmed: a.confirmed}
	// No signal may end this process before it has cleaned up, or has been told to kill.
	signals, stop := catchSignals()
	defer stop()
	use, err := p.BeginExec(ctx, request)
	if err != nil {
		return err
	}
	defer func() { err = a.cleanUp(ctx, use, err) }()

	outcome, err := a.apply(ctx, p, request)
	if err == nil {
		_, err = a.awaitReady(ctx, p, outcome)
	}
	if ctx.Err() != nil {
		return exitStatus(exitBySignal(signalOf(ctx)))
	}
	if failure, ok := errors.AsType[*units.Error](err); ok && failure.Code == fault.WaitTimeout {
		failure.Hint = fault.Literal("The command has not run, and what was started for it is stopped. --wait waits longer.")
	}
	if err != nil {
		return err
	}
	cmd, err := a.usersCommand(ctx, p, optional(names), words)
	if err != nil {
		return err
	}
	defer p.Attach(ctx)()
	cmd.Stdout = a.out.raw
	began := time.Now()
	err = a.runChild(cmd, signals)
	if err != nil && ctx.Err() == nil {
		printed, _ := p.PrintedSince(ctx, began, false) // the command's failure is the answer, with or without them
		printLines(a.err, assess.PrintedText(printed, time.Now()))
		_ = a.flush()
	}
	return err
}

// catchSignals takes those that would end this process, to be passed on to a child.
func catchSignals() (_ <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals, func() { signal.Stop(signals) }
}

// cleanUp stops what was started for the command. If that fails, the command's own failure still gives the exit code.
func (a *app) cleanUp(ctx context.Context, use *units.Exec, ended error) error {
	ctx = context.WithoutCancel(ctx)
	// Only presses from now on count, since the earlier ones were meant for the command.
	first, stopNotifying := signal.NotifyContext(ctx, syscall.SIGINT)
	defer stopNotifying()
	defer context.AfterFunc(first, func() { a.tellNow(stillStopping) })()
	kill, stopListening := secondInterrupt(first)
	defer stopListening()
	err := use.End(ctx, kill)
	if err == nil || ended == nil {
		return cmp.Or(ended, err)
	}
	a.warn("not all that was started has been stopped: " + units.Explain(err).Message)
	return ended
}

// runChild passes signals on to the command, and returns how it ended.
func (a *app) runChild(cmd *exec.Cmd, signals <-chan os.Signal) error {
	cmd.Stdin = a.in
	cmd.Stderr = a.err.raw
	if err := cmd.Start(); err != nil {
		return a.cannotExecute(cmd, errors.Unwrap(err))
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the state has it all
	}()
	for {
		select {
		case sig := <-signals:
			// What the keyboard sends reaches the whole foreground group, and so the command too.
			if typed := sig == syscall.SIGINT || sig == syscall.SIGQUIT; !typed || !inForeground() {
				_ = cmd.Process.Signal(sig) // it may have ended meanwhile
			}
		case <-ended:
			if cmd.ProcessState.Success() {
				return nil
			}
			return exitStatus(proc.ExitCode(cmd.ProcessState))
		}
	}
}

// inForeground reports whether this process gets the signals of a terminal's keys.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close() //nolint:errcheck // it is only asked
	group, err := unix.IoctlGetUint32(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}
