package mcp

import (
	"slices"

	"kranz/units"
	"kranz/units/fault"
)

// explanations bounds what `why` says, and rewords its hints.
func (c *call) explanations(all []units.Explanation) []units.Explanation {
	for i := range all {
		all[i].Hint = fault.Literal(c.word(all[i].Hint))
	}
	if !c.detail || !fits(c, all) {
		quoteOnce(all)
	}
	return fit(c, all, "explanations")
}

// quoteOnce drops the lines that the services which one culprit holds up, and the crashes of a loop, would each repeat.
func quoteOnce(all []units.Explanation) {
	const worthSparing = 100 // bytes
	quoted := map[string]bool{}
	for i := range all {
		e := &all[i]
		seen := [][]string{e.LastLines}
		for j := range e.Crashes {
			lines := e.Crashes[j].LastLines
			if slices.ContainsFunc(seen, func(other []string) bool { return slices.Equal(other, lines) }) {
				e.Crashes[j].LastLines = nil
			}
			seen = append(seen, lines)
		}
		if e.LastLinesOf != "" && quoted[e.LastLinesOf] {
			e.Crashes = nil
			if size(e.LastLines) > worthSparing {
				e.LastLines = []string{"(as quoted above)"}
			}
		}
		quoted[e.LastLinesOf] = true
	}
}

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
