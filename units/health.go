package units

import (
	"cmp"
	"context"
	"time"

	"kranz/translate/config"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

// HealthReport is the health of one service.
type HealthReport struct {
	Service string `json:"service"`
	State   Status `json:"state"`
	// Configured says that the service has some readiness or liveness check.
	Configured bool   `json:"configured"`
	Health     Health `json:"health"`
	// History is the latest run's last 50 probe lines, oldest first.
	History []string `json:"history,omitempty"`
}

// Health returns what the probes of the selected services say.
func (p *Project) Health(ctx context.Context, selectors []string, history bool) ([]HealthReport, error) {
	obs, chosen, err := p.observeSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	reports := make([]HealthReport, len(chosen))
	for i, s := range chosen {
		h := obs.health(s)
		reports[i] = HealthReport{Service: s.Name(), State: s.Record.Status(), Configured: h.Readiness.Configured || h.Liveness.Configured, Health: h}
		if history && obs.Runtime != nil {
			reports[i].History = obs.Runtime.Health(s.Key(), s.Record.RunNumber()).History
		}
	}
	return reports, nil
}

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

func (obs *observation) health(s *plan.Service) Health {
	def := s.InForce
	h := Health{
		Readiness: ProbeHealth{Configured: record.RulesOf(def).Declared(), Target: obs.Project.Mask(readinessTarget(def))},
		Liveness:  ProbeHealth{Configured: def.Liveness != nil},
	}
	if def.Liveness != nil {
		h.Liveness.Target = obs.Project.Mask(probe.Describe(*def.Liveness))
	}
	if !h.Readiness.Configured && !h.Liveness.Configured || obs.Runtime == nil || s.Record.Run == nil || s.Record.Pending() {
		return h
	}
	detail := obs.Runtime.Health(s.Key(), s.Record.Run.Number)
	h.Readiness.fill(detail.Readiness)
	h.Liveness.fill(detail.Liveness)
	h.LastCheck = detail.Readiness.LastAttempt
	if detail.Liveness.LastAttempt.After(h.LastCheck) {
		h.LastCheck = detail.Liveness.LastAttempt
	}
	r := s.Record
	if !r.Live() {
		return h
	}
	h.Observed = true
	h.Ready = r.Ready && !r.Looping()
	h.Alive = !r.Unhealthy
	h.ReadySince = r.Run.ReadyAt
	if r.AwaitsPort() && (h.Readiness.LastError == "" || r.PortError != "") {
		h.Readiness.LastError = cmp.Or(r.PortError, probe.ConnectionRefused)
	}
	return h
}

func (h *ProbeHealth) fill(s probe.Status) {
	h.LastError = s.LastError
	h.LastAttempt = s.LastAttempt
	h.ConsecutiveFailures = s.ConsecutiveFailures
}

func readinessTarget(s *config.Service) string {
	switch {
	case s.Readiness != nil:
		return probe.Describe(*s.Readiness)
	case s.ReadyLogLine != "":
		return "log line " + s.ReadyLogLine
	case record.RulesOf(s).ReadyBy == record.ByPort && s.Ports[0].Number != 0:
		return probe.Describe(config.Probe{Type: config.TCPProbe, Port: s.Ports[0].Number})
	}
	return ""
}
