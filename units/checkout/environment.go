package checkout

import (
	"context"
	"os/exec"
	"time"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// ServiceEnvironment returns the directory and environment of a service or group by the files as they
// are now, or for "" those of the project's defaults. It starts nothing, but gives out the automatic
// ports that the checkout lacks, and runs env_command unless a running service has its values.
func (c *Checkout) ServiceEnvironment(ctx context.Context, owner string) (*command.ServiceEnvironment, error) {
	caller, err := command.Capture()
	if err != nil {
		return nil, err
	}
	e, err := c.OptionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return c.environmentWithoutRuntime(ctx, owner, caller)
	}
	return c.environmentInRuntime(ctx, e, owner, caller)
}

func (c *Checkout) environmentWithoutRuntime(ctx context.Context, owner string, caller live.Environ) (*command.ServiceEnvironment, error) {
	project, _, inherited, err := c.Loader(nil).LoadFor(caller, func(project *config.Project) error {
		_, err := ownerSpec(&live.Config{Project: project}, owner)
		return err
	})
	if err != nil {
		return nil, err
	}
	spec, err := c.prepareOwner(&plan.Snapshot{}, &live.Config{Project: project}, "", owner)
	if err != nil {
		return nil, err
	}
	layers, err := command.Outputs{}.RunAndFill(ctx, project, spec.Context().Environment, inherited, c.Warn)
	if err != nil {
		return nil, err
	}
	return command.NewServiceEnvironment(project, spec, layers, inherited, 0)
}

func (c *Checkout) environmentInRuntime(ctx context.Context, e *engine.Engine, owner string, caller live.Environ) (*command.ServiceEnvironment, error) {
	snap, err := e.Observe(ctx)
	if err != nil {
		return nil, err
	}
	cfg := *snap.Config
	if cfg.Touched() {
		l := c.Loader(e).Allocating()
		project, err := l.Load()
		if err == nil {
			cfg.Project = project
		} else {
			l.WarnLastGood(err)
		}
	}
	spec, err := c.prepareOwner(snap.Snapshot, &cfg, e.Name, owner)
	if err != nil {
		return nil, err
	}
	if err := c.NewEnvCommands(e).RunFor(ctx, snap, spec); err != nil {
		return nil, err
	}
	spec.Made = time.Now() // a start from before a failure would get the last success, and this must get the failure
	layers, err := command.FillStored(e.Runtime, spec, spec.Context().Environment)
	if err != nil {
		return nil, command.EnvFault(cfg.Project, err)
	}
	stored, err := e.Environ(spec.Environ)
	if err != nil {
		return nil, err
	}
	return command.NewServiceEnvironment(cfg.Project, spec, layers, command.Merge(stored, caller).In(e.Name, e.Worktree), snap.Record(spec.Definition.Target).RunNumber())
}

// prepareOwner returns the ownerSpec, once a command can run by it. Runtime is "" if the checkout has none.
func (c *Checkout) prepareOwner(snap *plan.Snapshot, cfg *live.Config, runtime, owner string) (*live.Spec, error) {
	spec, err := ownerSpec(cfg, owner)
	if err != nil {
		return nil, err
	}
	if err := c.RequireDotenvs(spec.Context()); err != nil {
		return nil, err
	}
	s := cfg.Project.Service(owner)
	c.WarnOfOtherCheckout(cfg.Project, runtime, append(s.Dependencies(), owner)...)
	return spec, engine.PrepareData(snap, s)
}

// ownerSpec returns the spec of a command that runs in the context of a service, of a group or, for "", of the project.
func ownerSpec(cfg *live.Config, owner string) (*live.Spec, error) {
	in := func(id, name string, c config.Context) (*live.Spec, error) {
		spec := cfg.Spec(id)
		spec.Definition.Target = record.ServiceTarget(name)
		c.Environment = c.Environment.ForAnyCommand()
		spec.Command = &config.Command{Context: c}
		return spec, nil
	}
	if owner == "" {
		return in("", "", cfg.Project.Context)
	}
	for _, g := range cfg.Project.Groups {
		if g.Name == owner {
			return in(g.ID, g.Name, g.Context)
		}
	}
	s, err := plan.AtRest(cfg.Project).One(owner)
	if err != nil {
		return nil, err
	}
	if start := s.Configured.Lifecycle.Start; start != nil {
		return in(s.Configured.ID, s.Name(), start.Context)
	}
	return in(s.Configured.ID, s.Name(), s.Configured.Context)
}

// NewEnvCommands begins those of one request to the runtime.
func (c *Checkout) NewEnvCommands(e *engine.Engine) *engine.EnvCommands {
	return e.NewEnvCommands(c.createdRuntime.Swap(false))
}

// CommandOf builds a caller's command in the context of an owner.
func (c *Checkout) CommandOf(ctx context.Context, owner string, words []string) (*exec.Cmd, error) {
	environment, err := c.ServiceEnvironment(ctx, owner)
	if err != nil {
		return nil, err
	}
	return environment.Command(words)
}

// RunCaptured is command.RunCaptured with the project's secrets.
func (c *Checkout) RunCaptured(ctx context.Context, cmd *exec.Cmd, limit time.Duration) (command.Captured, error) {
	project, err := c.Config(ctx)
	if err != nil {
		return command.Captured{}, err
	}
	return command.RunCaptured(ctx, project, cmd, limit)
}
