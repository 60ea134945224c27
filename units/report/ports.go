package report

import (
	"context"
	"slices"

	"kranz/units/doctor"
	"kranz/units/linux/ports"
	"kranz/units/lists"
)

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
func (p Reporter) Ports(ctx context.Context, selectors []string) (*PortReport, error) {
	obs, chosen, err := p.ObserveSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	report := &PortReport{Services: obs.Describe(chosen), Ports: []ServicePort{}, Owners: map[int]*ports.Listener{}}
	for _, s := range chosen {
		declared := s.InForce.ClaimedPorts()
		for _, port := range declared {
			report.Ports = append(report.Ports, ServicePort{Service: s.Name(), Port: port, Origin: "declared", State: "free"})
		}
		for _, port := range s.Record.DetectedPorts() {
			if !slices.Contains(declared, port) {
				report.Ports = append(report.Ports, ServicePort{Service: s.Name(), Port: port, Origin: "detected", State: "free"})
			}
		}
	}
	numbers := lists.Map(report.Ports, func(row ServicePort) int { return row.Port })
	if len(numbers) == 0 {
		return report, nil
	}
	uses, err := doctor.InspectPorts(numbers, obs.Project)
	for i, use := range uses {
		if row := &report.Ports[i]; use.InUse {
			row.State, row.PID, row.Process = "listening", use.Listener.PID, use.Listener.Process
			report.Owners[use.Port] = use.Listener
		}
	}
	return report, err
}
