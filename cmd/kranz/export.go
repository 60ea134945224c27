package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/install"
	"kranz/units/words"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export DIR",
		Short: "Write unit files that run the project without kranz",
		Long: `Write plain systemd user units, a target that starts them all, and their
environment files, and list whatever could not be carried over.

The environment files hold the project's secrets. Files of an earlier export are
replaced, and no others.`,
		Example: "  kranz export ~/.config/systemd/user",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			dir, err := a.path(args[0])
			if err != nil {
				return err
			}
			exported, err := install.Export(ctx, p.Checkout, dir)
			if err != nil {
				return err
			}
			return a.show(exported, func() { printExported(a.out, exported) })
		}),
	}
}

func printExported(out *stream, e *install.Exported) {
	out.line("Wrote %s to %s.", words.Count(len(e.Files), "file"), plain(e.Directory))
	if len(e.Removed) > 0 {
		out.line("Removed %s.", joined(e.Removed))
	}
	if len(e.Omitted) > 0 {
		out.line("\nNot carried over:")
	}
	for _, o := range e.Omitted {
		out.line("  %s: %s", plain(o.Subject), plain(o.Detail))
	}
	out.line("\nTo run it:")
	out.line("  systemctl --user link %s/%s[-.]*.{%s}", plain(config.QuoteWords([]string{e.Directory})), e.Name, list(e.UnitTypes))
	out.line("  systemctl --user daemon-reload")
	out.line("  systemctl --user start %s", e.Target)
}
