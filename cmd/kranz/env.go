package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
)

func (a *app) envCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "env",
		Short:   "Print the KRANZ_PORT_* variables, for eval",
		Example: "  eval \"$(kranz env)\"\n  curl localhost:$KRANZ_PORT_API",
		Args:    arguments(0, 0),
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			variables, err := p.PortVariables(ctx)
			if err != nil {
				return err
			}
			values := map[string]string{}
			for _, v := range variables {
				values[v.Name] = v.Value
			}
			return a.show(values, func() {
				for _, v := range variables {
					a.out.line("export %s=%s", v.Name, config.QuoteWords([]string{v.Value}))
				}
			})
		}),
	}
}
