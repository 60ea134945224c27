package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/plan"
)

func (a *app) servicesCommand() *cobra.Command {
	list := a.servicesListCommand()
	return withDefault(&cobra.Command{
		Use:     "services",
		Short:   "List, describe and edit services",
		Example: "  kranz services\n  kranz services info api\n  kranz services create cache --command redis-server --port 6379",
		Args:    cobra.MatchAll(noSubcommand, list.Args),
	}, list, a.servicesInfoCommand(), a.servicesGetCommand(), a.servicesCreateCommand(), a.servicesUpdateCommand(), a.servicesDeleteCommand())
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
	return listedService{s.Name, mask(s.Description), orEmpty(s.Tags), orEmpty(s.Dependencies()), orEmpty(s.PortNumbers()), s.Disabled}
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
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the services (the default)",
		Example: "  kranz services list --format '{{.Name}}'",
		Args:    arguments(0, 0),
	}
	rows := newTable[serviceRow](a, cmd, "No services.")
	cmd.RunE = a.onConfig(func(_ context.Context, _ *units.Project, project *config.Project) error {
		services := each(project.Services, func(s config.Service) listedService { return newListedService(&s, project.Mask) })
		return rows.show(a, services, each(services, func(s listedService) serviceRow {
			return serviceRow{s.Name, s.Tags, s.DependsOn, numbers(s.Ports), s.Description, s.Disabled}
		}))
	})
	return cmd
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

func newServiceInfo(s units.Service) serviceInfo {
	d := s.Definition
	info := serviceInfo{
		listedService: newListedService(d.Service, d.Mask), Command: d.Command(), Dir: d.Mask(d.Context.Dir), Shell: d.Mask(d.Context.Shell),
		Supervision: d.Supervision, Dependents: orEmpty(s.Dependents), DetectedPorts: s.DetectedPorts,
		Actions:     each(d.Actions, func(action config.Action) string { return action.Name }),
		Healthcheck: d.Readiness != nil || d.Liveness != nil, State: string(s.State.Status), PID: s.State.PID, Unit: s.Unit,
		TTY: d.TTY, Limits: describeLimits(d.Limits),
	}
	if s.Unit == "" {
		info.State = "-"
	}
	if d.Watch != nil {
		info.Watch = each(d.Watch.Paths, d.Mask)
	}
	if d.OnDemand != nil {
		if info.OnDemand = fmt.Sprint("port ", d.OnDemand.Port); d.OnDemand.Idle > 0 {
			info.OnDemand += fmt.Sprint(", idle ", d.OnDemand.Idle)
		}
	}
	return info
}

func describeLimits(l config.Limits) string {
	var limits []string
	if l.MemoryBytes > 0 {
		limits = append(limits, "memory "+byteSize(l.MemoryBytes))
	}
	if l.CPUPercent > 0 {
		limits = append(limits, fmt.Sprintf("cpu %d%%", l.CPUPercent))
	}
	if l.Tasks > 0 {
		limits = append(limits, fmt.Sprint("tasks ", l.Tasks))
	}
	return strings.Join(limits, ", ")
}

func (a *app) servicesInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "info SERVICE",
		Short:             "Describe a service",
		Example:           "  kranz services info api",
		Args:              arguments(1, 1),
		ValidArgsFunction: first(a.completeServices),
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
	cmd := &cobra.Command{
		Use:     "tags",
		Short:   "List the tags, which select groups of services",
		Example: "  kranz tags\n  kranz status backend   # the services with that tag",
		Args:    arguments(0, 0),
	}
	rows := newTable[tagRow](a, cmd, "No tags.")
	cmd.RunE = a.onConfig(func(_ context.Context, _ *units.Project, project *config.Project) error {
		tagged := plan.Tags(project)
		tags := each(slices.Sorted(maps.Keys(tagged)), func(tag string) tagRow { return tagRow{tag, len(tagged[tag])} })
		return rows.show(a, tags, tags)
	})
	return cmd
}
