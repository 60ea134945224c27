package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/assess"
	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/plan"
)

// The exit codes of a command that never ran, as shells have them.
const cannotExecute, notFound exitStatus = 126, 127

// execution is one `kranz exec`.
type execution struct {
	*app
	// service is empty for the project as a whole.
	service string
	words   []string
	up      bool
	request plan.Request
}

func (a *app) execCommand() *cobra.Command {
	x := &execution{app: a, request: plan.Request{Verb: plan.Up, NoRestart: true, ForExec: true}}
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
		Args:              x.parse,
		ValidArgsFunction: first(a.completeServices),
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			if x.up {
				return x.withServices(ctx, p)
			}
			return x.become(ctx, p)
		}),
	}
	cmd.Flags().BoolVar(&x.up, "up", false, "start what is missing first, and stop it afterwards")
	cmd.Flags().Var(durationValue(&a.wait), "wait", "with --up, wait at most `DURATION` for readiness (default 2m)")
	addConfirmFlag(cmd, &x.request)
	return cmd
}

func (x *execution) parse(cmd *cobra.Command, args []string) error {
	x.request.Selectors, x.words = splitAtDash(cmd, args)
	x.service = optional(x.request.Selectors)
	switch {
	case cmd.ArgsLenAtDash() < 0 && len(args) > 1:
		return fault.New(fault.MissingCommand, "exec needs -- before the command").
			WithHint("Did you mean `kranz exec %s -- %s`?", config.QuoteWords(args[:1]), config.QuoteWords(args[1:]))
	case len(x.words) == 0 || x.words[0] == "":
		return fault.New(fault.MissingCommand, "exec needs a command after --").WithHint("%s", helpHint(cmd, ""))
	case len(x.request.Selectors) > 1, len(x.request.Selectors) == 1 && x.service == "":
		return fault.New(fault.InvalidArguments, "exec takes one service or none, not %s", config.QuoteWords(x.request.Selectors)).WithHint("%s", helpHint(cmd, ""))
	case !x.up && (cmd.Flags().Changed("wait") || cmd.Flags().Changed("confirm")):
		return fault.New(fault.InvalidArguments, "--wait and --confirm need --up").WithHint("Without it, exec starts nothing.")
	}
	return x.textOnly("exec")
}

// command returns the user's command, once all that kranz has to say has been printed.
func (x *execution) command(ctx context.Context, p *units.Project) (*exec.Cmd, error) {
	environment, err := p.ServiceEnvironment(ctx, x.service)
	if err != nil {
		return nil, err
	}
	cmd, err := environment.Command(x.words)
	if missing, ok := errors.AsType[*command.ProgramError](err); ok {
		status := notFound
		if missing.Exists {
			status = cannotExecute
		}
		return nil, x.neverRan(status, fault.New(fault.OperationFailed, "%v", err).WithHint("The command runs in %s, with the project's PATH.", missing.Dir))
	}
	if err != nil {
		return nil, err
	}
	return cmd, cmp.Or(x.flush(), ctx.Err())
}

func (x *execution) neverRan(status exitStatus, reason error) error {
	x.printFailure(units.Explain(reason))
	return status
}

func (x *execution) cannotExecute(reason error) error {
	failure := fault.New(fault.OperationFailed, "cannot execute %s: %v", x.words[0], reason)
	if errors.Is(reason, syscall.ENOEXEC) {
		failure = failure.WithHint("A script needs a first line such as #!/bin/sh.")
	}
	return x.neverRan(cannotExecute, failure)
}

// become replaces this process with the command, which so has its terminal, signals and exit code.
func (x *execution) become(ctx context.Context, p *units.Project) error {
	cmd, err := x.command(ctx, p)
	if err != nil {
		return err
	}
	if err := os.Chdir(cmd.Dir); err != nil {
		return err
	}
	return x.cannotExecute(syscall.Exec(cmd.Path, cmd.Args, cmd.Env))
}

// withServices runs the command as a child, between the start of what it needs and the stop of that.
func (x *execution) withServices(ctx context.Context, p *units.Project) (err error) {
	// No signal may end this process before it has cleaned up, or has been told to kill.
	signals, stop := catchSignals()
	defer stop()
	use, err := p.BeginExec(ctx, x.request)
	if err != nil {
		return err
	}
	defer func() { err = x.cleanUp(ctx, use, err) }()

	outcome, err := x.apply(ctx, p, x.request)
	if err == nil {
		_, err = new(readyWait).await(ctx, x.app, p, outcome)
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
	cmd, err := x.command(ctx, p)
	if err != nil {
		return err
	}
	defer p.Attach(ctx)()
	cmd.Stdout = x.out.raw
	began := time.Now()
	err = x.runChild(cmd, signals)
	if err != nil && ctx.Err() == nil {
		printed, _ := p.PrintedSince(ctx, began, false) // the command's failure is the answer, with or without them
		printLines(x.err, assess.PrintedText(printed, time.Now()))
		_ = x.flush()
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
func (x *execution) cleanUp(ctx context.Context, use *units.Exec, ended error) error {
	ctx = context.WithoutCancel(ctx)
	// Only presses from now on count, since the earlier ones were meant for the command.
	first, stopNotifying := signal.NotifyContext(ctx, syscall.SIGINT)
	defer stopNotifying()
	defer context.AfterFunc(first, func() { x.tellNow(stillStopping) })()
	kill, stopListening := secondInterrupt(first)
	defer stopListening()
	err := use.End(ctx, kill)
	if err == nil || ended == nil {
		return cmp.Or(ended, err)
	}
	x.warn("not all that was started has been stopped: " + units.Explain(err).Message)
	return ended
}

// runChild passes signals on to the command, and returns how it ended.
func (x *execution) runChild(cmd *exec.Cmd, signals <-chan os.Signal) error {
	cmd.Stdin = x.in
	cmd.Stderr = x.err.raw
	if err := cmd.Start(); err != nil {
		return x.cannotExecute(errors.Unwrap(err))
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
			return statusOf(cmd.ProcessState)
		}
	}
}

// statusOf returns a child's exit code as a shell reports it.
func statusOf(child *os.ProcessState) exitStatus {
	if status := child.Sys().(syscall.WaitStatus); status.Signaled() {
		return exitStatus(exitBySignal(status.Signal()))
	}
	return exitStatus(child.ExitCode())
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
