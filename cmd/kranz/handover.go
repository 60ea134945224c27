package main

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"syscall"

	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/linux/proc"
)

// handOver has a runtime's own copy of kranz carry out the command line. For text
// output it replaces this process, and so returns only an error.
func (a *app) handOver(ctx context.Context, other *checkout.OtherBuild) error {
	if _, err := exec.LookPath(other.Program); err != nil {
		return fault.New(fault.RuntimeUnavailable, "%v, whose copy cannot be run: %v", other, err).WithHint("`kranz down --force` clears the runtime.")
	}
	if a.json {
		return a.relayJSON(ctx, other)
	}
	a.tellNow(other.Notice())
	return become(other.Rerun(ctx, a.args))
}

// relayJSON runs the copy, and adds the notice to the warnings of its first envelope.
func (a *app) relayJSON(ctx context.Context, other *checkout.OtherBuild) error {
	cmd := other.Rerun(ctx, a.args)
	cmd.Stdin = a.in
	cmd.Stderr = a.err.raw
	cmd.Cancel = func() error { return cmd.Process.Signal(signalOf(ctx)) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	output := bufio.NewReader(pipe)
	first, _ := output.ReadBytes('\n') // the copy's exit code says what became of the rest
	_, _ = a.out.raw.Write(other.Annotate(first))
	_, _ = io.Copy(a.out.raw, output)
	_ = pipe.Close()
	_ = cmd.Wait() // the state has it all
	return exitStatus(proc.ExitCode(cmd.ProcessState))
}
