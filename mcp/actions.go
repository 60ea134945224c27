package mcp

import (
	"cmp"
	"context"
	"fmt"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
)

// namingAction is in the arguments of each tool that concerns one action.
type namingAction struct {
	Action string `arg:"action,required" help:"OWNER/ACTION, from action_list"`
}

type oneAction struct {
	namingAction
	scoped
}

func actionListTool() tool {
	type arguments struct {
		Owner string `arg:"owner" help:"A service or group. Default: all"`
		scoped
	}
	return define(about{
		name:        "action_list",
		description: "The project's one-off commands, such as tests, builds and migrations, each with its latest result. Prefer one to your own shell command: it has the right directory and environment.",
	}, func(ctx context.Context, c *call, in arguments) ([]units.Action, error) {
		actions, err := c.project.Actions(ctx, in.Owner)
		return fit(c, actions, "actions"), err
	})
}

func actionInfoTool() tool {
	return define(about{
		name:        "action_info",
		description: "One action, with params_schema: the JSON Schema of the params that action_run takes.",
	}, func(ctx context.Context, c *call, in oneAction) (*units.Action, error) {
		action, err := c.project.Action(ctx, in.Action)
		return &action, err
	})
}

func actionResultTool() tool {
	type arguments struct {
		oneAction
		Run int `arg:"run" help:"Its number, or counted back from the newest. Default -1"`
	}
	return define(about{
		name:        "action_result",
		description: "Status, exit code and last output of an action's past or current run. Never runs anything, so use it instead of running an action again to see its output.",
	}, func(ctx context.Context, c *call, in arguments) (*units.Result, error) {
		result, err := c.project.ActionResult(ctx, in.Action, cmp.Or(in.Run, -1), defaultTail)
		return c.bounded(result), err
	})
}

// bounded keeps the end of a result's output.
func (c *call) bounded(r units.Result) *units.Result {
	for _, lines := range []*[]string{&r.Stdout, &r.Stderr} {
		kept, cut := fitOutput(*lines, budget/2, func(line *string) []*string { return []*string{line} })
		*lines, r.Truncated = kept, r.Truncated || cut
	}
	if r.Truncated {
		c.warnf("this is only the end of the output; %s has more", toolCall("logs", hintArguments{Selectors: []string{r.ID.String()}, Run: r.Run, Runtime: c.runtime}))
	}
	return &r
}

func actionRunTool() tool {
	type arguments struct {
		namingAction
		Params config.Arguments `arg:"params" help:"Values by name, as action_info describes them"`
		consenting
	}
	type result struct {
		Plan   *units.Plan   `json:"plan,omitempty"`
		Result *units.Result `json:"action_result,omitempty"`
		// Action and Continues answer a request that was cancelled.
		Action    string `json:"action,omitempty"`
		Continues bool   `json:"continues,omitempty"`
	}
	return define(about{
		name: "action_run", effect: destroys,
		description: "Run an action and return its result once it ends. One marked confirm needs a confirmation_token. If this call is cancelled or times out the action goes on: read it with action_result, do not run it again.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		outcome, err := c.project.Apply(ctx, units.Request{Verb: units.RunAction, Action: in.Action, Params: in.Params, Token: in.Token})
		if err != nil {
			return nil, err
		}
		id := outcome.Plan.Action
		c.progress.report(fmt.Sprintf("%s#%d is running", id, outcome.Run))
		ctx, cancel := c.patiently(ctx)
		defer cancel()
		ended, err := c.project.AwaitAction(ctx, outcome.Plan.Action, outcome.Run, defaultTail)
		switch {
		case err == nil:
			return &result{Plan: outcome.Plan, Result: c.bounded(ended)}, ended.Err()
		case ctx.Err() != nil:
			return &result{Action: id, Continues: true}, fault.New(fault.Cancelled, "the request was cancelled, and %s#%d goes on", id, outcome.Run).
				WithHint("%s reads it, and action_cancel ends it.", toolCall("action_result", hintArguments{Action: id, Run: outcome.Run, Runtime: c.runtime}))
		}
		return &result{Plan: outcome.Plan}, err
	})
}

func actionCancelTool() tool {
	type result struct {
		Action    string `json:"action"`
		Cancelled bool   `json:"cancelled"`
	}
	return define(about{
		name: "action_cancel", effect: destroys,
		description: "End an action's current run and all that it started. cancelled is false if it was not running.",
	}, func(ctx context.Context, c *call, in oneAction) (*result, error) {
		id, cancelled, err := c.project.CancelAction(ctx, in.Action)
		if err != nil {
			return nil, err
		}
		return &result{id, cancelled}, nil
	})
}
