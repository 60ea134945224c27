package units

import (
	"context"
	"time"

	"kranz/units/usage"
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
	sc, chosen, err := p.lookAt(ctx, selectors)
	if err != nil {
		return nil, err
	}
	reports := make([]HealthReport, len(chosen))
	for i, s := range chosen {
		h := sc.health(s)
		reports[i] = HealthReport{Service: s.name(), State: s.rec.State(), Configured: h.Readiness.Configured || h.Liveness.Configured, Health: h}
		if history && sc.rt != nil {
			reports[i].History = sc.rt.Health(s.key(), s.rec.RunNumber()).History
		}
	}
	return reports, nil
}

// Metrics is the CPU and memory of one service's whole cgroup, in its latest run.
type Metrics struct {
	Service string `json:"service"`
	usage.Series
}

// DefaultMetricsWindow is how far back Metrics looks unless it is told.
const DefaultMetricsWindow = 10 * time.Minute

// Metrics returns the samples of the selected services over the last window.
func (p *Project) Metrics(ctx context.Context, selectors []string, window time.Duration) ([]Metrics, error) {
	sc, chosen, err := p.lookAt(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if window <= 0 {
		window = DefaultMetricsWindow
	}
	all := make([]Metrics, len(chosen))
	for i, s := range chosen {
		var series usage.Series
		if sc.rt != nil {
			if series, err = usage.Read(sc.rt.MetricsPath(s.key()), time.Now().Add(-window)); err != nil {
				return nil, err
			}
		}
		if series.Run != s.rec.RunNumber() || series.Samples == nil {
			series = usage.Series{Run: s.rec.RunNumber(), MemoryTrend: "steady", Samples: []Sample{}}
		}
		if !s.rec.Live() {
			series.CPUPercent, series.MemoryBytes = 0, 0
		}
		all[i] = Metrics{Service: s.name(), Series: series}
	}
	return all, nil
}
