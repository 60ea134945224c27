package record

import (
	"time"

	"kranz/translate/config"
)

// This file says what a record asks of the monitor, other than about ports.

// MonitorFailure is something that the monitor has tried in vain, and will try again.
type MonitorFailure struct {
	// Task reads after "the monitor cannot".
	Task  string `json:"task"`
	Error string `json:"error"`
}

// Monitored reports whether there is a run whose ports, probes and usage are to be followed.
// A detached service has one once its start command has ended.
func (r *Record) Monitored() bool { return r.Live() && (!r.Rules.Detached || r.HasResource()) }

// ReconcileAfter returns when to compare the record with systemd, if it is in a state that can end with no event.
func (r *Record) ReconcileAfter(now time.Time) (delay time.Duration, needed bool) {
	switch {
	case r.Pending() && r.Request.LauncherKilled:
		return 20 * time.Millisecond, true
	case r.State == Backoff:
		// No hook runs when a unit is stopped during its backoff.
		return max(r.RestartAt.Sub(now), 0) + time.Second, true
	case r.RestartOperation != "":
		return 2 * time.Second, true
	}
	return 0, false
}

// ProbeEvent returns the event that gives the live run a probe's verdict, or nil if the record has it already.
func (r *Record) ProbeEvent(check Check, passing bool, lastError string) Event {
	switch {
	case check == Readiness && passing == r.Passing, check == Liveness && passing != r.Unhealthy:
		return nil
	case passing:
		return ProbePassed{InRun: InRun(r.Run.Number), Check: check}
	}
	return ProbeFailed{InRun: InRun(r.Run.Number), Check: check, Error: lastError}
}

// StatusPoll follows the attempts of a detached service's status command during one Stage.
type StatusPoll struct {
	Probe config.StatusProbe
	Stage Stage
	// misses counts the attempts in a row that gave no answer, or said "down" of a resource that should be up.
	misses int
}

// Add counts an attempt, and returns its event.
func (p *StatusPoll) Add(answer Answer, detail string) StatusAnswered {
	p.misses++
	if answer == AnswerUp || answer == AnswerDown && !p.Stage.Up {
		p.misses = 0
	}
	return StatusAnswered{Asked: p.Stage, Answer: answer, Persistent: p.misses >= p.Probe.FailureThreshold, Detail: detail}
}

// Delay returns the time until the next attempt, given the record after the last.
func (p *StatusPoll) Delay(r *Record) time.Duration {
	switch {
	case r.Resource == ResourceStarted:
		return min(p.Probe.Interval, time.Second) // a start is waiting for the answer
	case r.HasResource() && !r.StatusUnanswered:
		return p.Probe.Interval
	case p.misses > 0 && p.misses < p.Probe.FailureThreshold:
		return min(p.Probe.Interval, p.Probe.StoppedInterval)
	}
	return p.Probe.StoppedInterval
}
