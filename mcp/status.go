package mcp

import (
	"cmp"
	"context"
	"time"

	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/linux/usage"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/record"
	"kranz/units/report"
)

func statusTool() tool {
	return define(about{
		name: "status", title: "Service status",
		description: "Each service's state, ports and url, and what is wrong with it. detail adds its definition and probes.",
	}, func(ctx context.Context, c *call, in selecting) ([]service, error) {
		found, err := c.project.Status(ctx, in.Selectors)
		if err != nil {
			return nil, err
		}
		return c.services(found.Services), nil
	})
}

func whyTool() tool {
	type arguments struct {
		Since string `arg:"since" help:"Also mended errors: a duration or an RFC 3339 time"`
		selecting
	}
	return define(about{
		name: "why", title: "What is wrong",
		description: "Start here when something is wrong: a 500, a crash loop, a service that is not ready. Gives the root cause, last output and errors. Empty if all is well. Failed actions are in runs.",
	}, func(ctx context.Context, c *call, in arguments) ([]assess.Explanation, error) {
		since, err := timeOf("since", in.Since, fault.InvalidArguments)
		if err != nil {
			return nil, err
		}
		all, err := c.project.Why(ctx, report.WhyQuery{Selectors: in.Selectors, Since: since})
		return c.explanations(all), err
	})
}

func healthTool() tool {
	type arguments struct {
		History bool `arg:"history" help:"Add the last 50 probe lines"`
		selecting
	}
	return define(about{
		name: "health", title: "Probe results",
		description: "What the readiness and liveness probes see: target, last error and consecutive failures.",
	}, func(ctx context.Context, c *call, in arguments) ([]healthReport, error) {
		all, err := c.project.Health(ctx, in.Selectors, in.History)
		return fit(c, lists.Map(all, c.health), "services"), err
	})
}

func changesTool() tool {
	type arguments struct {
		Within          duration `arg:"within" help:"Only the last so long, such as 5m"`
		Since           int      `arg:"since" min:"0" help:"The cursor of an earlier changes, wait, start, stop or restart"`
		SinceGeneration int      `arg:"since_generation" min:"0" help:"Instead of since: from the reload that made this generation"`
		Kinds           []string `arg:"kinds" enum:"service_state,service_ports,service_reload,service_error,action_state,config_reload,config_edit" help:"Default: all"`
		Limit           int      `arg:"limit" min:"1" max:"500" help:"Keep the newest so many. Default 200"`
		selecting
	}
	type result struct {
		logs.Changes
		Listed []change `json:"changes"`
	}
	return define(about{
		name: "changes", title: "Recent changes", needs: itsLogs,
		description: "What happened, oldest first: starts, crashes, restarts, ports, action runs, reloads, and edits to configuration and dotenv files.",
	}, func(_ context.Context, c *call, in arguments) (*result, error) {
		changes, err := c.logs.Changes(logs.ChangeQuery{
			Within: time.Duration(in.Within), Since: in.Since, SinceGeneration: in.SinceGeneration,
			Kinds: in.Kinds, Selectors: in.Selectors, Limit: cmp.Or(in.Limit, 200),
		})
		if err != nil {
			return nil, err
		}
		listed := fitFrom(c, lists.Map(changes.Changes, c.change), newestItems, "changes")
		changes.Truncated = changes.Truncated || len(listed) < len(changes.Changes)
		return &result{*changes, listed}, nil
	})
}

func graphTool() tool {
	return define(about{
		name: "graph", title: "Dependency graph",
		description: "Services, groups and actions as nodes with tags and state, and dependency, prerequisite and owns edges. An edge's from comes first, or owns.",
	}, func(ctx context.Context, c *call, _ scoped) (*report.Graph, error) {
		graph, err := c.project.Graph(ctx)
		if err != nil {
			return nil, err
		}
		for i, node := range graph.Nodes {
			if !c.detail && node.State == record.StatusNeverRun {
				graph.Nodes[i].State = ""
			}
		}
		graph.Edges = fitHalf(c, graph.Edges, "edges")
		graph.Nodes = fit(c, graph.Nodes, "nodes")
		return graph, nil
	})
}

func metricsTool() tool {
	type arguments struct {
		Since duration `arg:"since" help:"How far back, up to 1h. Default 10m"`
		selecting
	}
	type serviceUsage struct {
		report.Metrics
		Samples []usage.Sample `json:"samples,omitempty"`
	}
	type result struct {
		Services []serviceUsage `json:"services"`
	}
	return define(about{
		name: "metrics", title: "CPU and memory",
		description: "CPU and memory of each service with all its child processes: now, peak and trend. 100 percent is one core. detail adds samples.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		all, err := c.project.Metrics(ctx, in.Selectors, cmp.Or(time.Duration(in.Since), report.DefaultMetricsWindow))
		sampled := c.detail && fits(c, all)
		if c.detail && !sampled {
			c.warnf("the samples of these %d services are left out; select a few to get them", len(all))
		}
		services := make([]serviceUsage, len(all))
		for i, metrics := range all {
			services[i].Metrics = metrics
			if sampled {
				services[i].Samples = metrics.Samples
			}
		}
		return &result{fit(c, services, "services")}, err
	})
}
