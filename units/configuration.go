package units

import (
	"context"
	"errors"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/translate/load"
	"kranz/translate/schema"
	"kranz/units/engine"
)

// Config returns the configuration in force: the live runtime's, else the one on disk.
func (p *Project) Config(ctx context.Context) (*config.Project, error) {
	e, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return p.loader(nil).load()
	}
	cfg, err := e.Config()
	if err != nil {
		return nil, err
	}
	p.loader(e).warnIfStale(cfg)
	return cfg.Project, nil
}

// ConfigOnDisk loads the files as the next start or reload would, and says which file set each field.
func (p *Project) ConfigOnDisk(ctx context.Context) (*config.Project, []load.Origin, error) {
	e, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	options, err := p.loader(e).options()
	if err != nil {
		return nil, nil, err
	}
	return load.LoadWithProvenance(options)
}

// Document is configuration under its YAML keys, with defaults filled in and secrets masked.
type Document = describe.Document

// Describe returns the effective form of a project.
func Describe(p *config.Project) Document { return describe.Project(p) }

// Schema returns the JSON Schema of kranz.yaml.
func Schema() []byte { return schema.JSON() }

// optionalRuntime is find for a call that can do with the files alone, even where systemd cannot be asked.
func (p *Project) optionalRuntime(ctx context.Context) (*engine.Engine, error) {
	e, _, err := p.find(ctx)
	_, otherBuild := errors.AsType[*OtherBuild](err)
	if err != nil && ctx.Err() == nil && !otherBuild {
		return nil, nil
	}
	return e, err
}
