package export

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/lists"
)

func hasUnit(s *config.Service) bool { return s.Lifecycle.Start != nil && s.Compose == nil }

func (e *exporter) service(s *config.Service, graph *translate.Graph) {
	start := s.Lifecycle.Start
	if !hasUnit(s) {
		kind := "only observed"
		if s.Compose != nil {
			kind = "a container"
		}
		e.omit(s.Name, "it has no unit, because it is %s; its dependents do not wait for it", kind)
		return
	}
	// Not Type=exec: a command that exits at once can leave systemd 247 spinning on its pipe.
	kind, verbs := "simple", []string{"serve"}
	if s.NullStdin {
		verbs = []string{"run"}
	}
	switch {
	case s.Supervision == config.Detached:
		kind, verbs = "oneshot", []string{"run"}
	case isFinite(s):
		kind = "oneshot"
	case announces(s):
		kind, verbs = "notify", append([]string{"announce", s.ReadyLogLine}, verbs...)
	}
	u := e.begin(e.serviceUnit(s.Name), translate.Description(e.project, s), kind, s.Name, s.Name, start.Context)
	u.rawOutput = s.RawOutput
	order := graph.Ordering(s.Name)
	e.depend(u.Builder, s, order)
	e.prerequisites(u, s, order)
	u.Exec("ExecStart", u.command(start, verbs...))

	switch kind {
	case "notify":
		u.Set("NotifyAccess", "all")
	case "oneshot":
		u.Set("RemainAfterExit", true)
	}
	if s.Supervision == config.Detached {
		u.awaitReady(s)
		e.detached(u, s)
	} else {
		if !isFinite(s) {
			u.awaitReady(s)
		}
		e.process(u, s)
	}
	if s.OnDemand != nil {
		e.onDemand(u, s)
	} else if !s.Disabled {
		e.wanted = append(e.wanted, u.Name)
	}
	u.finish()
	e.listOmissions(s)
}

// isFinite reports whether a service is a task, or another waits for its end.
func isFinite(s *config.Service) bool { return s.Task || s.Awaited }

// announces reports whether a service has a ready_log_line that bash can match.
func announces(s *config.Service) bool {
	_, err := regexp.CompilePOSIX(s.ReadyLogLine)
	return s.ReadyLogLine != "" && err == nil && s.Supervision != config.Detached
}

// depend ties a unit to the target and to a service's dependencies.
func (e *exporter) depend(b *translate.Builder, s *config.Service, order translate.Ordering) {
	if s.StopOnExit {
		b.Units("PartOf", e.Target)
	}
	exists := func(name string) bool { return hasUnit(e.project.Service(name)) }
	for _, d := range s.DependsOn {
		switch {
		case !exists(d.Service):
		case d.Condition == config.Completed || !s.StopOnExit:
			// Requires= would hold it back after a failure, and stop it with the stack.
			b.Units("Wants", e.serviceUnit(d.Service))
		default:
			b.Units("Requires", e.serviceUnit(d.Service))
		}
	}
	for _, name := range order.After {
		if exists(name) {
			b.Units("After", e.serviceUnit(name))
		}
	}
}

// prerequisites gives each a unit, since each has a context of its own.
func (e *exporter) prerequisites(service *unit, s *config.Service, order translate.Ordering) {
	var earlier []string
	for i, before := range s.BeforeStart {
		a := e.project.Action(before.Action)
		invocation, err := a.Render(before.Params)
		if err != nil {
			e.omit(s.Name, "its prerequisite %s is left out: %v", a.ID(), err)
			continue
		}
		if len(invocation.Confirm) > 0 {
			e.omit(s.Name, "its prerequisite %s runs without approval", a.ID())
		}
		if !before.Always && a.OwnerID != s.ID {
			e.omit(s.Name, "its prerequisite %s runs even if it has run for another service", a.ID())
		}
		u := e.job(e.helperUnit("before"+strconv.Itoa(i+1), s.Name, ".service"), a, invocation)
		e.depend(u.Builder, s, order)
		u.Units("Requires", earlier...).Units("After", earlier...).
			Set("StartLimitIntervalUSec", uint64(0)).
			Set("RemainAfterExit", !before.Always)
		u.finish()
		earlier = append(earlier, u.Name)
	}
	service.Units("Requires", earlier...).Units("After", earlier...)
}

