package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/units/lists"
)

// This file defines readiness: what the monitor sees of a live run, and what follows from it.

// Health is what is known of a live run's readiness.
type Health struct {
	// Ready follows from the other fields; see meetsReadiness. Unhealthy does not count towards it.
	Ready bool `json:"ready,omitempty"`
	// Passing says that the readiness probe passes, the line was printed, or the boot is over.
	Passing bool `json:"passing,omitempty"`
	// Unhealthy says that the liveness probe fails.
	Unhealthy bool `json:"unhealthy,omitempty"`
	// Suspended says that a signal has stopped one of the run's processes.
	Suspended bool `json:"suspended,omitempty"`
	// Frozen says that its cgroup is frozen, as by `systemctl freeze`.
	Frozen bool `json:"frozen,omitempty"`
	// Stalled says that more waiting will not make it ready. See Boot.
	Stalled bool `json:"stalled,omitempty"`
	// MustListen says that it was a server in its last run, and so is not ready by going quiet.
	MustListen bool `json:"must_listen,omitempty"`
	// Since is when Ready or Unhealthy last changed.
	Since time.Time `json:"since,omitzero"`

	// GivenPort is the PORT of a service that declares none.
	GivenPort int `json:"given_port,omitempty"`
	// Watched are the declared, probed and given ports that have answered in this run, and so must stay open.
	Watched []int `json:"watched,omitempty"`
	Sockets
}

// Sockets is what the monitor sees of a run's ports.
type Sockets struct {
	// Listening are the ports on which its own processes listen.
	Listening []int `json:"listening,omitempty"`
	// Answering are those of them that take requests, and those that a container's forwarder passes on.
	Answering []int `json:"answering,omitempty"`
	// PortError says why a declared or probed port that has a listener does not answer.
	PortError string `json:"port_error,omitempty"`
	// PortTaken says that the error is that an unrelated process holds the port.
	PortTaken bool `json:"port_taken,omitempty"`
	// Closed are ports that it held for a while, and no longer does.
	Closed []int `json:"closed,omitempty"`
	// ExistingDaemon names a daemon that answers for a detached service, though its start command did not bring it.
	ExistingDaemon string `json:"existing_daemon,omitempty"`
	// ViaForwarder says that one of the answering ports is a forwarder's.
	ViaForwarder bool `json:"via_forwarder,omitempty"`
}

// DetectedPorts returns the ports that the run listens on, if its service asks for them.
func (r *Record) DetectedPorts() []int {
	if !r.Rules.DetectPorts {
		return nil
	}
	return r.Listening
}

// ReadyBy returns what has shown the service to be ready, or else what will.
func (r *Record) ReadyBy() ReadyBy {
	switch {
	case r.Rules.ReadyBy == ByExit && r.Rules.HasStatus:
		return ByProbe
	case r.Rules.ReadyBy != ByQuiet:
		return r.Rules.ReadyBy
	case r.State == Exited:
		return ByExit
	case len(r.Watched)+len(withoutDebuggers(r.Answering)) > 0:
		return ByPort
	}
	return ByQuiet
}

// Booting reports whether a run is ready once its processes go quiet, and they have not.
func (r *Record) Booting() bool {
	return r.State == Running && r.Rules.ReadyBy == ByQuiet && !r.Passing
}

// BootedAfter reports whether a line that was stored at a time may be from before the run was first ready.
func (r *Record) BootedAfter(stored time.Time) bool {
	const lag = 100 * time.Millisecond
	return !r.WasReady() || stored.Before(r.Run.ReadyAt.Add(lag))
}

// ExpectedPorts returns the ports that must stay open once they have answered.
func (r *Record) ExpectedPorts() []int {
	expected := slices.Concat(r.Rules.Ports, r.Rules.ProbedPorts)
	if r.GivenPort != 0 && !r.Rules.Debugged {
		expected = append(expected, r.GivenPort)
	}
	return expected
}

