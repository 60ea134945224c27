package checkout

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"kranz/units/command"
	"kranz/units/fault"
)

// CommandOf builds a caller's command in the context of an owner.
func (c *Checkout) CommandOf(ctx context.Context, owner string, words []string) (*exec.Cmd, error) {
	environment, err := c.ServiceEnvironment(ctx, owner)
	if err != nil {
		return nil, err
	}
	cmd, err := environment.Command(words)
	if missing, ok := errors.AsType[*command.ProgramError](err); ok {
		return nil, fault.New(fault.OperationFailed, "%v", err).WithHint("The command runs in %s, with the project's PATH.", missing.Dir)
	}
	return cmd, err
}

// RunCaptured is command.RunCaptured with the project's secrets.
func (c *Checkout) RunCaptured(ctx context.Context, cmd *exec.Cmd, limit time.Duration) (command.Captured, error) {
	project, err := c.Config(ctx)
	if err != nil {
		return command.Captured{}, err
	}
	return command.RunCaptured(ctx, project, cmd, limit)
}
