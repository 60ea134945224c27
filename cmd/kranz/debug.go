package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
)

func (a *app) debugCommand() *cobra.Command {
	var names, words []string
	var confirmed bool
	cmd := &cobra.Command{
		Use:   "debug SERVICE [-- COMMAND...]",
		Short: "Restart a service on this terminal, for its debugger",
		Long: `Restart one service on a terminal, by another command if one is given, and join
it. It keeps its ports, its dependents stay up, and it is not probed, so a pause
at a breakpoint raises no alarm. The command is read as that of ` + "`kranz run`" + `.

Ctrl+] leaves. That, or the end of the program, brings the usual definition back.`,
		Example: `  kranz debug api    # for a breakpoint() in its code
  kranz debug api -- python3 -m pdb app.py
  kranz debug web -- node --inspect server.js --port '$PORT'`,
		ValidArgsFunction: first(a.completeServices),
		Args: func(cmd *cobra.Command, args []string) error {
			names, words = splitAtDash(cmd, args)
			if len(names) > 1 && cmd.ArgsLenAtDash() < 0 || cmd.ArgsLenAtDash() >= 0 && strings.TrimSpace(optional(words)) == "" {
				return fault.New(fault.MissingCommand, "debug takes its command after --").WithHint("%s", helpHint(cmd, ""))
			}
			return arguments(1, 1)(cmd, names)
		},
		PreRunE: func(*cobra.Command, []string) error { return a.needTerminal("debug") },
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			session, err := p.BeginDebug(ctx, names[0], words)
			if err != nil {
				return err
			}
			session.Start.Confirmed = confirmed
			return cmp.Or(a.joinDebugged(ctx, p, session), a.endDebug(ctx, p, session))
		}),
	}
	cmd.Flags().BoolVar(&confirmed, "confirm", false, confirmUsage)
	return cmd
}

func (a *app) joinDebugged(ctx context.Context, p *units.Project, session *units.Debug) error {
	outcome, err := a.apply(ctx, p, session.Start)
	if err != nil {
		return err
	}
	defer p.Attach(ctx)()
	a.err.line("%s", a.err.paint(dim, "Debugging "+plain(session.Service)+". Ctrl+] leaves, and brings its usual definition back."))
	if err := a.flush(); err != nil {
		return err
	}
	defer a.err.line("")
	return session.Join(ctx, outcome, *a.lendTerminal())
}

func (a *app) endDebug(ctx context.Context, p *units.Project, session *units.Debug) error {
	outcome, err := session.End(context.WithoutCancel(ctx))
	if outcome == nil || err != nil || ctx.Err() != nil {
		return err
	}
	if _, err := new(readyWait).await(ctx, a, p, outcome); err != nil {
		return err
	}
	a.err.line("%s runs as usual again.", plain(session.Service))
	return nil
}
