package report

import (
	"os"
	"strings"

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
