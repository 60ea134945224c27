package units

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/ports"
)

// PortUse is who holds a port, on this whole machine.
type PortUse struct {
	Port  int  `json:"port"`
	InUse bool `json:"in_use"`
	// Listener has PID 0 when its holder belongs to another user.
	Listener *Listener `json:"listener,omitempty"`
	// Runtime and Service are set when the holder is ours, and External when it is not.
	Runtime  string `json:"runtime,omitempty"`
	Service  string `json:"service,omitempty"`
	External bool   `json:"external,omitempty"`
}

// InspectPorts says who holds each port; with none, it lists every port that is held.
func (c *Client) InspectPorts(_ context.Context, numbers []int) ([]PortUse, error) {
	for _, port := range numbers {
		if port < 1 || port > 65535 {
			return nil, Errorf("invalid_arguments", "%d is not a port", port).WithHint("Ports go from 1 to 65535.")
		}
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
	runtimes := listedRuntimes()
	uses := make([]PortUse, len(numbers))
	for i, port := range numbers {
		uses[i].Port = port
		if at := slices.IndexFunc(listeners, func(l Listener) bool { return l.Port == port }); at >= 0 {
			uses[i].InUse, uses[i].Listener = true, &listeners[at]
			uses[i].attribute(runtimes)
		}
	}
	return uses, nil
}

// attribute finds the runtime and service of a holder by its cgroup.
func (u *PortUse) attribute(runtimes []*live.Runtime) {
	u.External = true
	for _, rt := range runtimes {
		cfg, err := rt.Config()
		if err != nil {
			continue
		}
		ours := rt.Owns(u.Listener.Cgroup)
		for _, r := range readRecords(rt) {
			if ours && r.Cgroup != "" && strings.HasPrefix(u.Listener.Cgroup+"/", r.Cgroup+"/") {
				u.Service = r.Target.String()
			}
			if s := cfg.Project.Service(r.Target.Name); r.Armed && s != nil && s.OnDemand != nil && s.OnDemand.Port == u.Port {
				u.Service, ours = s.Name, true
			}
		}
		if ours {
			u.Runtime, u.External = rt.Name, false
			u.Listener.Command = cfg.Project.Mask(u.Listener.Command)
			return
		}
	}
}

// conflict is the cause of a start that the holder is in the way of. An on_demand
// port is held by systemd, so only its attribution tells whose it is.
func (u *PortUse) conflict() *Cause {
	cause := live.PortConflict(*u.Listener)
	if u.Service != "" {
		cause.Message = fmt.Sprintf("cannot have port %d: %s in runtime %s holds it", u.Port, u.Service, u.Runtime)
	}
	return cause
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
	Owners map[int]*Listener
}

// Ports returns the declared and detected ports of the selected services.
func (p *Project) Ports(ctx context.Context, selectors []string) (*PortReport, error) {
	sc, chosen, err := p.lookAt(ctx, selectors)
	if err != nil {
		return nil, err
	}
	report := &PortReport{Services: sc.describe(chosen), Ports: []ServicePort{}, Owners: map[int]*Listener{}}
	var numbers []int
	for _, s := range chosen {
		declared := s.inForce.PortNumbers()
		if s.inForce.OnDemand != nil {
			declared = append(declared, s.inForce.OnDemand.Port)
		}
		for i, port := range slices.Concat(declared, s.rec.DetectedPorts) {
			row := ServicePort{Service: s.name(), Port: port, Origin: "declared", State: "free"}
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
	rt, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	var project *config.Project
	if rt != nil {
		project, err = p.Config(ctx)
	} else {
		project, err = p.readAllocating(nil)
	}
	if err != nil {
		return nil, err
	}
	return project.PortEnv, nil
}

// moveTakenPorts gives a new automatic port to each service about to start
// whose own is held by a stranger, and reports whether any moved.
func (p *Project) moveTakenPorts(sc *scene, services []*service) (moved bool, err error) {
	var numbers []int
	for _, s := range services {
		for _, port := range s.def.Ports {
			if port.Auto && port.Number != 0 {
				numbers = append(numbers, port.Number)
			}
		}
	}
	if len(numbers) == 0 {
		return false, nil
	}
	held, err := ports.Listening(numbers...)
	if err == nil && len(held) > 0 {
		held, err = ports.Inspect(numbers...)
	}
	for _, s := range services {
		for index, port := range s.def.Ports {
			// A detached resource holds its port from outside the runtime.
			if err != nil || !port.Auto || s.def.Supervision == config.Detached ||
				!slices.ContainsFunc(held, func(l Listener) bool { return l.Port == port.Number && !sc.rt.Owns(l.Cgroup) }) {
				continue
			}
			var fresh int
			if fresh, err = sc.rt.Checkout().Lease(s.def.ID, index, port.Number, ports.Pick); err == nil {
				moved = true
				p.warnf("%s moves from port %d, which another process holds, to %d; services that are running keep the old number until they restart", s.name(), port.Number, fresh)
			}
		}
	}
	return moved, err
}
