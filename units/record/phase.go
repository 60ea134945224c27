package record

// Phase is the one word that says how a service is doing.
type Phase string

// The phases.
const (
	PhaseWaiting    Phase = "waiting"
	PhaseStarting   Phase = "starting"
	PhaseReady      Phase = "ready"
	PhaseUnhealthy  Phase = "unhealthy"
	PhaseRestarting Phase = "restarting"
	PhaseStopping   Phase = "stopping"
	PhaseStopped    Phase = "stopped"
	PhaseCompleted  Phase = "completed"
	PhaseFailed     Phase = "failed"
	PhaseBlocked    Phase = "blocked"
	PhaseIdle       Phase = "idle"
	PhaseUnknown    Phase = "unknown"
)

// Phase returns a service's phase.
func (r *Record) Phase() Phase {
	switch {
	case r.RestartDue():
		return PhaseRestarting
	case r.Pending() && (r.Request.Waiting != "" || r.Request.WaitingForPort != 0):
		return PhaseWaiting
	case r.restartingItself(), r.Looping() && r.State != Stopping:
		return PhaseRestarting
	case r.Pending(), r.awaitsLine():
		return PhaseStarting
	case r.State == Stopping:
		return PhaseStopping
	case r.StatusUnanswered:
		return PhaseUnknown
	case r.State == Running:
		return r.runningPhase()
	case r.Cause().Blocks():
		return PhaseBlocked
	case r.State == Failed:
		return PhaseFailed
	case r.OnDemandOpen:
		return PhaseIdle
	case r.State == Exited:
		return PhaseCompleted
	}
	return PhaseStopped
}

func (r *Record) runningPhase() Phase {
	switch {
	case r.mainExited():
		return PhaseStopping
	case r.Unhealthy, r.restartFailed(), !r.Ready && r.WasReady():
		return PhaseUnhealthy
	case r.Ready:
		return PhaseReady
	case r.Restored && r.Run.StartReason == External:
		return PhaseUnknown
	}
	return PhaseStarting
}

// mainExited reports whether a process service has ended, and systemd is ending what it left behind.
func (r *Record) mainExited() bool { return r.MainExit != nil && !r.Rules.Detached }

// Status returns a service's coarse state, or the status of an action's latest run.
func (r *Record) Status() Status {
	switch {
	case r.Target.Kind == ActionKind && r.Run == nil:
		return StatusNeverRun
	case r.Target.Kind == ActionKind:
		return r.Run.Status
	case r.State == Stopping:
		return StatusStopping
	case r.StatusUnanswered:
		return StatusUnknown
	case r.Pending(), r.State == Running && r.Rules.Detached && !r.HasResource():
		return StatusStarting
	case r.State == Running && r.Unhealthy:
		return StatusUnhealthy
	case r.State == Running:
		return StatusRunning
	}
	return StatusStopped
}

// Usable reports whether a service in this phase does what others expect of it.
func (p Phase) Usable() bool { return p == PhaseReady || p == PhaseCompleted || p == PhaseIdle }
