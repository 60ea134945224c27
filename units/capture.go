package units

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"kranz/units/assess"
	"kranz/units/command"
	"kranz/units/fault"
)

// ExecCaptured runs shell text as `kranz exec` does, in the context of a service or group, or for "" of the project.
// If it fails, printed has what the services have printed meanwhile.
func (p *Project) ExecCaptured(ctx context.Context, owner, text string, limit time.Duration) (ran Captured, printed []assess.Printed, err error) {
	cmd, err := p.commandOf(ctx, owner, []string{text})
	if err != nil {
		return ran, nil, err
	}
	began := time.Now()
	ran, err = p.RunCaptured(ctx, cmd, limit)
	if err == nil && ran.ExitCode != 0 {
		printed, _ = p.PrintedSince(ctx, began, false) // the command's failure is the answer, with or without them
	}
	return ran, printed, err
}

// commandOf builds a caller's command in the context of an owner.
func (p *Project) commandOf(ctx context.Context, owner string, words []string) (*exec.Cmd, error) {
	environment, err := p.ServiceEnvironment(ctx, owner)
	if err != nil {
		return nil, err
	}
	cmd, err := environment.Command(words)
	if missing, ok := errors.AsType[*command.ProgramError](err); ok {
		return nil, fault.New(fault.OperationFailed, "%v", err).WithHint("The command runs in %s, with the project's PATH.", missing.Dir)
	}
	return cmd, err
}

// Captured is how a command has ended, with the end of its output.
type Captured = command.Captured

// RunCaptured is command.RunCaptured with the project's secrets.
func (p *Project) RunCaptured(ctx context.Context, cmd *exec.Cmd, limit time.Duration) (Captured, error) {
	project, err := p.Config(ctx)
	if err != nil {
		return Captured{}, err
	}
	return command.RunCaptured(ctx, project, cmd, limit)
}
