package mcp

import (
	"cmp"
	"context"
	"slices"

	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/record"
)

const (
	defaultRuns = 30
	maxRuns     = 500
)

func runsTool() tool {
	type arguments struct {
		Targets  []string `arg:"targets" help:"Service names or OWNER/ACTION. Default: all"`
		Statuses []string `arg:"statuses" help:"Such as failed, timed_out, cancelled, succeeded, running, stopped"`
		Since    string   `arg:"since" help:"A duration such as 1h, or an RFC 3339 time"`
		Limit    int      `arg:"limit" min:"1" max:"500" help:"Keep the newest so many. Default 30"`
		scoped
	}
	return define(about{
		name: "runs", title: "Run history", needs: itsLogs,
		description: `Numbered runs of services and actions, oldest first, with exit code and who began each. Give a run to action_result or logs.`,
	}, func(ctx context.Context, c *call, in arguments) (*logs.Runs, error) {
		if in.Limit < 0 || in.Limit > maxRuns {
			return nil, invalid("limit must be from 1 to %d", maxRuns).WithHint("Lower limit, and narrow the query with targets, statuses or since.")
		}
		since, err := timeOf("since", in.Since, fault.InvalidArguments)
		if err != nil {
			return nil, err
		}
		runs, err := c.logs.Runs(ctx, logs.RunQuery{Targets: in.Targets, Statuses: in.Statuses, Since: since, Limit: cmp.Or(in.Limit, defaultRuns)})
		if err != nil {
			return nil, err
		}
		if runs.Truncated && in.Limit == 0 {
			c.warnf("only the newest %d runs are shown; targets, statuses and limit reach the others", defaultRuns)
		}
		for i := range runs.Runs {
			c.clipInvocation(&runs.Runs[i].CommandPreview, runs.Runs[i].Params)
		}
		count := len(runs.Runs)
		runs.Runs = fitFrom(c, runs.Runs, newestItems, "runs")
		runs.Truncated = runs.Truncated || len(runs.Runs) < count
		if !c.detail {
			runs.Retention = slices.DeleteFunc(runs.Retention, func(r logs.Retention) bool { return r.EvictedRuns == 0 })
		}
		runs.Retention = fit(c, runs.Retention, "retention rows")
		return runs, nil
	})
}

func runDeleteTool() tool {
	type arguments struct {
		Target  string `arg:"target,required" help:"A service name or OWNER/ACTION"`
		Run     int    `arg:"run,required" min:"1" help:"Its number, from runs"`
		Confirm bool   `arg:"confirm" help:"Must be true"`
		scoped
	}
	type result struct {
		Deleted record.Run `json:"deleted"`
	}
	return define(about{
		name: "run_delete", title: "Delete a run", effect: destroys, needs: itsLogs,
		description: "Drop one finished run from the history, and hide its output.",
	}, func(_ context.Context, c *call, in arguments) (*result, error) {
		if in.Run < 1 {
			return nil, invalid("run must be 1 or more").WithHint("Pass the run's own number, which runs lists.")
		}
		if err := confirmed(in.Confirm, "deleting %s#%d cannot be undone", in.Target, in.Run); err != nil {
			return nil, err
		}
		run, err := c.logs.DeleteRun(in.Target, in.Run)
		if err != nil {
			return nil, err
		}
		return &result{run}, nil
	})
}
