package record

import (
	"fmt"
	"slices"
	"time"
)

// ChangeKind is what a change is about.
type ChangeKind string

// The kinds of change.
const (
	ServiceState  ChangeKind = "service_state"
	ServicePorts  ChangeKind = "service_ports"
	ServiceReload ChangeKind = "service_reload"
	ServiceError  ChangeKind = "service_error"
	ActionState   ChangeKind = "action_state"
	ConfigReload  ChangeKind = "config_reload"
	ConfigEdit    ChangeKind = "config_edit"
)

// ChangeKinds lists the kinds of change.
func ChangeKinds() []ChangeKind {
	return []ChangeKind{ServiceState, ServicePorts, ServiceReload, ServiceError, ActionState, ConfigReload, ConfigEdit}
}

// Change is one transition. Sequence numbers have no gaps unless one was lost.
type Change struct {
	Sequence   int        `json:"sequence"`
	At         time.Time  `json:"at"`
	Kind       ChangeKind `json:"kind"`
	Service    string     `json:"service,omitempty"`
	Action     string     `json:"action,omitempty"`
	File       string     `json:"file,omitempty"`
	From       string     `json:"from,omitempty"`
	To         string     `json:"to"`
	Phase      string     `json:"phase,omitempty"`
	Run        int        `json:"run,omitempty"`
	PID        int        `json:"pid,omitempty"`
	ExitCode   *int       `json:"exit_code,omitempty"`
	Ports      []int      `json:"ports,omitempty"`
	Cause      *Cause     `json:"cause,omitempty"`
	Generation int        `json:"generation,omitempty"`
	// By is the author of a stop, of a cancel, or of an edit that kranz has made.
	By      string `json:"by,omitempty"`
	Summary string `json:"summary,omitempty"`
}

// remember adds the effects by which a transition reaches the lasting state.
func (m *machine) remember(before Record) {
	before.Target = m.Target // an empty record has none yet
	newRun := m.RunNumber() != before.RunNumber()
	if m.Run != nil && (newRun || m.Live() != before.Live() || m.summaryDiffers(&before)) {
		m.emit(SaveRun{*m.Run})
	}
	if before.Status() != m.Status() || newRun || m.Live() && before.Ready != m.Ready || before.State == Exited && m.State == Failed {
		m.emit(SaveChange{m.stateChange(&before)})
	}
	if m.Live() && !slices.Equal(before.DetectedPorts(), m.DetectedPorts()) {
		m.emit(SaveChange{Change{
			At: m.now, Kind: ServicePorts, Service: m.Target.Name, Run: m.RunNumber(), Ports: m.DetectedPorts(),
			From: portList(before.DetectedPorts()), To: portList(m.DetectedPorts()),
			Summary: fmt.Sprintf("%s listens on %s", m.Target, portList(m.DetectedPorts())),
		}})
	}
}

// summaryDiffers reports whether history has something to learn of a run that has neither begun nor ended.
func (m *machine) summaryDiffers(before *Record) bool {
	return m.Run.Output != before.Run.Output || m.WasReady() != before.WasReady() || m.Run.Cause != before.Run.Cause ||
		m.Run.ListenedAs != before.Run.ListenedAs
}

func (m *machine) stateChange(before *Record) Change {
	c := Change{At: m.now, From: string(before.Status()), To: string(m.Status())}
	word := c.To
	if m.Target.Kind == ActionKind {
		c.Kind = ActionState
		c.Action = m.Target.String()
	} else {
		c.Kind = ServiceState
		c.Service = m.Target.Name
		c.Phase = string(m.Phase())
		word = c.Phase
	}
	// A request is not yet a run, and must not carry the number or the cause of the last.
	if m.Run != nil && (m.Live() || before.Live() || m.RunNumber() != before.RunNumber()) {
		c.Run = m.Run.Number
		c.PID = m.Run.PID
		c.ExitCode = m.Run.ExitCode
		c.Cause = m.Run.Cause
	}
	c.Summary = fmt.Sprintf("%s: %s", m.Target, word)
	if c.By = m.Stopper().String(); c.By != "" {
		c.Summary += " by " + c.By
	}
	if c.Cause != nil {
		c.Summary += ", " + c.Cause.Message
	}
	return c
}

func portList(ports []int) string {
	if len(ports) == 0 {
		return "no port"
	}
	return joinPorts(ports, ",")
}
