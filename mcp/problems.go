package mcp

import (
	"slices"

	"kranz/units"
	"kranz/units/fault"
)

// fitErrors gives each service's errors an equal share of half the room. Beyond
// that they keep their summaries and counts, and lose their lines.
func (c *call) fitErrors(all []units.Explanation) []units.Explanation {
	erring := 0
	for _, e := range all {
		erring += min(len(e.Errors), 1)
	}
	for _, e := range all {
		room, cut := c.room()/2/max(erring, 1), false
		for i := range e.Errors {
			problem := &e.Errors[i]
			kept := len(problem.Lines)
			for kept > 0 && size(ends(problem.Lines, kept)) > room {
				kept /= 2
			}
			if kept < len(problem.Lines) {
				problem.OmittedLines += len(problem.Lines) - kept
				problem.Lines = ends(problem.Lines, kept)
				cut = true
			}
			room -= size(problem)
		}
		if cut {
			step := fault.Step{Command: fault.Logs, Targets: []string{e.Service}, Level: "error"}
			c.warnf("the errors of %s are too long to show whole; %s has their lines", e.Service, c.wordStep(step))
		}
	}
	return all
}

// ends returns so many of the lines, from both ends, with a mark for the rest.
func ends(lines []string, count int) []string {
	if count == len(lines) {
		return lines
	}
	return slices.Concat(lines[:count/2], []string{"…"}, lines[len(lines)-(count+1)/2:])
}