// missingPorts returns the watched ports that have closed or, while none answers, the declared ones.
// A check of the service's own outweighs a port that has never opened, as a UDP port
// never does, unless the service listens elsewhere or something is in the way.
func (r *Record) missingPorts() []int {
	if closed := r.silent(r.Watched); len(closed) > 0 {
		return closed
	}
	if r.Rules.ReadyBy == ByPort || r.PortError != "" || len(r.listensElsewhere()) > 0 {
		return r.awaitedPorts()
	}
	return nil
}

// awaitedPorts returns the declared ports if none of them answers. A debugger's counts only if it is all that there is.
func (r *Record) awaitedPorts() []int {
	ports := withoutDebuggers(r.Rules.Ports)
	if len(ports) == 0 {
		ports = r.Rules.Ports
	}
	if len(r.silent(ports)) < len(ports) {
		return nil
	}
	return ports
}

// withoutDebuggers leaves out the usual ports of the debuggers of Node, Bun, Java, Python
// and Go. They open before the program has loaded, and so say nothing of it.
func withoutDebuggers(ports []int) []int {
	debuggers := []int{9229, 6499, 5005, 5678, 2345}
	return slices.DeleteFunc(slices.Clone(ports), func(port int) bool { return slices.Contains(debuggers, port) })
}

// UnopenedPorts returns the declared ports that do not answer.
func (r *Record) UnopenedPorts() []int { return r.silent(r.Rules.Ports) }

func (r *Record) silent(ports []int) []int {
	return slices.DeleteFunc(slices.Clone(ports), func(port int) bool { return slices.Contains(r.Answering, port) })
}

// AwaitsPort reports whether a port that is not open keeps the run from being ready.
func (r *Record) AwaitsPort() bool { return len(r.missingPorts()) > 0 }

// Problem says what, other than a probe's own error, keeps a service that has not
// failed from being ready. It reads after the service's name, and is "" if there is nothing to say.
func (r *Record) Problem() string {
	if r.Pending() && r.Request.WaitingForPort != 0 {
		return fmt.Sprintf("is waiting for its last container to stop and give up port %d", r.Request.WaitingForPort)
	}
	if r.State != Running {
		return ""
	}
	missing := r.missingPorts()
	elsewhere := r.listensElsewhere()
	switch {
	case r.restartFailed():
		return fmt.Sprintf("was not restarted when %s changed: %s", r.FileChange.File, r.FileChange.RestartError)
	case r.Frozen:
		return "is frozen, until `systemctl --user thaw " + r.Unit + "`"
	case r.Suspended:
		return "is suspended: a signal has stopped one of its processes"
	case r.Ready:
		return ""
	case len(elsewhere) > 0 && r.PortError != "":
		return fmt.Sprintf("listens on %s, not %s (%s)", PortWords(elsewhere), PortWords(r.wantedPorts()), r.PortError)
	case r.PortError != "":
		return "is not answering: " + r.PortError
	case len(elsewhere) > 0:
		return fmt.Sprintf("listens on %s, not %s", PortWords(elsewhere), PortWords(r.wantedPorts()))
	case len(missing) > 0 && slices.Contains(r.Watched, missing[0]):
		return "no longer listens on port " + PortWords(missing)
	case r.Stalled && !r.WasReady():
		return "has printed an error, and has done nothing since"
	}
	return ""
}

// wantedPorts returns the declared ports, or else those that the probes ask.
func (r *Record) wantedPorts() []int {
	if len(r.Rules.Ports) > 0 {
		return r.Rules.Ports
	}
	return r.Rules.ProbedPorts
}

// listensElsewhere returns the ports of a run that has never opened one that is wanted of it.
func (r *Record) listensElsewhere() []int {
	wanted := r.wantedPorts()
	isWanted := func(port int) bool { return slices.Contains(wanted, port) }
	if len(wanted) == 0 || r.WasReady() && len(r.Rules.Ports) == 0 || slices.ContainsFunc(slices.Concat(r.Listening, r.Watched), isWanted) {
		return nil
	}
	return r.Listening
}

