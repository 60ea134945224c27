package units

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
	"kranz/units/terminal"
)

// Terminal is the files of a terminal that an interactive action may take over.
type Terminal struct{ In, Out, Err *os.File }

// runInteractive runs an action that beginAction has opened, as a child of this
// process: a login session may not move a process into a unit.
func (p *Project) runInteractive(rt *live.Runtime, a *config.Action, run int, lent *Terminal) error {
	t := state.ActionTarget(a)
	ctx, end := context.WithCancel(context.Background())
	defer end()
	if a.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, a.Timeout)
		defer cancel()
	}
	go func() {
		defer end()
		awaitCancel(ctx, rt, t.Key(), run)
	}()
	cmd, err := interactiveCommand(ctx, rt, t, run)
	if err == nil {
		err = terminal.Lend(cmd, lent.In, lent.Out, lent.Err)
	}
	_, err = rt.Update(t.Key(), func(r *live.Record) error {
		switch {
		case !r.InRun(run):
			return nil
		case cmd == nil || cmd.ProcessState == nil:
			return rt.Fail(r, &state.Cause{Type: state.StartFailed, Message: "could not be started: " + err.Error()})
		}
		return rt.EndChild(r, cmd.ProcessState, errors.Is(ctx.Err(), context.DeadlineExceeded), a.Timeout)
	})
	return err
}

func interactiveCommand(ctx context.Context, rt *live.Runtime, t Target, run int) (*exec.Cmd, error) {
	spec, err := rt.Spec(t.Key())
	if err != nil {
		return nil, err
	}
	env, _, err := rt.Environment(spec, spec.Command.Context, t, run)
	if err != nil {
		return nil, err
	}
	argv := spec.Command.Exec()
	program, err := live.LookPath(argv[0], spec.Command.Dir, env)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	// The terminal is this caller's, and not that of whoever created the runtime.
	cmd.Dir, cmd.Env = spec.Command.Dir, append(env, "TERM="+os.Getenv("TERM"))
	return cmd, nil
}

// awaitCancel returns once someone has asked an interactive run to end, or ctx or the runtime has ended.
func awaitCancel(ctx context.Context, rt *live.Runtime, key string, run int) {
	_ = rt.TargetBell(key).Await(ctx, func() (bool, time.Duration, error) { // any end of the wait ends the run
		r := rt.Record(key)
		// No bell rings when a runtime is cleared by force.
		return !r.InRun(run) || r.Stopping, time.Second, nil
	})
}

// cancelInteractive has an interactive run ended by its client, which alone knows its processes.
func cancelInteractive(ctx context.Context, rt *live.Runtime, seen *live.Record) error {
	key, run := seen.Target.Key(), seen.Run.Number
	if _, err := rt.Update(key, func(r *live.Record) error {
		r.Stopping = r.Stopping || r.InRun(run)
		return nil
	}); err != nil {
		return err
	}
	silent := Errorf("interactive_action", "%s runs on a terminal whose kranz, process %d, does not answer", seen.Target, seen.ClientPID).
		WithHint("If it is suspended, the action ends when you resume it.")
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Second, silent)
	defer cancel()
	return rt.TargetBell(key).Await(ctx, func() (bool, time.Duration, error) {
		return !rt.Record(key).InRun(run) || syscall.Kill(seen.ClientPID, 0) != nil, 200 * time.Millisecond, nil
	})
}
