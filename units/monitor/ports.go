package monitor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"kranz/units/linux/ports"
	"kranz/units/probe"
	"kranz/units/record"
)

// firewallInterval is how often a port that has no socket is tried, in case the firewall forwards it.
const firewallInterval = 250 * time.Millisecond

// portWatch finds out whose the listeners on a run's ports are, and whether they answer.
type portWatch struct {
	*runWatch
	startsContainer bool
	// looked is closed once the record has what the watch saw first, or the watch has ended.
	looked chan struct{}

	// mu guards the rest, which the watch shares with the run's probes.
	mu      sync.Mutex
	history record.PortHistory
	// polled says that an answering port can fall silent with no socket going away.
	polled bool
	// earlier are the inodes of the listeners that were there when the run began.
	earlier map[uint64]bool
	// inCgroups are the listeners in the run's cgroups, when sockets.changes was inCgroupsAsOf.
	inCgroups     []ports.Listener
	inCgroupsAsOf int
	// servers holds what ownServer has found of each listener, by its inode.
	servers map[uint64]ports.Listener
	workers map[int]*workerWatch
	// forwarded holds what askForwarder has found of each listener, by its inode.
	forwarded map[uint64]*forwarded
	// wasOwn are the ports on which its own processes have listened.
	wasOwn        map[int]bool
	triedFirewall time.Time
}

func newPortWatch(run *runWatch) *portWatch {
	w := &portWatch{
		runWatch: run, looked: make(chan struct{}), startsContainer: run.start != nil && run.start.NamesContainerTool(), earlier: map[uint64]bool{},
		servers: map[uint64]ports.Listener{}, workers: map[int]*workerWatch{}, wasOwn: map[int]bool{}, forwarded: map[uint64]*forwarded{},
	}
	for _, port := range w.record().ExpectedPorts() {
		for _, l := range w.listing.recent().byPort[port] {
			w.earlier[l.Inode] = true
		}
	}
	return w
}

// watch looks often while a port is awaited, and otherwise only when a socket has come or gone.
func (w *portWatch) watch(ctx context.Context) {
	defer w.closeWorkers()
	markLooked := sync.OnceFunc(func() { close(w.looked) })
	defer markLooked()
	for {
		changed := w.listing.nextChange()
		var due <-chan time.Time
		pause, reported := w.update(ctx, w.listing.recent())
		if pause > 0 {
			due = time.After(pause)
		}
		if reported {
			markLooked()
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-due:
		}
	}
}

// update tells the record of any change, and returns when to look again, or 0. Unless
// reported is set, the record does not have what it saw.
func (w *portWatch) update(ctx context.Context, now *sockets) (again time.Duration, reported bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.look(ctx, now)
	if checkDescriptors() != nil {
		return tick, false
	}
	seen, wait := w.history.Add(w.record(), seen, time.Now())
	if wait > 0 {
		return wait, false
	}
	if ctx.Err() == nil && !reflect.DeepEqual(seen, w.record().Sockets) {
		w.fire(ctx, record.PortsSeen{InRun: record.InRun(w.run), Sockets: seen})
	}
	return w.record().NextPortLook(w.polled, time.Now()), true
}

func (w *portWatch) look(ctx context.Context, now *sockets) record.Sockets {
	r := w.record()
	own := w.ownListeners(now, r)
	maps.DeleteFunc(w.servers, func(_ uint64, server ports.Listener) bool { return len(now.byPort[server.Port]) == 0 })
	numbers := r.ExpectedPorts()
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
		result := w.checkPort(ctx, port, now, own)
		w.polled = w.polled || result.polled
		failure, _ := errors.AsType[*probe.Failure](result.err)
		switch {
		case result.answers:
			seen.Answering = append(seen.Answering, port)
			seen.ExistingDaemon = cmp.Or(seen.ExistingDaemon, result.existingDaemon)
			seen.ViaForwarder = seen.ViaForwarder || result.forwarded
		case failure != nil && seen.PortError == "" && (port != r.GivenPort || failure.Reason != probe.ForeignListener):
			seen.PortError = failure.Error()
			if failure.Reason == probe.StartingUp {
				seen.PortError = failure.Detail
			}
			seen.PortTaken = failure.Reason == probe.ForeignListener
		}
	}
	// The kernel cuts a process's name at any byte, and the stored record would then never equal what is seen.
	seen.PortError = strings.ToValidUTF8(seen.PortError, "")
	seen.ExistingDaemon = strings.ToValidUTF8(seen.ExistingDaemon, "")
	return seen
}

// checkOwner is probe.Target.CheckOwner: it judges the owner of a port at each attempt.
func (w *portWatch) checkOwner(ctx context.Context, port int) error {
	now := w.listing.fresh()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.checkPort(ctx, port, now, w.ownListeners(now, w.record())).err
}

// detect returns the ports that the run listens on now.
func (w *portWatch) detect(ctx context.Context) []int {
	w.update(ctx, w.listing.recent())
	return w.record().DetectedPorts()
}
