package load

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kranz/translate/config"
	"kranz/translate/lazy"
)

// unallocated is the value of a port's variable while the port has no number:
// the reference itself, which reads well wherever it is shown.
func unallocated(name string) string { return "${" + name + "}" }

var unallocatedPort = lazy.Regexp{Pattern: `\$\{(?:PORT|` + config.PortVariablePrefix + `\w+)\}`}

// servicePorts are the ports of one service: the declared ones, then the offered one if it has that.
type servicePorts struct {
	all      []config.Port
	declared int
}

// auto returns the port that PORT holds, or nil.
func (s servicePorts) auto() *config.Port {
	if i := slices.IndexFunc(s.all, func(p config.Port) bool { return p.Auto }); i >= 0 {
		return &s.all[i]
	}
	return nil
}

func (s servicePorts) split() (declared []config.Port, offered *config.Port) {
	if len(s.all) > s.declared {
		offered = &s.all[s.declared]
	}
	return append(declared, s.all[:s.declared]...), offered
}

// decodePorts returns the ports of each service and sets the port variables.
// It comes before all else, since any value may refer to those.
func (l *loader) decodePorts(services []*node) ([]servicePorts, error) {
	ports := make([]servicePorts, len(services))
	fixed := map[int]bool{}
	for i, n := range services {
		ports[i] = l.servicePorts(n)
		for _, port := range ports[i].all {
			fixed[port.Number] = true
		}
		held, _ := strconv.Atoi(n.get("on_demand").get("port").text)
		fixed[held] = true
	}
	for i, n := range services {
		for index, port := range ports[i].all {
			// A project that is already refused must not use up ports.
			if !port.Auto || l.AutoPort == nil || l.failed() {
				continue
			}
			// Such a port looks free now, but will not be once its own service starts.
			if fixed[port.Preferred] {
				port.Preferred = 0
			}
			number, err := l.AutoPort(n.owner.id, index, port.Preferred)
			if err != nil {
				return nil, fmt.Errorf("cannot allocate a port for %s: %w", n.key, err)
			}
			ports[i].all[index].Number = number
		}
	}
	l.namePorts(services, ports)
	return ports, nil
}

func (l *loader) servicePorts(service *node) servicePorts {
	written, offered := service.get("ports"), service.get("offered_port")
	d := decoder{loader: l, home: service.owner.file}
	hasReference := func(n *node) bool { return strings.Contains(n.text, "$") }
	if slices.ContainsFunc(written.children, hasReference) || hasReference(offered) {
		d = l.enterOwner(service, l.draft, nil).decoder
	}
	d.evaluator = l.final
	var ports servicePorts
	seen := map[int]bool{}
	for _, n := range written.children {
		text := d.word(n)
		if strings.HasPrefix(text, "auto") {
			ports.all = append(ports.all, d.autoPort(n, text))
			continue
		}
		number := d.parseInteger(n, text)
		if !seen[number] {
			seen[number] = true
			ports.all = append(ports.all, config.Port{Number: number})
		}
	}
	ports.all = l.containerPorts(service, ports.all)
	ports.declared = len(ports.all)
	if offered.isSet() {
		port := d.autoPort(offered, d.word(offered))
		if ports.auto() == nil {
			ports.all = append(ports.all, port)
		}
	}
	return ports
}

// autoPort reads auto or auto(N).
func (d decoder) autoPort(n *node, text string) config.Port {
	if text == "auto" {
		return config.Port{Auto: true}
	}
	inner, opened := strings.CutPrefix(text, "auto(")
	inner, closed := strings.CutSuffix(inner, ")")
	preferred, err := strconv.ParseUint(strings.TrimSpace(inner), 10, 16)
	if !opened || !closed || err != nil || preferred == 0 {
		d.fail(n, "an automatic port must be auto, or auto(N) with a preferred port from 1 to 65535, not %q", text)
	}
	return config.Port{Auto: true, Preferred: int(preferred)}
}

// namePorts sets KRANZ_PORT_*. Where two ports want one name, a service's first
// port wins over a further one, and then the earlier service.
func (l *loader) namePorts(services []*node, all []servicePorts) {
	type claim struct{ service, index int }
	claims := map[string]claim{}
	for i, ports := range all {
		for index := range ports.all {
			name := config.PortVariable(services[i].key, index)
			if held, taken := claims[name]; !taken || index == 0 && held.index > 0 {
				claims[name] = claim{i, index}
			}
		}
	}
	values := make(map[string]string, len(claims))
	l.ownPorts = map[*file][]config.Var{}
	for i, ports := range all {
		for index, port := range ports.all {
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
	if !n.isSet() || text != "" && unallocatedPort.Get().FindString(text) == text {
		return 0
	}
	return d.parseInteger(n, text)
}

// portsNamed returns the port variables that a service's shell text names, with their values.
func (p place) portsNamed(s *config.Service) []config.Var {
	texts := []string{s.Shutdown.Command}
	for _, c := range []*config.Command{s.Lifecycle.Start, s.Lifecycle.Stop, s.Lifecycle.Logs} {
		if c != nil {
			texts = append(texts, c.Display())
		}
	}
	for _, probe := range []*config.Probe{s.Readiness, s.Liveness} {
		if probe != nil {
			texts = append(texts, probe.Command)
		}
	}
	notInName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var named []config.Var
	for word := range strings.FieldsFuncSeq(strings.Join(texts, " "), notInName) {
		if value, set := p.scope.Lookup(word); set && strings.HasPrefix(word, config.PortVariablePrefix) {
			named = append(named, config.Var{Name: word, Value: value})
		}
	}
	return named
}
