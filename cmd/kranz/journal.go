package main

import (
	"context"
	"syscall"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
)

func (a *app) journalCommand() *cobra.Command {
	var run int
	var overflow bool
	cmd := &cobra.Command{
		Use:               "journal [SELECTOR...] [-- ARGS]",
		Short:             "Run journalctl on this project's entries",
		Long:              "Run journalctl on this project's entries, in the journal that it writes to. What follows -- goes to journalctl.",
		Example:           "  kranz journal api -- -f\n  kranz journal api --run 3 -- -o json",
		ValidArgsFunction: a.completeStreams,
		PreRunE:           func(*cobra.Command, []string) error { return a.textOnly("journal") },
	}
	cmd.Flags().Var(runValue(&run), "run", "only run `N`; -1 is the newest")
	cmd.Flags().BoolVar(&overflow, "overflow", false, "read the journal that takes what a service prints beyond its budget")
	cmd.RunE = a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
		selectors := len(args)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			selectors = dash
		}
		reader, err := p.Logs(ctx)
		if err != nil {
			return err
		}
		journalctl, err := reader.Journalctl(ctx, args[:selectors], run, overflow, args[selectors:])
		if err != nil {
			return err
		}
		if err := a.flush(); err != nil {
			return err
		}
		if err = journalctl.Err; err == nil {
			err = syscall.Exec(journalctl.Path, journalctl.Args, journalctl.Environ())
		}
		return fault.New(fault.OperationFailed, "cannot run journalctl: %v", err).WithHint("It comes with systemd.")
	})
	return cmd
}
