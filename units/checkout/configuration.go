package checkout

import (
	"context"

	"kranz/translate/config"
	"kranz/translate/load"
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
