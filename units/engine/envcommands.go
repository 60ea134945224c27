package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/command"
	"kranz/units/live"
	"kranz/units/plan"
)

// EnvCommands runs env_command and env_cmds for one request, each command once.
// The failure of one that a start needs is left for the launchers, each of which makes it the cause of its own start.
type EnvCommands struct {
	engine *Engine
	began  time.Time
	// ran holds the ids of the commands that have run or are due.
	ran map[string]bool
	// repeated holds those that have run a second time or are due to.
	repeated map[string]bool
	due      []dueCommand
	// secrets are what the commands have printed, which the configuration may not know to mask yet.
	secrets []string
}

// dueCommand must run unless it has succeeded since a time.
type dueCommand struct {
	command.EnvCommand
	since time.Time
	// compares is set if it runs only to tell whether a running service has changed. No launcher would report its failure.
	compares bool
}

// NewEnvCommands begins a request's. IsFirst says that the runtime has just been created for it.
func (e *Engine) NewEnvCommands(isFirst bool) *EnvCommands {
	c := &EnvCommands{engine: e, began: time.Now(), ran: map[string]bool{}, repeated: map[string]bool{}}
	// The monitor of a new runtime runs at once what status probes need, and that is part of the first start.
	if isFirst && time.Since(e.StartedAt) < 10*time.Second {
		c.began = e.StartedAt
	}
	return c
}

// RunFor runs the commands of one spec, unless a running service has their values.
func (c *EnvCommands) RunFor(ctx context.Context, snap *Snapshot, spec *live.Spec) error {
	c.need(spec, commandsInUse(snap))
	return c.Run(ctx)
}

// DueFor makes the commands of all that a plan starts or may restart due, and reports whether any has yet to run.
func (c *EnvCommands) DueFor(snap *Snapshot, planned *plan.Plan, r plan.Request) bool {
	if !snap.Project.HasEnvCommands() {
		return false
	}
	inUse := commandsInUse(snap)
	if planned.Run != nil {
		c.need(snap.Config.ActionSpec(planned.Run, planned.Invocation), inUse)
	}
	starting := planned.StartingOrIdle()
	for _, s := range starting {
		c.need(snap.Config.ServiceSpec(s.Configured), nil)
	}
	for _, s := range starting {
		for _, entry := range s.Configured.BeforeStart {
			a := snap.Project.Action(entry.Action)
			c.need(snap.Config.ActionSpec(a, config.Invocation{Command: a.Command}), inUse)
		}
	}
	if r.Verb == plan.Up && !r.NoRestart {
		for _, s := range plan.Filter(snap.Named(planned.Targets), (*plan.Service).Active) {
			if s.Record.Fingerprint == snap.Fingerprints[s.Name()] {
				c.needToCompare(s)
			}
		}
	}
	return len(c.due) > 0
}

// needToCompare makes the env_command due by which a running service was started. If that has run and
// printed something new, it is due once more, which tells an edit from a token that is new each time.
func (c *EnvCommands) needToCompare(s *plan.Service) {
	spec, err := c.engine.Spec(s.Key())
	if err != nil {
		return
	}
	for _, envCommand := range command.EnvCommands(spec) {
		id := envCommand.ID()
		isDue := slices.ContainsFunc(c.due, func(due dueCommand) bool { return due.ID() == id })
		if envCommand.Optional() || isDue || c.repeated[id] {
			continue
		}
		if c.ran[id] {
			changed := plan.ChangedKeys(spec.Printed, c.engine.Printed(spec).Digests())
			if spec.Printed == nil || !slices.ContainsFunc(changed, s.Configured.RestartsFor) {
				continue
			}
			c.repeated[id] = true
			envCommand.Repeats = true
		}
		c.ran[id] = true
		c.due = append(c.due, dueCommand{EnvCommand: envCommand, since: c.began, compares: true})
	}
}

// need makes the commands of a spec due. For those whose id is in reuse, any success will do.
func (c *EnvCommands) need(spec *live.Spec, reuse map[string]bool) {
	for _, envCommand := range command.EnvCommands(spec) {
		id := envCommand.ID()
		if c.ran[id] {
			continue
		}
		c.ran[id] = true
		due := dueCommand{EnvCommand: envCommand}
		if !reuse[id] {
			due.since = c.began
		}
		c.due = append(c.due, due)
	}
}

// commandsInUse returns the ids of the running services' commands. What runs beside those services gets the same values.
func commandsInUse(snap *Snapshot) map[string]bool {
	inUse := map[string]bool{}
	for _, s := range plan.Filter(snap.Services, (*plan.Service).Active) {
		for _, envCommand := range command.EnvCommands(snap.Config.ServiceSpec(s.InForce)) {
			inUse[envCommand.ID()] = true
		}
	}
	return inUse
}

// Run runs the commands that are due, a few at a time. It warns of those that fail and are optional.
func (c *EnvCommands) Run(ctx context.Context) error {
	const atOnce = 8
	var running errgroup.Group
	running.SetLimit(atOnce)
	printed := make([][]config.Var, len(c.due))
	for i, due := range c.due {
		running.Go(func() (err error) {
			printed[i], err = due.Run(ctx, c.engine.Runtime, due.since)
			if _, failed := errors.AsType[*command.EnvError](err); !failed || due.compares {
				return err
			}
			if due.Optional() {
				c.engine.caller.Warn.Print(err.Error())
			}
			return nil
		})
	}
	err := running.Wait()
	c.due = nil
	for _, vars := range printed {
		c.secrets = append(c.secrets, environ.Secrets(vars)...)
	}
	return err
}

// SaveSecrets returns the runtime's configuration with the secrets that the commands have printed. Its lock must be held.
func (c *EnvCommands) SaveSecrets(cfg *live.Config) (*live.Config, error) {
	if !slices.ContainsFunc(c.secrets, func(secret string) bool { return !slices.Contains(cfg.Project.Secrets, secret) }) {
		return cfg, nil
	}
	project := *cfg.Project
	project.Secrets = MergeSecrets(project.Secrets, c.secrets)
	next := *cfg
	next.Project = &project
	return &next, c.engine.SaveConfig(&next)
}

// MergeSecrets returns the secrets of both lists, sorted and each once.
func MergeSecrets(some, others []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(some, others))))
}
