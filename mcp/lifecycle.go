package mcp

import (
	"context"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
)

// operating is in the arguments of start, stop and restart.
type operating struct {
	Selectors []string `arg:"selectors,required" help:"Service names or tags"`
	consenting
}

// consenting is in the arguments of each tool that carries out a plan.
type consenting struct {
	Token string `arg:"confirmation_token" help:"From plan, or from confirmation_required. Works once"`
	scoped
}

type withDependencies struct {
	Dependencies *bool `arg:"include_dependencies" help:"Default true. False starts the selection alone, without waiting for what it needs"`
}

type withDependents struct {
	Dependents *bool `arg:"include_dependents" help:"Default true. False leaves running what depends on the selection"`
}

type awaiting struct {
	Wait duration `arg:"wait" help:"Such as 60s: return once ready, or fail with the cause. Default: return at once"`
}

// excluded reports whether an argument that defaults to true was given as false.
func excluded(include *bool) bool { return include != nil && !*include }

func planTool() tool {
	type arguments struct {
		Verb      units.Verb `arg:"operation,required" enum:"start,stop,restart,action" help:"The call to plan"`
		Selectors []string   `arg:"selectors" help:"Service names or tags"`
		withDependencies
		withDependents
		Action string           `arg:"action" help:"OWNER/ACTION, for operation action"`
		Params config.Arguments `arg:"params" help:"The action's parameters"`
		scoped
	}
	return define(about{
		name:        "plan",
		description: "Preview a start, stop, restart or action_run; nothing runs. targets is every service it would touch. If it needs confirmation, pass the confirmation_token to that call, with the same arguments.",
	}, func(ctx context.Context, c *call, in arguments) (*units.Plan, error) {
		r := units.Request{Verb: in.Verb, Selectors: in.Selectors}
		switch in.Verb {
		case units.Start:
			r.NoDeps = excluded(in.Dependencies)
		case units.Stop, units.Restart:
			r.NoDeps = excluded(in.Dependents)
		case units.RunAction:
			if in.Action == "" {
				return nil, invalid("a plan for an action needs action").WithHint("Pass action as OWNER/ACTION; action_list has them.")
			}
			r = units.Request{Verb: units.RunAction, Action: in.Action, Params: in.Params}
		default:
			return nil, fault.New(fault.InvalidOperation, "%q is not an operation", in.Verb).WithHint("Pass operation as start, stop, restart or action.")
		}
		return c.project.Plan(ctx, r)
	})
}

func startTool() tool {
	type arguments struct {
		operating
		withDependencies
		awaiting
	}
	return define(about{
		name: "start", effect: adds,
		description: "Start services and what they depend on; those that run are left alone. Pass wait to learn in the same call whether they got ready; one with no port or probe is ready once it runs. They keep running after you leave.",
	}, func(ctx context.Context, c *call, in arguments) (*operated, error) {
		return c.operate(ctx, units.Start, in.operating, excluded(in.Dependencies), in.Wait)
	})
}

func stopTool() tool {
	type arguments struct {
		operating
		withDependents
	}
	return define(about{
		name: "stop", effect: destroys,
		description: "Stop services and those that depend on them; returns once they are gone. Stopping anything active needs a confirmation_token: call plan, or call this without one, and check the targets.",
	}, func(ctx context.Context, c *call, in arguments) (*operated, error) {
		return c.operate(ctx, units.Stop, in.operating, excluded(in.Dependents), 0)
	})
}

func restartTool() tool {
	type arguments struct {
		operating
		withDependents
		awaiting
	}
	return define(about{
		name: "restart", effect: destroys,
		description: "Restart services and their running dependents, with the current configuration. Needs a confirmation_token as stop does. Pass wait to learn whether they got ready; cursor replays it in changes.",
	}, func(ctx context.Context, c *call, in arguments) (*operated, error) {
		return c.operate(ctx, units.Restart, in.operating, excluded(in.Dependents), in.Wait)
	})
}

// operated is the result of start, stop and restart.
type operated struct {
	Plan     *units.Plan `json:"plan"`
	Services []service   `json:"services"`
	Killed   []string    `json:"killed,omitempty"`
	// Cursor is from before the operation, so that changes replays it.
	Cursor int `json:"cursor"`
}

func (c *call) operate(ctx context.Context, operation units.Verb, in operating, alone bool, wait duration) (*operated, error) {
	c.waitForLocks(wait)
	outcome, err := c.project.Apply(ctx, units.Request{
		Verb: operation, Selectors: in.Selectors, NoDeps: alone, Token: in.Token, Progress: c.progress.services,
	})
	if outcome == nil {
		return nil, err
	}
	if err == nil && wait > 0 {
		waiting, cancel := c.patiently(ctx)
		defer cancel()
		_, err = c.project.AwaitReady(waiting, outcome, units.WaitOptions{Timeout: time.Duration(wait), Progress: c.progress.services})
	}

	// A target that is no longer configured is gone once it has stopped, so none is asked for by name.
	var services []units.Service
	if report, statusErr := c.project.Status(context.WithoutCancel(ctx), nil); statusErr != nil {
		c.warnf("cannot read the status: %v", statusErr)
	} else {
		services = slices.DeleteFunc(report.Services, func(s units.Service) bool { return !slices.Contains(outcome.Plan.Targets, s.Name) })
	}
	return &operated{Plan: outcome.Plan, Services: c.services(services), Killed: outcome.Killed, Cursor: outcome.Cursor}, err
}
