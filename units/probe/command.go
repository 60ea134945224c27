package probe

import (
	"context"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

func (t Target) execute(ctx context.Context) error {
	cmd, err := t.Command(ctx)
	if err != nil {
		return Fail(LaunchFailed, oneLine(err.Error()))
	}
	output := tail{masker: t.Masker}
	cmd.Stdout = &output
	cmd.Stderr = &output
	proc.EndTreeOnCancel(cmd, "KRANZ_PROBE", 0)
	if err := cmd.Start(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return Fail(LaunchFailed, oneLine(err.Error()))
	}
	err = cmd.Wait()
	// Background jobs would pile up, one per attempt. A daemon that the command
	// started on purpose has left the group.
	_ = proc.KillGroup(cmd.Process.Pid)
	if cmd.ProcessState == nil {
		return Fail(LaunchFailed, err.Error())
	}

	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case cmd.ProcessState.Success():
		return nil
	case status.Exited():
		return &Failure{Reason: ExitCode, Detail: output.String(), ExitCode: status.ExitStatus()}
	case ctx.Err() != nil:
		return Fail(classify(ctx.Err()).Reason, output.String())
	}
	return Fail(Signal, strings.TrimSpace(unix.SignalName(status.Signal())+" "+output.String()))
}

func (t Target) getenv(name string) string {
	for _, entry := range slices.Backward(t.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
