package probe

import (
	"cmp"
	"context"
	"time"

	"kranz/translate/config"
)

// recoveryInterval is the most time between the attempts of a probe that has stopped passing.
const recoveryInterval = time.Second

// Status is what the attempts of one run add up to.
type Status struct {
	Passing bool `json:"passing"`
	// Passed is true from the run's first pass on.
	Passed bool `json:"passed"`
	// LastError is that of the last attempt, and empty if it passed.
	LastError           string    `json:"last_error,omitempty"`
	LastAttempt         time.Time `json:"last_attempt,omitzero"`
	ConsecutiveFailures int       `json:"consecutive_failures,omitempty"`
}

// Run calls try on p's schedule, and report after each attempt, until ctx ends.
// The first attempt comes p.InitialDelay after started. With eager, attempts
// follow each other quickly until the first pass. One pass sets Passing, and
// p.FailureThreshold failures in a row clear it. from is the status to go on
// from: the last one reported, or Status{Passing: true} to begin liveness.
func Run(ctx context.Context, try func(context.Context) error, p config.Probe, eager bool, from Status, started time.Time, report func(Status)) {
	interval := cmp.Or(p.Interval, defaultInterval)
	status := from
	due := started.Add(p.InitialDelay)

	// Saved times are wall-clock times; the bounds allow for a clock set back.
	wait := min(time.Until(due), p.InitialDelay)
	if !status.LastAttempt.IsZero() && (status.Passed || !eager) {
		wait = min(time.Until(status.LastAttempt.Add(interval)), interval)
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		began := time.Now()
		err := try(ctx)
		if ctx.Err() != nil {
			return
		}
		took := time.Since(began)
		status.record(err, began, cmp.Or(p.FailureThreshold, defaultThreshold))
		wait = interval - took
		if eager && !status.Passed {
			wait = min(wait, eagerPause(p.Type, err, time.Since(due), took))
		}
		if status.Passed && !status.Passing {
			wait = min(wait, max(recoveryInterval, took))
		}
		timer.Reset(wait)
		report(status)
	}
}

func (s *Status) record(err error, at time.Time, threshold int) {
	if err == nil {
		*s = Status{Passing: true, Passed: true, LastAttempt: at}
		return
	}
	s.LastAttempt = at
	s.LastError = err.Error()
	s.ConsecutiveFailures++
	if s.ConsecutiveFailures >= threshold {
		s.Passing = false
	}
}

// eagerPause is a share of the time already waited, so the lag stays small
// beside any start-up and a service that never comes up costs less and less.
// The share grows with what an attempt costs.
func eagerPause(kind config.ProbeType, err error, waited, took time.Duration) time.Duration {
	if kind == config.CommandProbe {
		return max(50*time.Millisecond, waited/10, min(took, waited/2))
	}
	if reason := classify(err).Reason; reason == ConnectionRefused || reason == NoDetectedPort {
		return max(10*time.Millisecond, waited/100)
	}
	// The service sees these attempts, and probably logs each one.
	return max(20*time.Millisecond, waited/20)
}
