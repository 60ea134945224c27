package environ

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"kranz/translate/config"
)

const (
	// valueTimeout is Process Compose's, for env_cmds. An env_command may have tools to install first.
	valueTimeout = 10 * time.Second
	layerTimeout = 2 * time.Minute
	// outputPatience bounds the wait for a background process that keeps a command's output open.
	outputPatience = 100 * time.Millisecond
)

// CommandError is the failure of an environment's command. Its text has no secret that the command was given or printed.
type CommandError struct {
	Command *config.EnvCommand
	Err     error
}

func (e *CommandError) Error() string {
	if e.Command.Optional() {
		return fmt.Sprintf("env_cmds does not set %s: %v", e.Command.Name, e.Err)
	}
	return fmt.Sprintf("env_command failed: %v", e.Err)
}

func (e *CommandError) Unwrap() error { return e.Err }

// Outputs holds what the commands of environments have set. Loading and Resolve
// run none: whoever needs an environment runs its commands first, and resolves what Fill returns.
type Outputs map[string][]config.Var

// Set records what a command has set.
func (o Outputs) Set(c *config.EnvCommand, vars []config.Var) { o[c.Key()] = vars }

// Run runs the commands of layers that have not run yet. Each failure is a *CommandError.
func (o Outputs) Run(ctx context.Context, layers config.Environment, inherited []string, portEnv []config.Var) (failures []error) {
	for _, c := range layers.Commands() {
		if _, ran := o[c.Key()]; ran {
			continue
		}
		vars, err := RunCommand(ctx, c, inherited, portEnv)
		o.Set(c, vars)
		if err != nil {
			failures = append(failures, &CommandError{c, err})
		}
	}
	return failures
}

// Fill returns layers for Resolve, with what each command has set in its place.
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

// RunCommand runs one command of an environment, with no input and no terminal, and returns what it sets.
// Of the processes that it starts, only a daemon outlives it.
func RunCommand(ctx context.Context, c *config.EnvCommand, inherited []string, portEnv []config.Var) ([]config.Var, error) {
	env, err := Resolve(c.Sees, append(slices.Clip(inherited), "PWD="+c.Dir), portEnv)
	if err != nil {
		return nil, err
	}
	timeout := layerTimeout
	if c.Optional() {
		timeout = valueTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("its command took more than %s", timeout))
	defer cancel()
	// sh looks for the shell on the PATH in env, where exec would use this process's.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `exec "$0" -c "$1"`, c.Shell, c.Script)
	stdout := head{limit: config.MaxFileSize + 1}
	stderr := head{limit: config.MaxFileSize}
	cmd.Dir = c.Dir
	cmd.Env = env
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = outputPatience
	err = cmd.Run()
	interruption := context.Cause(ctx)
	if cmd.Process != nil {
		endSession(cmd.Process.Pid)
	}

	vars, parseErr := parseOutput(c, stdout.data, env)
	switch {
	case interruption != nil:
		return nil, interruption
	case cmd.Process == nil && absent(err, false):
		return nil, fmt.Errorf("its directory %s does not exist", c.Dir)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		known := config.Project{Secrets: Secrets(slices.Concat(Split(env), vars))}
		reason := lastWords(known.Mask(colours().ReplaceAllString(string(stderr.data), "")))
		return nil, errors.New(strings.TrimSuffix(fmt.Sprintf("%v: %s", err, reason), ": "))
	case parseErr != nil:
		return nil, parseErr
	}
	return vars, nil
}

// Split returns the names and values of NAME=VALUE entries.
func Split(entries []string) []config.Var {
	var vars []config.Var
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			vars = append(vars, config.Var{Name: name, Value: value})
		}
	}
	return vars
}

// Secrets returns the values of those variables that must not be shown.
func Secrets(vars []config.Var) []string {
	var secrets []string
	for _, v := range vars {
		if v.Value != "" && config.IsSecret(v.Name, v.Value) {
			secrets = append(secrets, v.Value)
		}
	}
	return secrets
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// lastWords returns the end of what a command wrote to stderr, as one line.
func lastWords(stderr string) string {
	const mostLines, mostRunes = 5, 600
	lines := strings.Split(stderr, "\n")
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
