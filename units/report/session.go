package report

import (
	"context"
	"os"
	"strings"
	"time"

	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/record"
)

// Session describes a live runtime.
type Session struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Project   string `json:"project"`
	Directory string `json:"directory"`
	// PID is the monitor's.
	PID       int       `json:"pid"`
	Mode      string    `json:"mode"`
	StartedAt time.Time `json:"started_at"`
	Version   string    `json:"kranz_version"`

	Generation      int            `json:"-"`
	LoadedAt        time.Time      `json:"-"`
	LastReloadError string         `json:"-"`
	CreatedBy       record.Surface `json:"-"`
}

// Session returns the checkout's live runtime, or nil if it has none.
func (p Reporter) Session(ctx context.Context) (*Session, error) {
	e, _, err := p.Find(ctx)
	if e == nil || err != nil {
		return nil, err
	}
	return SessionOf(e)
}

// SessionOf describes a runtime as it is now.
func SessionOf(e *engine.Engine) (*Session, error) {
	cfg, err := e.Config()
	if err != nil {
		return nil, err
	}
	return NewSession(e.Runtime, cfg), nil
}

// NewSession describes a runtime with this configuration, and is nil for no runtime.
func NewSession(rt *live.Runtime, cfg *live.Config) *Session {
	if rt == nil {
		return nil
	}
	return &Session{
		ID: rt.ID, Name: rt.Name, Project: cfg.Project.Title, Directory: rt.Directory,
		PID: rt.MonitorPID(), Mode: "background", StartedAt: rt.StartedAt, Version: rt.Version,
		Generation: cfg.Generation, LoadedAt: cfg.LoadedAt, LastReloadError: cfg.LastError,
		CreatedBy: rt.CreatedBy.Surface,
	}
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
