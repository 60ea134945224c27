package command

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/lists"
)

const (
	// valueTimeout is Process Compose's, for env_cmds. An env_command may have tools to install first.
	valueTimeout = 10 * time.Second
	layerTimeout = 2 * time.Minute
	// sessionGrace is how long what a command leaves behind has to become a daemon, and then to act on SIGTERM.
	sessionGrace = 500 * time.Millisecond
)

// EnvError is the failure of an environment's command. Its text has no secret that the command was given or printed.
type EnvError struct {
	Command *config.EnvCommand
	Err     error
}

func (e *EnvError) Error() string {
	if e.Command.Optional() {
		return fmt.Sprintf("env_cmds does not set %s: %v", e.Command.Name, e.Err)
	}
	return fmt.Sprintf("env_command failed: %v", e.Err)
}

// EnvFault words an *EnvError for the user, and returns any other error as it is.
func EnvFault(project *config.Project, err error) error {
	failure, ok := errors.AsType[*EnvError](err)
	if !ok {
		return err
	}
	return fault.New(fault.OperationFailed, "%s", project.Mask(err.Error())).
		WithHint("%s", project.Mask("It is `"+strings.TrimSpace(failure.Command.Script)+"`, and runs in "+failure.Command.Dir+"."))
}

// Outputs holds what the commands of environments have set. Loading and environ.Resolve
// run none: whoever needs an environment runs its commands first, and resolves what Fill returns.
type Outputs map[string][]config.Var

// RunAndFill is Fill for a call that has no runtime to store outputs in. It first runs
// the commands that have not run yet, and warns of those that fail and are optional.
func (o Outputs) RunAndFill(ctx context.Context, project *config.Project, layers config.Environment, inherited []string, warn fault.Warn) (config.Environment, error) {
	for _, c := range layers.Commands() {
		if _, ran := o[c.Key()]; ran {
			continue
		}
		vars, err := runEnvCommand(ctx, c, inherited, project.PortEnv)
		o[c.Key()] = vars
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && c.Optional():
			warn.Print(project.Mask((&EnvError{c, err}).Error()))
		case err != nil:
			return nil, EnvFault(project, &EnvError{c, err})
		}
	}
	return o.Fill(layers), nil
}

// Fill returns layers for environ.Resolve, with what each command has set in its place.
func (o Outputs) Fill(layers config.Environment) config.Environment {
	filled := slices.Clone(layers)
	for i, layer := range layers {
		if layer.Command == nil {
			continue
		}
		filled[i] = config.EnvLayer{}
		for _, v := range o[layer.Command.Key()] {
			filled[i].Vars = append(filled[i].Vars, config.Var{Name: v.Name, Value: strings.ReplaceAll(v.Value, "$", "$$")})
		}
	}
	return filled
}

// runEnvCommand runs one command of an environment, with no input and no terminal, and returns what it sets.
// Of the processes that it starts, only a daemon outlives it.
func runEnvCommand(ctx context.Context, c *config.EnvCommand, inherited []string, portEnv []config.Var) ([]config.Var, error) {
	env, err := environ.Resolve(c.Sees, append(slices.Clip(inherited), "PWD="+c.Dir), portEnv)
	if err != nil {
		return nil, err
	}
	timeout := layerTimeout
	if c.Optional() {
		timeout = valueTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("its command took more than %s", timeout))
	defer cancel()
	cmd, err := unattended(ctx, c.Shell, c.Script, c.Dir, env)
	if err != nil {
		return nil, err
	}
	stdout := head{limit: config.MaxFileSize + 1}
	stderr := head{limit: config.MaxFileSize}
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return proc.KillGroup(cmd.Process.Pid) }
	err = cmd.Run()
	interruption := context.Cause(ctx)
	if cmd.Process != nil {
		proc.EndSession(cmd.Process.Pid, sessionGrace)
	}

	vars, parseErr := environ.ParseOutput(c, stdout.data, env)
	switch {
	case interruption != nil:
		return nil, interruption
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		printed := lists.Map(vars, func(v config.Var) string { return v.Name + "=" + v.Value })
		reason := stderrTail(plainLines(string(stderr.data), config.Project{}, append(env, printed...)))
		return nil, errors.New(strings.TrimSuffix(fmt.Sprintf("%v: %s", err, reason), ": "))
	case parseErr != nil:
		return nil, parseErr
	}
	return vars, nil
}

// stderrTail returns the end of what a command wrote to stderr, as one line.
func stderrTail(lines []string) string {
	const mostLines, mostRunes = 5, 600
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	words := strings.Fields(strings.Join(lines[max(0, len(lines)-mostLines):], " "))
	text := []rune(strings.Join(words, " "))
	if len(text) > mostRunes {
		return "…" + string(text[len(text)-mostRunes:])
	}
	return string(text)
}

// head keeps the start of what is written to it.
type head struct {
	data  []byte
	limit int
}

func (h *head) Write(p []byte) (int, error) {
	h.data = append(h.data, p[:min(len(p), h.limit-len(h.data))]...)
	return len(p), nil
}
