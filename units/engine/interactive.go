package engine

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/linux/terminal"
	"kranz/units/record"
)

// Terminal is the files of a terminal that an interactive action may take over.
type Terminal struct{ In, Out, Err *os.File }

// runInteractive runs an action that beginAction has opened, as a child of this
// process: a login session may not move a process into a unit.
func (e *Engine) runInteractive(a *config.Action, run int, lent *Terminal) error {
	key := record.ActionTarget(a).Key()
	ctx, end := context.WithCancel(context.Background())
	defer end()
	if a.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, a.Timeout)
		defer cancel()
	}
	go func() {
		defer end()
		e.awaitCancel(ctx, key, run)
	}()
	cmd, err := e.interactiveCommand(ctx, key, run)
	if err == nil {
		err = terminal.Lend(cmd, lent.In, lent.Out, lent.Err)
	}

	var event record.Event
	if cmd == nil || cmd.ProcessState == nil {
		event = record.StartRefused{Cause: record.Cause{Type: record.StartFailed, Message: "could not be started: " + err.Error()}}
	} else {
		event = childEnded(cmd.ProcessState, errors.Is(ctx.Err(), context.DeadlineExceeded))
	}
	if !e.Record(key).InRun(run) {
		return nil // a down has closed it
	}
	_, err = e.Fire(context.Background(), key, event)
	return err
}

// childEnded says of an interactive action what the hooks say of a unit.
func childEnded(child *os.ProcessState, expired bool) record.UnitEnded {
	e := record.Ending{At: time.Now().Round(0), Code: proc.ExitCode(child)}
	if status, ok := child.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		e.Signal = unix.SignalName(status.Signal())
		e.Requested = status.Signal() == syscall.SIGINT
	}
	if expired {
		e.Result = record.ResultTimeout
	}
	return record.UnitEnded{Ending: e, PID: child.Pid()}
}

func (e *Engine) interactiveCommand(ctx context.Context, key string, run int) (*exec.Cmd, error) {
	spec, err := e.Spec(key)
	if err != nil {
		return nil, err
	}
	cmd, _, err := command.ForRun(ctx, e.Runtime, spec, spec.Command, run)
	if err != nil {
		return nil, err
	}
	// The terminal is this caller's, and not that of whoever created the runtime.
	cmd.Env = command.With(cmd.Env, "TERM", os.Getenv("TERM"))
	return cmd, nil
}

// awaitCancel returns once someone has asked an interactive run to end, or ctx or the runtime has ended.
func (e *Engine) awaitCancel(ctx context.Context, key string, run int) {
	_ = e.AwaitRecord(ctx, key, func() (bool, time.Duration, error) { // any end of the wait ends the run
		r := e.Record(key)
		// Nothing wakes this when a runtime is cleared by force.
		return !r.InRun(run) || r.State == record.Stopping, time.Second, nil
	})
}

// cancelInteractive has an interactive run ended by its client, which alone knows its processes.
func (e *Engine) cancelInteractive(ctx context.Context, r *record.Record) error {
	key := r.Target.Key()
	if _, err := e.Fire(ctx, key, record.StopRequested{By: e.caller.Author}); err != nil {
		return err
	}
	silent := fault.New(fault.InteractiveAction, "%s runs on a terminal whose kranz, process %d, does not answer", r.Target, r.ClientPID).
		WithHint("If it is suspended, the action ends when you resume it.")
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Second, silent)
	defer cancel()
	return e.AwaitRecord(ctx, key, func() (bool, time.Duration, error) {
		return !e.Record(key).InRun(r.Run.Number) || !proc.Alive(r.ClientPID), 200 * time.Millisecond, nil
	})
}