// HasPortMismatch reports whether a run that has never been ready listens on other ports than those wanted, or an unrelated process holds one.
func (r *Record) HasPortMismatch() bool {
	return r.State == Running && !r.WasReady() && (r.PortTaken || len(r.listensElsewhere()) > 0)
}

// PortWords lists ports in a sentence.
func PortWords(ports []int) string { return joinPorts(ports, " and ") }

func joinPorts(ports []int, separator string) string {
	return strings.Join(lists.Map(ports, strconv.Itoa), separator)
}

// meetsReadiness reports whether everything that makes a live run ready is so.
func (r *Record) meetsReadiness() bool {
	switch rules := r.Rules; {
	case r.Suspended, r.Frozen, r.AwaitsPort():
		return false
	case rules.Detached && !r.HasResource():
		return false
	case rules.ReadyBy == ByExit:
		// A task is ready only once it has ended. Of a detached service, it is the start command that has.
		return rules.Detached && (!rules.HasStatus || r.Resource == ResourceConfirmed)
	case rules.ReadyBy == ByPort:
		return true
	}
	return r.Passing
}

// updateReady sets Ready, and notes a change of it in the log. Why is the reason to give if Problem has none.
func (m *machine) updateReady(why string) {
	if m.meetsReadiness() == m.Ready {
		return
	}
	again := m.WasReady()
	m.Ready = !m.Ready
	m.Since = m.now
	if !again {
		m.Run.ReadyAt = m.now
	}
	switch {
	case !m.Ready && m.Problem() != "":
		m.note("no longer ready: it " + m.Problem())
	case !m.Ready:
		m.note("no longer ready: " + why)
	case again, m.Rules.ReadyBy == ByProbe, m.Rules.ReadyBy == ByPort:
		m.note("ready")
	}
}

func (m *machine) probePassed(e ProbePassed) {
	switch {
	case e.Check == Readiness:
		m.pass()
	case m.Unhealthy:
		m.Unhealthy = false
		m.Since = m.now
		m.note("healthy again")
	}
}

// probeFailed has no row for Stopping: a service that is shutting down is expected to fail its probes.
func (m *machine) probeFailed(e ProbeFailed) {
	switch {
	case e.Check == Readiness:
		m.Passing = false
		m.updateReady(e.Error)
	case !m.Unhealthy:
		m.Unhealthy = true
		m.Since = m.now
		m.note("unhealthy: " + e.Error)
	}
}

// lineMatched also counts for a run that has ended, whose line was still on its way.
func (m *machine) lineMatched(LineMatched) {
	if m.State == Running {
		m.pass()
	} else if m.Run != nil && !m.WasReady() {
		m.Run.ReadyAt = m.now
	}
}

func (m *machine) wentQuiet(WentQuiet) {
	if m.Booting() {
		m.pass()
	}
}

func (m *machine) pass() {
	m.Passing = true
	m.updateReady("")
}

func (m *machine) portsSeen(e PortsSeen) {
	m.Sockets = e.Sockets
	m.Forwarded = m.Forwarded || e.ViaForwarder
	for _, port := range m.ExpectedPorts() {
		if slices.Contains(m.Answering, port) && !slices.Contains(m.Watched, port) {
			m.Watched = append(slices.Clip(m.Watched), port)
		}
	}
	if m.Rules.ReadyBy == ByQuiet && len(withoutDebuggers(m.Answering)) > 0 {
		m.Passing = true
		m.Run.ListenedAs = m.Fingerprint
	}
	m.updateReady("")
}

func (m *machine) suspensionSeen(e SuspensionSeen) {
	m.Suspended = e.Suspended
	m.updateReady("")
}

func (m *machine) freezeSeen(e FreezeSeen) {
	m.Frozen = e.Frozen
	m.updateReady("")
}
