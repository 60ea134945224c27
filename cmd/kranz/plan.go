package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/lists"
	"kranz/units/plan"
)

func (a *app) planCommand() *cobra.Command {
	var request plan.Request
	operation := string(plan.Start)
	cmd := &cobra.Command{
		Use:     "plan [SELECTOR...]",
		Short:   "Show what a start, stop or restart would touch, in order",
		Example: "  kranz plan api\n  kranz plan db --operation restart",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			request.Verb, request.Selectors = plan.Verb(operation), selectors
			plan, err := p.Plan(ctx, request)
			if err != nil {
				return err
			}
			return a.show(lists.OrEmpty(plan.Waves), func() {
				for _, wave := range plan.Waves {
					a.out.line("%s %s", a.out.paint(bold, "Wave "+positive(wave.Wave)+":"), joined(wave.Services))
				}
				if len(plan.Waves) == 0 {
					a.out.line("Nothing to %s.", operation)
				}
			})
		}),
	}
	addChoiceFlag(cmd, &operation, "operation", "`OPERATION` to plan: start (the default), stop or restart", "start", "stop", "restart")
	cmd.Flags().BoolVar(&request.NoDeps, "no-deps", false, "leave out dependencies and dependents")
	return cmd
}
