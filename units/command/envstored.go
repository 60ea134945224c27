package command

import (
	"context"
	"errors"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/plan"
)

// A client runs the commands of environments before it starts anything, and
// stores the results for the launchers and the monitor. Those run a command
// themselves only where no client has, as for a scheduled action.

// retryAfter is how long a failure stands for what the runtime starts by itself.
const retryAfter = 10 * time.Second

// EnvCommand is a command in the environment of a spec.
type EnvCommand struct {
	*config.EnvCommand
	spec *live.Spec
	// Repeats has it run again whatever is stored, and note which variables come out differently.
	Repeats bool
}

// EnvCommands returns the commands in the environment of a spec's target.
func EnvCommands(spec *live.Spec) []EnvCommand {
	return lists.Map(spec.Context().Environment.Commands(), func(c *config.EnvCommand) EnvCommand { return EnvCommand{EnvCommand: c, spec: spec} })
}

// ID is equal for commands that can share a run.
func (c EnvCommand) ID() string { return c.spec.EnvCommandID(c.EnvCommand) }

// Run runs the command, unless a run that began since a time has succeeded,
// and returns what it sets. Its own failure is an *EnvError.
func (c EnvCommand) Run(ctx context.Context, rt *live.Runtime, since time.Time) ([]config.Var, error) {
	result, err := c.result(ctx, rt, func(r live.EnvResult) bool { return !c.Repeats && r.Failure == "" && !r.Began.Before(since) })
	if err == nil && result.Failure != "" {
		return nil, &EnvError{c.EnvCommand, errors.New(result.Failure)}
	}
	return varsOf(result), err
}

// FillStored returns the layers of one of a spec's contexts, with what its commands have set in their place.
func FillStored(rt *live.Runtime, spec *live.Spec, layers config.Environment) (config.Environment, error) {
	outputs := Outputs{}
	for _, c := range layers.Commands() {
		result, err := EnvCommand{EnvCommand: c, spec: spec}.result(context.Background(), rt, func(r live.EnvResult) bool {
			return hasValues(r, spec.Made) || c.Optional() || time.Since(r.Ended) < retryAfter
		})
		switch {
		case err != nil:
			return nil, err
		case hasValues(result, spec.Made):
			outputs[c.Key()] = varsOf(result)
		case !c.Optional():
			return nil, &EnvError{c, errors.New(result.Failure)}
		}
	}
	return outputs.Fill(layers), nil
}

// hasValues reports whether a result will do for a start that was requested at
// a time. What was started before a failure goes on with the last success.
func hasValues(r live.EnvResult, requested time.Time) bool {
	return r.Failure == "" || r.Succeeded && r.Began.After(requested)
}

// result returns the command's stored result, after running it if that is not usable.
func (c EnvCommand) result(ctx context.Context, rt *live.Runtime, usable func(live.EnvResult) bool) (live.EnvResult, error) {
	return rt.EnvResult(ctx, c.ID(), usable, func(r *live.EnvResult) error {
		inherited, err := rt.Environ(c.spec.Environ)
		if err != nil {
			return err
		}
		// A token may be made from the time in whole seconds.
		if c.Repeats && live.Pause(ctx, time.Until(r.Ended.Truncate(time.Second).Add(time.Second))) != nil {
			return context.Cause(ctx)
		}
		r.Began = time.Now()
		vars, err := runEnvCommand(ctx, c.EnvCommand, inherited.In(rt.Name, rt.Worktree), c.spec.PortEnv)
		r.Began = live.OnPresentClock(r.Began)
		r.Ended = time.Now()
		if err != nil {
			r.Failure = c.spec.Mask(err.Error())
			return context.Cause(ctx) // an interruption is not the command's failure, and is not stored
		}
		before := r.Digests()
		*r = live.EnvResult{Succeeded: true, Fresh: r.Fresh, Began: r.Began, Ended: r.Ended}
		for _, v := range vars {
			r.Entries = append(r.Entries, []byte(v.Name+"="+v.Value))
		}
		if c.Repeats {
			r.Fresh = plan.ChangedKeys(before, r.Digests())
		}
		return nil
	})
}

func varsOf(r live.EnvResult) []config.Var {
	vars := make([]config.Var, len(r.Entries))
	for i, entry := range r.Entries {
		vars[i].Name, vars[i].Value, _ = strings.Cut(string(entry), "=")
	}
	return vars
}
