package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
)

func (a *app) connectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "connect SERVICE",
		Short:   "Join the terminal of a service with tty: true",
		Long:    "Join the terminal of a service that has `tty: true`, to use its debugger or prompt. Ctrl+] leaves; the service goes on.",
		Example: "  kranz connect api",
		PreRunE: func(*cobra.Command, []string) error { return a.needTerminal("connect") },
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			s, err := p.Service(ctx, args[0])
			if err != nil {
				return err
			}
			defer p.Attach(ctx)()
			if s.Definition.TTY && s.State.Live {
				a.err.line("%s", a.err.paint(dim, "Connected to "+plain(s.Name)+". Ctrl+] leaves."))
			}
			if err := a.flush(); err != nil {
				return err
			}
			ended, err := p.Connect(ctx, s.Name, *a.lendTerminal())
			switch {
			case err != nil:
				return err
			case ended:
				a.err.line("\n%s has ended.", plain(s.Name))
			default:
				a.err.line("\n%s goes on.", plain(s.Name))
			}
			return nil
		}),
	}
}

// needTerminal refuses to go on without a terminal to take over.
func (a *app) needTerminal(what string) error {
	if err := a.textOnly(what); err != nil || a.lendTerminal() != nil {
		return err
	}
	return fault.New(fault.InvalidArguments, "%s needs a terminal", what).WithHint("`kranz status` and `kranz logs` work without one.")
}
