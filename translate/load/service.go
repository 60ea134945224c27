package load

import (
	"cmp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
)

const (
	minBackoff = 100 * time.Millisecond
	maxSignal  = 31
)

// service decodes all of a service but its references to others.
func (p place) service(n *node, all servicePorts) config.Service {
	p.checkName(n, "service")
	ports, offered := all.split()
	s := config.Service{
		ID: n.owner.id, Name: n.key, OriginalName: n.owner.original,
		SourceID: n.owner.file.ID, SourcePath: n.owner.file.Path,
		Description:      p.text(n.get("description")),
		Tags:             distinct(each(n.get("tags"), p.tag)),
		Disabled:         p.boolean(n.get("disabled")),
		Supervision:      config.Supervision(p.enum(n.get("supervision"))),
		Task:             p.boolean(n.get("task")),
		Context:          p.context,
		OwnDigest:        ownDigest(n),
		Variables:        p.variableDigests(n),
		Lifecycle:        p.lifecycle(n),
		Ports:            ports,
		OfferedPort:      offered,
		RawOutput:        p.rawOutput(n, false),
		ReadyLogLine:     p.regexp(n.get("ready_log_line")),
		Availability:     p.availability(n.get("availability")),
		Shutdown:         p.shutdown(n.get("shutdown")),
		SuccessExitCodes: each(n.get("success_exit_codes"), p.integer),
		TTY:              p.boolean(n.get("tty")),
		Limits:           p.limits(n.get("limits")),
		Watch:            p.fileWatch(n.get("watch")),
	}
	if alias := n.owner.alias; alias != n.key && alias != n.owner.original {
		s.Alias = alias
	}
	s.Tracking = p.tracking(n, s.Task)
	if s.DataDir = p.dataDir(n); s.DataDir != "" || p.containers[n] != nil {
		holdData(&s, n)
	}
	s.Actions = p.actions(n, config.ServiceOwner, s.RawOutput)
	process := s.Supervision == config.Process
	s.StopOnExit = p.booleanOr(n.get("stop_on_exit"), process)
	s.DetectPorts = p.booleanOr(n.get("detect_ports"), process && len(ports) == 0)
	s.NullStdin = p.booleanOr(n.get("null_stdin"), s.Task) && !s.TTY
	if address := n.get("url"); address.isSet() {
		s.URL, _ = p.httpURL(address)
	}
	p.container(n, &s)
	p.healthcheck(n, &s)
	if s.Task {
		p.checkTask(n, &s)
	} else {
		s.OnDemand = p.onDemand(n.get("on_demand"), ports)
	}
	s.PortsNamed = p.portsNamed(&s)
	p.logViewer(n.get("ui"))
	switch {
	case n.get("supervision").faulty:
	case process:
		p.checkProcess(n, &s)
	default:
		p.checkDetached(n, &s)
	}
	return s
}

// rawOutput reads the redact_output of a service or action.
func (p place) rawOutput(n *node, inherited bool) bool {
	return !p.booleanOr(n.get("redact_output"), !inherited)
}

func (p place) tag(n *node) string {
	tag := p.word(n)
	if tag == "" {
		p.fail(n, "a tag cannot be empty")
	}
	return tag
}

func (p place) lifecycle(service *node) config.Lifecycle {
	n := service.get("lifecycle")
	return config.Lifecycle{
		Start:  p.lifecycleCommand(n.get("start"), script(service.get("command"))),
		Stop:   p.lifecycleCommand(n.get("stop"), ""),
		Logs:   p.lifecycleCommand(n.get("logs"), ""),
		Status: p.statusProbe(n.get("status")),
	}
}

// lifecycleCommand decodes start, stop or logs. short is the service's `command`.
func (p place) lifecycleCommand(n *node, short string) *config.Command {
	if n.isOff() {
		if short == "" {
			return nil
		}
		return &config.Command{Context: p.context, Script: short}
	}
	command, run := p.enterCommand(n).command(n)
	if command.Script = cmp.Or(command.Script, short); run != nil {
		command.Argv = run
	}
	if command.Script == "" && command.Argv == nil {
		p.lacks(n, "lifecycle.%s has no command", n.key)
	}
	return &command
}

