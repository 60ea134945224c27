package units

import (
	"kranz/units/live"
	"kranz/units/ports"
	"kranz/units/state"
	"kranz/units/usage"
)

// The types of the packages below that appear in this one's answers, so that
// views need no other import.
type (
	// Surface is the kind of a client.
	Surface = state.Surface
	// Status is a service's state or an action's status.
	Status = state.Status
	// Phase is the one word that says how a service is doing.
	Phase = live.Phase
	// Cause is why a run ended badly or never began.
	Cause = state.Cause
	// Run is the summary of a run.
	Run = state.Run
	// Output sums up what a run wrote.
	Output = state.Output
	// Target is a service or an action.
	Target = state.Target
	// ActionID names an action.
	ActionID = state.ActionID
	// Change is one transition.
	Change = state.Change
	// Exit is the end of a runtime that a service brought about.
	Exit = state.Exit
	// Listener is a listening socket and its holder.
	Listener = ports.Listener
	// Sample is one measurement of a service.
	Sample = usage.Sample
)

// The surfaces.
const (
	CLI = state.CLI
	TUI = state.TUI
	MCP = state.MCP
)

// The phases.
const (
	PhaseWaiting    = live.Waiting
	PhaseStarting   = live.Starting
	PhaseReady      = live.Ready
	PhaseUnhealthy  = live.Unhealthy
	PhaseRestarting = live.Restarting
	PhaseStopping   = live.Stopping
	PhaseStopped    = live.Stopped
	PhaseCompleted  = live.Completed
	PhaseFailed     = live.Failed
	PhaseBlocked    = live.Blocked
	PhaseIdle       = live.Idle
	PhaseUnknown    = live.Unknown
)

// The statuses of an action.
const (
	ActionNeverRun  = state.NeverRun
	ActionRunning   = state.Running
	ActionSucceeded = state.Succeeded
	ActionFailed    = state.Failed
	ActionTimedOut  = state.TimedOut
	ActionCancelled = state.Cancelled
)
