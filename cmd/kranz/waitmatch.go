package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
)

// addMatchFlags lets the wait command wait for a line of output instead of a condition.
func (a *app) addMatchFlags(cmd *cobra.Command) {
	var line units.LineWait
	cmd.Flags().Var(patternValue(&line.Pattern), "match", "wait until each service's current run has printed a line that matches `REGEXP`")
	cmd.Flags().Var(sinceValue(&line.Since, fault.InvalidSince), "since", "with --match, only lines newer than a `DURATION` or an RFC 3339 time")
	cmd.Example += "\n  kranz wait web --match 'compiled successfully'"

	awaitCondition := cmd.RunE
	awaitLine := a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
		defer p.Attach(ctx)()
		line.Selectors, line.Timeout = selectors, a.wait
		waited, err := line.Await(ctx, p)
		if err != nil {
			return err
		}
		return a.show(waited, func() {
			for _, e := range waited.Matches {
				logLayout{}.print(a.out, e)
			}
		})
	})
	cmd.RunE = func(cmd *cobra.Command, selectors []string) error {
		err := exclusive(cmd, "for", "match")
		switch {
		case err != nil:
			return err
		case line.Pattern != nil:
			return awaitLine(cmd, selectors)
		case !line.Since.IsZero():
			return fault.New(fault.InvalidArguments, "--since is for a wait with --match").WithHint("Add --match REGEXP, or leave --since out.")
		}
		return awaitCondition(cmd, selectors)
	}
}
