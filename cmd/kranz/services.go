package main

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/report"
	"kranz/units/words"
)

func (a *app) servicesCommand() *cobra.Command {
	return withDefault(&cobra.Command{
		Use:     "services",
		Short:   "List, describe and edit services",
		Example: "  kranz services\n  kranz services info api\n  kranz services create cache --command redis-server --port 6379",
	}, a.servicesListCommand(), a.servicesInfoCommand(), a.servicesGetCommand(), a.servicesCreateCommand(), a.servicesUpdateCommand(), a.servicesDeleteCommand())
}

// onConfig makes a cobra RunE of a function that needs the configuration in force.
func (a *app) onConfig(run func(ctx context.Context, p *units.Project, project *config.Project) error) func(*cobra.Command, []string) error {
	return a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
		project, err := p.Config(ctx)
		if err != nil {
			return err
		}
		return run(ctx, p, project)
	})
}

type listedService struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	DependsOn   []string `json:"depends_on"`
	Ports       []int    `json:"ports"`
	Disabled    bool     `json:"disabled"`
}

func newListedService(s *config.Service, mask func(string) string) listedService {
	return listedService{s.Name, mask(s.Description), lists.OrEmpty(s.Tags), lists.OrEmpty(s.Dependencies()), lists.OrEmpty(s.PortNumbers()), s.Disabled}
}

type serviceRow struct {
	Name        string `column:"NAME"`
	Tags        list   `column:"TAGS"`
	DependsOn   list   `column:"DEPENDS ON"`
	Ports       list   `column:"PORTS"`
	Description string `column:"DESCRIPTION"`
	Disabled    bool
}

func (a *app) servicesListCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "list",
		Short:   "List the services (the default)",
		Example: "  kranz services list --format '{{.Name}}'",
		RunE: a.onConfig(func(_ context.Context, _ *units.Project, project *config.Project) error {
			services := lists.Map(project.Services, func(s config.Service) listedService { return newListedService(&s, project.Mask) })
			return showRows(a, services, lists.Map(services, func(s listedService) serviceRow {
				return serviceRow{s.Name, s.Tags, s.DependsOn, numbers(s.Ports), s.Description, s.Disabled}
			}), "No services.")
		}),
	})
}

type serviceInfo struct {
	listedService
	Command       string             `json:"command"`
	Dir           string             `json:"dir"`
	Shell         string             `json:"shell"`
	Supervision   config.Supervision `json:"supervision"`
	Dependents    []string           `json:"dependents"`
	DetectedPorts []int              `json:"detected_ports"`
	Actions       []string           `json:"actions"`
	Healthcheck   bool               `json:"healthcheck"`
	State         string             `json:"state"`
	PID           int                `json:"pid"`
	Unit          string             `json:"unit"`
	TTY           bool               `json:"tty,omitempty"`
	Limits        string             `json:"limits,omitempty"`
	Watch         []string           `json:"watch,omitempty"`
	OnDemand      string             `json:"on_demand,omitempty"`
}

func newServiceInfo(s report.Service) serviceInfo {
	d := s.Definition
	info := serviceInfo{
		listedService: newListedService(d.Service, d.Mask), Command: d.Command(), Dir: d.Mask(d.Context.Dir), Shell: d.Mask(d.Context.Shell),
		Supervision: d.Supervision, Dependents: lists.OrEmpty(s.Dependents), DetectedPorts: s.DetectedPorts,
		Actions:     lists.Map(d.Actions, func(action config.Action) string { return action.Name }),
		Healthcheck: d.Readiness != nil || d.Liveness != nil, State: string(s.State.Status), PID: s.State.PID, Unit: s.Unit,
		TTY: d.TTY, Limits: words.Limits(d.Limits), OnDemand: words.OnDemand(d.OnDemand),
	}
	if s.Unit == "" {
		info.State = "-"
	}
	if d.Watch != nil {
		info.Watch = lists.Map(d.Watch.Paths, d.Mask)
	}
	return info
}

func (a *app) servicesInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info SERVICE",
		Short:   "Describe a service",
		Example: "  kranz services info api",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			s, err := p.Service(ctx, args[0])
			if err != nil {
				return err
			}
			info := newServiceInfo(s)
			return a.show(info, func() {
				printFacts(a.out,
					fact{"Service", info.Name}, fact{"Description", info.Description}, fact{"State", s.State.Phase}, fact{"Cause", s.Assessment.Brief()},
					fact{"PID", positive(info.PID)}, fact{"Unit", info.Unit}, fact{"Command", info.Command}, fact{"Directory", info.Dir},
					fact{"Shell", info.Shell}, fact{"Supervision", info.Supervision}, fact{"Disabled", info.Disabled}, fact{"Tags", info.Tags},
					fact{"Depends on", info.DependsOn}, fact{"Dependents", info.Dependents}, fact{"Ports", numbers(info.Ports)},
					fact{"Detected ports", numbers(info.DetectedPorts)}, fact{"Readiness", s.Health.Readiness.Target},
					fact{"Liveness", s.Health.Liveness.Target}, fact{"Actions", info.Actions}, fact{"Terminal", info.TTY},
					fact{"Limits", info.Limits}, fact{"Watch", info.Watch}, fact{"On demand", info.OnDemand},
				)
			})
		}),
	}
}

type tagRow struct {
	Tag      string `json:"tag" column:"TAG"`
	Services int    `json:"services" column:"SERVICES"`
}

func (a *app) tagsCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "tags",
		Short:   "List the tags, which select groups of services",
		Example: "  kranz tags\n  kranz status backend   # the services with that tag",
		RunE: a.onConfig(func(_ context.Context, _ *units.Project, project *config.Project) error {
			tagged := plan.Tags(project)
			tags := lists.Map(slices.Sorted(maps.Keys(tagged)), func(tag string) tagRow { return tagRow{tag, len(tagged[tag])} })
			return showRows(a, tags, tags, "No tags.")
		}),
	})
}
