package mcp

import (
	"context"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/report"
)

// stopping is in the arguments of stop and restart.
type stopping struct {
	Expect []string `arg:"expect" help:"Every service that you mean to affect, dependents too"`
	withDependents
	consenting
}

func (in stopping) request(verb plan.Verb, selectors []string) plan.Request {
	r := plan.Request{Verb: verb, Selectors: selectors, NoDeps: excluded(in.Dependents), Token: in.Token}
	if len(in.Expect) > 0 { // some models fill in every field
		r.Expect = in.Expect
	}
	return r
}

// consenting is in the arguments of each tool that carries out a plan.
type consenting struct {
	withToken
	scoped
}

type withToken struct {
	Token string `arg:"confirmation_token" help:"From a refusal or plan"`
}

type withDependencies struct {
	Dependencies *bool `arg:"include_dependencies" help:"Default true"`
}

type withDependents struct {
	Dependents *bool `arg:"include_dependents" help:"Default true"`
}

type awaiting struct {
	Wait duration `arg:"wait" help:"Such as 45s: return once ready, or fail with the cause. Default: at once"`
}

// excluded reports whether an argument that defaults to true was given as false.
func excluded(include *bool) bool { return include != nil && !*include }

func planTool() tool {
	type arguments struct {
		Verb      plan.Verb `arg:"operation,required" enum:"start,stop,restart,action" help:"The call to plan"`
		Selectors []string  `arg:"selectors" help:"Service names or tags"`
		withDependencies
		withDependents
		Action string           `arg:"action" help:"OWNER/ACTION, for operation action"`
		Params config.Arguments `arg:"params" help:"The action's parameters"`
		Args   []string         `arg:"args" help:"The action's arguments"`
		scoped
	}
	return define(about{
		name: "plan", title: "Preview a change",
		description: "Preview a start, stop, restart or action_run; nothing runs. targets is every service it would touch.",
	}, func(ctx context.Context, c *call, in arguments) (*plan.Plan, error) {
		r := plan.Request{Verb: in.Verb, Selectors: in.Selectors}
		switch in.Verb {
		case plan.Start:
			r.NoDeps = excluded(in.Dependencies)
			r.NoRestart = true
		case plan.Stop, plan.Restart:
			r.NoDeps = excluded(in.Dependents)
		case plan.RunAction:
			if in.Action == "" {
				return nil, invalid("a plan for an action needs action").WithHint("Pass action as OWNER/ACTION; action_list has them.")
			}
			r = plan.Request{Verb: plan.RunAction, Action: in.Action, Params: in.Params, Args: in.Args}
		default:
			return nil, fault.New(fault.InvalidOperation, "%q is not an operation", in.Verb).WithHint("Pass operation as start, stop, restart or action.")
		}
		p, err := c.project.Plan(ctx, r)
		if err == nil && c.needsUser(p) {
			p.ConfirmationToken = ""
		}
		if err == nil && size(p) > c.room() {
			c.clipInvocation(&p.CommandPreview, nil)
			p.Targets = fit(c, p.Targets, "targets")
			p.Waves = fit(c, p.Waves, "waves")
		}
		return p, err
	})
}

func startTool() tool {
	type arguments struct {
		Selectors []string `arg:"selectors" help:"Service names or tags"`
		All       bool     `arg:"all" help:"Instead of selectors: every enabled service"`
		withDependencies
		awaiting
		consenting
	}
	return define(about{
		name: "start", title: "Start services", effect: adds, runsCommands: true,
		description: "Start services and what they depend on, after reloading edited files; those that run are left alone. Pass wait to learn whether they got ready. They keep running after you leave.",
	}, func(ctx context.Context, c *call, in arguments) (*operated, error) {
		r := plan.Request{Verb: plan.Start, Selectors: in.Selectors, NoDeps: excluded(in.Dependencies), NoRestart: true, Token: in.Token}
		switch {
		case in.All && len(in.Selectors) > 0:
			return nil, invalid("start takes all or selectors, not both").WithHint("Leave out one of them.")
		case in.All:
			r.Verb = plan.Up
		case len(in.Selectors) == 0:
			return nil, selectorRequired("start")
		}
		return c.operate(ctx, r, time.Duration(in.Wait))
	})
}

func stopTool() tool {
	type arguments struct {
		Selectors []string `arg:"selectors,required" help:"Service names or tags"`
		stopping
	}
	return define(about{
		name: "stop", title: "Stop services", effect: destroys,
		description: "Stop services and those that depend on them; returns once they are gone. Needs expect.",
	}, func(ctx context.Context, c *call, in arguments) (*operated, error) {
		return c.operate(ctx, in.request(plan.Stop, in.Selectors), 0)
	})
}

func restartTool() tool {
	type arguments struct {
		Selectors []string `arg:"selectors" help:"Service names or tags"`
		Changed   bool     `arg:"changed" help:"Apply edits as kranz up -d does: restart what changed, start what is down. Needs no selectors or expect"`
		stopping
		awaiting
	}
	return define(about{
		name: "restart", title: "Restart services", effect: destroys, anew: true, runsCommands: true,
		description: `Restart services and their running dependents, with the current configuration. Needs expect. For just one: {"selectors":["api"],"expect":["api"],"include_dependents":false,"wait":"45s"}.`,
	}, func(ctx context.Context, c *call, in arguments) (*operated, error) {
		r := in.request(plan.Restart, in.Selectors)
		switch {
		case in.Changed:
			r.Verb = plan.Up
		case len(in.Selectors) == 0:
			return nil, selectorRequired("restart")
		}
		return c.operate(ctx, r, time.Duration(in.Wait))
	})
}

// operated is the result of start, stop, restart and run.
type operated struct {
	Plan     planShape     `json:"plan"`
	Services []service     `json:"services"`
	Killed   []string      `json:"killed,omitempty"`
	Changes  []plan.Change `json:"changes,omitempty"`
	// Cursor is from before the operation, so that changes replays it.
	Cursor int `json:"cursor"`
}

// operate waits for readiness unless wait is 0.
func (c *call) operate(ctx context.Context, r plan.Request, wait time.Duration) (*operated, error) {
	began := time.Now()
	c.waitForLocks(duration(wait))
	outcome, err := c.project.Apply(ctx, r, units.Controls{Progress: c.progress.services})
	if outcome == nil {
		return nil, err
	}
	if err == nil && wait > 0 {
		_, err = c.project.AwaitReady(c.waiting, outcome, units.WaitOptions{Timeout: timeLeft(wait, began), Progress: c.progress.services})
	}

	c.takeWarnings()
	// A target that is no longer configured is gone once it has stopped, so none is asked for by name.
	var services []report.Service
	// The warnings of a status are about all services, and would contradict the operation's own.
	if found, statusErr := c.project.WithWarn(fault.Discard).Status(context.WithoutCancel(ctx), nil); statusErr != nil {
		c.warnf("cannot read the status: %v", statusErr)
	} else {
		services = slices.DeleteFunc(found.Services, func(s report.Service) bool { return !slices.Contains(outcome.Plan.Targets, s.Name) })
	}
	answer := &operated{Killed: outcome.Killed, Cursor: outcome.Cursor}
	// The other half is for an error's explanation.
	c.inHalf(func() {
		answer.Plan = c.plan(outcome.Plan)
		answer.Changes = fitHalf(c, outcome.Plan.Changes, "changes")
		answer.Services = c.services(services)
	})
	return answer, err
}
