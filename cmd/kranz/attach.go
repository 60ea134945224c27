package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/tui"
	"kranz/units"
	"kranz/units/fault"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "attach",
		Short:   "Open the terminal UI on a live runtime",
		Example: "  kranz attach\n  kranz attach -p shop   # from any directory",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			if session, err := p.Session(ctx); err != nil {
				return err
			} else if session == nil {
				return p.NotRunning(ctx)
			}
			if err := a.needTerminal("attach"); err != nil {
				return err
			}
			return tui.Run(ctx, tui.Options{Address: a.address(), Attach: true, Version: currentBuild().Version})
		}),
	}
}

// openTUI is what kranz does with no command.
func (a *app) openTUI(cmd *cobra.Command, _ []string) error {
	switch {
	case a.json:
		return fault.New(fault.MissingCommand, "no command was given").WithHint("`kranz help` lists the commands.")
	case a.lendTerminal() == nil:
		return cmd.Help()
	}
	return tui.Run(cmd.Context(), tui.Options{Address: a.address(), Version: currentBuild().Version})
}
