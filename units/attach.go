package units

import (
	"context"
	"os"
	"time"

	"kranz/units/live"
)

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
