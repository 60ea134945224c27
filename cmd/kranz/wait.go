package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/record"
)

func (a *app) waitCommand() *cobra.Command {
	var condition string
	var line units.LineWait
	cmd := &cobra.Command{
		Use:     "wait [SELECTOR...]",
		Short:   "Wait until services are ready, or meet another condition",
		Long:    "Wait until all the selected services meet a condition. It fails as soon as one cannot, and says why.",
		Example: "  kranz wait api\n  kranz wait worker --for stopped --timeout 10s\n  kranz wait web --match 'compiled successfully'",
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if line.Pattern == nil && !line.Since.IsZero() {
				return fault.New(fault.InvalidArguments, "--since is for a wait with --match").WithHint("Add --match REGEXP, or leave --since out.")
			}
			return exclusive(cmd, "for", "match")
		},
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			defer p.Attach(ctx)()
			defer a.tellFindings(ctx, p)()
			if line.Pattern != nil {
				line.Selectors = selectors
				line.Timeout = a.wait
				return a.awaitLine(ctx, p, line)
			}
			progress := a.showProgress(record.Condition(condition))
			waited, err := p.Wait(ctx, selectors, record.Condition(condition), units.WaitOptions{Timeout: a.wait, Progress: progress.ifShown()})
			progress.end()
			if err != nil {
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
	cmd.Flags().Var(patternValue(&line.Pattern), "match", "wait until each service's current run has printed a line that matches `REGEXP`")
	cmd.Flags().Var(sinceValue(&line.Since, fault.InvalidSince), "since", "with --match, only lines newer than a `DURATION` or an RFC 3339 time")
	completeFlag(cmd, "for", completeWords("running", "ready", "healthy", "unhealthy", "completed", "stopped"))
	return cmd
}

func (a *app) awaitLine(ctx context.Context, p *units.Project, line units.LineWait) error {
	waited, err := line.Await(ctx, p)
	if err != nil {
		return err
	}
	return a.show(waited, func() {
		for _, e := range waited.Matches {
			(&logLayout{timestamps: true}).print(a.out, e)
		}
	})
}
