package live

import (
	"context"
	"errors"
	"strings"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/linux/proc"
)

// A client runs the commands of environments before it starts anything, and
// stores the results for the launchers and the monitor. Those run a command
// themselves only where no client has, as for a scheduled action.

// retryAfter is how long a failure stands for what the runtime starts by itself.
const retryAfter = 10 * time.Second

// commandResult is what is stored of one command of an environment.
type commandResult struct {
	// Entries are the NAME=VALUE of its last success, as bytes since they need not be UTF-8.
	Entries   [][]byte `json:"entries,omitempty"`
	Succeeded bool     `json:"succeeded,omitempty"`
	// Began, Ended and Failure are of its latest run.
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended"`
	Failure string    `json:"failure,omitempty"`
}

func (r commandResult) vars() []config.Var {
	vars := make([]config.Var, len(r.Entries))
	for i, entry := range r.Entries {
		vars[i].Name, vars[i].Value, _ = strings.Cut(string(entry), "=")
	}
	return vars
}

// EnvCommand is a command in the environment of a spec.
type EnvCommand struct {
	*config.EnvCommand
	spec *Spec
}

// EnvCommands returns the commands in the environment of the spec's target.
func (s *Spec) EnvCommands() []EnvCommand {
	var commands []EnvCommand
	for _, c := range s.Context().Environment.Commands() {
		commands = append(commands, EnvCommand{c, s})
	}
	return commands
}

// ID is equal for commands that can share a run: the same text, in the same place and environment.
func (c EnvCommand) ID() string {
	return translate.Digest(c.spec.Environ + placeless(c.EnvCommand, c.spec.Directory))
}

// RunEnvCommand runs a command, unless a run that began since a time has succeeded,
// and returns what it sets. Its own failure is an *environ.CommandError.
func (rt *Runtime) RunEnvCommand(ctx context.Context, c EnvCommand, since time.Time) ([]config.Var, error) {
	result, err := rt.commandResult(ctx, c, func(r commandResult) bool { return r.Failure == "" && !r.Began.Before(since) })
	if err == nil && result.Failure != "" {
		return nil, c.failure(result)
	}
	return result.vars(), err
}

func (c EnvCommand) failure(r commandResult) error {
	return &environ.CommandError{Command: c.EnvCommand, Err: errors.New(r.Failure)}
}

// Layers returns the layers of one of a spec's contexts, with what its commands have set in their place.
func (rt *Runtime) Layers(spec *Spec, layers config.Environment) (config.Environment, error) {
	outputs := environ.Outputs{}
	for _, command := range layers.Commands() {
		c := EnvCommand{command, spec}
		// What was started before a failure goes on with the last success.
		good := func(r commandResult) bool { return r.Failure == "" || r.Succeeded && r.Began.After(spec.Made) }
		result, err := rt.commandResult(context.Background(), c, func(r commandResult) bool {
			return good(r) || c.Optional() || time.Since(r.Ended) < retryAfter
		})
		switch {
		case err != nil:
			return nil, err
		case good(result):
			outputs.Set(command, result.vars())
		case !c.Optional():
			return nil, c.failure(result)
		}
	}
	return outputs.Fill(layers), nil
}

// commandResult returns the stored result of a command, after running it if there is none that will do.
func (rt *Runtime) commandResult(ctx context.Context, c EnvCommand, willDo func(commandResult) bool) (commandResult, error) {
	path := rt.Path("outputs", c.ID())
	var result commandResult
	stored := func() bool {
		result = commandResult{}
		return readJSON(path, &result) == nil && willDo(result)
	}
	if stored() {
		return result, nil
	}
	// No limit is needed: the holder gives up on its command in time.
	lock, err := proc.Locker{Waiting: rt.Locker.Waiting}.Lock(ctx, path+".lock")
	if err != nil {
		return result, rt.orGone(err)
	}
	defer release(lock)
	if stored() {
		return result, nil
	}
	inherited, err := rt.Environ(c.spec.Environ)
	if err != nil {
		return result, rt.orGone(err)
	}

	result.Began = time.Now()
	vars, err := environ.RunCommand(ctx, c.EnvCommand, inherited.In(rt.Name), c.spec.PortEnv)
	result.Ended = time.Now()
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case err != nil:
		result.Failure = c.spec.Mask(err.Error())
	default:
		result = commandResult{Succeeded: true, Began: result.Began, Ended: result.Ended}
		for _, v := range vars {
			result.Entries = append(result.Entries, []byte(v.Name+"="+v.Value))
		}
	}
	return result, rt.orGone(writeJSON(path, result))
}

// orGone returns ErrGone in place of an error that the runtime's end has caused.
func (rt *Runtime) orGone(err error) error {
	if err != nil && rt.Gone() {
		return ErrGone
	}
	return err
}
