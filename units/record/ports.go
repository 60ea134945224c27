package record

import (
	"slices"
	"time"
)

// This file has the decisions about ports. The launcher and the monitor gather the facts.

const (
	// closeGrace is how long a port must stay closed to count as that. With the
	// monitor's tick it keeps the verdict within two seconds.
	closeGrace = 600 * time.Millisecond
	// minOpenTime is how long a port must have been open for its closing to be reported.
	minOpenTime = 2 * time.Second
	// attachTime is how long a command has to fail, if a forwarder that was there before it is not its own.
	attachTime = 2 * time.Second
	// containerStop is how long a container may hold its port after its client has ended: Docker's default timeout, and a little.
	containerStop = 12 * time.Second
)

// Holder is what is known of a listening socket that is not a run's own, and of its process.
type Holder struct {
	// Unnamed says that its process could not be found.
	Unnamed bool
	// Local says that it takes connections to localhost.
	Local bool
	// Forwarder passes connections on to a container, as docker-proxy does.
	Forwarder bool
	// InRuntime is a process of this runtime, and InServiceUnit one of any runtime's services.
	InRuntime, InServiceUnit bool
	// Daemon runs in the background by itself, and is no job of somebody's shell.
	Daemon bool
	// OpenedEarlier says that the socket was there when the run began.
	OpenedEarlier bool
	// StartedElsewhere says that the process is known not to come from the run's start command.
	StartedElsewhere bool
}

// PortUse is who listens on one port.
type PortUse struct {
	Port int
	// Own says that one of the run's processes does.
	Own    bool
	Others []Holder
	// StartsContainer says that the service's command names a tool such as docker.
	StartsContainer bool
}

// PortOwner is who answers on a port, and so what the monitor has to ask.
type PortOwner int

// The owners.
const (
	// NoOwner is nobody, or another service of the runtime, at which a probe may be aimed on purpose.
	NoOwner PortOwner = iota
	// OwnProcess is one of the run's processes.
	OwnProcess
	// ForeignProcess has nothing to do with the service.
	ForeignProcess
	// ContainerForwarder answers for the service if a connection through it stays open.
	ContainerForwarder
	// EarlierForwarder was there before the run, whose command may yet fail with "port is already allocated".
	EarlierForwarder
	// DetachedResource is what a detached service has started, which may run anywhere.
	DetachedResource
	// ExistingDaemon answers for a detached service, though its start command did not bring it.
	ExistingDaemon
)

// OwnerOf says who answers on a port of the live run, and which of use.Others that is, or -1.
func (r *Record) OwnerOf(use PortUse, now time.Time) (owner PortOwner, index int) {
	index = -1
	expected := slices.Contains(r.ExpectedPorts(), use.Port)
	for i, holder := range use.Others {
		// Beside its own listener, another matters only if it would get some of the connections.
		if use.Own && (!holder.Local || !expected) {
			continue
		}
		switch kind := r.classify(holder, use, now); kind {
		case ForeignProcess:
			return kind, i
		case NoOwner:
		default:
			owner = kind
			index = i
		}
	}
	if use.Own {
		return OwnProcess, -1
	}
	return owner, index
}

func (r *Record) classify(h Holder, use PortUse, now time.Time) PortOwner {
	declared := slices.Contains(r.Rules.Ports, use.Port)
	mayBeResource := r.Rules.Detached && !h.InServiceUnit
	// A status command or a container tool vouches for a resource wherever it came from.
	vouchedFor := r.Rules.HasStatus || use.StartsContainer
	switch {
	case h.Forwarder && (declared || mayBeResource || slices.Contains(r.Rules.ProbedPorts, use.Port)):
		if h.OpenedEarlier && !r.Rules.Detached && now.Sub(r.Run.StartedAt) < attachTime {
			return EarlierForwarder
		}
		return ContainerForwarder
	case mayBeResource && (vouchedFor || !h.StartedElsewhere):
		return DetachedResource
	case mayBeResource && h.Daemon:
		return ExistingDaemon
	case h.InRuntime && !declared:
		return NoOwner
	}
	return ForeignProcess
}

// MayStartBeside judges a start while something listens on one of the service's declared ports.
// It is NotYet while the last run's container is stopping, and Met if the command will attach to one that is up.
func (r *Record) MayStartBeside(h Holder, startsContainer bool, now time.Time) Prospect {
	stopping := r.Forwarded && now.Sub(r.Run.FinishedAt) <= containerStop
	switch {
	case stopping && (h.Forwarder || h.Unnamed):
		// A forwarder that is exiting holds its port a moment longer than it can be named.
		return NotYet
	case h.Forwarder && (r.Forwarded || startsContainer):
		return Met
	}
	return Never
}

// PortHistory is what the monitor remembers between its looks at a run's ports. The zero value is ready.
type PortHistory struct {
	// opened holds when each of the run's own ports was first seen.
	opened map[int]time.Time
	// silentSince is when a port that the record has as answering was first found not to.
	silentSince time.Time
}

// Add takes a look at the ports, and returns it with Closed filled in. If wait is not 0, the
// look must not be reported, but repeated then: a server that reloads has its port back at once.
func (h *PortHistory) Add(r *Record, seen Sockets, now time.Time) (report Sockets, wait time.Duration) {
	if slices.ContainsFunc(r.Answering, func(port int) bool { return !slices.Contains(seen.Answering, port) }) {
		if h.silentSince.IsZero() {
			h.silentSince = now
		}
		if left := closeGrace - now.Sub(h.silentSince); left > 0 {
			return Sockets{}, left
		}
	}
	h.silentSince = time.Time{}

	seen.Closed = r.Closed
	for port, since := range h.opened {
		// Beside a declared or probed port, others come and go for reasons of their own.
		if !slices.Contains(seen.Listening, port) && now.Sub(since) > minOpenTime+closeGrace && len(r.wantedPorts()) == 0 {
			seen.Closed = append(slices.Clip(seen.Closed), port)
		}
	}
	opened := map[int]time.Time{}
	for _, port := range seen.Listening {
		since, known := h.opened[port]
		if !known {
			// It may take the place of a closed one, as with a server that picks a free port at each reload.
			seen.Closed = nil
			since = now
		}
		opened[port] = since
	}
	h.opened = opened
	return seen, 0
}

// NextPortLook returns when the monitor is to look at the ports again, or 0 for when a socket comes or goes.
// With polled, a port can begin or cease to answer while its socket stays, as a forwarder's does.
func (r *Record) NextPortLook(polled bool, now time.Time) time.Duration {
	const often = 50 * time.Millisecond
	switch {
	case r.AwaitsPort() && r.WasReady():
		return min(max(often, now.Sub(r.Since)/20), time.Second)
	case r.AwaitsPort():
		// A share of the time already waited, so the lag stays small beside any boot.
		return min(max(5*time.Millisecond, now.Sub(r.Run.StartedAt)/100), time.Second)
	case polled && !r.Ready:
		return often
	case polled:
		return time.Second
	}
	return 0
}
