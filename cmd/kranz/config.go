package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/translate/load"
	"kranz/translate/schema"
	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/lists"
	"kranz/units/words"
)

func (a *app) configCommand() *cobra.Command {
	return withDefault(&cobra.Command{
		Use:     "config",
		Short:   "Check and show the configuration",
		Example: "  kranz config check\n  kranz config --provenance",
	}, a.configShowCommand(), a.configCheckCommand(), a.configExplainCommand(), a.configSourcesCommand(), a.configSchemaCommand())
}

// onFiles makes a cobra RunE of a function that needs the configuration as it is on disk.
func (a *app) onFiles(run func(project *config.Project, origins []load.Origin, args []string) error) func(*cobra.Command, []string) error {
	return a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
		project, origins, err := p.ConfigOnDisk(ctx)
		if err != nil {
			return err
		}
		return run(project, origins, args)
	})
}

func layers(project *config.Project) []string {
	return lists.Map(project.Sources, func(s config.Source) string { return s.Path })
}

type checkedConfig struct {
	Project     string   `json:"project"`
	Runtime     string   `json:"runtime"`
	Layers      []string `json:"layers"`
	Services    int      `json:"services"`
	Actions     int      `json:"actions"`
	Diagnostics []string `json:"diagnostics"`
}

func (a *app) configCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Check that the configuration loads",
		Example: "  kranz config check\n  kranz config check -f kranz.yaml --override ci.yaml",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			project, _, err := p.ConfigOnDisk(ctx)
			if err == nil {
				err = checkout.CheckSchedules(ctx, project)
			}
			if err != nil {
				return err
			}
			runtime, err := p.RuntimeName(ctx, project)
			if err != nil {
				return err
			}
			result := checkedConfig{
				project.Title, runtime, layers(project), len(project.Services), len(project.Actions()),
				lists.Map(project.Diagnostics, config.Diagnostic.String),
			}
			return a.show(result, func() {
				a.out.line("The configuration of %s is valid: %s, %s, %s.", plain(result.Project),
					words.Count(result.Services, "service"), words.Count(result.Actions, "action"), words.Count(len(result.Layers), "file"))
				for _, diagnostic := range project.Diagnostics {
					if diagnostic.Warns() {
						a.warn(diagnostic.String())
					} else {
						a.out.line("%s", plain(diagnostic.String()))
					}
				}
			})
		}),
	}
}

func (a *app) configShowCommand() *cobra.Command {
	var provenance bool
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show the effective configuration, secrets hidden (the default)",
		Example: "  kranz config show\n  kranz config show --provenance",
		RunE: a.onFiles(func(project *config.Project, origins []load.Origin, _ []string) error {
			document := describe.Project(project)
			if provenance {
				document = document.WithProvenance(origins)
			}
			text, err := document.YAML()
			if err != nil {
				return err
			}
			return a.show(document, func() { a.out.text(plainLines(string(text))) })
		}),
	}
	cmd.Flags().BoolVar(&provenance, "provenance", false, "name the file that set each field")
	return cmd
}

type originRow struct {
	Field  string `column:"FIELD"`
	Source string `column:"SET BY"`
}

func (a *app) configExplainCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "explain [SERVICE]",
		Short:   "Show which file set each field",
		Example: "  kranz config explain api\n  kranz config explain --all",
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the fields even if there is only one file")
	cmd.RunE = a.onFiles(func(project *config.Project, origins []load.Origin, args []string) (err error) {
		if len(args) > 0 {
			if origins, err = checkout.ServiceOrigins(project, origins, args[0]); err != nil {
				return err
			}
		}
		if len(project.Sources) == 1 && !all && a.format == "" {
			return a.say(lists.OrEmpty(origins), "Every field is set by %s; --all lists them.", plain(project.Sources[0].DisplayPath))
		}
		return showRows(a, lists.OrEmpty(origins), lists.Map(origins, func(o load.Origin) originRow { return originRow{o.Field, o.Source} }), "")
	})
	return a.withFormat(cmd)
}

type sourceRow struct {
	ID          string `json:"id"`
	DisplayPath string `json:"display_path"`
	Kind        string `json:"kind"`
	ParentID    string `json:"parent_id,omitempty"`
	Depth       int    `json:"depth"`
	Order       int    `json:"order"`
}

type serviceSourceRow struct {
	Service   string `column:"SERVICE"`
	DefinedIn string `column:"DEFINED IN"`
	Overrides string `column:"OVERRIDES?"`
}

func newServiceSourceRow(s load.ServiceSource) serviceSourceRow {
	patches := lists.Map(s.Overrides, func(p load.Patch) string {
		return p.Source + ": " + strings.Join(lists.Map(p.Fields, func(f load.PatchedField) string { return f.Field }), ", ")
	})
	return serviceSourceRow{s.Service, s.DefinedIn, strings.Join(patches, "; ")}
}

type sourceMap struct {
	Primary      string                        `json:"primary_source_id"`
	Sources      []sourceRow                   `json:"sources"`
	Services     map[string]load.ServiceSource `json:"services"`
	ServiceOrder []string                      `json:"service_order"`
}

func (a *app) configSourcesCommand() *cobra.Command {
	var byService bool
	cmd := &cobra.Command{
		Use:     "sources",
		Short:   "Show the files that make up the configuration",
		Example: "  kranz config sources\n  kranz config sources --by-service\n  kranz config sources --format '{{.DisplayPath}}'",
	}
	cmd.Flags().BoolVar(&byService, "by-service", false, "list each service with its file and the files that patch it")
	cmd.RunE = a.onFiles(func(project *config.Project, origins []load.Origin, _ []string) error {
		sources := lists.Map(project.Sources, func(s config.Source) sourceRow {
			return sourceRow{s.ID, s.DisplayPath, s.Kind, s.ParentID, s.Depth, s.Order}
		})
		services := load.ServiceSources(project, origins)
		result := sourceMap{sources[0].ID, sources, map[string]load.ServiceSource{}, lists.OrEmpty(serviceNames(project))}
		for _, s := range services {
			result.Services[s.Service] = s
		}
		if byService {
			return showRows(a, result, lists.Map(services, newServiceSourceRow), "")
		}
		if a.format != "" {
			return printTemplate(a.out, a.format, sources)
		}
		return a.show(result, func() {
			children := map[string][]sourceRow{}
			for _, s := range sources {
				children[s.ParentID] = append(children[s.ParentID], s)
			}
			words.Tree(children[""], func(branch string, s sourceRow) []sourceRow {
				a.out.line("%s%s %s", branch, plain(s.DisplayPath), a.out.paint(dim, "("+s.Kind+")"))
				return children[s.ID]
			})
		})
	})
	return a.withFormat(cmd)
}

func (a *app) configSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of kranz.yaml, for editors",
		Example: "  kranz config schema > kranz.schema.json",
		RunE: func(*cobra.Command, []string) error {
			text := schema.JSON()
			return a.show(json.RawMessage(text), func() { a.out.text(string(text)) })
		},
	}
}
