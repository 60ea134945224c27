// Package assess says what a service's state means: how grave it is, why, and
// what to try next. The views show its answers and judge nothing themselves.
// It does no I/O and reads no clock.
package assess

import (
	"fmt"
	"strings"
	"time"

	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/words"
)

// Severity ranks what is wrong with services. A cause ranks above what it causes.
type Severity int

// The severities, from the least.
const (
	// Fine is ready, completed, stopped as someone asked, or on its way to one of those.
	Fine Severity = iota
	// Concerning is not down, but something is wrong with it or around it.
	Concerning
	// BlockedByDependency could not start because another service is down.
	BlockedByDependency
	// Unhealthy runs and does not serve, or keeps being restarted.
	Unhealthy
	// BlockedByPrerequisite could not start because a before_start action has failed.
	BlockedByPrerequisite
	// Failed has ended badly.
	Failed
)

// Observed is what has been found out about a service, beyond its record.
type Observed struct {
	Health   Health
	Evidence Evidence
	// OutOfDate is why an up would run a completed task again, or "".
	OutOfDate string
	// MissingDirectory is the directory that a live service would start in again, if that does not exist.
	MissingDirectory string
}

// ErrorTally counts errors, repeats included.
type ErrorTally struct {
	ErrorCount  int       `json:"error_count,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// Assessment is how one service is doing.
type Assessment struct {
	Phase    record.Phase
	Severity Severity
	Reason   Reason
	// Concerns are what is wrong around a service that runs. Each reads after its name.
	Concerns []string
	// Code is the verdict on its code as it is saved now.
	Code Judgement

	// down is the name among Troubles of how it is or was down.
	down   string
	record *record.Record
}

// Service assesses one service of a snapshot.
func Service(snap *plan.Snapshot, s *plan.Service, observed Observed, now time.Time) Assessment {
	a := Assessment{
		Phase: s.Record.Phase(), Severity: severityOf(s.Record),
		Reason: reasonOf(snap, s, observed.Health), Concerns: concernsOf(snap, s, observed, now),
		record: s.Record,
	}
	a.Code = observed.Evidence.Judge(now).withPhase(s.Record, a)
	a.down = downName(s.Record, a, now)
	if len(a.Concerns) > 0 || a.Reason.Kind == Obstacle || len(a.Code.Errors) > 0 {
		a.Severity = max(a.Severity, Concerning)
	}
	return a
}

// InTrouble reports whether anything is wrong with the service or around it.
func (a Assessment) InTrouble() bool { return a.Severity > Fine }

// Down reports whether the service should be serving, and will not unless something changes.
func (a Assessment) Down() bool { return a.Severity > Concerning }

// Meets reports whether a wait for a condition would be over.
func (a Assessment) Meets(c record.Condition) bool { return a.record.Meets(c) == record.Met }

// CrashedAgain reports whether the service is between two runs of a series of restarts, and not for the first time.
func (a Assessment) CrashedAgain() bool {
	return a.Phase == record.PhaseRestarting && a.record.Restarts > 0
}

// HasErrors reports whether the service's log has an error that stands, or the end of a run that failed.
func (a Assessment) HasErrors() bool { return a.Code.Tally().ErrorCount > 0 || a.record.Cause() != nil }

// NeedsExplaining reports whether the service is not usable, or runs with something wrong around it.
func (a Assessment) NeedsExplaining() bool { return !a.Phase.Usable() || len(a.Concerns) > 0 }

// Changing reports whether the service is on its way to another phase, or cannot be judged yet.
func (a Assessment) Changing() bool {
	switch a.Phase {
	case record.PhaseWaiting, record.PhaseStarting, record.PhaseRestarting, record.PhaseStopping, record.PhaseUnknown:
		return true
	}
	return false
}

// WorthAwaiting reports whether the service is on its way up, and has not stopped at an error.
func (a Assessment) WorthAwaiting() bool {
	stuck := a.Phase == record.PhaseStarting && a.Code.Verdict == Broken && a.Reason.Kind == Obstacle
	return a.Changing() && a.Phase != record.PhaseUnknown && !stuck
}

// Urgency orders a list that may be cut: what is down, then what is changing, then the rest.
func (a Assessment) Urgency() int {
	switch {
	case a.Down():
		return int(a.Severity)
	case a.Changing(), a.InTrouble():
		return int(Concerning)
	}
	return int(Fine)
}

// Sentence says how the service is doing, in words that read after its name.
func (a Assessment) Sentence() string {
	concerns := strings.Join(a.Concerns, ", and ")
	switch {
	case concerns == "":
		return a.Reason.Sentence
	case a.Phase == record.PhaseReady:
		return "is running, but " + concerns
	}
	return a.Reason.Sentence + "; it " + concerns
}

// Brief says in a few words what the phase leaves unsaid, or is "".
func (a Assessment) Brief() string {
	if a.Reason.Brief != "" && (a.Phase != record.PhaseCompleted || len(a.Concerns) == 0) {
		return a.Reason.Brief
	}
	return strings.Join(a.Concerns, ", and ")
}

// RunFailed reports whether a run of a service or an action went wrong.
func RunFailed(r record.Run) bool {
	return r.Status == record.StatusFailed || r.Status == record.StatusTimedOut || r.Cause != nil && r.Status != record.StatusCancelled
}

// severityOf goes by a service's own record, and so never gives Concerning.
func severityOf(r *record.Record) Severity {
	switch phase := r.Phase(); {
	case phase == record.PhaseFailed:
		return Failed
	case phase == record.PhaseBlocked && r.Cause().Type == record.PrerequisiteFailed:
		return BlockedByPrerequisite
	case phase == record.PhaseBlocked:
		return BlockedByDependency
	case phase == record.PhaseUnhealthy, phase == record.PhaseRestarting && r.Cause() != nil, r.Looping():
		return Unhealthy
	}
	return Fine
}

func concernsOf(snap *plan.Snapshot, s *plan.Service, observed Observed, now time.Time) []string {
	r := s.Record
	if observed.OutOfDate != "" {
		return []string{"is out of date: " + observed.OutOfDate}
	}
	if !r.Live() {
		return nil
	}
	var concerns []string
	if dependency := brokenDependency(snap, s); dependency != nil {
		concerns = append(concerns, fmt.Sprintf("needs %s, which is %s", dependency.Name(), dependency.Record.Phase()))
	}
	if observed.MissingDirectory != "" {
		concerns = append(concerns, "has lost its directory "+observed.MissingDirectory)
	}
	if r.CrashedLately(now) && !r.Looping() {
		concerns = append(concerns, fmt.Sprintf("crashed %s and was restarted", words.Ago(r.CrashedAt, now)))
	}
	if len(r.Closed) > 0 && !r.AwaitsPort() && !r.Debugging() {
		concerns = append(concerns, "has stopped listening on port "+record.PortWords(r.Closed))
	}
	if unopened := r.UnopenedPorts(); len(unopened) > 0 && r.Ready {
		concerns = append(concerns, "does not listen on TCP port "+record.PortWords(unopened))
	}
	if kills := r.Run.OutOfMemory; kills.Count > 0 {
		concerns = append(concerns, kills.Summary())
	}
	if s.Outdated != nil && s.Outdated.Kind == plan.Stale {
		concerns = append(concerns, "needs a restart: "+s.Outdated.Reason)
	} else if s.Outdated != nil {
		concerns = append(concerns, "runs by an old definition: "+s.Outdated.Reason)
	}
	return concerns
}
