package mcp

import (
	"context"

	"kranz/units"
)

// matching is in the arguments of wait.
type matching struct {
	Match string `arg:"match" help:"Instead of condition: an RE2 pattern for a line of output. The whole current run counts"`
	Since string `arg:"since" help:"With match: only lines newer than this duration or RFC 3339 time"`
}

// wait waits for a line if there is a pattern, and else for the condition.
func (m matching) wait(ctx context.Context, c *call, selectors []string, condition units.Condition, o units.WaitOptions) (*units.Waited, error) {
	if (m.Match == "") == (condition == "") {
		return nil, invalid("wait needs either condition or match").WithHint(`Pass condition, such as "ready", or match, a pattern for a line of output.`)
	}
	if m.Match == "" {
		return c.project.Wait(ctx, selectors, condition, o)
	}
	pattern, err := patternOf("match", m.Match)
	if err != nil {
		return nil, err
	}
	since, ok := pointInTime(m.Since)
	if !ok {
		return nil, invalid("%q is not a duration or a time", m.Since).WithHint(sinceHint)
	}
	c.progress.report("waiting for a line")
	return units.LineWait{Selectors: selectors, Pattern: pattern, Since: since, Timeout: o.Timeout}.Await(ctx, c.project)
}

// fitMatches cuts lines that are too long.
func (c *call) fitMatches(events []units.Event) []units.Event {
	for i := range events {
		events[i].Text = clip(events[i].Text, leastLine)
		events[i].Raw = clip(events[i].Raw, leastLine)
	}
	return fit(c, events, "matches")
}