func (e *exporter) process(u *unit, s *config.Service) {
	adapted := *s
	if isFinite(s) && s.Availability.Restart == config.RestartAlways {
		adapted.Availability.Restart = config.RestartOnFailure
		e.omit(s.Name, "it restarts only after a failure, because another service waits for its end")
	}
	if s.Shutdown.Command != "" {
		// The signal follows the command, when that has failed or run out of time.
		adapted.Shutdown.Signal = int(syscall.SIGKILL)
		u.Exec("ExecStop", u.command(translate.ShutdownCommand(s), "stop").MayFail())
	} else if !s.Shutdown.ParentOnly {
		u.Exec("ExecStop", u.script("grace", strconv.Itoa(s.Shutdown.Signal)).MayFail())
		// systemd leaves out ExecStop, and sends the signal itself, while the service is starting.
		u.Exec("ExecStopPost", u.script("grace").MayFail())
	}
	u.Set("TimeoutStartUSec", translate.Infinity).Duration("TimeoutStopUSec", max(s.Shutdown.Timeout, translate.MinStopTimeout)).Policy(&adapted)
	if isFinite(s) {
		u.without("RestartForceExitStatus") // a oneshot cannot have it, and takes every signal for a failure
	}
	if most := s.Availability.MaxRestarts; most > 0 {
		u.Set("StartLimitIntervalUSec", translate.Infinity).Set("StartLimitBurst", uint32(most+1))
		e.omit(s.Name, "max_restarts counts manual starts too, until `systemctl --user reset-failed`")
	} else {
		u.Set("StartLimitIntervalUSec", uint64(0))
	}
	if s.Availability.Restart == config.ExitOnFailure {
		u.Units("OnFailure", e.haltUnit())
	}
}

func (e *exporter) detached(u *unit, s *config.Service) {
	u.Set("KillMode", "process")
	u.limit("TimeoutStartUSec", s.Lifecycle.Start.Timeout)
	if stop := s.Lifecycle.Stop; stop != nil {
		u.Exec("ExecStop", u.command(stop, "run"))
		u.limit("TimeoutStopUSec", stop.Timeout)
	}
	if follow := s.Lifecycle.Logs; follow != nil {
		logs := e.begin(e.helperUnit("logs", s.Name, ".service"), "Logs of "+s.Name, "simple", s.Name, s.Name, follow.Context)
		logs.rawOutput = s.RawOutput
		logs.Exec("ExecStart", logs.command(follow, "serve")).
			Units("PartOf", u.Name, e.Target).
			Units("After", u.Name).
			Set("Restart", "on-failure").
			Duration("RestartUSec", 5*time.Second)
		logs.finish()
		u.Units("Wants", logs.Name)
	}
}

func (e *exporter) onDemand(u *unit, s *config.Service) {
	socket := translate.NewUnit(e.helperUnit("demand", s.Name, ".socket"), "On-demand port of "+s.Name)
	e.add(socket.Listen(s).Units("PartOf", e.Target))
	e.add(translate.NewUnit(e.helperUnit("demand", s.Name, ".service"), "On-demand proxy of "+s.Name).
		Units("Requires", u.Name, socket.Name).
		Units("After", u.Name, socket.Name).
		Set("StartLimitIntervalUSec", uint64(0)).
		Exec("ExecStart", proxyCommand(s, e.Proxy)))
	u.Set("StopWhenUnneeded", s.OnDemand.Idle > 0)
	if !s.Disabled {
		e.wanted = append(e.wanted, socket.Name)
	}
}

func proxyCommand(s *config.Service, proxy string) translate.ExecCommand {
	argv := []string{proxy}
	if s.OnDemand.Idle > 0 {
		argv = append(argv, fmt.Sprintf("--exit-idle-time=%dms", s.OnDemand.Idle.Milliseconds()))
	}
	return translate.Command(append(argv, "127.0.0.1:"+strconv.Itoa(s.Ports[0].Number))...)
}

// awaitReady holds the unit's start, and so its dependents', until the service is ready.
func (u *unit) awaitReady(s *config.Service) {
	probe := s.Readiness
	await := func(verbs ...string) []string {
		delay, timeout := time.Duration(0), 2*time.Second
		if probe != nil {
			delay, timeout = probe.InitialDelay, probe.Timeout
		}
		seconds := func(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }
		return append([]string{"await", seconds(delay), seconds(timeout)}, verbs...)
	}
	switch {
	case s.ReadyLogLine != "":
		if !announces(s) {
			u.stack.omit(s.Name, "nothing waits for its ready_log_line, which needs a process service and a POSIX regular expression")
		}
	case probe == nil:
		if len(s.Ports) > 0 && s.Supervision != config.Detached {
			verbs := append(await("tcp"), lists.Map(s.PortNumbers(), strconv.Itoa)...)
			u.Exec("ExecStartPost", u.script(verbs...))
		}
	case probe.DetectedPort:
		u.stack.omit(s.Name, "nothing waits for its readiness probe, which has no fixed port")
	case probe.Type == config.CommandProbe:
		u.Exec("ExecStartPost", u.command(&config.Command{Context: s.Context, Script: probe.Command}, await("become")...))
	case probe.Type == config.TCPProbe:
		u.Exec("ExecStartPost", u.script(await("tcp", strconv.Itoa(probe.Port))...))
	default:
		if address, err := url.Parse(probe.URL); err == nil && address.Scheme == "http" {
			u.Exec("ExecStartPost", u.script(await(u.httpProbe(probe, address)...)...))
		} else {
			u.stack.omit(s.Name, "nothing waits for its readiness probe, because bash cannot speak HTTPS")
		}
	}
}

