// Package config holds a loaded project: what the user wrote, composed,
// validated and with defaults filled in. It does no I/O. Every type survives a
// JSON round trip, which is how a runtime keeps its last good configuration.
package config

import (
	"slices"
	"strings"
)

// Format is the kind of file that a project's root configuration is.
type Format string

// The formats that kranz reads.
const (
	Native         Format = "kranz"
	ProcessCompose Format = "process-compose"
	Procfile       Format = "procfile"
	// NoFile is the source of ad hoc services, and the format of a project that has no other.
	NoFile Format = "none"
)

// Project is one complete configuration. Its lists keep their file order.
type Project struct {
	Title   string `json:"project"`
	Version string `json:"version,omitempty"`
	// RuntimeName is runtime.name, or the slug of Title.
	RuntimeName string `json:"runtime_name"`
	// Directory is the real path of the root file's directory: the checkout's identity.
	Directory string    `json:"directory"`
	Format    Format    `json:"format"`
	Services  []Service `json:"services,omitempty"`
	Groups    []Group   `json:"action_groups,omitempty"`
	UI        UI        `json:"ui,omitzero"`
	// AdHoc says which of the services no file declares.
	AdHoc []AdHoc `json:"ad_hoc,omitempty"`

	// Context is the root file's defaults, for a command that belongs to no service or group.
	Context Context `json:"context"`
	// PortEnv holds the KRANZ_PORT_* variables that every service and action gets.
	PortEnv []Var `json:"port_env,omitempty"`
	// Sources are the files that were composed, in load order; the first is the root.
	Sources []Source `json:"sources"`
	// WatchPaths are the files and directories, present or not, whose change
	// can change this project: sources, dotenv files, globbed directories.
	WatchPaths  []string     `json:"watch_paths,omitempty"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// Secrets are the secret values that expansion may have put into other fields.
	Secrets []string `json:"secrets,omitempty"`
	// PlainNames are the project's name, the directories of its path, and the names of its users and databases.
	// A secret that is also one of them counts as a plain word, or every path in a traceback would be masked.
	PlainNames []string `json:"plain_names,omitempty"`
	// SecretVariables has each NAME=VALUE that the files set for any command and that holds a secret.
	SecretVariables []string `json:"secret_variables,omitempty"`
}

// Source is one file of a composed project.
type Source struct {
	ID          string `json:"id"`
	Path        string `json:"path"`
	DisplayPath string `json:"display_path"`
	// Kind is explicit, glob, discovery, nested_include, override or run.
	Kind     string `json:"kind"`
	Format   Format `json:"format"`
	ParentID string `json:"parent_id,omitempty"`
	Depth    int    `json:"depth"`
	Order    int    `json:"order"`
}

// UI is the look of the TUI.
type UI struct {
	Theme      string `json:"theme,omitempty" yaml:"theme"`
	Accent     string `json:"accent,omitempty" yaml:"accent"`
	Background string `json:"background,omitempty" yaml:"background"`
	ColorMode  string `json:"color_mode,omitempty" yaml:"color_mode"`
}

// Group owns actions that belong to no service.
type Group struct {
	// ID is stable like a service's.
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Context is what its actions start from.
	Context Context  `json:"context"`
	Actions []Action `json:"actions"`
}

// Service returns the service with this final name, or nil.
func (p *Project) Service(name string) *Service {
	for i := range p.Services {
		if p.Services[i].Name == name {
			return &p.Services[i]
		}
	}
	return nil
}

// HasEnvCommands reports whether any service or group has a command in its environment.
func (p *Project) HasEnvCommands() bool {
	return slices.ContainsFunc(p.Services, func(s Service) bool { return s.Context.Environment.Commands() != nil }) ||
		slices.ContainsFunc(p.Groups, func(g Group) bool { return g.Context.Environment.Commands() != nil })
}

// Actions returns every action: those of services, then those of groups.
func (p *Project) Actions() []*Action {
	var all []*Action
	add := func(actions []Action) {
		for i := range actions {
			all = append(all, &actions[i])
		}
	}
	for i := range p.Services {
		add(p.Services[i].Actions)
	}
	for i := range p.Groups {
		add(p.Groups[i].Actions)
	}
	return all
}

// Action returns the action whose id is OWNER/ACTION, or nil.
func (p *Project) Action(id string) *Action {
	for _, a := range p.Actions() {
		if strings.HasPrefix(id, a.Owner) && a.ID() == id {
			return a
		}
	}
	return nil
}

// OwnerID returns the id of the service or group with this name, or "".
func (p *Project) OwnerID(name string) string {
	if s := p.Service(name); s != nil {
		return s.ID
	}
	if i := slices.IndexFunc(p.Groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		return p.Groups[i].ID
	}
	return ""
}
