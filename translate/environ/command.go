package environ

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"kranz/translate/config"
)

const (
	commandTimeout = 10 * time.Second
	// outputPatience bounds the wait for a background process that keeps a command's output open.
	outputPatience = 100 * time.Millisecond
)

// Outputs holds what the commands of environments have set, by command. Loading
// and Resolve run none: a start makes one Outputs, calls Run for all that it
// starts, and hands it to their launchers, as JSON, for Fill.
type Outputs map[string][]config.Var

func outputKey(c *config.EnvCommand) string {
	return fmt.Sprintf("%q", []string{c.Dir, c.Name, c.Script})
}

// Run runs the commands of layers that have not run yet. As in Process Compose,
// one that fails leaves its variable alone, so the failures are warnings.
func (o Outputs) Run(ctx context.Context, layers config.Environment, inherited []string, portEnv []config.Var) (failures []error) {
	for _, layer := range layers {
		c := layer.Command
		if c == nil {
			continue
		}
		key := outputKey(c)
		if _, ran := o[key]; ran {
			continue
		}
		value, err := output(ctx, c, inherited, portEnv)
		if err != nil {
			o[key] = nil
			failures = append(failures, fmt.Errorf("env_cmds does not set %s: %w", c.Name, err))
			continue
		}
		o[key] = []config.Var{{Name: c.Name, Value: value}}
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
		for _, v := range o[outputKey(layer.Command)] {
			filled[i].Vars = append(filled[i].Vars, config.Var{Name: v.Name, Value: strings.ReplaceAll(v.Value, "$", "$$")})
		}
	}
	return filled
}

func output(ctx context.Context, c *config.EnvCommand, inherited []string, portEnv []config.Var) (string, error) {
	layers := config.Environment{{Ports: true, Pinned: true}}
	for _, path := range c.Dotenvs {
		layers = append(layers, config.EnvLayer{File: path, Adjacent: true})
	}
	env, err := Resolve(layers, inherited, portEnv)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("its command took more than %s", commandTimeout))
	defer cancel()
	// sh looks for the shell on the PATH in env, where exec would use this process's.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `exec "$0" -c "$1"`, c.Shell, c.Script)
	stdout, stderr := head{limit: maxValue}, head{limit: 1 << 10}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, env, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = outputPatience
	err = cmd.Run()

	value := strings.TrimSpace(string(stdout.data))
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		reason, _, _ := bytes.Cut(bytes.TrimSpace(stderr.data), []byte("\n"))
		return "", errors.New(strings.TrimSuffix(fmt.Sprintf("%v: %s", err, reason), ": "))
	case len(c.Name)+len(stdout.data)+strings.Count(value, "$") >= maxValue-1:
		return "", errTooLong
	case strings.Contains(value, "\x00"):
		return "", errors.New("its command printed a NUL character")
	}
	return value, nil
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
