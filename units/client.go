// Package units is kranz's application API: runtimes, plans, lifecycle,
// actions, status, causes, runs, changes and logs. The CLI, the TUI and the MCP
// bridge are views of it. There is no server behind it: each call reads the
// state files and asks systemd, so any number of processes can use it at once.
//
// A Client opens a Project, which stands for one checkout whether or not it has
// a runtime. Errors for users are *Error; see Explain.
package units

import (
	"context"
	"errors"
	"sync"

	"kranz/dbusclient"
	"kranz/units/live"
	"kranz/units/state"
)

// Options say who is calling.
type Options struct {
	Surface Surface
	// Label tells clients of one surface apart, as "codex" or "foreground".
	Label   string
	Version string
}

// Client is one process's access to all of its user's runtimes. It is safe for concurrent use.
type Client struct {
	Options
	id string

	mu       sync.Mutex
	conn     *dbusclient.Conn
	attached map[string]func()
}

// New returns a Client. It connects to nothing until it has to.
func New(o Options) *Client {
	return &Client{Options: o, id: live.NewID(), attached: map[string]func(){}}
}

// Close detaches from every runtime and disconnects. It stops nothing, and the Client stays usable.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, detach := range c.attached {
		detach()
	}
	clear(c.attached)
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// systemd returns the connection to a manager. A client only ever meets one.
func (c *Client) systemd(ctx context.Context, m dbusclient.Manager) (*dbusclient.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil {
		conn, err := m.Dial(ctx)
		if err != nil {
			return nil, err
		}
		c.conn = conn
	}
	return c.conn, nil
}

// unitStates is one listing of systemd's units, by name.
type unitStates map[string]dbusclient.UnitStatus

// list asks systemd which units it has. An embedded manager that has exited has none.
func (c *Client) list(ctx context.Context, m dbusclient.Manager, patterns ...string) (unitStates, error) {
	conn, err := c.systemd(ctx, m)
	var listed []dbusclient.UnitStatus
	if err == nil {
		listed, err = conn.List(ctx, patterns...)
	}
	if err != nil {
		if _, gone := dbusclient.Locate(); !m.Embedded || !errors.Is(gone, dbusclient.ErrNotRunning) {
			return nil, err
		}
	}
	states := make(unitStates, len(listed))
	for _, u := range listed {
		states[u.Name] = u
	}
	return states, nil
}

// busy reports whether a unit runs or has a job.
func (u unitStates) busy(name string) bool {
	s, ok := u[name]
	return ok && (s.JobType != "" || s.ActiveState != "inactive" && s.ActiveState != "failed")
}

// ending reports whether a unit is on its way down.
func (u unitStates) ending(name string) bool {
	return u[name].JobType == "stop" || u[name].ActiveState == "deactivating"
}

func (c *Client) initiator(reason state.Reason) state.Initiator {
	return state.Initiator{Surface: c.Surface, ClientLabel: c.Label, StartReason: reason}
}
