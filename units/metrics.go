package units

import (
	"context"
	"time"

	"kranz/units/usage"
)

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
