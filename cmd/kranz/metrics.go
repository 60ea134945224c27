package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/linux/usage"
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

func newMetricsRow(m units.Metrics) metricsRow {
	if len(m.Samples) == 0 && m.PeakMemoryBytes > 0 {
		return metricsRow{Name: m.Service, Peak: byteSize(m.PeakMemoryBytes), Trend: m.MemoryTrend}
	}
	if len(m.Samples) == 0 {
		return metricsRow{Name: m.Service}
	}
	const quietCPU = 10 // percent: an idle service's noise should not fill the height
	return metricsRow{
		Name: m.Service, CPU: fmt.Sprintf("%.1f%%", m.CPUPercent), Memory: byteSize(m.MemoryBytes),
		CPUHistory:    sparkline(each(m.Samples, func(s usage.Sample) float64 { return s.CPUPercent }), quietCPU),
		MemoryHistory: sparkline(each(m.Samples, func(s usage.Sample) float64 { return float64(s.MemoryBytes) }), 1),
		Peak:          byteSize(m.PeakMemoryBytes), Trend: m.MemoryTrend,
	}
}

// sparkline draws values from zero to their highest, or to ceiling if that is higher.
// Where several share a column it shows the highest, so that no spike is lost.
func sparkline(values []float64, ceiling float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	top := max(slices.Max(values), ceiling)
	line := make([]rune, min(len(values), sparkWidth))
	for i := range line {
		value := slices.Max(values[i*len(values)/len(line) : (i+1)*len(values)/len(line)])
		line[i] = bars[int(max(value, 0)/top*float64(len(bars)-1)+0.5)]
	}
	return string(line)
}

func byteSize(n uint64) string {
	size, prefixes := float64(n)/1024, "KMGTPE"
	for size >= 1000 {
		size, prefixes = size/1024, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, prefixes[0])
}

func (a *app) metricsCommand() *cobra.Command {
	var window time.Duration
	cmd := &cobra.Command{
		Use:               "metrics [SELECTOR...]",
		Short:             "Show CPU and memory over time",
		Long:              "Show the CPU and memory of each service with all of its children. CPU is of one core, and may pass 100%.",
		Example:           "  kranz metrics\n  kranz metrics api --since 1h",
		ValidArgsFunction: a.completeSelectors,
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			metrics, err := p.Metrics(ctx, selectors, window)
			if err != nil {
				return err
			}
			return a.show(struct {
				Services []units.Metrics `json:"services"`
			}{orEmpty(metrics)}, func() { printRows(a.out, each(metrics, newMetricsRow)) })
		}),
	}
	cmd.Flags().Var(durationValue(&window), "since", "look back by `DURATION`, up to 1h (default 10m)")
	return cmd
}