func (u *unit) httpProbe(probe *config.Probe, address *url.URL) []string {
	headers := slices.Clone(probe.Headers)
	supply := func(name, value string) {
		if !slices.ContainsFunc(headers, func(h config.Var) bool { return strings.EqualFold(h.Name, name) }) {
			headers = append(headers, config.Var{Name: name, Value: value})
		}
	}
	supply("Host", address.Host)
	supply("Connection", "close")
	if user := address.User; user != nil {
		password, _ := user.Password()
		supply("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	request := "GET " + address.RequestURI() + " HTTP/1.1\r\n"
	for _, h := range headers {
		request += h.Name + ": " + h.Value + "\r\n"
	}
	request += "\r\n"
	if len(probe.Headers) > 0 || u.stack.project.Mask(probe.URL) != probe.URL {
		request = u.hide(request)
	}
	status := "2??"
	if probe.StatusCode != 0 {
		status = strconv.Itoa(probe.StatusCode)
	}
	if probe.FollowRedirects {
		// Judged as it is, a redirect would hold the start for ever.
		status = "@(" + status + "|30[12378])"
		u.stack.omit(u.subject, "its readiness probe passes at a redirect, and does not follow it")
	}
	return []string{"http", address.Hostname(), cmp.Or(address.Port(), "80"), status, request}
}

// listOmissions names what systemd has no setting for.
func (e *exporter) listOmissions(s *config.Service) {
	for _, key := range []struct {
		name string
		set  bool
	}{
		{"healthcheck.liveness", s.Liveness != nil},
		{"lifecycle.status", s.Lifecycle.Status != nil},
		{"lifecycle.start.confirm", s.Lifecycle.Start.Confirm},
		{"availability.exit_on_end", s.Availability.ExitOnEnd},
		{"availability.exit_on_skipped", s.Availability.ExitOnSkipped},
		{"tty", s.TTY},
		{"watch", s.Watch != nil},
	} {
		if key.set {
			e.omit(s.Name, "%s is left out", key.name)
		}
	}
	for _, d := range s.DependsOn {
		e.listDifferences(s, d)
	}
}

// listDifferences names how systemd's wait for a dependency differs from kranz's.
func (e *exporter) listDifferences(s *config.Service, d config.Dependency) {
	dependency := e.project.Service(d.Service)
	if !hasUnit(dependency) {
		return // listed under the dependency
	}
	finite := isFinite(dependency)
	checked := dependency.Readiness != nil || dependency.ReadyLogLine != "" || len(dependency.Ports) > 0
	restarts := slices.Contains([]config.RestartPolicy{config.RestartAlways, config.RestartOnFailure}, dependency.Availability.Restart)
	switch {
	case d.Condition == config.Completed || d.Condition == config.CompletedSuccessfully:
	case finite && d.Condition == config.Started:
		e.omit(s.Name, "it waits for %s to end, not just to start", d.Service)
	case finite && checked:
		e.omit(s.Name, "it waits for %s to end, because another service does", d.Service)
	case checked && d.Condition == config.Started:
		e.omit(s.Name, "it waits for %s to be ready, not just started", d.Service)
	case !finite && !checked && d.Condition == config.Healthy && dependency.Supervision != config.Detached:
		e.omit(s.Name, "it does not wait for %s to boot, which has no check and nothing in ports", d.Service)
	}
	switch {
	case d.Condition == config.Completed:
	case !s.StopOnExit:
		e.omit(s.Name, "it starts even if %s has failed, because it lacks stop_on_exit", d.Service)
	case restarts && finite:
		e.omit(s.Name, "it may not start if the first run of %s fails, even when a restart succeeds", d.Service)
	case restarts:
		e.omit(s.Name, "an automatic restart of %s restarts it too", d.Service)
	}
}
