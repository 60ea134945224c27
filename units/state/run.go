package state

import (
	"time"

	"kranz/translate"
	"kranz/translate/config"
)

// Kind says whether a target is a service or an action.
type Kind string

// The kinds of target.
const (
	ServiceKind Kind = "service"
	ActionKind  Kind = "action"
)

// Target is something that has numbered runs.
type Target struct {
	Kind   Kind      `json:"kind"`
	Name   string    `json:"name,omitempty"`
	Action *ActionID `json:"action,omitempty"`
}

// ActionID names an action.
type ActionID struct {
	OwnerKind config.OwnerKind `json:"owner_kind"`
	Owner     string           `json:"owner"`
	Name      string           `json:"name"`
}

func (id ActionID) String() string { return id.Owner + "/" + id.Name }

// ServiceTarget returns the target of the service with this name.
func ServiceTarget(name string) Target { return Target{Kind: ServiceKind, Name: name} }

// ActionTarget returns the target of an action.
func ActionTarget(a *config.Action) Target {
	return Target{Kind: ActionKind, Action: &ActionID{OwnerKind: a.OwnerKind, Owner: a.Owner, Name: a.Name}}
}

// String returns the service's name or the action's id.
func (t Target) String() string {
	if t.Action != nil {
		return t.Action.String()
	}
	return t.Name
}

// Key stands for the target in paths, command lines and journal fields.
func (t Target) Key() string {
	if t.Action != nil {
		return translate.ActionKey(t.String())
	}
	return translate.ServiceKey(t.Name)
}

// Status is a service's state or an action's status.
type Status string

// The states of a service, then the further statuses of an action.
const (
	Stopped   Status = "stopped"
	Starting  Status = "starting"
	Running   Status = "running"
	Unhealthy Status = "unhealthy"
	Stopping  Status = "stopping"
	Unknown   Status = "unknown"

	NeverRun  Status = "ready"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	TimedOut  Status = "timed_out"
	Cancelled Status = "cancelled"
)

// Surface is the kind of client that asked for something.
type Surface string

// The surfaces. Unattended is the runtime itself, or systemctl.
const (
	CLI        Surface = "cli"
	TUI        Surface = "tui"
	MCP        Surface = "mcp"
	Unattended Surface = "runtime"
)

// Reason is why a run began.
type Reason string

// The reasons.
const (
	FirstStart   Reason = "first_start"
	ManualStart  Reason = "manual_start"
	Restart      Reason = "restart"
	Automatic    Reason = "automatic"
	External     Reason = "external"
	Invoked      Reason = "invoked"
	Prerequisite Reason = "prerequisite"
	FileChanged  Reason = "watch"
	Scheduled    Reason = "schedule"
	Demanded     Reason = "on_demand"
)

// Initiator is who began a run, and why.
type Initiator struct {
	Surface     Surface `json:"surface"`
	ClientLabel string  `json:"client_label,omitempty"`
	StartReason Reason  `json:"start_reason"`
	// Trigger is the changed file, or the service that needed a prerequisite.
	Trigger string `json:"trigger,omitempty"`
}

// Run is the summary of one start of a service or execution of an action.
type Run struct {
	Target     Target    `json:"target"`
	Number     int       `json:"run"`
	Status     Status    `json:"status"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	PID        int       `json:"pid,omitempty"`
	ExitCode   *int      `json:"exit_code,omitempty"`
	// Completed says that the run ended well and by itself.
	Completed bool   `json:"completed,omitempty"`
	Cause     *Cause `json:"cause,omitempty"`
	Initiator
	Live           bool             `json:"live"`
	Output         Output           `json:"output"`
	Params         config.Arguments `json:"params,omitempty"`
	CommandPreview string           `json:"command_preview,omitempty"`
}

// OutputState says how much of a run's output can be read.
type OutputState string

// The output states.
const (
	OutputComplete    OutputState = "complete"
	OutputPartial     OutputState = "partial"
	OutputUnavailable OutputState = "unavailable"
)

// Output sums up what a run wrote.
type Output struct {
	State         OutputState `json:"state"`
	CapturedLines int64       `json:"captured_lines"`
	CapturedBytes int64       `json:"captured_bytes"`
}

// CauseType is the kind of thing that went wrong.
type CauseType string

// The cause types.
const (
	PrerequisiteFailed CauseType = "prerequisite_failed"
	DependencyFailed   CauseType = "dependency_failed"
	PortConflict       CauseType = "port_conflict"
	Exited             CauseType = "exited"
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

// LostCause is the cause of a run whose end nobody saw.
func LostCause(at time.Time) *Cause {
	return &Cause{Type: Lost, At: at, Message: "ended unobserved, as after a reboot or the end of the user manager"}
}
