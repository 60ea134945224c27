package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/install"
)

func (a *app) unitsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "units [SERVICE]",
		Short: "Show the units that systemd would be given",
		Long: `Show the transient units of the next start as unit files, each with the command
that kranz runs in it. Secrets are masked, and nothing needs to be running.`,
		Example: "  kranz units\n  kranz units api",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			files, err := install.UnitFiles(ctx, p.Checkout, args...)
			if err != nil {
				return err
			}
			return a.show(files, func() {
				for i, file := range files {
					if i > 0 {
						a.out.line("")
					}
					printUnitFile(a.out, file)
				}
			})
		}),
	}
}

func printUnitFile(out *stream, file install.UnitFile) {
	out.line("%s", out.paint(bold, "# "+file.Name))
	for _, c := range file.Commands {
		out.line("%s", out.paint(dim, "# "+c.Setting+" runs, in "+plain(c.Dir)+":"))
		out.lines(out.paint(dim, "#  ")+" %s", strings.Split(c.Command, "\n"))
	}
	out.line("%s", plainLines(strings.TrimSuffix(file.Text, "\n")))
}
