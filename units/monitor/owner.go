package monitor

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"kranz/translate"
	"kranz/units/engine"
	"kranz/units/linux/ports"
	"kranz/units/linux/proc"
	"kranz/units/probe"
	"kranz/units/record"
)

// This file judges one port: whose its listeners are, and whether they answer for the run.

// ownListeners goes by the cgroup that the kernel names for each socket. It
// searches /proc only where the kernel names none, or for a port that is expected.
func (w *portWatch) ownListeners(now *sockets, r *record.Record) []ports.Listener {
	if r.Cgroup == "" {
		return nil
	}
	var own []ports.Listener
	for _, dir := range w.members.Cgroups() {
		for _, id := range proc.CgroupIDs(dir) {
			own = append(own, now.byCgroup[id]...)
		}
	}
	doubtful := slices.Clone(now.byCgroup[0])
	for _, port := range r.ExpectedPorts() {
		doubtful = append(doubtful, now.byPort[port]...)
	}
	for _, l := range doubtful {
		if slices.Contains(own, l) {
			continue
		}
		if holder := w.listing.identify(l); w.members.Has(holder.PID, holder.Cgroup) {
			own = append(own, l)
		}
	}
	return own
}

// portVerdict is what there is to say of one port. With no listener it is empty.
type portVerdict struct {
	// answers says that the service itself does, and err why a listener there does not count.
	answers bool
	err     error
	// indirect says that it took more than a look at the sockets to tell.
	indirect, forwarded bool
	// found is as in record.Sockets.
	found string
}

func (w *portWatch) judge(ctx context.Context, port int, now *sockets, own []ports.Listener) portVerdict {
	r := w.record()
	listeners := now.byPort[port]
	if len(listeners) == 0 {
		return w.judgeFirewalled(ctx, port)
	}
	at := slices.IndexFunc(own, func(l ports.Listener) bool { return l.Port == port })
	expected := slices.Contains(r.ExpectedPorts(), port)
	var outsider *ports.Listener
	for _, l := range listeners {
		// Beside its own listener, another matters only if it would get some of the connections.
		if slices.Contains(own, l) || at >= 0 && (!l.Local() || !expected) {
			continue
		}
		holder := w.listing.identify(l)
		switch w.kinship(holder) {
		case stranger:
			name := engine.Attribute(&holder, w.rt.Home().Runtimes())
			return portVerdict{err: probe.Fail(probe.ForeignListener, fmt.Sprintf("%s holds port %d", name, port))}
		case standIn:
			outsider = &holder
		}
	}
	switch {
	case at >= 0:
		return w.askServer(ctx, w.ownServer(own[at]))
	case outsider == nil:
		return portVerdict{}
	case !outsider.Forwards():
		verdict := w.askServer(ctx, *outsider)
		if w.isNotFromStart(*outsider) {
			verdict.found = fmt.Sprintf("%s (pid %d) on port %d", outsider.Process, outsider.PID, port)
		}
		return verdict
	case w.earlier[outsider.Inode] && !r.Rules.Detached && time.Since(r.Run.StartedAt) < attachTime:
		return portVerdict{indirect: true, err: probe.Fail(probe.NotForwarded, fmt.Sprintf("a container had port %d before this run", port))}
	}
	err := probe.Forwarded(ctx, port, port == postgresPort || strings.Contains(outsider.Command+" ", fmt.Sprint(" -container-port ", postgresPort, " ")))
	return portVerdict{answers: err == nil, err: err, indirect: true, forwarded: true}
}

const postgresPort = 5432

// judgeFirewalled tries a declared port that has no socket, since a container's can be forwarded without one.
func (w *portWatch) judgeFirewalled(ctx context.Context, port int) portVerdict {
	known := slices.Contains(w.reported.Answering, port) && !slices.Contains(w.reported.Listening, port)
	if !slices.Contains(w.record().Rules.Ports, port) || !known && time.Since(w.triedFirewall) < firewallInterval {
		return portVerdict{}
	}
	if ports := w.record().Rules.Ports; port == slices.Max(ports) {
		w.triedFirewall = time.Now()
	}
	// A socket that has opened since the listing is judged at the next look.
	answers := probe.Forwarded(ctx, port, port == postgresPort) == nil && len(w.listing.fresh().byPort[port]) == 0
	return portVerdict{answers: answers, indirect: answers}
}

// kin is what a listener that is not a run's own is to it.
type kin int

const (
	stranger kin = iota
	// sibling is another service of the runtime, which a probe may be aimed at on purpose.
	sibling
	// standIn answers for it: a container's forwarder, or a detached service's resource.
	standIn
)

func (w *portWatch) kinship(holder ports.Listener) kin {
	r := w.record()
	declared := slices.Contains(r.Rules.Ports, holder.Port)
	switch {
	case holder.Forwards() && (declared || slices.Contains(r.Rules.ProbedPorts, holder.Port)):
		return standIn
	case r.Rules.Detached && !translate.InServiceUnit(holder.Cgroup) && (!w.isNotFromStart(holder) || runsByItself(holder)):
		return standIn
	case !declared && w.rt.Has(holder.PID, holder.Cgroup):
		return sibling
	}
	return stranger
}

// isNotFromStart reports whether nothing ties a listener to a detached service, whose resource may
// run anywhere: no status command or container vouches for it, and the start command did not bring it.
func (w *portWatch) isNotFromStart(holder ports.Listener) bool {
	r := w.record()
	if !r.Rules.Detached || r.Rules.HasStatus || w.start == nil || w.start.NamesContainerTool() {
		return false
	}
	if holder.PID == 0 || holder.Forwards() || w.rt.Owns(holder.Cgroup) {
		return false
	}
	return w.wasOwn[holder.Port] || proc.StartedBefore(holder.PID, r.Run.StartedAt)
}

// runsByItself tells what a start command may have found up already from a job in somebody's shell.
func runsByItself(holder ports.Listener) bool {
	return path.Ext(holder.Cgroup) == ".service" || proc.IsDaemon(holder.PID)
}

// ownServer names the process behind one of the run's own listeners, if that is a server to be asked.
func (w *portWatch) ownServer(l ports.Listener) ports.Listener {
	if _, known := w.servers[l.Inode]; !known {
		w.servers[l.Inode] = l
		pids, _ := w.members.PIDs() // then it has ended
		if slices.ContainsFunc(pids, listensEarly) {
			w.servers[l.Inode] = w.listing.identify(l)
		}
	}
	return w.servers[l.Inode]
}

// listensEarly reports whether a process is a server that listens before it can serve.
func listensEarly(pid int) bool {
	name := proc.Name(pid)
	return probe.IsPostgres(name) || probe.IsRedis(name) || probe.IsPrefork(proc.CommandLine(pid))
}

// askServer judges a port that the service holds.
func (w *portWatch) askServer(ctx context.Context, holder ports.Listener) portVerdict {
	switch {
	case probe.IsPostgres(holder.Process):
		err := probe.Postgres(ctx, holder.PID, holder.Port)
		return portVerdict{answers: err == nil, err: err, indirect: true}
	case probe.IsRedis(holder.Process) && !slices.Contains(w.reported.Answering, holder.Port):
		err := probe.Redis(ctx, holder.Port)
		return portVerdict{answers: err == nil, err: err, indirect: err != nil}
	// A port that opens after the boot may be a debugger's, which a connection would use up.
	case probe.IsPrefork(holder.Command) && holder.Local() && (!w.record().WasReady() || w.workers[holder.Port] != nil):
		return w.askWorker(ctx, holder)
	}
	return portVerdict{answers: true}
}
