package units

import "context"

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
