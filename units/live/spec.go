package live

import (
	"slices"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/record"
)

// Spec is all that a launcher needs to start a target. It is written before a
// start, and only its launcher changes it while the target is active, so it is also the
// definition in force when the configuration has moved on.
type Spec struct {
	Definition record.Definition `json:"definition"`
	// Service is set for a service, and Command with Env for an action.
	Service *config.Service `json:"service,omitempty"`
	Command *config.Command `json:"command,omitempty"`
	Env     []config.Var    `json:"env,omitempty"`

	Gates   []record.Gate `json:"gates,omitempty"`
	PortEnv []config.Var  `json:"port_env,omitempty"`
	Environ string        `json:"environ"`
	// Printed is what Runtime.Printed gave at the latest start.
	Printed map[string]string `json:"printed"`
	// Secrets are to be masked in what is said about the target.
	Secrets []string `json:"secrets,omitempty"`
	// PlainNames are the project's.
	PlainNames []string `json:"plain_names,omitempty"`
	// RawOutput says that an action's output is not to be masked. A service's is in Service.
	RawOutput bool `json:"raw_output,omitempty"`
	// Made is when the target was to be started, and Directory where its checkout then was.
	Made      time.Time `json:"made"`
	Directory string    `json:"directory"`
}

// Spec returns what the specs of a service, a group or, for "", the project have in common.
func (c *Config) Spec(ownerID string) *Spec {
	return &Spec{
		PortEnv: c.Project.PortEnv, Environ: c.EnvironOf(ownerID), Made: time.Now(), Directory: c.Project.Directory,
		Secrets: c.Project.Secrets, PlainNames: c.Project.PlainNames,
	}
}

// ServiceSpec returns the spec of a service, with a gate for each of its dependencies.
func (c *Config) ServiceSpec(s *config.Service) *Spec {
	service := *s
	service.Actions = nil
	spec := c.Spec(s.ID)
	spec.Definition = record.Define(s, c.Fingerprints[s.Name])
	spec.Service = &service
	for _, d := range s.DependsOn {
		spec.Gates = append(spec.Gates, record.Gate{Dependency: d, Key: translate.ServiceKey(d.Service)})
	}
	return spec
}

// ActionSpec returns the spec of one run of an action.
func (c *Config) ActionSpec(a *config.Action, i config.Invocation) *Spec {
	spec := c.Spec(a.OwnerID)
	spec.Definition = record.DefineAction(a, i)
	spec.Command = &i.Command
	spec.Env = i.Env
	spec.RawOutput = a.RawOutput
	spec.Secrets = slices.Concat(spec.Secrets, i.Secrets)
	return spec
}

// Context returns where, and with what environment, the spec's target runs.
func (s *Spec) Context() config.Context {
	if s.Service != nil {
		return s.Service.Context
	}
	return s.Command.Context
}

// Mask hides the project's secrets in text.
func (s *Spec) Mask(text string) string {
	return (&config.Project{Secrets: s.Secrets, PlainNames: s.PlainNames}).Mask(text)
}

// Spec reads a target's spec. For a service whose spec is damaged it gives the configured one.
func (rt *Runtime) Spec(key string) (*Spec, error) {
	spec := &Spec{}
	err := rt.readRelocated(rt.TargetPath(key, specFile), spec, func() string { return spec.Directory })
	if err == nil {
		return spec, nil
	}
	if cfg, cfgErr := rt.Config(); cfgErr == nil {
		for _, s := range cfg.Project.Services {
			if translate.ServiceKey(s.Name) == key {
				return cfg.ServiceSpec(&s), nil
			}
		}
	}
	return nil, err
}
