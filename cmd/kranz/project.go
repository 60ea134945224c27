package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/lists"
)

type projectSummary struct {
	Project  string        `json:"project"`
	Runtime  string        `json:"runtime"`
	Source   config.Format `json:"source"`
	Layers   []string      `json:"layers"`
	Services []string      `json:"services"`
	Tags     []string      `json:"tags"`
	Actions  int           `json:"actions"`
}

func (a *app) projectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "project",
		Short:   "Summarise the project",
		Example: "  kranz project\n  kranz project add ../billing",
		RunE: a.onConfig(func(ctx context.Context, p *units.Project, project *config.Project) error {
			runtime, err := p.RuntimeName(ctx, project)
			if err != nil {
				return err
			}
			s := projectSummary{
				project.Title, runtime, project.Format, layers(project),
				serviceNames(project), lists.OrEmpty(tagNames(project)), len(project.Actions()),
			}
			return a.show(s, func() {
				printFacts(a.out,
					fact{"Project", s.Project}, fact{"Runtime", s.Runtime}, fact{"Source", s.Source}, fact{"Files", s.Layers},
					fact{"Services", s.Services}, fact{"Tags", s.Tags}, fact{"Actions", s.Actions},
				)
			})
		}),
	}
	cmd.AddCommand(a.projectAddCommand())
	return cmd
}

func (a *app) projectAddCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "add DIR",
		Short:   "Include another directory's configuration",
		Example: "  kranz project add ../billing",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			directory, err := a.path(args[0])
			if err != nil {
				return err
			}
			added, err := p.Editor().AddProject(ctx, directory)
			if err != nil {
				return err
			}
			if len(added.Added) == 0 {
				return a.say(added, "%s is part of the project in %s; no service is new.", plain(args[0]), plain(added.File))
			}
			return a.say(added, "Included %s in %s, which adds %s.", plain(args[0]), plain(added.File), joined(added.Added))
		}),
	}
}
