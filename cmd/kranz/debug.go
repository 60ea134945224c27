package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
)

func (a *app) debugCommand() *cobra.Command {
	return a.withConfirm(&cobra.Command{
		Use:   "debug SERVICE [-- COMMAND...]",
		Short: "Restart a service on this terminal, for its debugger",
		Long: `Restart one service on a terminal, by another command if one is given, and join
it. It keeps its ports, its dependents stay up, and it is not probed, so a pause
at a breakpoint raises no alarm. The command is read as that of ` + "`kranz run`" + `.

Ctrl+] leaves. That, or the end of the program, brings the usual definition back.`,
		Example: `  kranz debug api    # for a breakpoint() in its code
  kranz debug api -- python3 -m pdb app.py
  kranz debug web -- node --inspect server.js --port '$PORT'`,
		PreRunE: func(*cobra.Command, []string) error { return a.needTerminal("debug") },
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			session, err := p.BeginDebug(ctx, args[0], args[1:])
			if err != nil {
				return err
			}
			return cmp.Or(a.joinDebugged(ctx, p, session), a.endDebug(ctx, p, session))
		}),
	})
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
	if _, err := a.awaitReady(ctx, p, outcome); err != nil {
		return err
	}
	a.err.line("%s runs as usual again.", plain(session.Service))
	return nil
}
