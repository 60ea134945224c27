package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
)

// takenDown is the result of down. Runtime and ID are empty if there was none.
type takenDown struct {
	Command string `json:"command"`
	Runtime string `json:"runtime"`
	ID      string `json:"id"`
	Forced  bool   `json:"forced"`
}

func (a *app) downCommand() *cobra.Command {
	result := takenDown{Command: "down"}
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Stop the project",
		Long:    "Stop every service, dependents first, and end the runtime. Logs and runs are kept.",
		Example: "  kranz down\n  kranz down -p shop   # from any directory",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return units.Errorf("invalid_arguments", "down stops everything and takes no selectors").
					WithHint("`kranz stop %s` stops only that.", config.QuoteWords(args))
			}
			return nil
		},
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			session, unreadable := p.Session(ctx) // a runtime that cannot be described can still be taken down
			if err := a.waiting(units.UntilStopped, func(report func([]units.Service)) error {
				return p.Down(ctx, units.DownOptions{Force: result.Forced, Progress: report})
			}); err != nil {
				return err
			}
			switch {
			case unreadable != nil:
				return a.say(result, "The runtime is down.")
			case session == nil:
				return a.say(result, "Nothing is running.")
			}
			result.Runtime, result.ID = session.Name, session.ID
			return a.say(result, "Runtime %s is down.", session.Name)
		}),
	}
	cmd.Flags().BoolVar(&result.Forced, "force", false, "clear a runtime that will not stop in good order")
	return cmd
}
