package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/report"
)

type upOptions struct {
	request         plan.Request
	detach, noStart bool
}

func (a *app) upCommand() *cobra.Command {
	o := upOptions{request: plan.Request{Verb: plan.Up}}
	cmd := &cobra.Command{
		Use:   "up [SELECTOR...]",
		Short: "Start the project",
		Long: `Start every enabled service, or the selected ones with their dependencies. It is
safe to repeat: what has failed is tried again, what runs by an old definition is
restarted with its dependents, and the rest is left alone.

Without -d it streams the logs, and Ctrl+C stops what it started. Closing the
terminal stops nothing.`,
		Example: `  kranz up                # in the foreground
  kranz up -d             # in the background; exit 0 means ready
  kranz up -d api         # api and what it needs
  kranz up -d -p review   # under another runtime name`,
		PreRunE: func(cmd *cobra.Command, selectors []string) error {
			a.options.Naming = true
			if !o.detach {
				a.label = "foreground"
			}
			return cmp.Or(withoutSelectors("--no-start", o.noStart, selectors), exclusive(cmd, "start", "no-start"))
		},
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			o.request.Selectors = selectors
			if o.detach {
				return a.upDetached(ctx, p, o)
			}
			return a.upForeground(ctx, p, o)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.detach, "detach", "d", false, "return once the services are ready")
	flags.BoolVar(&o.noStart, "no-start", false, "create the runtime and start nothing")
	flags.BoolVar(&o.request.NoRestart, "no-restart", false, "leave running what has an old definition")
	flags.Bool("start", false, "start the services, as is the default")
	a.addReadyWaitFlags(cmd)
	return a.withConfirm(cmd)
}

func (a *app) bringUp(ctx context.Context, p *units.Project, o upOptions) (*units.Outcome, error) {
	if !o.noStart {
		return a.apply(ctx, p, o.request)
	}
	session, created, err := p.Create(ctx)
	outcome := &units.Outcome{Session: session, Created: created}
	outcome.Plan = &plan.Plan{}
	return outcome, err
}

// broughtUp is the result of up -d.
type broughtUp struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	PID      int      `json:"pid"`
	Mode     string   `json:"mode"`
	Services []string `json:"services"`
	// Restarted names those that ran by an old definition, and their dependents.
	Restarted []string                `json:"restarted,omitempty"`
	Changes   []plan.Change           `json:"changes,omitempty"`
	Addresses []report.ServiceAddress `json:"addresses,omitempty"`
}

func (a *app) upDetached(ctx context.Context, p *units.Project, o upOptions) error {
	outcome, err := a.bringUp(ctx, p, o)
	var addresses []report.ServiceAddress
	if err == nil && !o.noStart {
		addresses, err = a.awaitReady(ctx, p, outcome)
	}
	if err != nil {
		return err
	}
	session := outcome.Session
	data := broughtUp{session.ID, session.Name, session.PID, "background", lists.OrEmpty(outcome.Plan.Targets), outcome.Stopped, outcome.Plan.Changes, addresses}
	return a.showOutcome(ctx, p, outcome, data, func() {
		if o.noStart {
			a.out.line("Runtime %s is up; nothing was started.", session.Name)
			return
		}
		a.printTouched(outcome, addresses)
	})
}
