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

// This file looks at one port: it gathers who listens there, has record.OwnerOf decide whose that is, and asks it.

// ownListeners goes by the cgroup that the kernel names for each socket. It
// searches /proc only where the kernel names none, or for a port that is expected.
func (w *portWatch) ownListeners(now *sockets, r *record.Record) []ports.Listener {
	if r.Cgroup == "" {
		return nil
	}
	// A socket keeps its cgroup, so a boot's many looks read the cgroups only when a socket has come or gone.
	if w.inCgroupsAsOf != now.changes {
		w.inCgroups = nil
		for _, dir := range w.members.Cgroups() {
			for _, id := range proc.CgroupIDs(dir) {
				w.inCgroups = append(w.inCgroups, now.byCgroup[id]...)
			}
		}
		if checkDescriptors() == nil {
			w.inCgroupsAsOf = now.changes
		}
	}
	own := slices.Clone(w.inCgroups)
	candidates := slices.Clone(now.byCgroup[0])
	for _, port := range r.ExpectedPorts() {
		candidates = append(candidates, now.byPort[port]...)
	}
	for _, l := range candidates {
		if slices.Contains(own, l) {
			continue
		}
		if holder := w.listing.identify(l); w.members.Has(holder.PID, holder.Cgroup) {
			own = append(own, l)
		}
	}
	return own
}

// portResult is what there is to say of one port. With no listener it is empty.
type portResult struct {
	// answers says that the service itself does.
	answers bool
	// err is why a listener there does not count.
	err error
	// polled says that the result can change while the socket stays.
	polled    bool
	forwarded bool
	// existingDaemon is as in record.Sockets.
	existingDaemon string
}

func (w *portWatch) checkPort(ctx context.Context, port int, now *sockets, own []ports.Listener) portResult {
	if result, published := w.checkPublished(ctx, port); published {
		return result
	}
	if len(now.byPort[port]) == 0 {
		return w.checkFirewalled(ctx, port)
	}
	at := slices.IndexFunc(own, func(l ports.Listener) bool { return l.Port == port })
	use := record.PortUse{Port: port, Own: at >= 0, StartsContainer: w.startsContainer}
	var others []ports.Listener
	for _, l := range now.byPort[port] {
		if !slices.Contains(own, l) {
			l = w.listing.identify(l)
			others = append(others, l)
			use.Others = append(use.Others, w.describe(l))
		}
	}
	switch owner, i := w.record().OwnerOf(use, time.Now()); owner {
	case record.OwnProcess:
		// Rootless podman's forwarder is one of the command's own processes.
		if w.startsContainer && w.listing.identify(own[at]).Forwards() {
			return w.askForwarder(ctx, own[at].Inode, port, port)
		}
		return w.askServer(ctx, w.ownServer(own[at]))
	case record.ForeignProcess:
		name := engine.Attribute(&others[i], w.rt.Home().Runtimes())
		return portResult{err: probe.Fail(probe.ForeignListener, fmt.Sprintf("%s holds port %d", name, port))}
	case record.DetachedResource:
		return w.askServer(ctx, others[i])
	case record.ExistingDaemon:
		result := w.askServer(ctx, others[i])
		result.existingDaemon = fmt.Sprintf("%s (pid %d) on port %d", others[i].Process, others[i].PID, port)
		return result
	case record.EarlierForwarder:
		return portResult{polled: true, err: probe.Fail(probe.NotForwarded, fmt.Sprintf("a container had port %d before this run", port))}
	case record.ContainerForwarder:
		target := port
		if strings.Contains(proc.CommandLine(others[i].PID)+" ", fmt.Sprint(" -container-port ", postgresPort, " ")) {
			target = postgresPort
		}
		return w.askForwarder(ctx, others[i].Inode, port, target)
	}
	return portResult{}
}

func (w *portWatch) describe(l ports.Listener) record.Holder {
	outside := l.PID != 0 && !w.rt.Owns(l.Cgroup)
	return record.Holder{
		Local:            l.Local(),
		Forwarder:        l.Forwards(),
		InRuntime:        w.rt.Has(l.PID, l.Cgroup),
		InServiceUnit:    translate.InServiceUnit(l.Cgroup),
		Daemon:           path.Ext(l.Cgroup) == ".service" || proc.IsDaemon(l.PID),
		OpenedEarlier:    w.earlier[l.Inode],
		StartedElsewhere: outside && (w.wasOwn[l.Port] || proc.StartedBefore(l.PID, w.record().Run.StartedAt)),
	}
}

const postgresPort = 5432

// checkFirewalled tries a declared port that has no socket, since a container's can be forwarded without one.
func (w *portWatch) checkFirewalled(ctx context.Context, port int) portResult {
	r := w.record()
	known := slices.Contains(r.Answering, port) && !slices.Contains(r.Listening, port)
	if !slices.Contains(r.Rules.Ports, port) || !known && time.Since(w.triedFirewall) < firewallInterval {
		return portResult{}
	}
	if port == slices.Max(r.Rules.Ports) {
		w.triedFirewall = time.Now()
	}
	// A socket that has opened since the listing is judged at the next look.
	answers := probe.Forwarded(ctx, port, port == postgresPort) == nil && len(w.listing.fresh().byPort[port]) == 0
	return portResult{answers: answers, polled: answers}
}

// ownServer names the process behind one of the run's own listeners, if that is a server to be asked.
func (w *portWatch) ownServer(l ports.Listener) ports.Listener {
	if _, known := w.servers[l.Inode]; !known {
		w.servers[l.Inode] = l
		pids, _ := w.members.PIDs() // a run that has ended has none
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

// askServer finds out whether a server that holds a port for the service takes requests yet.
func (w *portWatch) askServer(ctx context.Context, holder ports.Listener) portResult {
	switch {
	case probe.IsPostgres(holder.Process):
		err := probe.Postgres(ctx, holder.PID, holder.Port)
		return portResult{answers: err == nil, err: err, polled: true}
	case probe.IsRedis(holder.Process) && !slices.Contains(w.record().Answering, holder.Port):
		err := probe.Redis(ctx, holder.Port)
		return portResult{answers: err == nil, err: err, polled: err != nil}
	// A port that opens after the boot may be a debugger's, which a connection would use up.
	case probe.IsPrefork(proc.CommandLine(holder.PID)) && holder.Local() && (!w.record().WasReady() || w.workers[holder.Port] != nil):
		return w.askWorker(ctx, holder)
	}
	return portResult{answers: true}
}