func (p place) checkProcess(n *node, s *config.Service) {
	const detach = "Set supervision: detached if the start command ends and leaves something running."
	if s.Lifecycle.Start == nil {
		p.lacks(n.get("lifecycle"), "service %q has no command", s.Name)
	}
	if !s.StopOnExit {
		p.failHint(n.get("stop_on_exit"), detach, "a process service cannot have stop_on_exit: false")
	}
	for _, key := range []string{"stop", "status", "logs"} {
		if command := n.get("lifecycle").get(key); !command.isOff() {
			p.failHint(command, detach, "only a detached service has lifecycle.%s", key)
		}
	}
}

func (p place) checkTask(n *node, s *config.Service) {
	refuse := func(used bool, at *node, what string) {
		if used {
			p.failHint(at, "Remove it, or remove task: true.", "%q is a task, which is ready once it has ended well, so it cannot have %s", s.Name, what)
		}
	}
	refuse(len(s.Ports) > 0, n.get("ports"), "ports")
	refuse(s.Readiness != nil, n.get("healthcheck").get("readiness"), "a readiness probe")
	refuse(s.ReadyLogLine != "", n.get("ready_log_line"), "a ready_log_line")
	refuse(s.Availability.Restart == config.RestartAlways, n.get("availability").get("restart"), "restart: always")
	refuse(s.Supervision == config.Detached, n.get("supervision"), "supervision: detached")
	refuse(!n.get("on_demand").isOff(), n.get("on_demand"), "on_demand")
}

func (p place) checkDetached(n *node, s *config.Service) {
	if l := s.Lifecycle; l.Start == nil && l.Stop == nil && l.Status == nil {
		p.lacks(n.get("lifecycle"), "detached service %q needs lifecycle.start, stop or status", s.Name)
	}
	refuse := func(used bool, at *node, what string) {
		if used {
			p.fail(at, "a detached service has no process of its own, so it cannot have %s", what)
		}
	}
	refuse(s.DetectPorts, n.get("detect_ports"), "detect_ports: true")
	refuse(s.Availability.Restart != config.RestartNo, n.get("availability").get("restart"), "a restart policy")
	refuse(s.TTY, n.get("tty"), "a tty")
	refuse(s.Limits != config.Limits{}, n.get("limits"), "limits")
	refuse(s.OnDemand != nil, n.get("on_demand"), "on_demand")
}

func (p place) availability(n *node) config.Availability {
	a := config.Availability{
		Restart:       config.RestartPolicy(p.enum(n.get("restart"))),
		Backoff:       p.duration(n.get("backoff")),
		MaxRestarts:   p.integer(n.get("max_restarts")),
		ExitOnEnd:     p.boolean(n.get("exit_on_end")),
		ExitOnSkipped: p.boolean(n.get("exit_on_skipped")),
	}
	if a.Backoff < minBackoff {
		p.warn(n.get("backoff").at, "backoff_raised", "backoff is raised from %s to the minimum, %s", a.Backoff, minBackoff)
		a.Backoff = minBackoff
	}
	return a
}

func (p place) shutdown(n *node) config.Shutdown {
	return config.Shutdown{
		Signal:     cmp.Or(p.signal(n.get("signal")), int(syscall.SIGTERM)),
		Timeout:    p.duration(n.get("timeout")),
		Command:    script(n.get("command")),
		ParentOnly: p.boolean(n.get("parent_only")),
	}
}

func (p place) signal(n *node) int {
	text := p.word(n)
	if number, err := strconv.Atoi(text); err == nil && 0 <= number && number <= maxSignal {
		return number
	}
	number := unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(text), "SIG"))
	if number == 0 {
		p.fail(n, "signal must be a number from 0 to %d or a name such as SIGINT, not %q", maxSignal, text)
	}
	return int(number)
}
