package mcp

import (
	"cmp"
	"context"
	"time"

	"kranz/units"
)

func statusTool() tool {
	return define(about{
		name:        "status",
		description: "Each service's definition, state, health and ports. state.phase says how it is doing, state.cause why it failed, health.readiness.last_error why it is not ready. Long: select few, or call why for what is wrong and graph for an overview.",
	}, func(ctx context.Context, c *call, in selecting) ([]service, error) {
		report, err := c.project.Status(ctx, in.Selectors)
		if err != nil {
			return nil, err
		}
		return c.services(report.Services), nil
	})
}

func whyTool() tool {
	type arguments struct {
		Since string `arg:"since" help:"For errors: a duration or an RFC 3339 time. Default 5m"`
		selecting
	}
	return define(about{
		name:        "why",
		description: "Start here when something is wrong. For each service that is failed, blocked, unhealthy or not ready yet: the chain to the root cause, the last probe error, the culprit's last output and the next call. For each that is up: errors, the stack traces and compile errors that it printed, repeats counted. Empty if all is well. Stopped services appear only when selected; failed actions are in action_list.",
	}, func(ctx context.Context, c *call, in arguments) ([]units.Explanation, error) {
		since, ok := pointInTime(in.Since)
		if !ok {
			return nil, invalid("%q is not a duration or a time", in.Since).WithHint(sinceHint)
		}
		all, err := c.project.Why(ctx, in.Selectors, since)
		return c.explanations(c.fitErrors(all)), err
	})
}

func healthTool() tool {
	type arguments struct {
		History bool `arg:"history" help:"Add the last 50 probe lines"`
		selecting
	}
	return define(about{
		name:        "health",
		description: "What the readiness and liveness probes see: target, last error and consecutive failures.",
	}, func(ctx context.Context, c *call, in arguments) ([]units.HealthReport, error) {
		reports, err := c.project.Health(ctx, in.Selectors, in.History)
		return fit(c, reports, "services"), err
	})
}

func waitTool() tool {
	type arguments struct {
		Selectors []string        `arg:"selectors,required" help:"Service names or tags"`
		Condition units.Condition `arg:"condition" enum:"running,ready,healthy,unhealthy,completed,stopped" help:"ready includes completed; healthy is the same"`
		Timeout   duration        `arg:"timeout" help:"Such as 30s. Default 60s"`
		matching
		scoped
	}
	type result struct {
		Condition  units.Condition `json:"condition"`
		Generation int             `json:"generation"`
		Services   []service       `json:"services"`
		Cursor     int             `json:"cursor"`
		Matches    []units.Event   `json:"matches,omitempty"`
	}
	return define(about{
		name:        "wait",
		description: "Block until all the selected services meet a condition or print a line; use it instead of polling or sleeping. Fails early, with the cause, once they cannot. Starts nothing.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		ctx, cancel := c.patiently(ctx)
		defer cancel()
		w, err := in.wait(ctx, c, in.Selectors, in.Condition, units.WaitOptions{Timeout: time.Duration(in.Timeout), Progress: c.progress.services})
		if err != nil {
			return nil, err
		}
		c.refresh(ctx)
		return &result{w.Condition, w.Generation, c.services(w.Services), w.Cursor, c.fitMatches(w.Matches)}, nil
	})
}

func changesTool() tool {
	type arguments struct {
		Since           int      `arg:"since" min:"0" help:"The cursor of an earlier changes, wait, start, stop or restart. Default: all that are kept"`
		SinceGeneration int      `arg:"since_generation" min:"0" help:"Instead of since: from the reload that made this generation"`
		Kinds           []string `arg:"kinds" enum:"service_state,service_ports,action_state,config_reload" help:"Default: all"`
		Limit           int      `arg:"limit" min:"1" max:"500" help:"Keep the newest so many. Default 200"`
		selecting
	}
	return define(about{
		name:        "changes",
		description: "What happened since a cursor, oldest first: starts, crashes, restarts, ports, action runs and reloads. Shows what status misses, such as a crash that was restarted.",
	}, func(ctx context.Context, c *call, in arguments) (*units.Changes, error) {
		return c.project.Changes(ctx, units.ChangeQuery{
			Since: in.Since, SinceGeneration: in.SinceGeneration, Kinds: in.Kinds, Selectors: in.Selectors, Limit: cmp.Or(in.Limit, 200),
		})
	})
}

func graphTool() tool {
	return define(about{
		name:        "graph",
		description: "The shortest overview: services, groups and actions as nodes with tags and state, and dependency, prerequisite and owns edges. An edge's from comes first, or owns.",
	}, func(ctx context.Context, c *call, _ scoped) (*units.Graph, error) {
		graph, err := c.project.Graph(ctx)
		if err != nil {
			return nil, err
		}
		return &units.Graph{Nodes: fit(c, graph.Nodes, "nodes"), Edges: fit(c, graph.Edges, "edges")}, nil
	})
}

func metricsTool() tool {
	type arguments struct {
		Since duration `arg:"since" help:"How far back, up to 1h. Default 10m"`
		selecting
	}
	type result struct {
		Services []units.Metrics `json:"services"`
	}
	return define(about{
		name:        "metrics",
		description: "CPU and memory of each service with all its child processes: now, peak, trend and up to 60 samples. 100 percent is one core.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		all, err := c.project.Metrics(ctx, in.Selectors, cmp.Or(time.Duration(in.Since), units.DefaultMetricsWindow))
		if fitting(all) < len(all) {
			c.warnf("the samples of these %d services are left out; select a few to get them", len(all))
			for i := range all {
				all[i].Samples = []units.Sample{}
			}
		}
		return &result{fit(c, all, "services")}, err
	})
}
