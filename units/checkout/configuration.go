package checkout

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/plan"
)

// Config returns the configuration in force: the live runtime's, else the one on disk.
func (c *Checkout) Config(ctx context.Context) (*config.Project, error) {
	e, err := c.OptionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return c.Loader(nil).Load()
	}
	cfg, err := e.Config()
	if err != nil {
		return nil, err
	}
	c.Loader(e).WarnIfStale(cfg)
	return cfg.Project, nil
}

// ConfigOnDisk loads the files as the next start or reload would, and says which file set each field.
func (c *Checkout) ConfigOnDisk(ctx context.Context) (*config.Project, []load.Origin, error) {
	e, err := c.OptionalRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	options, err := c.Loader(e).Options()
	if err != nil {
		return nil, nil, err
	}
	return load.LoadWithProvenance(options)
}

// PortVariables returns the KRANZ_PORT_* variables, giving out automatic ports that the checkout lacks.
func (c *Checkout) PortVariables(ctx context.Context) ([]config.Var, error) {
	e, err := c.OptionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	var project *config.Project
	if e != nil {
		project, err = c.Config(ctx)
	} else {
		project, err = c.Loader(nil).Allocating().Load()
	}
	if err != nil {
		return nil, err
	}
	return project.PortEnv, nil
}

// ServiceOrigins returns the origins of the fields of one service.
func ServiceOrigins(project *config.Project, origins []load.Origin, name string) ([]load.Origin, error) {
	snap := plan.AtRest(project)
	wanted, err := snap.One(name)
	if err != nil {
		return nil, err
	}
	// Names may have dots, so the fields of api.v2 begin as those of api do.
	longer := plan.Filter(snap.Services, func(s *plan.Service) bool { return strings.HasPrefix(s.Name(), wanted.Name()+".") })
	return slices.DeleteFunc(slices.Clone(origins), func(o load.Origin) bool {
		within := func(s *plan.Service) bool { return strings.HasPrefix(o.Field, "services."+s.Name()+".") }
		return !within(wanted) || slices.ContainsFunc(longer, within)
	}), nil
}

// CheckSchedules has systemd judge the project's calendar expressions, of which the loader knows only the outline.
func CheckSchedules(ctx context.Context, project *config.Project) error {
	var faults []config.Diagnostic
	for _, a := range project.Actions() {
		if _, err := time.ParseDuration(a.Schedule); a.Schedule == "" || err == nil {
			continue
		}
		// Without the program there is no verdict until a runtime asks for the timer.
		err := exec.CommandContext(ctx, "systemd-analyze", "calendar", "--", a.Schedule).Run()
		if refused, ok := errors.AsType[*exec.ExitError](err); ok && refused.Exited() {
			faults = append(faults, config.Diagnostic{
				Message: fmt.Sprintf("systemd does not accept %q, the schedule of %s", a.Schedule, a.ID()),
				Hint:    "Check its numbers and its time zone.",
			})
		}
	}
	if faults == nil {
		return nil
	}
	return config.Invalid(faults...)
}
