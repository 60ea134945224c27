package mcp

import (
	"context"
	"slices"
	"time"

	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/install"
	"kranz/units/lists"
	"kranz/units/report"
)

type runtimeList struct {
	Runtimes []runtimeRow `json:"runtimes"`
}

type runtimeRow struct {
	ID            string    `json:"id"`
	Name          string    `json:"name"`
	Project       string    `json:"project"`
	Directory     string    `json:"directory"`
	Mode          string    `json:"mode"`
	State         string    `json:"state"`
	StartedAt     time.Time `json:"started_at"`
	UptimeSeconds int       `json:"uptime_seconds"`
	Services      int       `json:"services"`
	Running       int       `json:"running"`
	Clients       int       `json:"clients"`
}

func runtimesTool() tool {
	return define(about{
		name: "runtimes", title: "List runtimes", needs: nothing,
		description: "List the live runtimes, one for each checkout that is up. Yours is the one in your git worktree.",
	}, func(ctx context.Context, c *call, _ struct{}) (*runtimeList, error) {
		all, err := c.client.Runtimes(ctx, false)
		if c.home.pinned {
			own, _ := c.home.open(ctx, c.raised.Add) // a pin that leads nowhere has no runtime
			all = slices.DeleteFunc(all, func(r report.RuntimeSummary) bool { return own == nil || r.Directory != own.Directory })
		}
		rows := lists.Map(all, func(r report.RuntimeSummary) runtimeRow {
			return runtimeRow{
				ID: r.ID, Name: r.Name, Project: r.Project, Directory: r.Directory, Mode: r.Mode, State: r.State, StartedAt: r.StartedAt,
				UptimeSeconds: int(time.Since(r.StartedAt).Seconds()), Services: r.Services, Running: r.Running, Clients: r.Clients,
			}
		})
		return &runtimeList{fit(c, rows, "runtimes")}, err
	})
}

func upTool() tool {
	type arguments struct {
		Directory string `arg:"directory" help:"Absolute path in the project. Default: this server's directory"`
		Confirm   bool   `arg:"confirm" help:"Must be true"`
	}
	type result struct {
		Created         bool   `json:"created"`
		Runtime         string `json:"runtime"`
		ID              string `json:"id"`
		ServicesStarted int    `json:"services_started"`
		Note            string `json:"note"`
	}
	return define(about{
		name: "up", title: "Create a runtime", effect: adds, needs: nothing,
		description: "Create a directory's runtime, where none is up. It needs no configuration. Starts nothing: call start or run next.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		if in.Directory != "" {
			if err := absolute(in.Directory); err != nil {
				return nil, err
			}
		}
		project, err := c.home.toCreate(ctx, in.Directory, c.raised.Add)
		if err != nil {
			return nil, err
		}
		if err := confirmed(in.Confirm, "up creates a runtime for %s, which outlives this server", project.Directory); err != nil {
			return nil, err
		}
		c.project = project
		c.addressed = in.Directory != ""
		c.waitForLocks(0)
		session, created, err := c.project.Create(ctx)
		if err != nil {
			return nil, err
		}
		note := "The runtime was already up, and nothing changed."
		if created {
			note = "Nothing runs yet: call start for declared services, or run for any other. The runtime stays until down."
			c.warnf("%s", checkout.AgentsEnvironWarning)
			install.WarnOfLinger(c.project.Checkout)
		}
		return &result{Created: created, Runtime: session.Name, ID: session.ID, Note: note}, c.enter(ctx, project)
	})
}

type downArguments struct {
	Runtime string `arg:"runtime,required" help:"Name or absolute path"`
	Confirm bool   `arg:"confirm" help:"Must be true"`
}

func (a downArguments) scope() scoped { return scoped{Runtime: a.Runtime} }

func downTool() tool {
	type result struct {
		Stopped string `json:"stopped"`
		ID      string `json:"id"`
	}
	return define(about{
		name: "down", title: "End a runtime", effect: destroys,
		description: "Stop every service of a runtime and end it. Works only if you created it and all that runs in it is yours.",
	}, func(ctx context.Context, c *call, in downArguments) (*result, error) {
		if err := c.project.ApproveDown(ctx); err != nil {
			return nil, err
		}
		if err := confirmed(in.Confirm, "down stops every service of %s", c.session.Name); err != nil {
			return nil, err
		}
		if err := c.project.Down(ctx, units.DownOptions{Progress: c.progress.services}); err != nil {
			return nil, err
		}
		return &result{Stopped: c.session.Name, ID: c.session.ID}, nil
	})
}
