package record

import (
	"strings"
	"time"
)

// CauseType is the kind of thing that went wrong.
type CauseType string

// The cause types.
const (
	PrerequisiteFailed CauseType = "prerequisite_failed"
	DependencyFailed   CauseType = "dependency_failed"
	PortConflict       CauseType = "port_conflict"
	BadExit            CauseType = "exited"
	OutOfMemory        CauseType = "out_of_memory"
	RestartLimit       CauseType = "restart_limit"
	Lost               CauseType = "lost"
	StartFailed        CauseType = "start_failed"
)

// Cause is why a run ended badly or never began. Message reads after the
// service's name: "exited with code 1".
type Cause struct {
	Type       CauseType `json:"type"`
	Message    string    `json:"message,omitempty"`
	At         time.Time `json:"at,omitzero"`
	Action     string    `json:"action,omitempty"`
	ActionRun  int       `json:"action_run,omitempty"`
	Dependency string    `json:"dependency,omitempty"`
	ExitCode   *int      `json:"exit_code,omitempty"`
	Signal     string    `json:"signal,omitempty"`
	Port       int       `json:"port,omitempty"`
	PID        int       `json:"pid,omitempty"`
	Process    string    `json:"process,omitempty"`
}

// Blocks reports whether the cause is a gate that failed, and not the service's own fault.
func (c *Cause) Blocks() bool {
	return c != nil && (c.Type == DependencyFailed || c.Type == PrerequisiteFailed)
}

// BlockedPrefix begins the message of a cause that Blocks.
const BlockedPrefix = "is blocked: "

// Detail returns the message for a place that shows the phase beside it.
func (c *Cause) Detail() string { return strings.TrimPrefix(c.Message, BlockedPrefix) }

func lostCause() *Cause {
	return &Cause{Type: Lost, Message: "ended unobserved, as after a reboot or the end of the user manager"}
}
