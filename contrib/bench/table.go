package main

import (
	"fmt"
	"slices"
	"strings"
)

// Formats of a figure.
const (
	millis    = "%.1f ms"
	millisPer = "%.3f ms"
	megabytes = "%.1f MB"
	percent   = "%.2f%%"
	count     = "%.0f"
)

var peerColumns = []string{kranzOrg, processCompose, pm2}

// row holds the samples of one piece of work, by column.
type row struct {
	work, format string
	// The ratio is subject over base.
	subject, base string
	// limit bounds the ratio or, with no base, the subject's median. Zero sets no target.
	limit float64
	// atLeast makes limit a lower bound, which every sample must reach.
	atLeast bool
	// peersLack stands in the peers' columns if they cannot do the work at all.
	peersLack string

	columns []string
	samples map[string][]float64
}

func (r *row) add(column string, value float64) {
	if r.samples == nil {
		r.samples = map[string][]float64{}
	}
	if r.samples[column] == nil {
		r.columns = append(r.columns, column)
	}
	r.samples[column] = append(r.samples[column], value)
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// baseMedians returns those of the columns that the base stands for and that were measured.
func (r *row) baseMedians() (medians []float64) {
	columns := []string{r.base}
	if r.base == bestPeer {
		columns = peerColumns
	}
	for _, column := range columns {
		if r.samples[column] != nil {
			medians = append(medians, median(r.samples[column]))
		}
	}
	return medians
}

// verdict returns the cells Ratio, Target and Result.
func (r *row) verdict() []string {
	ratio, value := "–", median(r.samples[r.subject])
	target := fmt.Sprintf(r.format, r.limit)
	if r.base != "" {
		target = fmt.Sprintf("%g× %s", r.limit, r.base)
		bases := r.baseMedians()
		if bases == nil {
			return []string{ratio, "at most " + target, "not compared"}
		}
		value /= slices.Min(bases)
		ratio = fmt.Sprintf("%.3g×", value)
	}
	bound, met := "at most ", value <= r.limit
	switch {
	case r.limit == 0:
		return []string{ratio, "–", "–"}
	case r.atLeast:
		bound, met = "at least ", slices.Min(r.samples[r.subject]) >= r.limit
	}
	if met {
		return []string{ratio, bound + target, "met"}
	}
	return []string{ratio, bound + target, "**missed**"}
}

type table []*row

func (t table) markdown() string {
	if len(t) == 0 {
		return ""
	}
	var columns []string
	for _, r := range t {
		for _, column := range r.columns {
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	header := slices.Concat([]string{"Work"}, columns, []string{"Ratio", "Target", "Result"})
	text := line(header) + strings.Repeat("|---", len(header)) + "|\n"
	for _, r := range t {
		cells := []string{r.work}
		for _, column := range columns {
			cell := "–"
			if samples := r.samples[column]; samples != nil {
				cell = fmt.Sprintf(r.format, median(samples))
			} else if r.peersLack != "" && slices.Contains(peerColumns, column) {
				cell = r.peersLack
			}
			cells = append(cells, cell)
		}
		text += line(append(cells, r.verdict()...))
	}
	return text + "\n"
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// keep adds rows unless measuring them failed.
func (t *table) keep(from trial, rows ...*row) {
	if from.Err() == nil {
		*t = append(*t, rows...)
	}
}
