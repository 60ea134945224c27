package record

import (
	"time"

	"kranz/translate/config"
)

// Status is a service's state or an action's status.
type Status string

// The states of a service, then the further statuses of an action.
const (
	StatusStopped   Status = "stopped"
	StatusStarting  Status = "starting"
	StatusRunning   Status = "running"
	StatusUnhealthy Status = "unhealthy"
	StatusStopping  Status = "stopping"
	StatusUnknown   Status = "unknown"

	StatusNeverRun  Status = "ready"
	StatusSucceeded Status = "succeeded"
	StatusFailed    Status = "failed"
	StatusTimedOut  Status = "timed_out"
	StatusCancelled Status = "cancelled"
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

// Asked reports whether somebody asked for the run, and no rule of the service brought it about.
func (r Reason) Asked() bool {
	return r == FirstStart || r == ManualStart || r == Restart || r == External
}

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
	Target Target `json:"target"`
	Number int    `json:"run"`
	// Sequence orders the runs of all targets, whatever the clock did: it is that of the first
	// change after the run began. Only history sets it, and it is 0 for a run that 0.2.0 stored.
	Sequence   int       `json:"-"`
	Status     Status    `json:"status"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// ReadyAt is when a service's run first became ready.
	ReadyAt time.Time `json:"ready_at,omitzero"`
	// ListenedAs is the fingerprint of a service that declares nothing, if this run has listened.
	ListenedAs string `json:"listened_as,omitempty"`
	PID        int    `json:"pid,omitempty"`
	ExitCode   *int   `json:"exit_code,omitempty"`
	// Completed says that the run ended well and by itself.
	Completed bool   `json:"completed,omitempty"`
	Cause     *Cause `json:"cause,omitempty"`
	// Killed is set if a service's stop ended in SIGKILL.
	Killed Kill `json:"killed,omitempty"`
	// OutOfMemory is set once the kernel has killed one of its processes to free memory.
	OutOfMemory MemoryKills `json:"out_of_memory,omitzero"`
	Initiator
	// StoppedBy is the author of the stop or the cancel that ended it.
	StoppedBy      string           `json:"stopped_by,omitempty"`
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

// Exit is the end of a runtime that a service brought about.
type Exit struct {
	Service string `json:"service"`
	Code    int    `json:"code"`
}

// Problem says why a run did not succeed, in words that read after its name, or is "".
func (run *Run) Problem() string {
	switch {
	case run.Cause != nil:
		return run.Cause.Message
	case run.Status == StatusCancelled && run.StoppedBy != "":
		return "was cancelled by " + run.StoppedBy
	case run.Status == StatusCancelled:
		return "was cancelled"
	}
	return ""
}

// CloseAsLost ends a run that history calls live and no runtime knows.
func (run *Run) CloseAsLost() {
	run.Live = false
	run.Cause = lostCause()
	run.Status = StatusFailed
	if run.Output.State == OutputComplete {
		run.Output.State = OutputPartial // nobody saw its last lines reach the disk
	}
}
