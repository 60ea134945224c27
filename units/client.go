// Package units is kranz's application API: runtimes, plans, lifecycle,
// actions, status, causes, runs, changes and logs. The CLI, the TUI and the MCP
// bridge are views of it. There is no server behind it: each call reads the
// state files and asks systemd, so any number of processes can use it at once.
//
// A Client opens a Project, which stands for one checkout whether or not it has
// a runtime. Explain turns any error of a call into one for users.
package units

import (
	"sync"

	"kranz/units/checkout"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Options say who is calling.
type Options struct {
	Surface record.Surface
	// Label tells clients of one surface apart, as "codex" or "foreground".
	Label string
	// AgentPID is that of a record.Author.
	AgentPID int
	Version  string
	Policy
}

// Policy is what differs between the views.
type Policy struct {
	// JoinsOnly keeps a start from creating a runtime, which then takes a call of Create.
	JoinsOnly bool
	// Tokens gives each plan that needs confirmation a token that approves exactly that plan.
	Tokens bool
	// ConfirmsStops demands a token for stopping anything, and not only for what is marked `confirm`.
	ConfirmsStops bool
	// Confined keeps edits, what they include, and the directories of ad hoc services within the checkout.
	Confined bool
}

// Client is one process's access to all of its user's runtimes. It is safe for concurrent use.
type Client struct {
	Policy
	*checkout.Finder

	mu       sync.Mutex
	attached map[string]attachment
}

// attachment is a client's place in the list of one runtime.
type attachment struct {
	runtime *live.Runtime
	detach  func()
}

// New returns a Client. It connects to nothing until it has to.
func New(o Options) *Client {
	finder := &checkout.Finder{Author: record.Author{Surface: o.Surface, Label: o.Label, AgentPID: o.AgentPID}, Version: o.Version}
	return &Client{Policy: o.Policy, Finder: finder, attached: map[string]attachment{}}
}

func (c *Client) asker() plan.Asker { return plan.Asker{Author: c.Author, Alive: proc.Alive} }

// Close detaches from every runtime and disconnects. It stops nothing, and the Client stays usable.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := range c.attached {
		c.detachFrom(id)
	}
	c.Systemd.Close()
}
