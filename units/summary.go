package units

import (
	"fmt"
	"strings"
	"time"

	"kranz/units/plan"
	"kranz/units/record"
)

// This file words how a service is doing.

// concerns returns what is wrong around a service that runs, each in words that read after its name.
func (obs *observation) concerns(s *plan.Service) []string {
	r := s.Record
	if !r.Live() {
		return nil
	}
	var concerns []string
	if dependency := obs.BrokenDependency(s); dependency != nil {
		concerns = append(concerns, fmt.Sprintf("needs %s, which is %s", dependency.Name(), dependency.Record.Phase()))
	}
	if r.CrashedLately(time.Now()) && !r.Looping() {
		concerns = append(concerns, fmt.Sprintf("crashed %s ago and was restarted", FormatDuration(time.Since(r.CrashedAt).Round(time.Second/10))))
	}
	if len(r.Closed) > 0 && !r.AwaitsPort() {
		concerns = append(concerns, "has stopped listening on port "+record.PortWords(r.Closed))
	}
	if unopened := r.UnopenedPorts(); len(unopened) > 0 && r.Ready {
		concerns = append(concerns, "does not listen on TCP port "+record.PortWords(unopened))
	}
	if s.Outdated != nil {
		concerns = append(concerns, "runs by an old definition: "+s.Outdated.Reason)
	}
	return concerns
}

// summary says how a service is doing, in words that read after its name.
func (obs *observation) summary(s *plan.Service) string {
	concerns := strings.Join(obs.concerns(s), ", and ")
	switch {
	case concerns == "":
		return obs.condition(s)
	case s.Record.Phase() == PhaseReady:
		return "is running, but " + concerns
	}
	return obs.condition(s) + "; it " + concerns
}

func (obs *observation) condition(s *plan.Service) string {
	r := s.Record
	switch phase := r.Phase(); {
	case r.Looping():
		return r.LoopSummary()
	case r.Cause() != nil && phase == PhaseRestarting:
		return r.Cause().Message + " and is restarting"
	case r.Cause() != nil:
		return r.Cause().Message
	case r.Problem() != "":
		return r.Problem()
	case phase == PhaseWaiting:
		return "is waiting for " + r.Request.Waiting
	case phase == PhaseStarting && r.Live():
		return "is running but not ready: waiting for " + obs.Project.Mask(awaitedSign(s))
	case phase == PhaseUnhealthy && r.Unhealthy:
		return "is failing its liveness probe"
	case phase == PhaseUnhealthy:
		return "is failing its readiness probe"
	case phase == PhaseUnknown && r.Restored:
		return "is running, but its record was damaged, and whether it is ready is not known"
	case phase == PhaseUnknown:
		return "is in an unknown state: its status command gives no answer"
	case phase == PhaseStopped && s.Configured.Disabled:
		return "is stopped; it is disabled, so it starts only when asked for"
	case phase == PhaseCompleted:
		return "has completed"
	case phase == PhaseReady:
		return "is ready now"
	default:
		return "is " + string(phase)
	}
}

// awaitedSign names what a run that is starting has yet to show.
func awaitedSign(s *plan.Service) string {
	r := s.Record
	switch {
	case r.Rules.Detached && !r.Up():
		return "its start command to end"
	case r.AwaitsPort() && r.Passing:
		return "port " + record.PortWords(r.Rules.Ports)
	case r.Rules.Declared():
		return readinessTarget(s.InForce)
	case r.Rules.Detached:
		return "its status command to see it up"
	case r.Rules.ReadyBy == record.ByExit:
		return "it to end"
	}
	return "it to listen or to go quiet"
}
