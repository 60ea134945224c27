package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/units"
)

// printProblems shows the errors in a service's output. One of a single line needs only its summary.
func printProblems(out *stream, e units.Explanation) {
	if len(e.Errors) > 0 && len(e.Chain) > 1 {
		out.line("  Errors of %s:", plain(e.Service))
	}
	for _, p := range e.Errors {
		when := ago(p.LastAt)
		if p.Count > 1 {
			when = fmt.Sprintf("%d times, last %s", p.Count, when)
		}
		out.line("  %s %s", out.paint(red, p.Summary), out.paint(dim, "("+when+")"))
		if len(p.Lines) > 1 {
			printQuote(out, p.Lines)
		}
	}
}

// unquoted returns an explanation's last lines, or none if its errors show them all.
func unquoted(e units.Explanation) []string {
	for _, line := range e.LastLines {
		line = strings.TrimRight(line, " ")
		shows := func(p units.Problem) bool { return slices.Contains(p.Lines, line) }
		if line != "" && !slices.ContainsFunc(e.Errors, shows) {
			return e.LastLines
		}
	}
	return nil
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
