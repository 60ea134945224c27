package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
)

func (a *app) reloadCommand() *cobra.Command {
	var options checkout.ReloadOptions
	cmd := &cobra.Command{
		Use:   "reload",
		Short: "Read the configuration again",
		Long: `Read the configuration again. Nothing is started or stopped: a running service
keeps its old definition until it is restarted. A file that does not load
changes nothing. up, start and restart reload by themselves.`,
		Example: "  kranz reload --dry-run\n  kranz reload",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			r, err := p.Reload(ctx, options)
			if err != nil {
				return err
			}
			return a.show(struct {
				Command string `json:"command"`
				Runtime string `json:"runtime"`
				*checkout.Reloaded
			}{"reload", r.Runtime, r}, func() {
				switch {
				case !r.Changed:
					a.out.line("Nothing has changed.")
				case options.DryRun:
					a.out.line("A reload would change %s.", r.Runtime)
				default:
					a.out.line("Reloaded %s.", r.Runtime)
				}
				printFacts(a.out, fact{"Added", r.Added}, fact{"Removed", r.Removed}, fact{"Updated", r.Updated},
					fact{"Pending restart", lists.Map(r.Pending, func(p plan.Outdated) string { return p.Name + " (" + string(p.Kind) + ")" })})
				if r.Changed || len(r.Pending) > 0 {
					a.out.line("%v applies it to what runs.", fault.Try(fault.Up))
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would change, and change nothing")
	return cmd
}
