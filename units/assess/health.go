package assess

import (
	"cmp"
	"time"

	"kranz/units/record"
)

// Health is what a service's probes say. Ready and Alive are false unless Observed.
type Health struct {
	Observed   bool        `json:"observed"`
	Ready      bool        `json:"ready"`
	Alive      bool        `json:"alive"`
	ReadySince time.Time   `json:"ready_since,omitzero"`
	LastCheck  time.Time   `json:"last_check,omitzero"`
	Readiness  ProbeHealth `json:"readiness"`
	Liveness   ProbeHealth `json:"liveness"`
}

// ProbeHealth is one probe's latest word.
type ProbeHealth struct {
	Configured          bool      `json:"configured"`
	Target              string    `json:"target,omitempty"`
	LastError           string    `json:"last_error,omitempty"`
	LastAttempt         time.Time `json:"last_attempt,omitzero"`
	ConsecutiveFailures int       `json:"consecutive_failures,omitempty"`
}

// Probed returns Ready and Alive, each only if there is a probe to give it.
func (h Health) Probed() (ready, alive *bool) {
	if h.Observed && h.Readiness.Configured {
		ready = &h.Ready
	}
	if h.Observed && h.Liveness.Configured {
		alive = &h.Alive
	}
	return ready, alive
}

// Word returns the health in a word: "", checking, ready, not ready, alive or unhealthy.
func (h Health) Word() string {
	switch {
	case !h.Observed:
		return ""
	case h.Liveness.Configured && !h.Alive:
		return "unhealthy"
	case !h.Readiness.Configured:
		return "alive"
	case h.Ready:
		return "ready"
	case h.ReadySince.IsZero():
		return "checking"
	}
	return "not ready"
}

// Problem returns the last error of a probe that is not passing, or "".
func (h Health) Problem() string {
	switch {
	case h.Observed && h.Liveness.Configured && !h.Alive:
		return h.Liveness.LastError
	case h.Observed && !h.Ready:
		return h.Readiness.LastError
	}
	return ""
}

// Judged adds a record's verdict to what its probes have last seen. closedPort is a probe's error for a port with no listener.
func (h Health) Judged(r *record.Record, closedPort string) Health {
	h.LastCheck = h.Readiness.LastAttempt
	if h.Liveness.LastAttempt.After(h.LastCheck) {
		h.LastCheck = h.Liveness.LastAttempt
	}
	if !r.Live() {
		return h
	}
	h.Observed = true
	h.Ready = r.Ready && !r.Looping()
	h.Alive = !r.Unhealthy
	h.ReadySince = r.Run.ReadyAt
	if r.AwaitsPort() && (h.Readiness.LastError == "" || r.PortError != "") {
		h.Readiness.LastError = cmp.Or(r.PortError, closedPort)
	}
	return h
}
