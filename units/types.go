package units

import (
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/ports"
	"kranz/units/linux/usage"
	"kranz/units/plan"
	"kranz/units/record"
)

// The types of the packages below that appear in this one's calls, so that views need no other import.
type (
	// Request is something to do to services, or a run of an action.
	Request = plan.Request
	// Verb is what a Request asks for.
	Verb = plan.Verb
	// Plan is what a Request comes to, given what is running.
	Plan = plan.Plan
	// Wave is services that are affected together.
	Wave = plan.Wave
	// Outdated is a running service that keeps an old definition until it is restarted.
	Outdated = plan.Outdated
	// Terminal is the files of a terminal that a call may take over.
	Terminal = engine.Terminal
	// Candidate is a live runtime that a caller may have meant.
	Candidate = fault.Candidate
	// Condition is what Wait waits for.
	Condition = record.Condition
	// ReadyBy is what shows that a service is ready.
	ReadyBy = record.ReadyBy
	// Surface is the kind of a client.
	Surface = record.Surface
	// Status is a service's state or an action's status.
	Status = record.Status
	// Phase is the one word that says how a service is doing.
	Phase = record.Phase
	// Cause is why a run ended badly or never began.
	Cause = record.Cause
	// Run is the summary of a run.
	Run = record.Run
	// Output sums up what a run wrote.
	Output = record.Output
	// Target is a service or an action.
	Target = record.Target
	// ActionID names an action.
	ActionID = record.ActionID
	// Change is one transition.
	Change = record.Change
	// Exit is the end of a runtime that a service brought about.
	Exit = record.Exit
	// Listener is a listening socket and its holder.
	Listener = ports.Listener
	// Sample is one measurement of a service.
	Sample = usage.Sample
)

// The surfaces.
const (
	CLI = record.CLI
	TUI = record.TUI
	MCP = record.MCP
)

// The phases.
const (
	PhaseWaiting    = record.PhaseWaiting
	PhaseStarting   = record.PhaseStarting
	PhaseReady      = record.PhaseReady
	PhaseUnhealthy  = record.PhaseUnhealthy
	PhaseRestarting = record.PhaseRestarting
	PhaseStopping   = record.PhaseStopping
	PhaseStopped    = record.PhaseStopped
	PhaseCompleted  = record.PhaseCompleted
	PhaseFailed     = record.PhaseFailed
	PhaseBlocked    = record.PhaseBlocked
	PhaseIdle       = record.PhaseIdle
	PhaseUnknown    = record.PhaseUnknown
)

// The statuses of an action.
const (
	ActionNeverRun  = record.StatusNeverRun
	ActionRunning   = record.StatusRunning
	ActionSucceeded = record.StatusSucceeded
	ActionFailed    = record.StatusFailed
	ActionTimedOut  = record.StatusTimedOut
	ActionCancelled = record.StatusCancelled
)

// The verbs.
const (
	Up        = plan.Up
	Start     = plan.Start
	Stop      = plan.Stop
	Restart   = plan.Restart
	RunAction = plan.RunAction
)

// The conditions.
const (
	UntilRunning   = record.UntilRunning
	UntilReady     = record.UntilReady
	UntilHealthy   = record.UntilHealthy
	UntilUnhealthy = record.UntilUnhealthy
	UntilCompleted = record.UntilCompleted
	UntilStopped   = record.UntilStopped
)
