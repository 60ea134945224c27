package load

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kranz/translate/config"
)

// unallocated is the value of a port's variable while the port has no number:
// the reference itself, which reads well wherever it is shown.
func unallocated(name string) string { return "${" + name + "}" }

var unallocatedPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:PORT|` + config.PortVariablePrefix + `\w+)\}`)
})

func firstAuto(ports []config.Port) *config.Port {
	if i := slices.IndexFunc(ports, func(p config.Port) bool { return p.Auto }); i >= 0 {
		return &ports[i]
	}
	return nil
}

// decodePorts returns the ports of each service and sets the port variables.
// It comes before all else, since any value may refer to those.
func (l *loader) decodePorts(services []*node) ([][]config.Port, error) {
	all := make([][]config.Port, len(services))
	for i, n := range services {
		all[i] = l.servicePorts(n)
		for index, port := range all[i] {
			// A project that is already refused must not use up ports.
			if !port.Auto || l.AutoPort == nil || l.failed() {
				continue
			}
			number, err := l.AutoPort(n.owner.id, index)
			if err != nil {
				return nil, fmt.Errorf("cannot allocate a port for %s: %w", n.key, err)
			}
			all[i][index].Number = number
		}
	}
	l.namePorts(services, all)
	return all, nil
}

func (l *loader) servicePorts(service *node) []config.Port {
	written := service.get("ports")
	d := decoder{loader: l, home: service.owner.file}
	if slices.ContainsFunc(written.children, func(n *node) bool { return strings.Contains(n.text, "$") }) {
		d = l.enterOwner(service, l.draft, nil).decoder
	}
	d.evaluator = l.final
	var ports []config.Port
	seen := map[int]bool{}
	for _, n := range written.children {
		text := d.word(n)
		if text == "auto" {
			ports = append(ports, config.Port{Auto: true})
		} else if number := d.parseInteger(n, text); !seen[number] {
			seen[number] = true
			ports = append(ports, config.Port{Number: number})
		}
	}
	return ports
}

// namePorts sets KRANZ_PORT_*. Where two ports want one name, a service's first
// port wins over a further one, and then the earlier service.
func (l *loader) namePorts(services []*node, all [][]config.Port) {
	type claim struct{ service, index int }
	claims := map[string]claim{}
	for i, ports := range all {
		for index := range ports {
			name := config.PortVariable(services[i].key, index)
			if held, taken := claims[name]; !taken || index == 0 && held.index > 0 {
				claims[name] = claim{i, index}
			}
		}
	}
	values := make(map[string]string, len(claims))
	l.ownPorts = map[*file][]config.Var{}
	for i, ports := range all {
		for index, port := range ports {
			name, owner := config.PortVariable(services[i].key, index), services[i].owner
			if own := config.PortVariable(owner.original, index); own != name {
				l.ownPorts[owner.file] = append(l.ownPorts[owner.file], config.Var{Name: own, Value: "${" + name + "}"})
			}
			switch held := claims[name]; {
			case held != claim{i, index}:
				l.warn(services[i].keyAt, "port_variable_taken", "%s is a port of %q, not of %q", name, services[held.service].key, services[i].key)
			case port.Number == 0:
				values[name] = unallocated(name)
			default:
				values[name] = strconv.Itoa(port.Number)
				l.project.PortEnv = append(l.project.PortEnv, config.Var{Name: name, Value: values[name]})
			}
		}
	}
	l.final.Ports, l.draft.Ports = values, values
}

// port reads a port number, or gives 0 for an automatic port that has none yet.
func (d decoder) port(n *node) int {
	text := d.word(n)
	if !n.isSet() || text != "" && unallocatedPort().FindString(text) == text {
		return 0
	}
	return d.parseInteger(n, text)
}
