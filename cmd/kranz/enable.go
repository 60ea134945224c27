package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
)

func (a *app) enableCommand() *cobra.Command {
	var request units.Request
	cmd := &cobra.Command{
		Use:   "enable [SELECTOR...]",
		Short: "Bring the project up after a reboot",
		Long: `Install a user unit that runs "kranz up -d" here whenever your systemd user
manager starts. It keeps today's PATH and no other variable, and starts nothing now.`,
		Example:           "  kranz enable\n  kranz enable db   # only db and what it needs",
		ValidArgsFunction: a.completeSelectors,
		PreRun:            func(*cobra.Command, []string) { a.options.Naming = true },
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			unit, err := p.Enable(ctx, selectors, request.Confirmed)
			if err != nil {
				return err
			}
			if !unit.Changed {
				return a.say(unit, "%s is already enabled.", unit.Unit)
			}
			return a.say(unit, "Enabled %s, which runs when your user manager starts.", unit.Unit)
		}),
	}
	addConfirmFlag(cmd, &request)
	return cmd
}

func (a *app) disableCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "disable",
		Short:   "Undo enable",
		Long:    "Remove the unit that `kranz enable` installed. What is running stays up.",
		Example: "  kranz disable\n  kranz disable -p shop   # from any directory",
		Args:    arguments(0, 0),
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			unit, err := p.Disable(ctx)
			if err != nil {
				return err
			}
			if !unit.Changed {
				return a.say(unit, "This project is not enabled.")
			}
			return a.say(unit, "Removed %s.", unit.Unit)
		}),
	}
}
