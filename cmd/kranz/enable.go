package main

import (
	"github.com/spf13/cobra"

	"kranz/units/install"
)

func (a *app) enableCommand() *cobra.Command {
	return a.withConfirm(&cobra.Command{
		Use:   "enable [SELECTOR...]",
		Short: "Bring the project up after a reboot",
		Long: `Install a user unit that runs "kranz up -d" here whenever your systemd user
manager starts. It keeps today's PATH and no other variable, and starts nothing now.`,
		Example: "  kranz enable\n  kranz enable db   # only db and what it needs",
		PreRun:  func(*cobra.Command, []string) { a.options.Naming = true },
		RunE: func(cmd *cobra.Command, selectors []string) error {
			p, err := a.openAnyBuild(cmd.Context())
			if err != nil {
				return err
			}
			unit, err := install.Enable(cmd.Context(), p.Checkout, selectors, a.confirmed)
			if err != nil {
				return err
			}
			if !unit.Changed {
				return a.say(unit, "%s is already enabled.", unit.Unit)
			}
			return a.say(unit, "Enabled %s, which runs when your user manager starts.", unit.Unit)
		},
	})
}

func (a *app) disableCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "disable",
		Short:   "Undo enable",
		Long:    "Remove the unit that `kranz enable` installed. What is running stays up.",
		Example: "  kranz disable\n  kranz disable -p shop   # from any directory",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.openAnyBuild(cmd.Context())
			if err != nil {
				return err
			}
			unit, err := install.Disable(cmd.Context(), p.Checkout)
			if err != nil {
				return err
			}
			if !unit.Changed {
				return a.say(unit, "This project is not enabled.")
			}
			return a.say(unit, "Removed %s.", unit.Unit)
		},
	}
}
