package mcp

import (
	"cmp"
	"fmt"
	"slices"

	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/output/diagnose"
)

// explanations bounds what `why` says, and rewords its hints.
func (c *call) explanations(all []assess.Explanation) []assess.Explanation {
	for i := range all {
		all[i].Hint = fault.Literal(c.word(all[i].Hint))
	}
	if !c.detail || !fits(c, all) {
		quoteOnce(all)
	}
	c.fitErrors(all)
	if !fits(c, all) {
		c.warnf("only the newest crashes and the very last lines are shown; %s", c.remedy())
		for i := range all {
			abridge(&all[i])
		}
	}
	return fit(c, all, "explanations")
}

// quoteOnce drops the lines that the services which one culprit holds up, and the crashes of a loop, would each repeat.
func quoteOnce(all []assess.Explanation) {
	const worthSparing = 100 // bytes
	above := []string{"(as quoted above)"}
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
				e.LastLines = above
			}
		}
		quoted[e.LastLinesOf] = true
		for j, p := range e.Errors {
			id := fmt.Sprint(p.Target, "#", p.Run, p.Key)
			if p.Target != "" && quoted[id] {
				e.Errors[j].Lines = above
			}
			quoted[id] = true
		}
	}
}

// abridge cuts an explanation's crashes and last lines, so that they do not crowd out its causes and errors.
func abridge(e *assess.Explanation) {
	const crashes, lines, lineBytes = 5, 4, 300
	e.Crashes = e.Crashes[max(len(e.Crashes)-crashes, 0):]
	for i := range e.Crashes {
		e.Crashes[i].LastLines = nil
	}
	e.LastLines = slices.Clone(e.LastLines[max(len(e.LastLines)-lines, 0):])
	for i, line := range e.LastLines {
		e.LastLines[i] = clipEncoded(line, lineBytes)
	}
}

// fitErrors gives each service's errors an equal share of half the room.
func (c *call) fitErrors(all []assess.Explanation) {
	erring := 0
	for _, e := range all {
		erring += min(len(e.Errors), 1)
	}
	for _, e := range all {
		if p := fitProblems(e.Errors, c.room()/2/max(erring, 1)); p != nil {
			step := fault.Step{Command: fault.Logs, Targets: []string{cmp.Or(p.Target, e.Service)}, Run: p.Run, Level: "error"}
			c.warnf("the errors of %s are too long to show whole; %s has their lines", step.Targets[0], c.wordStep(step))
		}
	}
}

// fitProblems returns the first problem that it has cut, or nil. Beyond the room
// they keep their summaries and counts, and lose their lines.
func fitProblems(problems []diagnose.Problem, room int) (cut *diagnose.Problem) {
	for i := range problems {
		problem := &problems[i]
		if whole, _ := trim(problem.Lines, room, firstItems); len(whole) < len(problem.Lines) {
			// A trace has its message at one end or the other.
			head, used := trim(problem.Lines, room/2, firstItems)
			tail, _ := trim(problem.Lines[len(head):], room-used, newestItems)
			problem.OmittedLines += len(problem.Lines) - len(head) - len(tail)
			problem.Lines = slices.Concat(head, []string{"…"}, tail)
			cut = cmp.Or(cut, problem)
		}
		room -= size(problem)
	}
	return cut
}
