package monitor

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"kranz/units/linux/ports"
	"kranz/units/probe"
	"kranz/units/record"
)

const (
	// closeGrace is how long a port must stay closed to count as that. With the
	// monitor's tick it keeps the verdict within two seconds.
	closeGrace = 600 * time.Millisecond
	// heldForAWhile is how long a port must have been open for its closing to be news.
	heldForAWhile = 2 * time.Second
	// attachTime is how long a command has to fail, if a forwarder that was there before it is not its own.
	attachTime = 2 * time.Second
	// firewallInterval is how often a port that has no socket is tried, in case the firewall forwards it.
	firewallInterval = 250 * time.Millisecond
)

// portWatch finds out whose the listeners on a run's ports are, and whether they answer.
type portWatch struct {
	*supervisor

	// mu guards the rest, which the watch shares with the run's probes.
	mu sync.Mutex
	// reported is what the record has been told.
	reported record.Sockets
	// opened holds when each of its own ports was first seen.
	opened map[int]time.Time
	// closing is when an answering port was first found silent, until that is reported.
	closing time.Time
	// polled says that an answering port can fall silent with no socket going away.
	polled bool
	// earlier are the inodes of the listeners that were there when the run began.
	earlier map[uint64]bool
	// servers holds what ownServer has found of each listener, by its inode.
	servers map[uint64]ports.Listener
	workers map[int]*workerWatch
	// wasOwn are the ports on which its own processes have listened.
	wasOwn        map[int]bool
	triedFirewall time.Time
}

func newPortWatch(s *supervisor, r *record.Record) *portWatch {
	w := &portWatch{
		supervisor: s, reported: r.Sockets, opened: map[int]time.Time{}, earlier: map[uint64]bool{},
		servers: map[uint64]ports.Listener{}, workers: map[int]*workerWatch{}, wasOwn: map[int]bool{},
	}
	for _, port := range r.ExpectedPorts() {
		for _, l := range s.listing.recent().byPort[port] {
			w.earlier[l.Inode] = true
		}
	}
	return w
}

// watch looks often while a port is awaited, and otherwise only when a socket has come or gone.
func (w *portWatch) watch(ctx context.Context) {
	defer w.closeWorkers()
	for {
		changed := w.listing.nextChange()
		var due <-chan time.Time
		if pause := w.update(ctx, w.listing.recent()); pause > 0 {
			due = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-due:
		}
	}
}

// update tells the record of any change, and returns when to look again, or 0.
func (w *portWatch) update(ctx context.Context, now *sockets) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.look(ctx, now)
	silenced := slices.ContainsFunc(w.reported.Answering, func(port int) bool { return !slices.Contains(seen.Answering, port) })
	if !silenced {
		w.closing = time.Time{}
	} else if w.closing.IsZero() {
		w.closing = time.Now()
	}
	// A server that reloads is back at once, and the end of a run closes its ports first.
	if left := closeGrace - time.Since(w.closing); silenced && left > 0 {
		return left
	}
	w.closing = time.Time{}
	w.noteClosed(&seen)
	if ctx.Err() == nil && !reflect.DeepEqual(seen, w.reported) {
		w.reported = seen
		w.fire(ctx, record.PortsSeen{Run: w.run, Sockets: seen})
	}

	switch r := w.record(); {
	case r.AwaitsPort() && r.WasReady():
		return min(max(50*time.Millisecond, time.Since(r.Since)/20), tick)
	case r.AwaitsPort():
		// A share of the time already waited, so the lag stays small beside any boot.
		return min(max(5*time.Millisecond, time.Since(r.Run.StartedAt)/100), tick)
	case w.polled && !r.Ready:
		return 50 * time.Millisecond
	case w.polled:
		return tick
	}
	return 0
}

// noteClosed keeps the ports that were held for a while and are gone. A new port
// may have taken the place of one, as with a server that picks a free port at each reload.
func (w *portWatch) noteClosed(seen *record.Sockets) {
	seen.Closed = w.reported.Closed
	for port, since := range w.opened {
		if slices.Contains(seen.Listening, port) {
			continue
		}
		delete(w.opened, port)
		clear(w.servers)
		// Beside a declared or probed port, others come and go for reasons of their own.
		if rules := w.record().Rules; time.Since(since) > heldForAWhile+closeGrace && len(rules.Ports)+len(rules.ProbedPorts) == 0 {
			seen.Closed = append(slices.Clip(seen.Closed), port)
		}
	}
	for _, port := range seen.Listening {
		if _, known := w.opened[port]; !known {
			w.opened[port] = time.Now()
			seen.Closed = nil
		}
	}
}

func (w *portWatch) look(ctx context.Context, now *sockets) record.Sockets {
	r := w.record()
	own := w.ownListeners(now, r)
	expected := r.ExpectedPorts()
	numbers := slices.Clone(expected)
	var seen record.Sockets
	for _, l := range own {
		numbers = append(numbers, l.Port)
		seen.Listening = append(seen.Listening, l.Port)
		w.wasOwn[l.Port] = true
	}
	slices.Sort(numbers)
	slices.Sort(seen.Listening)
	seen.Listening = slices.Compact(seen.Listening)

	w.polled = false
	for _, port := range slices.Compact(numbers) {
		verdict := w.judge(ctx, port, now, own)
		w.polled = w.polled || verdict.indirect
		failure, _ := errors.AsType[*probe.Failure](verdict.err)
		switch {
		case verdict.answers:
			seen.Answering = append(seen.Answering, port)
			seen.ExistingDaemon = cmp.Or(seen.ExistingDaemon, verdict.found)
			seen.ViaForwarder = seen.ViaForwarder || verdict.forwarded
		case failure != nil && seen.PortError == "" && (port != r.GivenPort || failure.Reason != probe.ForeignListener):
			seen.PortError = failure.Error()
			if failure.Reason == probe.StartingUp {
				seen.PortError = failure.Detail
			}
			seen.PortTaken = failure.Reason == probe.ForeignListener
		}
	}
	return seen
}

// checkOwner is probe.Target.CheckOwner: it judges the owner of a port at each attempt.
func (w *portWatch) checkOwner(ctx context.Context, port int) error {
	now := w.listing.fresh()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.judge(ctx, port, now, w.ownListeners(now, w.record())).err
}

// detect returns the ports that the run listens on now.
func (w *portWatch) detect(ctx context.Context) []int {
	w.update(ctx, w.listing.recent())
	return w.record().DetectedPorts()
}
