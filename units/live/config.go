package live

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/record"
)

// Config is a runtime's last good configuration.
type Config struct {
	Generation int             `json:"generation"`
	LoadedAt   time.Time       `json:"loaded_at"`
	Project    *config.Project `json:"project"`
	// Fingerprints stand for the services' definitions, by name.
	Fingerprints map[string]string `json:"fingerprints"`
	// Stamps tell, by path, whether a file has been touched since it was loaded.
	Stamps map[string]string `json:"stamps"`
	// Environ is the id of the environment captured at creation. Recaptured
	// holds later ones, by the id of the service that they are for, "" for the project itself, or EveryOther.
	Environ    string            `json:"environ"`
	Recaptured map[string]string `json:"recaptured,omitempty"`
	// LastError is why the latest reload changed nothing.
	LastError string `json:"last_error,omitempty"`
}

// NewConfig wraps a project that has just been loaded.
func NewConfig(p *config.Project, generation int, environ string) *Config {
	c := &Config{
		Generation: generation, LoadedAt: time.Now(), Project: p, Environ: environ,
		Fingerprints: map[string]string{}, Stamps: map[string]string{},
	}
	for _, s := range p.Services {
		c.Fingerprints[s.Name] = Fingerprint(s, p.Directory)
	}
	for _, path := range p.WatchPaths {
		c.Stamps[path] = stamp(path)
	}
	return c
}

// Fingerprint stands for a service's definition. It leaves out what says nothing about the process, so that a change of it needs no restart.
// That includes where the checkout is.
func Fingerprint(s config.Service, directory string) string {
	s.ID = ""
	s.OriginalName = ""
	s.Alias = ""
	s.SourceID = ""
	s.SourcePath = ""
	s.Description = ""
	s.URL = ""
	s.Tags = nil
	s.Disabled = false
	s.Actions = nil
	s.Watch = nil
	s.OwnDigest = ""
	// Variables stands for what is shown, and has only those that are a reason to restart.
	s.Context.ShownEnv = nil
	for _, command := range []**config.Command{&s.Lifecycle.Start, &s.Lifecycle.Stop, &s.Lifecycle.Logs} {
		if *command != nil {
			*command = new(**command)
			(*command).ShownEnv = nil
		}
	}
	return translate.Digest(portableJSON(s, directory))
}

// EnvironOf returns the id of the environment that a service or group inherits.
func (c *Config) EnvironOf(ownerID string) string {
	if id, ok := c.Recaptured[ownerID]; ok {
		return id
	}
	return cmp.Or(c.Recaptured[EveryOther], c.Environ)
}

// EveryOther is the key in Recaptured of an environment that replaces the first.
const EveryOther = "*"

// Touched reports whether any of the project's files may have changed.
func (c *Config) Touched() bool {
	for path, was := range c.Stamps {
		if stamp(path) != was {
			return true
		}
	}
	return false
}

// StampNow changes whenever one of the project's files is touched.
func (c *Config) StampNow() string {
	var stamps strings.Builder
	for _, path := range c.Project.WatchPaths {
		stamps.WriteString(stamp(path) + "\n")
	}
	return stamps.String()
}

func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}

// Config reads the runtime's configuration.
func (rt *Runtime) Config() (*Config, error) {
	c := &Config{Project: &config.Project{}}
	if err := rt.readRelocated(rt.Path("config.json"), c, func() string { return c.Project.Directory }); err != nil {
		return nil, rt.orGone(err)
	}
	for _, s := range c.Project.Services {
		if start := s.Lifecycle.Start; start != nil && start.Dir == "" {
			start.Context = s.Context
		}
	}
	return c, nil
}

// stored returns the configuration without the context of each start command that has its service's own.
// Those would be a quarter of a file that every command decodes.
func (c Config) stored() *Config {
	c.Project = new(*c.Project)
	c.Project.Services = slices.Clone(c.Project.Services)
	for i, s := range c.Project.Services {
		if s.Lifecycle.Start != nil && reflect.DeepEqual(s.Lifecycle.Start.Context, s.Context) {
			start := *s.Lifecycle.Start
			start.Context = config.Context{}
			c.Project.Services[i].Lifecycle.Start = &start
		}
	}
	return &c
}

// ConfigStamp changes whenever the configuration is saved.
func (rt *Runtime) ConfigStamp() string { return rt.ID + stamp(rt.Path("config.json")) }

// SaveConfig replaces the configuration. The runtime's lock must be held.
func (rt *Runtime) SaveConfig(c *Config) error {
	if err := rt.addProjectSecrets(c.Project); err != nil {
		return err
	}
	path := rt.Path("config.json")
	if err := writeJSON(path, c.stored()); err != nil {
		return err
	}
	// The kernel's file times are too coarse to tell two quick saves apart.
	if err := os.Chtimes(path, time.Time{}, time.Now()); err != nil {
		return err
	}
	rt.Tell(ConfigChanged, "")
	rt.Wakeup().Wake()
	return nil
}

// RecordGeneration tells history of a new generation of the configuration.
func (rt *Runtime) RecordGeneration(cfg *Config, summary string) {
	rt.SaveChange(record.Change{
		At: cfg.LoadedAt, Kind: record.ConfigReload, To: strconv.Itoa(cfg.Generation), Generation: cfg.Generation, Summary: summary,
	})
}
