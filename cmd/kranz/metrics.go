package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/linux/usage"
	"kranz/units/lists"
	"kranz/units/report"
	"kranz/units/words"
)

// sparkWidth lets two sparklines and their figures fit in 80 columns.
const sparkWidth = 15

type metricsRow struct {
	Name          string `column:"NAME"`
	CPU           string `column:"CPU"`
	CPUHistory    string `column:"HISTORY"`
	Memory        string `column:"MEMORY"`
	MemoryHistory string `column:"HISTORY"`
	Peak          string `column:"PEAK"`
	Trend         string `column:"TREND"`
}

func newMetricsRow(m report.Metrics) metricsRow {
	if len(m.Samples) == 0 && m.PeakMemoryBytes > 0 {
		return metricsRow{Name: m.Service, Peak: words.Bytes(m.PeakMemoryBytes), Trend: m.MemoryTrend}
	}
	if len(m.Samples) == 0 {
		return metricsRow{Name: m.Service}
	}
	const quietCPU = 10 // percent: an idle service's noise should not fill the height
	return metricsRow{
		Name: m.Service, CPU: fmt.Sprintf("%.1f%%", m.CPUPercent), Memory: words.Bytes(m.MemoryBytes),
		CPUHistory:    words.Sparkline(lists.Map(m.Samples, func(s usage.Sample) float64 { return s.CPUPercent }), quietCPU, sparkWidth),
		MemoryHistory: words.Sparkline(lists.Map(m.Samples, func(s usage.Sample) float64 { return float64(s.MemoryBytes) }), 1, sparkWidth),
		Peak:          words.Bytes(m.PeakMemoryBytes), Trend: m.MemoryTrend,
	}
}

func (a *app) metricsCommand() *cobra.Command {
	var window time.Duration
	cmd := &cobra.Command{
		Use:     "metrics [SELECTOR...]",
		Short:   "Show CPU and memory over time",
		Long:    "Show the CPU and memory of each service with all of its children. CPU is of one core, and may pass 100%.",
		Example: "  kranz metrics\n  kranz metrics api --since 1h",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			metrics, err := p.Metrics(ctx, selectors, window)
			if err != nil {
				return err
			}
			return a.show(struct {
				Services []report.Metrics `json:"services"`
			}{lists.OrEmpty(metrics)}, func() { printRows(a.out, lists.Map(metrics, newMetricsRow)) })
		}),
	}
	cmd.Flags().Var(durationValue(&window), "since", "look back by `DURATION`, up to 1h (default 10m)")
	return cmd
}
