package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
)

func (a *app) openCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "open [SERVICE]",
		Short: "Open a service in the browser",
		Long: `Open a service's address with $BROWSER or xdg-open. With no service it is the web
server that no other needs.`,
		Example: "  kranz open\n  kranz open api",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			page, err := p.FindPage(ctx, optional(args))
			if err == nil {
				err = page.Open()
			}
			if err != nil {
				return err
			}
			return a.say(page, "Opened %s", plain(page.URL))
		}),
	}
}
