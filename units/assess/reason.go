package assess

import (
	"kranz/units/plan"
	"kranz/units/record"
)

// Reason is why a service is in its phase.
type Reason struct {
	Kind ReasonKind
	// Sentence reads after the service's name, and is always set.
	Sentence string
	// Brief is for a table that shows the phase too. It is "" where the phase says it all.
	Brief string
}

// ReasonKind sorts reasons.
type ReasonKind int

// The kinds of reason.
const (
	// Plain is a phase that needs no more words, such as ready or stopped.
	Plain ReasonKind = iota
	// Ended has a cause: its run has ended badly, or was refused.
	Ended
	// Loop is a crash loop or a watch loop.
	Loop
	// Obstacle is something other than a probe that keeps a live run from being ready, such as a closed port.
	Obstacle
	// Waiting has yet to start, because of a dependency, a prerequisite or a port.
	Waiting
	// Probe is a check that has not passed.
	Probe
)

func reasonOf(snap *plan.Snapshot, s *plan.Service, health Health) Reason {
	r := s.Record
	switch phase := r.Phase(); {
	case r.Looping():
		return Reason{Loop, r.LoopSummary(), r.LoopSummary()}
	case r.Cause() != nil && phase == record.PhaseRestarting:
		return Reason{Ended, r.Cause().Message + " and is restarting", r.Cause().Message}
	case snap.NoLongerBlocked(s):
		gone := "the cause has gone: " + r.Cause().Dependency + " is " + string(snap.Service(r.Cause().Dependency).Record.Phase()) + " now"
		return Reason{Ended, "was blocked, but " + gone, gone}
	case r.Cause() != nil:
		return Reason{Ended, r.Cause().Message, r.Cause().Detail()}
	case r.Problem() != "" && phase == record.PhaseWaiting:
		return Reason{Waiting, r.Problem(), r.Problem()}
	case r.Problem() != "":
		return Reason{Obstacle, r.Problem(), r.Problem()}
	case phase == record.PhaseWaiting:
		return Reason{Waiting, "is waiting for " + r.Request.Waiting, "waiting for " + r.Request.Waiting}
	case r.Debugging():
		return Reason{Plain, "is being debugged, and may be paused", "being debugged"}
	case phase == record.PhaseStopped && !r.Stopper().IsZero():
		by := "by " + r.Stopper().String()
		return Reason{Plain, "is stopped " + by, by}
	case health.Problem() != "":
		return Reason{Probe, describePhase(s, health), health.Problem()}
	}
	return Reason{Plain, describePhase(s, health), ""}
}

func describePhase(s *plan.Service, health Health) string {
	r := s.Record
	switch phase := r.Phase(); {
	case phase == record.PhaseStarting && r.Live():
		return "is running but not ready: waiting for " + awaitedSign(r, health)
	case phase == record.PhaseUnhealthy && r.Unhealthy:
		return "is failing its liveness probe"
	case phase == record.PhaseUnhealthy:
		return "is failing its readiness probe"
	case phase == record.PhaseUnknown && r.Restored:
		return "is running, but its record was damaged, and whether it is ready is not known"
	case phase == record.PhaseUnknown:
		return "is in an unknown state: its status command gives no answer"
	case phase == record.PhaseStopped && s.Configured.Disabled:
		return "is stopped; it is disabled, so it starts only when asked for"
	case phase == record.PhaseCompleted:
		return "has completed"
	case phase == record.PhaseReady:
		return "is ready now"
	default:
		return "is " + string(phase)
	}
}

// awaitedSign names what a run that is starting has yet to show.
func awaitedSign(r *record.Record, health Health) string {
	switch {
	case r.Rules.Detached && !r.HasResource():
		return "its start command to end"
	case r.AwaitsPort() && r.Passing:
		return "port " + record.PortWords(r.Rules.Ports)
	case r.Rules.Declared():
		return health.Readiness.Target
	case r.Rules.Detached:
		return "its status command to see it up"
	case r.Rules.ReadyBy == record.ByExit:
		return "it to end"
	case r.MustListen:
		return "it to listen, as it did in its last run"
	}
	return "it to listen or to go quiet"
}
