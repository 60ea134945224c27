package foreign

import (
	"cmp"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kranz/translate/config"

	"go.yaml.in/yaml/v4"
)

// probedPort is a port as written, which may be a reference, and its number today.
type probedPort struct {
	node   *yaml.Node
	number int
}

func (p *process) probe(key string) *yaml.Node {
	s := p.sub(key)
	if s.isEmpty() {
		return nil
	}
	out := p.mapping(s.source)
	switch {
	case child(s.source, "exec", "command") != nil:
		exec := s.sub("exec")
		p.put(out, "type", p.str(exec.source, "command"))
		p.put(out, "command", p.shellText(exec, p.probeDir(exec)))
	case child(s.source, "http_get") != nil:
		p.putHTTP(out, s.sub("http_get"))
	default:
		p.warn(s.source, "Give it exec.command or http_get.", "%s checks nothing", p.name(key))
		return nil
	}
	p.put(out, "initial_delay", s.seconds("initial_delay_seconds", 0))
	p.put(out, "interval", s.seconds("period_seconds", 10))
	p.put(out, "timeout", s.seconds("timeout_seconds", 1))
	if child(s.source, "failure_threshold") != nil {
		p.put(out, "failure_threshold", s.number("failure_threshold", 3))
	}
	if passes := s.number("success_threshold", 1); p.evaluate(passes.Value) != "1" {
		p.warn(passes, "", "%s is ignored: one pass is enough", s.name("success_threshold"))
	}
	return out
}

// probeDir returns the way from the process's directory to the probe's, if they differ.
func (p *process) probeDir(exec *section) string {
	own := p.textOr("working_dir", ".")
	dir := exec.textOr("working_dir", own)
	switch {
	case filepath.Clean(dir) == filepath.Clean(own):
		return ""
	case p.isAbsolute(dir):
		return dir
	}
	if way, err := filepath.Rel(own, dir); err == nil && !strings.ContainsAny(own, "$~") {
		return way
	}
	return filepath.Join(Literal(filepath.Dir(p.in.Path)), dir)
}

func (p *process) putHTTP(out *yaml.Node, s *section) {
	scheme := strings.TrimSpace(s.textOr("scheme", "http"))
	if !strings.Contains(scheme, "$") {
		scheme = strings.ToLower(scheme)
	}
	host := withDefault(s.textOr("host", "127.0.0.1"), "127.0.0.1")
	port := cmp.Or(s.text("port"), s.text("num_port"))
	if name, number, err := net.SplitHostPort(host); err == nil && port == nil && !strings.Contains(host, "$") {
		host, port = name, p.str(s.source, number)
	}
	// A native URL with no port means a detected one, so the scheme's is spelt out.
	usual := "80"
	if scheme == "https" {
		usual = "443"
	}
	if port != nil && p.evaluateInside(port.Value) != "" {
		p.notePort(host, port)
	} else {
		port = cmp.Or(port, p.str(s.source, usual))
		port.Value = withDefault(port.Value, usual)
		p.warn(port, "", "%s is not set, so the probe asks port %s", s.name("port"), usual)
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		host = "[" + host + "]"
	}
	path := s.textOr("path", "/")
	if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "$") {
		path = "/" + path
	}
	p.put(out, "type", p.str(s.source, "http"))
	p.put(out, "url", p.str(port, scheme+"://"+host+":"+port.Value+path))
	p.put(out, "headers", s.textMap("headers"))
	status := s.number("status_code", 200)
	p.put(out, "status_code", status)
	// A probe that asks for a redirect could not pass if it followed it.
	if !strings.HasPrefix(p.evaluate(status.Value), "3") {
		p.put(out, "follow_redirects", p.yes(s.source))
	}
}

// evaluateInside is evaluate as the loader will do it, where the file's own variables count.
func (p *process) evaluateInside(text string) string {
	return p.evaluate(rewrite(text, Literal, func(reference string) string {
		name, _ := splitReference(reference)
		if own := cmp.Or(child(p.source, "environment", name), child(p.project.environment, name)); own != nil {
			return p.native(own).Value
		}
		return reference
	}))
}

// notePort remembers a probed port if it is on this machine.
func (p *process) notePort(host string, port *yaml.Node) {
	host = strings.Trim(p.evaluateInside(host), "[]")
	number, err := strconv.Atoi(p.evaluateInside(port.Value))
	known := slices.ContainsFunc(p.ports, func(other probedPort) bool { return other.number == number })
	if err == nil && !known && config.IsLocalHost(host) {
		if port.Value == strconv.Itoa(number) {
			port = p.integer(port, number)
		}
		p.ports = append(p.ports, probedPort{port, number})
		p.project.probers[number]++
	}
}

// ownPorts returns the probed ports that are surely this process's. Declaring one
// that another process probes too would have the first to listen block the other.
func (p *process) ownPorts() *yaml.Node {
	ports := p.list(p.source)
	for _, port := range p.ports {
		if p.project.probers[port.number] == 1 {
			ports.Content = append(ports.Content, port.node)
		}
	}
	return ports
}

// readyLogLine returns a regular expression. Process Compose looks for plain
// text, so "[ready]" is quoted; only what is plainly a pattern stays one.
func (p *process) readyLogLine() *yaml.Node {
	line := p.text("ready_log_line")
	if line == nil {
		return nil
	}
	has := func(sign string) bool { return strings.Contains(line.Value, sign) }
	if strings.HasPrefix(line.Value, "^") || slices.ContainsFunc([]string{".*", ".+", "]+", "]*", "(?", `\d`, `\s`, `\w`}, has) {
		if _, err := regexp.Compile(p.evaluate(line.Value)); err == nil {
			return line
		}
	}
	return p.str(line, rewrite(line.Value, func(text string) string { return Literal(regexp.QuoteMeta(text)) }, unchanged))
}
