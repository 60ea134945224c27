package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/doctor"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/report"
)

func (a *app) portsCommand() *cobra.Command {
	list, inspect := a.portsListCommand(), a.portsInspectCommand()
	family := withDefault(&cobra.Command{
		Use:     "ports [SELECTOR...|PORT]",
		Aliases: []string{"port"},
		Short:   "List the project's ports, or see who holds one",
		Example: "  kranz ports\n  kranz ports 3000",
	}, list, inspect)
	family.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] != "" && strings.Trim(args[0], "0123456789") == "" {
			if cmd.Flags().Changed("format") {
				return fault.New(fault.InvalidArguments, "--format is for the list of ports, not for one port").WithHint("Use --json.")
			}
			return inspect.RunE(cmd, args)
		}
		return list.RunE(cmd, args)
	}
	return family
}

type portRow struct {
	Service string `column:"SERVICE"`
	Port    int    `column:"PORT"`
	Origin  string `column:"ORIGIN"`
	State   string `column:"STATE"`
	PID     string `column:"PID"`
	Process string `column:"PROCESS"`
}

func (a *app) portsListCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "list [SELECTOR...]",
		Short:   "List declared and detected ports (the default)",
		Example: "  kranz ports list api --format '{{.Port}}'",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			found, err := p.Ports(ctx, selectors)
			if err != nil {
				return err
			}
			return showRows(a, lists.OrEmpty(found.Ports), lists.Map(found.Ports, func(p report.ServicePort) portRow {
				return portRow{p.Service, p.Port, p.Origin, p.State, cell(positive(p.PID)), p.Process}
			}), "No ports are declared or detected.")
		}),
	})
}

type inspectedPort struct {
	Port      int    `json:"port"`
	Listening bool   `json:"listening"`
	PID       int    `json:"pid"`
	Process   string `json:"process"`
	Address   string `json:"address"`
	Protocol  string `json:"protocol"`
	Runtime   string `json:"runtime,omitempty"`
	Service   string `json:"service,omitempty"`
}

func (a *app) portsInspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect PORT",
		Short:   "Show who holds a port, in any project or none",
		Example: "  kranz ports inspect 5432",
		RunE: func(cmd *cobra.Command, args []string) error {
			port, err := strconv.ParseUint(args[0], 10, 16)
			if err != nil || port == 0 {
				return fault.New(fault.InvalidArguments, "%q is not a port", args[0]).WithHint("Give a number from 1 to 65535.")
			}
			uses, err := doctor.InspectPorts([]int{int(port)}, nil)
			if err != nil {
				return err
			}
			use, holder := uses[0], uses[0].Listener
			if holder == nil {
				return a.say(inspectedPort{Port: use.Port}, "Port %d is free.", use.Port)
			}
			return a.show(inspectedPort{use.Port, true, holder.PID, holder.Process, holder.Address, holder.Protocol, use.Runtime, use.Service}, func() {
				pid := positive(holder.PID)
				if pid == "" {
					pid = "unknown: it is " + holder.Unnamed()
				}
				a.out.line("Port %d is in use.", use.Port)
				printFacts(a.out,
					fact{"Service", use.Service}, fact{"Runtime", use.Runtime}, fact{"PID", pid}, fact{"Process", holder.Process},
					fact{"Command", holder.Command}, fact{"Address", holder.Address}, fact{"Protocol", holder.Protocol},
				)
			})
		},
	}
}
