package record

import "strings"

// Author is the client that asked for a start, a stop or an edit. It is zero for what the runtime does by itself.
type Author struct {
	Surface Surface `json:"surface"`
	// Label tells clients of one surface apart, as "codex" or "foreground".
	Label string `json:"label,omitempty"`
	// AgentPID is the process that launched an MCP server. It stays the same when the agent reconnects.
	AgentPID int `json:"agent_pid,omitempty"`
}

// systemctl is the author of a start or a stop that reached systemd without kranz.
var systemctl = Author{Surface: "systemctl"}

// IsZero reports whether nobody asked.
func (a Author) IsZero() bool { return a.Surface == "" }

// IsAgent reports whether the author is a client of the MCP server.
func (a Author) IsAgent() bool { return a.Surface == MCP }

// String gives the author as in "cli" or "mcp codex".
func (a Author) String() string { return strings.TrimSpace(string(a.Surface) + " " + a.Label) }

// Stopper returns who has stopped the service or cancelled the action, for as long as that is why it is down.
func (r *Record) Stopper() Author {
	if r.State != Stopped && r.State != Stopping {
		return Author{}
	}
	return r.StoppedBy
}

// noteStart notes who has asked for a start. An agent that only keeps up what is meant to be up,
// as by a restart, does not become its author, or it could restart a user's service and then stop it.
func (m *machine) noteStart(by Author, keepsUp bool) {
	keepsUp = keepsUp && !m.StartedBy.IsZero() && m.StoppedBy.IsZero()
	if !by.IsZero() && (!by.IsAgent() || !keepsUp) {
		m.StartedBy = by
	}
	m.StoppedBy = Author{}
}

// noteStop notes who has asked for a stop. An agent that stops what is stopped already does not become its author.
func (m *machine) noteStop(by Author) {
	if !by.IsZero() && (!by.IsAgent() || m.Stopper().IsZero()) {
		m.StoppedBy = by
	}
}
