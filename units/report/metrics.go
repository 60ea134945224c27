package report

import (
	"context"
	"time"

	"kranz/units/linux/usage"
	"kranz/units/plan"
	"kranz/units/record"
)

// Metrics is the CPU and memory of one service's whole cgroup, in its latest run.
type Metrics struct {
	Service string `json:"service"`
	usage.Series
}

// DefaultMetricsWindow is how far back Metrics looks unless it is told.
const DefaultMetricsWindow = 10 * time.Minute

// Metrics returns the samples of the selected services over the last window.
func (p Reporter) Metrics(ctx context.Context, selectors []string, window time.Duration) ([]Metrics, error) {
	obs, chosen, err := p.ObserveSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if window <= 0 {
		window = DefaultMetricsWindow
	}
	return obs.metrics(chosen, window)
}

func (obs *Observation) metrics(chosen []*plan.Service, window time.Duration) (_ []Metrics, err error) {
	all := make([]Metrics, len(chosen))
	for i, s := range chosen {
		var series usage.Series
		if obs.Runtime != nil {
			if series, err = usage.Read(obs.Runtime.MetricsPath(s.Key()), time.Now().Add(-window)); err != nil {
				return nil, err
			}
		}
		if series.Run != s.Record.RunNumber() || series.Samples == nil {
			series = usage.Series{Run: s.Record.RunNumber(), MemoryTrend: "steady", Samples: []usage.Sample{}}
		}
		if !s.Record.Live() {
			series.CPUPercent, series.MemoryBytes = 0, 0
		}
		if run := s.Record.Run; run != nil && run.OutOfMemory.Count > 0 {
			// The rise that led to it may have been too quick for any sample.
			series.PeakMemoryBytes = max(series.PeakMemoryBytes, run.OutOfMemory.PeakBytes)
			if run.Cause != nil && run.Cause.Type == record.OutOfMemory {
				series.MemoryTrend = usage.Rising
			}
			obs.project.Warn.Printf("%s %s", s.Name(), run.OutOfMemory.Summary())
		}
		all[i] = Metrics{Service: s.Name(), Series: series}
	}
	return all, nil
}
