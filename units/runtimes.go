package units

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"kranz/translate"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/install"
	"kranz/units/live"
	"kranz/units/record"
)

// RuntimeSummary is one of the user's runtimes, or a checkout that has had one.
type RuntimeSummary struct {
	Session
	Whereabouts
	// State is running or stopped.
	State    string `json:"state"`
	Services int    `json:"services"`
	Running  int    `json:"running"`
	Clients  int    `json:"clients"`
	// Enabled says that the checkout comes up when the user manager starts.
	Enabled bool `json:"enabled,omitempty"`
	// OtherBuild says that another binary has created the runtime, so that its clients and its stopped services are not counted.
	OtherBuild bool       `json:"other_build,omitempty"`
	Attached   []Attached `json:"-"`
}

// Attached is a client of a runtime.
type Attached struct {
	Runtime string `json:"runtime"`
	// ID is the runtime's.
	ID      string `json:"id"`
	Project string `json:"project"`
	live.Client
}

// Title returns the client as tables show it: "TUI: attach", "MCP: codex".
func (a Attached) Title() string {
	surface := strings.ToUpper(string(a.Surface))
	if a.Label == "" {
		return surface
	}
	if strings.Contains(a.Label, surface) {
		return a.Label
	}
	return surface + ": " + a.Label
}

// Runtimes returns the user's live runtimes by name and, if all is set, then the stopped checkouts.
func (c *Client) Runtimes(ctx context.Context, all bool) ([]RuntimeSummary, error) {
	runtimes, states, err := c.finder.LiveRuntimes(ctx)
	if err != nil {
		return nil, err
	}
	summaries := []RuntimeSummary{}
	for _, rt := range runtimes {
		if rt.OtherBuild() {
			summaries = append(summaries, summarizeOtherBuild(rt, states))
			continue
		}
		cfg, err := rt.Config()
		if err != nil {
			continue // it has just ended, or its own commands will say what is wrong
		}
		s := RuntimeSummary{Session: *newSession(rt, cfg), State: "running", Whereabouts: whereabouts(rt.Directory), Attached: othersAttached(rt, cfg), Enabled: install.IsEnabled(rt.Directory)}
		s.Clients = len(s.Attached)
		for _, service := range engine.NewSnapshot(rt, cfg, rt.Records()).Services {
			r := service.Record
			if r.Phase() == record.PhaseCompleted {
				continue // it has done its work, and is not missing
			}
			s.Services++
			if r.Up() || states[r.Unit].ActiveState == "active" {
				s.Running++
				s.Addresses = append(s.Addresses, addressesOf(cfg.Project, service)...)
			}
		}
		summaries = append(summaries, s)
	}
	if !all {
		return summaries, nil
	}
	profiles, err := c.finder.At("", history.Files{}, fault.Discard).Store().Profiles()
	slices.SortFunc(profiles, func(a, b history.Profile) int { return strings.Compare(a.Name, b.Name) })
	for _, p := range profiles {
		if live.RootedAt(runtimes, p.Directory) == nil {
			session := Session{ID: p.RuntimeID, Name: p.Name, Project: p.Project, Directory: p.Directory, StartedAt: p.StartedAt}
			summaries = append(summaries, RuntimeSummary{Session: session, Whereabouts: whereabouts(p.Directory), State: "stopped", Enabled: install.IsEnabled(p.Directory)})
		}
	}
	return summaries, err
}

// summarizeOtherBuild goes by the runtime's header and by systemd, which knows only the services that have a unit.
func summarizeOtherBuild(rt *live.Runtime, units engine.Units) RuntimeSummary {
	session := Session{ID: rt.ID, Name: rt.Name, Project: checkout.Title(rt), Directory: rt.Directory, Mode: "background", StartedAt: rt.StartedAt, Version: rt.Version}
	s := RuntimeSummary{Session: session, Whereabouts: whereabouts(rt.Directory), State: "running", OtherBuild: true, Enabled: install.IsEnabled(rt.Directory)}
	for name, unit := range units {
		if role, _, ok := translate.ParseUnit(rt.Name, name); ok && role == translate.RoleLaunch {
			s.Services++
			if unit.ActiveState == "active" {
				s.Running++
			}
		}
	}
	return s
}

// Attach lists the client under the project's runtime, if it has one, until
// detach is called, the client is closed or its process ends. Attaching twice lists it once.
func (p *Project) Attach(ctx context.Context) (detach func()) {
	c := p.client
	rt, _, _ := p.Find(ctx) // being listed is never worth failing for
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, a := range c.attached {
		if a.runtime.Gone() {
			c.detachFrom(id)
		}
	}
	if rt == nil {
		return func() {}
	}
	if _, listed := c.attached[rt.ID]; !listed {
		if detach, err := rt.Attach(live.Client{Surface: c.Surface, Label: c.Label, PID: os.Getpid(), Version: c.Version, ConnectedAt: time.Now()}); err == nil {
			c.attached[rt.ID] = attachment{rt.Runtime, detach}
		}
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.detachFrom(rt.ID)
	}
}

// detachFrom needs mu.
func (c *Client) detachFrom(runtimeID string) {
	if a, listed := c.attached[runtimeID]; listed {
		a.detach()
		delete(c.attached, runtimeID)
	}
}

// othersAttached lists a runtime's clients but for this process.
func othersAttached(rt *live.Runtime, cfg *live.Config) []Attached {
	var attached []Attached
	for _, client := range rt.Clients() {
		if client.PID != os.Getpid() {
			attached = append(attached, Attached{Runtime: rt.Name, ID: rt.ID, Project: cfg.Project.Title, Client: client})
		}
	}
	return attached
}
