package units

import (
	"context"
	"os"
	"strings"
	"time"

	"kranz/units/live"
)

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
