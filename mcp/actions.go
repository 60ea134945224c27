package mcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
)

// resultLines is how much of each of its streams an action's result has.
const resultLines = 200

// namingAction is in the arguments of each tool that concerns one action.
type namingAction struct {
	Action string `arg:"action,required" help:"OWNER/ACTION"`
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
		name: "action_list", title: "List actions",
		description: "The project's one-off commands, such as tests, builds and migrations, each with its latest result. Prefer one to your own command.",
	}, func(ctx context.Context, c *call, in arguments) ([]action, error) {
		all, err := c.project.Actions(ctx, in.Owner)
		return fit(c, lists.Map(all, c.action), "actions"), err
	})
}

func actionInfoTool() tool {
	return define(about{
		name: "action_info", title: "Describe an action",
		description: "One action, with params_schema: the JSON Schema of the params that action_run takes.",
	}, func(ctx context.Context, c *call, in oneAction) (*action, error) {
		found, err := c.project.Action(ctx, in.Action)
		return new(c.action(found)), err
	})
}

func actionResultTool() tool {
	type arguments struct {
		oneAction
		Run int `arg:"run" help:"Its number, or counted back from the newest. Default -1"`
	}
	return define(about{
		name: "action_result", title: "Action result",
		description: "Status, failures and last output of an action's past or current run. Use it instead of running that again.",
	}, func(ctx context.Context, c *call, in arguments) (*actionResult, error) {
		found, err := c.project.ActionResult(ctx, in.Action, cmp.Or(in.Run, -1), resultLines)
		return c.result(found), err
	})
}

func actionRunTool() tool {
	type arguments struct {
		namingAction
		Params config.Arguments `arg:"params" help:"Values by name, as action_info describes them"`
		Args   []string         `arg:"args" help:"Words to append to its command"`
		Wait   duration         `arg:"wait" help:"Default 45s"`
		consenting
	}
	type ran struct {
		Plan   planShape     `json:"plan,omitempty"`
		Result *actionResult `json:"action_result,omitempty"`
		// Action and Continues answer a request that was cancelled or timed out.
		Action    string `json:"action,omitempty"`
		Continues bool   `json:"continues,omitempty"`
	}
	return define(about{
		name: "action_run", title: "Run an action", effect: destroys, anew: true, runsCommands: true,
		description: "Run an action in its turn, and return its result. If this call times out the action goes on: call wait with action, and do not run it again.",
	}, func(ctx context.Context, c *call, in arguments) (*ran, error) {
		began := time.Now()
		outcome, err := c.beginInTurn(ctx, plan.Request{Verb: plan.RunAction, Action: in.Action, Params: in.Params, Args: in.Args, Token: in.Token}, in.Wait)
		if err != nil {
			return nil, err
		}
		answer := &ran{Plan: c.plan(outcome.Plan)}
		answer.Result, err = c.awaitAction(outcome.Plan.Action, outcome.Run, duration(timeLeft(in.Wait.orDefault(), began)))
		switch {
		case units.HasCode(err, fault.Cancelled), units.HasCode(err, fault.WaitTimeout):
			return &ran{Action: outcome.Plan.Action, Continues: true}, err
		case err != nil:
			return answer, err
		}
		return answer, answer.Result.Err()
	})
}

// beginInTurn begins an action once its owner runs no other. If that takes longer than limit, it fails with action_busy.
func (c *call) beginInTurn(ctx context.Context, r plan.Request, limit duration) (*units.Outcome, error) {
	waiting, cancel := context.WithTimeout(c.waiting, limit.orDefault())
	defer cancel()
	for {
		outcome, err := c.project.Apply(ctx, r, units.Controls{})
		busy, ok := errors.AsType[*fault.Error](err)
		if !ok || busy.Code != fault.ActionBusy {
			return outcome, err
		}
		c.progress.report("waiting for " + busy.Facts.Running + " to end")
		// How the other action has ended is no news for this call.
		if _, failure := c.project.WithWarn(fault.Discard).AwaitAction(waiting, busy.Facts.Running, 0, -1, 0); failure != nil || waiting.Err() != nil {
			return nil, err
		}
	}
}

// awaitAction waits for the end of a run, or with 0 of the latest.
func (c *call) awaitAction(id string, run int, limit duration) (*actionResult, error) {
	c.progress.report(id + " is running")
	ended, err := c.project.AwaitAction(c.waiting, id, run, resultLines, limit.orDefault())
	next := toolCall("wait", hintArguments{Action: id, Runtime: c.runtime}) + " waits for its result."
	switch {
	case err == nil:
		return c.result(ended), nil
	case c.waiting.Err() != nil:
		return nil, fault.New(fault.Cancelled, "the request was cancelled, and %s goes on", id).WithHint("%s", next)
	case fault.Is(err, fault.WaitTimeout):
		return nil, checkout.Classify(err).WithHint("%s", next)
	}
	return nil, err
}

func actionCancelTool() tool {
	type answer struct {
		Action    string `json:"action"`
		Cancelled bool   `json:"cancelled"`
	}
	type arguments struct {
		namingAction
		consenting
	}
	return define(about{
		name: "action_cancel", title: "Cancel an action", effect: destroys,
		description: "End an action's current run and all that it started.",
	}, func(ctx context.Context, c *call, in arguments) (*answer, error) {
		id, cancelled, err := c.project.CancelAction(ctx, in.Action, in.Token)
		if err != nil {
			return nil, err
		}
		return &answer{id, cancelled}, nil
	})
}
