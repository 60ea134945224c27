package report

import (
	"context"

	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

// HealthReport is the health of one service.
type HealthReport struct {
	Service string        `json:"service"`
	State   record.Status `json:"state"`
	Phase   record.Phase  `json:"phase"`
	// Configured says that the service has some readiness or liveness check.
	Configured bool          `json:"configured"`
	Health     assess.Health `json:"health"`
	// History is the latest run's last 50 probe lines, oldest first.
	History []string `json:"history,omitempty"`
}

// Health returns what the probes of the selected services say.
func (p Reporter) Health(ctx context.Context, selectors []string, history bool) ([]HealthReport, error) {
	obs, chosen, err := p.ObserveSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	obs.WarnOfMonitor(ctx)
	reports := make([]HealthReport, len(chosen))
	for i, s := range chosen {
		h := obs.health(s)
		reports[i] = HealthReport{Service: s.Name(), State: s.Record.Status(), Phase: s.Record.Phase(), Configured: h.Readiness.Configured || h.Liveness.Configured, Health: h}
		if history && obs.Runtime != nil {
			reports[i].History = obs.Runtime.Health(s.Key(), s.Record.RunNumber()).History
		}
	}
	return reports, nil
}

func (obs *Observation) health(s *plan.Service) assess.Health {
	def := s.InForce
	h := assess.Health{
		Readiness: assess.ProbeHealth{Configured: record.RulesOf(def).Declared(), Target: obs.Project.Mask(readinessTarget(def))},
		Liveness:  assess.ProbeHealth{Configured: def.Liveness != nil},
	}
	if def.Liveness != nil {
		h.Liveness.Target = obs.Project.Mask(probe.Describe(*def.Liveness))
	}
	hasProbes := h.Readiness.Configured || h.Liveness.Configured
	hasRun := obs.Runtime != nil && s.Record.Run != nil && !s.Record.Pending()
	if !hasProbes || !hasRun {
		return h
	}
	detail := obs.Runtime.Health(s.Key(), s.Record.Run.Number)
	fillProbe(&h.Readiness, detail.Readiness)
	fillProbe(&h.Liveness, detail.Liveness)
	return h.Judged(s.Record, probe.ConnectionRefused)
}

func fillProbe(h *assess.ProbeHealth, s probe.Status) {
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
