package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units/fault"
	"kranz/units/logs"
)

func (a *app) journalCommand() *cobra.Command {
	var run int
	var overflow bool
	cmd := &cobra.Command{
		Use:               "journal [SELECTOR...] [-- ARGS]",
		Short:             "Run journalctl on this project's entries",
		Long:              "Run journalctl on this project's entries, in the journal that it writes to. What follows -- goes to journalctl.",
		Example:           "  kranz journal api -- -f\n  kranz journal api --run 3 -- -o json",
		ValidArgsFunction: a.complete(serviceNames, tagNames, actionIDs),
		PreRunE:           func(*cobra.Command, []string) error { return a.textOnly("journal") },
	}
	cmd.Flags().Var(runValue(&run), "run", "only run `N`; -1 is the newest")
	cmd.Flags().BoolVar(&overflow, "overflow", false, "read the journal that takes what a service prints beyond its budget")
	cmd.RunE = a.onLogs(func(ctx context.Context, reader *logs.Reader, args []string) error {
		selectors, extra := splitAtDash(cmd, args)
		journalctl, err := reader.Journalctl(ctx, selectors, run, overflow, extra)
		if err != nil {
			return err
		}
		if err := a.flush(); err != nil {
			return err
		}
		return fault.New(fault.OperationFailed, "cannot run journalctl: %v", become(journalctl)).WithHint("It comes with systemd.")
	})
	return cmd
}
