package units

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
)

// envCommands runs env_command and env_cmds for one request, each command once.
// A failure is left for the launchers, each of which makes it the cause of its own start.
type envCommands struct {
	warn  fault.Warn
	began time.Time
	// ran holds the commands that have run or are due, by the ids of their runtime and themselves.
	ran map[[2]string]bool
	// secrets are what the commands have printed, which the configuration may not know to mask yet.
	secrets []string
}

// dueCommand must run unless it has succeeded since a time.
type dueCommand struct {
	live.EnvCommand
	since time.Time
}

func newEnvCommands(warn fault.Warn) *envCommands {
	return &envCommands{warn: warn, began: time.Now(), ran: map[[2]string]bool{}}
}

// due returns the commands that a plan needs, and that it has not returned before.
func (c *envCommands) due(obs *observation, planned *plan.Plan) (due []dueCommand) {
	// The monitor of a new runtime runs at once what status probes need, and that is part of the first start.
	if obs.project.createdRuntime.Swap(false) && time.Since(obs.Runtime.StartedAt) < 10*time.Second {
		c.began = obs.Runtime.StartedAt
	}
	if !obs.Project.HasEnvCommands() {
		return nil
	}
	// For a command whose id is in reuse, any success will do.
	need := func(spec *live.Spec, reuse map[string]bool) {
		for _, envCommand := range spec.EnvCommands() {
			id := envCommand.ID()
			key := [2]string{obs.Runtime.ID, id}
			switch {
			case c.ran[key]:
			case reuse[id]:
				due = append(due, dueCommand{EnvCommand: envCommand})
			default:
				due = append(due, dueCommand{envCommand, c.began})
			}
			c.ran[key] = true
		}
	}
	inUse := commandsInUse(obs.Snapshot)
	if planned.Run != nil {
		need(obs.Config.ActionSpec(planned.Run, planned.Invocation), inUse)
	}
	starting := planned.StartingOrIdle()
	for _, s := range starting {
		need(obs.Config.ServiceSpec(s.Configured), nil)
	}
	for _, s := range starting {
		for _, entry := range s.Configured.BeforeStart {
			a := obs.Project.Action(entry.Action)
			need(obs.Config.ActionSpec(a, config.Invocation{Command: a.Command}), inUse)
		}
	}
	return due
}

// commandsInUse returns the ids of the running services' commands. What runs beside those services gets the same values.
func commandsInUse(snap *engine.Snapshot) map[string]bool {
	inUse := map[string]bool{}
	for _, s := range plan.Filter(snap.Services, (*plan.Service).Active) {
		for _, command := range snap.Config.ServiceSpec(s.InForce).EnvCommands() {
			inUse[command.ID()] = true
		}
	}
	return inUse
}

// run runs commands, a few at a time. It warns of those that fail and are optional.
func (c *envCommands) run(ctx context.Context, e *engine.Engine, commands []dueCommand) error {
	const atOnce = 8
	var running errgroup.Group
	running.SetLimit(atOnce)
	printed := make([][]config.Var, len(commands))
	for i, due := range commands {
		running.Go(func() (err error) {
			printed[i], err = e.RunEnvCommand(ctx, due.EnvCommand, due.since)
			if _, failed := errors.AsType[*environ.CommandError](err); !failed {
				return err
			}
			if due.Optional() {
				c.warn.Print(err.Error())
			}
			return nil
		})
	}
	err := running.Wait()
	for _, vars := range printed {
		c.secrets = append(c.secrets, environ.Secrets(vars)...)
	}
	return err
}

// saveSecrets returns the runtime's configuration with the secrets that the commands have printed. Its lock must be held.
func (c *envCommands) saveSecrets(rt *live.Runtime, cfg *live.Config) (*live.Config, error) {
	if !slices.ContainsFunc(c.secrets, func(secret string) bool { return !slices.Contains(cfg.Project.Secrets, secret) }) {
		return cfg, nil
	}
	project := *cfg.Project
	project.Secrets = mergeSecrets(project.Secrets, c.secrets)
	next := *cfg
	next.Project = &project
	return &next, rt.SaveConfig(&next)
}

func mergeSecrets(some, others []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(some, others))))
}

// unstoredCommands runs the commands of environments for a call that has no runtime to store their outputs in.
type unstoredCommands struct {
	project   *Project
	config    *config.Project
	inherited []string
	outputs   environ.Outputs
}

// fill returns layers with what their commands set in their place. A command that they share runs once.
func (c unstoredCommands) fill(ctx context.Context, layers config.Environment) (config.Environment, error) {
	for _, err := range c.outputs.Run(ctx, layers, c.inherited, c.config.PortEnv) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure, _ := errors.AsType[*environ.CommandError](err)
		if !failure.Command.Optional() {
			return nil, envCommandFault(c.config, err)
		}
		c.project.warn(c.config.Mask(err.Error()))
	}
	return c.outputs.Fill(layers), nil
}

// envCommandFault words the failure of an env_command, and returns any other error as it is.
func envCommandFault(project *config.Project, err error) error {
	failure, ok := errors.AsType[*environ.CommandError](err)
	if !ok {
		return err
	}
	return fault.New(fault.OperationFailed, "%s", project.Mask(err.Error())).
		WithHint("%s", project.Mask("It is `"+strings.TrimSpace(failure.Command.Script)+"`, and runs in "+failure.Command.Dir+"."))
}
