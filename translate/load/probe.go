package load

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"kranz/translate/config"
)

func (p place) healthcheck(service *node, s *config.Service) {
	n := service.get("healthcheck")
	s.Readiness, s.Liveness = p.probe(n.get("readiness"), s), p.probe(n.get("liveness"), s)
	patched := slices.ContainsFunc(n.children, func(c *node) bool { return c.file.patch })
	if !n.isOff() && !patched && s.Readiness == nil && s.Liveness == nil {
		p.lacks(n, "healthcheck needs readiness, liveness or both")
	}
	if s.Readiness != nil && s.ReadyLogLine != "" {
		p.failHint(service.get("ready_log_line"), "Keep one of them.", "ready_log_line and a readiness probe both say when %q is ready", s.Name)
	}
}

// probeBase decodes what every kind of probe has.
func (p place) probeBase(n *node) config.Probe {
	threshold := n.get("failure_threshold")
	fallback := p.parseInteger(threshold, threshold.field.Default)
	probe := config.Probe{
		Type:             config.ProbeType(p.enum(n.get("type"))),
		InitialDelay:     p.duration(n.get("initial_delay")),
		Interval:         p.duration(n.get("interval")),
		Timeout:          p.duration(n.get("timeout")),
		FailureThreshold: cmp.Or(p.integer(threshold), fallback),
	}
	if kind := n.get("type"); !kind.isSet() {
		p.lacks(n, "the %s probe needs a type: %s", n.key, strings.Join(kind.field.Enum, ", "))
	}
	if probe.Type == config.CommandProbe {
		if probe.Command = script(n.get("command")); probe.Command == "" {
			p.lacks(n, "the %s probe needs a command", n.key)
		}
	}
	return probe
}

func (p place) probe(n *node, s *config.Service) *config.Probe {
	if n.isOff() {
		return nil
	}
	probe := p.probeBase(n)
	var fixed bool
	switch probe.Type {
	case config.HTTPProbe:
		p.ignored(n, "on an http probe", "port", "command")
		fixed = p.httpTarget(n, &probe)
	case config.TCPProbe:
		p.ignored(n, "on a tcp probe", "url", "headers", "status_code", "follow_redirects", "command")
		probe.Port, fixed = p.port(n.get("port")), n.get("port").isSet()
	case config.CommandProbe:
		p.ignored(n, "on a command probe", "url", "headers", "status_code", "follow_redirects", "port")
		fixed = true
	default:
		return &probe
	}
	from, index := n.get("port_from"), n.get("detected_port_index")
	p.enum(from)
	probe.DetectedPort, probe.DetectedPortIndex = !fixed, p.optionalInteger(index)
	for _, key := range []*node{from, index} {
		if fixed && key.isSet() {
			p.fail(key, "%s cannot go with a fixed port or a command probe", key.key)
		}
	}
	if !fixed && !s.DetectPorts && !n.suspect {
		p.failHint(n, "Write the port in the probe ($PORT is an automatic one), or set detect_ports: true on a process service.",
			"the %s probe has no port, and port detection is off for %q", n.key, s.Name)
	}
	return &probe
}

// httpTarget decodes the request, and reports whether its URL settles the port.
func (p place) httpTarget(n *node, probe *config.Probe) (fixed bool) {
	for _, header := range n.get("headers").entries() {
		value := p.text(header)
		if !httpguts.ValidHeaderFieldName(header.key) || strings.ContainsAny(value, "\r\n") {
			p.fail(header, "header %q has a character that HTTP does not allow", header.key)
		}
		probe.Headers = append(probe.Headers, config.Var{Name: header.key, Value: value})
	}
	status := n.get("status_code")
	if probe.StatusCode = p.integer(status); 0 < probe.StatusCode && probe.StatusCode < 100 {
		p.fail(status, "status_code must be from 100 to 599, not %d", probe.StatusCode)
	}
	probe.FollowRedirects = p.boolean(n.get("follow_redirects"))
	address := n.get("url")
	if !address.isSet() {
		p.lacks(n, "the %s probe needs a url", n.key)
		return true
	}
	probe.URL, fixed = p.httpURL(address)
	return fixed
}

// httpURL reads a web address. One that is refused counts as having a port, so that it has one fault.
func (d decoder) httpURL(n *node) (address string, hasPort bool) {
	address = d.word(n)
	u, err := url.Parse(unallocatedPort.Get().ReplaceAllString(address, "1"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		d.fail(n, "url must be an absolute http or https URL, not %q", address)
		return address, true
	}
	// "localhost:" is what an unset $PORT leaves behind.
	if port, _ := strconv.Atoi(u.Port()); strings.HasSuffix(u.Host, ":"+u.Port()) && (port < 1 || port > math.MaxUint16) {
		d.fail(n, "the port of %q must be from 1 to 65535", address)
		return address, true
	}
	return address, u.Port() != ""
}

func (p place) statusProbe(n *node) *config.StatusProbe {
	if n.isOff() {
		return nil
	}
	stopped := n.get("stopped_exit_codes")
	status := &config.StatusProbe{
		Probe:            p.probeBase(n),
		StoppedInterval:  p.duration(n.get("stopped_interval")),
		RunningExitCodes: distinct(each(n.get("running_exit_codes"), p.integer)),
		StoppedExitCodes: each(stopped, p.integer),
	}
	if status.RunningExitCodes == nil {
		status.RunningExitCodes = []int{0}
	}
	for i, code := range status.StoppedExitCodes {
		if slices.Contains(status.RunningExitCodes, code) {
			p.fail(stopped.children[i], "exit code %d cannot mean both running and stopped", code)
		}
	}
	return status
}
