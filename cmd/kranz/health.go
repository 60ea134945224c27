package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/lists"
	"kranz/units/record"
	"kranz/units/report"
)

type healthRow struct {
	Name      string       `column:"NAME"`
	State     record.Phase `column:"STATE"`
	Health    string       `column:"HEALTH"`
	Readiness string       `column:"READINESS"`
	Liveness  string       `column:"LIVENESS"`
	Error     string       `column:"LAST ERROR?"`
}

func (a *app) healthCommand() *cobra.Command {
	var history bool
	cmd := &cobra.Command{
		Use:     "health [SELECTOR...]",
		Short:   "Show what the probes see",
		Example: "  kranz health\n  kranz health api --history",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			reports, err := p.Health(ctx, selectors, history)
			if err != nil {
				return err
			}
			return a.show(lists.OrEmpty(reports), func() {
				printRows(a.out, lists.Map(reports, func(r report.HealthReport) healthRow {
					return healthRow{r.Service, r.Phase, r.Health.Word(), r.Health.Readiness.Target, r.Health.Liveness.Target, r.Health.Problem()}
				}))
				for _, r := range reports {
					if len(r.History) > 0 {
						a.out.line("\n%s", a.out.paint(bold, plain(r.Service)))
					}
					a.out.lines("  %s", r.History)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&history, "history", false, "add the last 50 probe lines")
	return cmd
}
