package main

import (
	"fmt"
	"time"

	"kranz/units"
)

// printProblems shows the errors in a service's output. One of a single line needs only its summary.
func printProblems(out *stream, problems []units.Problem) {
	for _, p := range problems {
		when := ago(p.LastAt)
		if p.Count > 1 {
			when = fmt.Sprintf("%d times, last %s", p.Count, when)
		}
		out.line("  %s %s", out.paint(red, p.Summary), out.paint(dim, "("+when+")"))
		if len(p.Lines) == 1 {
			continue
		}
		for _, line := range p.Lines {
			out.line("  %s %s", out.paint(dim, "│"), line)
		}
	}
}

// errorCell is a service's count of errors for a table, or "".
func errorCell(tally units.ErrorTally) string {
	if tally.ErrorCount == 0 {
		return ""
	}
	return fmt.Sprintf("%d (%s)", tally.ErrorCount, ago(tally.LastErrorAt))
}

func ago(t time.Time) string {
	return units.FormatDuration(max(time.Since(t).Truncate(time.Second), time.Second)) + " ago"
}
