package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/record"
)

type waitArguments struct {
	Selectors []string         `arg:"selectors" help:"Service names or tags"`
	Condition record.Condition `arg:"condition" enum:"running,ready,healthy,unhealthy,completed,stopped" help:"Default ready, which includes completed"`
	Match     string           `arg:"match" help:"Instead of condition: an RE2 pattern for a line of the current run"`
	Since     string           `arg:"since" help:"With match: only lines newer than this duration or RFC 3339 time"`
	Action    string           `arg:"action" help:"Instead of selectors: OWNER/ACTION, for the end and result of its latest run"`
	Timeout   duration         `arg:"timeout" help:"Default 45s"`
	scoped
}

type waited struct {
	Condition  record.Condition `json:"condition"`
	Generation int              `json:"generation,omitempty"`
	Services   []service        `json:"services,omitempty"`
	Cursor     int              `json:"cursor,omitempty"`
	Matches    []event          `json:"matches,omitempty"`
	Result     *actionResult    `json:"action_result,omitempty"`
}

func waitTool() tool {
	return define(about{
		name: "wait", title: "Wait", answersWithError: true,
		description: "Block until services meet a condition or print a line, or an action ends; use it instead of polling or sleeping. Fails early, with the cause, once they cannot. Starts nothing.",
	}, func(ctx context.Context, c *call, in waitArguments) (*waited, error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		if in.Action != "" {
			ended, err := c.awaitAction(in.Action, 0, in.Timeout)
			if err != nil {
				return nil, err
			}
			return &waited{Condition: record.UntilCompleted, Result: ended}, ended.Err()
		}
		w, err := in.wait(c.waiting, c)
		if err != nil {
			return nil, err
		}
		c.refresh(ctx)
		answer := &waited{Condition: w.Condition, Generation: w.Generation, Cursor: w.Cursor}
		c.inHalf(func() { answer.Matches, _ = c.events(w.Matches, true) })
		answer.Services = c.services(w.Services)
		return answer, nil
	})
}

func (in waitArguments) check() error {
	switch {
	case in.Action != "" && (len(in.Selectors) > 0 || in.Match != "" || cmp.Or(in.Condition, record.UntilCompleted) != record.UntilCompleted):
		return invalid("a wait for an action takes no selectors, condition or match").WithHint("Pass action alone, or selectors.")
	case in.Action == "" && len(in.Selectors) == 0:
		return selectorRequired("wait")
	case in.Match != "" && in.Condition != "":
		return invalid("wait takes condition or match, not both").WithHint(`Pass condition, such as "ready", or match, a pattern for a line of output.`)
	}
	return nil
}

// wait waits for a line if there is a pattern, and else for the condition.
func (in waitArguments) wait(ctx context.Context, c *call) (*units.Waited, error) {
	if in.Match == "" {
		options := units.WaitOptions{Timeout: in.Timeout.orDefault(), Progress: c.progress.services}
		w, err := c.project.Wait(ctx, in.Selectors, cmp.Or(in.Condition, record.UntilReady), options)
		if f, ok := errors.AsType[*fault.Error](err); ok && f.Code == fault.SelectorNotFound && strings.Contains(f.Facts.Selector, "/") {
			f.Hint = fault.Textf("To wait for an action, pass it as action. %v", f.Hint)
		}
		return w, err
	}
	pattern, err := patternOf("match", in.Match)
	if err != nil {
		return nil, err
	}
	since, err := timeOf("since", in.Since, fault.InvalidArguments)
	if err != nil {
		return nil, err
	}
	c.progress.report("waiting for a line")
	return units.LineWait{Selectors: in.Selectors, Pattern: pattern, Since: since, Timeout: in.Timeout.orDefault()}.Await(ctx, c.project)
}
