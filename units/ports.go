package units

import (
	"context"
	"slices"

	"kranz/dbusclient"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/ports"
	"kranz/units/live"
)

// PortUse is who holds a port, on this whole machine.
type PortUse struct {
	Port  int  `json:"port"`
	InUse bool `json:"in_use"`
	// Listener has PID 0 when its holder cannot be inspected.
	Listener *ports.Listener `json:"listener,omitempty"`
	// Runtime and Service are set when the holder is ours, and External when it is not.
	Runtime  string `json:"runtime,omitempty"`
	Service  string `json:"service,omitempty"`
	External bool   `json:"external,omitempty"`
}

// InspectPorts says who holds each port; with none, it lists every port that is held.
func (c *Client) InspectPorts(_ context.Context, numbers []int) ([]PortUse, error) {
	for _, port := range numbers {
		if port < 1 || port > 65535 {
			return nil, fault.New(fault.InvalidArguments, "%d is not a port", port).WithHint("Ports go from 1 to 65535.")
		}
	}
	if err := dbusclient.CheckSandbox(); err != nil {
		return nil, err
	}
	listeners, err := ports.Inspect(numbers...)
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 {
		for _, l := range listeners {
			numbers = append(numbers, l.Port)
		}
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
	}
	runtimes := live.Listed()
	uses := make([]PortUse, len(numbers))
	for i, port := range numbers {
		uses[i].Port = port
		if at := slices.IndexFunc(listeners, func(l ports.Listener) bool { return l.Port == port }); at >= 0 {
			holder := engine.Attribute(&listeners[at], runtimes)
			uses[i] = PortUse{Port: port, InUse: true, Listener: holder.Listener, Runtime: holder.Runtime, Service: holder.Service, External: holder.Runtime == ""}
		}
	}
	return uses, nil
}

// ServicePort is one port of a service.
type ServicePort struct {
	Service string `json:"service"`
	Port    int    `json:"port"`
	// Origin is declared or detected, and State is free or listening.
	Origin  string `json:"origin"`
	State   string `json:"state"`
	PID     int    `json:"pid"`
	Process string `json:"process"`
}

// PortReport is the ports of some services.
type PortReport struct {
	Services []Service
	Ports    []ServicePort
	// Owners holds the listener of each port that has one.
	Owners map[int]*ports.Listener
}

// Ports returns the declared and detected ports of the selected services.
func (p *Project) Ports(ctx context.Context, selectors []string) (*PortReport, error) {
	obs, chosen, err := p.observeSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	report := &PortReport{Services: obs.describe(chosen), Ports: []ServicePort{}, Owners: map[int]*ports.Listener{}}
	var numbers []int
	for _, s := range chosen {
		declared := s.InForce.ClaimedPorts()
		for i, port := range slices.Concat(declared, s.Record.DetectedPorts()) {
			row := ServicePort{Service: s.Name(), Port: port, Origin: "declared", State: "free"}
			if i >= len(declared) {
				row.Origin = "detected"
			}
			if row.Origin == "declared" || !slices.Contains(declared, port) {
				report.Ports, numbers = append(report.Ports, row), append(numbers, port)
			}
		}
	}
	if len(numbers) == 0 {
		return report, nil
	}
	uses, err := p.client.InspectPorts(ctx, numbers)
	for i, use := range uses {
		if row := &report.Ports[i]; use.InUse {
			row.State, row.PID, row.Process = "listening", use.Listener.PID, use.Listener.Process
			report.Owners[use.Port] = use.Listener
		}
	}
	return report, err
}

// PortVariables returns the KRANZ_PORT_* variables, giving out automatic ports that the checkout lacks.
func (p *Project) PortVariables(ctx context.Context) ([]config.Var, error) {
	e, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	var project *config.Project
	if e != nil {
		project, err = p.Config(ctx)
	} else {
		project, err = p.loader(nil).allocating().load()
	}
	if err != nil {
		return nil, err
	}
	return project.PortEnv, nil
}
