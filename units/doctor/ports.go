package doctor

import (
	"slices"

	"kranz/dbusclient"
	"kranz/translate/config"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/ports"
	"kranz/units/lists"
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
// Command lines are masked with the secrets of every runtime, and of the project, which may be nil.
func InspectPorts(numbers []int, project *config.Project) ([]PortUse, error) {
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
		numbers = lists.Map(listeners, func(l ports.Listener) int { return l.Port })
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
	}
	runtimes := live.Listed()
	known := knownSecrets(project, runtimes)
	uses := make([]PortUse, len(numbers))
	for i, port := range numbers {
		uses[i].Port = port
		if at := slices.IndexFunc(listeners, func(l ports.Listener) bool { return l.Port == port }); at >= 0 {
			listeners[at].Command = commandLine(listeners[at].PID, known)
			holder := engine.Attribute(&listeners[at], runtimes)
			uses[i] = PortUse{Port: port, InUse: true, Listener: holder.Listener, Runtime: holder.Runtime, Service: holder.Service, External: holder.Runtime == ""}
		}
	}
	return uses, nil
}

func (d *Diagnosis) examinePorts(project *config.Project, e *engine.Engine) {
	declarers := map[int]string{}
	var numbers []int
	for _, s := range project.Services {
		for _, port := range s.ClaimedPorts() {
			switch other := declarers[port]; {
			case s.Disabled:
			case other != "":
				d.add("port", s.Name, Fail, "port %d is declared by %s too", port, other)
			default:
				declarers[port], numbers = s.Name, append(numbers, port)
			}
		}
	}
	if len(numbers) == 0 {
		return
	}
	uses, err := InspectPorts(numbers, project)
	if err != nil {
		d.add("port", project.Title, Warn, "not checked: %s", checkout.Classify(err).Message)
	}
	for _, use := range uses {
		switch name := declarers[use.Port]; {
		case !use.InUse:
			d.add("port", name, OK, "port %d is free", use.Port)
		case e != nil && use.Runtime == e.Name, project.Service(name).Supervision == config.Detached:
			d.add("port", name, OK, "port %d is listening", use.Port)
		default:
			detail := engine.Holder{Listener: use.Listener, Runtime: use.Runtime, Service: use.Service}.Conflict().Message
			if use.Runtime != "" && checkout.HasFixedPort(project.Service(name), use.Port) {
				detail += ". " + checkout.AutoPortAdvice(use.Port)
			}
			d.add("port", name, Warn, "%s", detail)
		}
	}
}
