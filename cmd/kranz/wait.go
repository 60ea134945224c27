package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/record"
)

func (a *app) waitCommand() *cobra.Command {
	var condition string
	cmd := &cobra.Command{
		Use:               "wait [SELECTOR...]",
		Short:             "Wait until services are ready, or meet another condition",
		Long:              "Wait until all the selected services meet a condition. It fails as soon as one cannot, and says why.",
		Example:           "  kranz wait api\n  kranz wait worker --for stopped --timeout 10s",
		ValidArgsFunction: a.completeSelectors,
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			defer p.Attach(ctx)()
			var waited *units.Waited
			if err := a.withProgress(record.Condition(condition), func(report func([]units.Service)) (err error) {
				waited, err = p.Wait(ctx, selectors, record.Condition(condition), units.WaitOptions{Timeout: a.wait, Progress: report})
				return err
			}); err != nil {
				return err
			}
			return a.show(waited, func() {
				for _, s := range waited.Services {
					a.out.line("%s is %s.", plain(s.Name), a.out.state(condition))
				}
			})
		}),
	}
	cmd.Flags().StringVar(&condition, "for", "ready", "`CONDITION`: running, ready, healthy, unhealthy, completed or stopped")
	cmd.Flags().Var(durationValue(&a.wait), "timeout", "give up after `DURATION` (default 1m)")
	a.addMatchFlags(cmd)
	completeFlag(cmd, "for", completeWords("running", "ready", "healthy", "unhealthy", "completed", "stopped"))
	return cmd
}
