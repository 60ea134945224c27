// Package monitor is the one resident process of a runtime. It relays output to
// the journal, runs probes, detects ports, samples metrics, watches files and
// restarts launchers that were killed. It owns no process and serves no client:
// all that it knows is in the runtime's files, so it can be killed at any time.
// It wakes once a second when nothing is due, and keeps no connection to systemd, which
// would send it a signal for every change of every unit.
package monitor

import (
	"context"
	"errors"
	"log"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/judge"
	"kranz/units/linux/filewatch"
	"kranz/units/live"
	"kranz/units/output/relay"
)

// monitor's fields belong to the goroutine of Run, unless they are atomic or have a lock.
type monitor struct {
	rt         *live.Runtime
	relay      *relay.Relay
	mail       *mailbox
	listing    *listing
	judge      *judge.Judge
	startJudge sync.Once
	// failures is safe for concurrent use.
	failures *failures
	turns    restartTurns
	// unflushed names the targets whose history may not be on the disk yet.
	unflushed *mailbox
	// tasks are the goroutines that must end before the monitor does.
	tasks sync.WaitGroup

	// runs are the live runs that are being looked after, by target key.
	runs map[string]*runWatch
	// runsMu guards writes to runs, and reads by other goroutines.
	runsMu  sync.Mutex
	booting atomic.Int32
	// observers follow the status commands of detached services, by target key.
	observers map[string]*observer
	// observed holds the keys of the configured services that have a status command.
	observed map[string]bool
	// reconciles holds the keys for which a check against systemd is pending.
	reconciles map[string]bool
	// reconcileMu keeps a thousand such checks from being a thousand connections.
	reconcileMu sync.Mutex
	// ending is set once an exit rule has asked for a down.
	ending   atomic.Bool
	lastPing time.Time

	checkout *checkoutWatch
	clock    live.ClockSetting
	sweeper  live.Sweeper
	// adHoc are the ad hoc services that have yet to expire.
	adHoc []config.AdHoc

	files   *filewatch.Watcher
	watches map[string]*watch
}

// Run is the monitor. It returns when ctx ends, having relayed all output so far.
func Run(ctx context.Context, rt *live.Runtime) error {
	// The heap is small and mostly garbage; the default would let it sit at 4 MB.
	debug.SetGCPercent(50)
	// It mostly waits, and each processor would have caches and collectors of its own.
	runtime.GOMAXPROCS(1)
	rt.Warn = func(message string) { log.Print(message) }
	ctx, restart := context.WithCancel(ctx)
	defer restart()
	// A suspended client may hold a record's lock, which must not hold up the other services.
	rt.Locker.Limit = time.Second
	failures, err := newFailures(rt)
	if err != nil {
		return err
	}
	m := &monitor{
		rt: rt, checkout: &checkoutWatch{restart: restart}, clock: live.ReadClockSetting(), listing: newListing(failures), mail: newMailbox(), unflushed: newMailbox(), files: filewatch.New(),
		runs: map[string]*runWatch{}, observers: map[string]*observer{}, reconciles: map[string]bool{}, watches: map[string]*watch{},
		failures: failures, turns: restartTurns{waiting: map[string]bool{}},
	}
	m.judge = judge.New(rt, m.runOf, func(err error) { failures.note("record edits and errors", nil, err) })
	m.relay, err = relay.New(m.relayOptions())
	if err != nil {
		return err
	}
	stopListening, err := rt.Listen(m.mail.post)
	if err != nil {
		return err
	}
	defer stopListening()
	failures.markAlive()
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		return err
	}

	m.mail.post(live.Message{Topic: lookAtEverything})
	// Not among the tasks: a stop must not wait for a slow disk.
	go m.flushHistory(ctx)
	m.serve(ctx)
	m.files.Close()
	m.tasks.Wait()
	return m.leave()
}

// The messages that the monitor sends itself.
const (
	reconcileDue  live.Topic = "reconcile"
	reconcileDone live.Topic = "reconciled"
	// turnCame is for a stream that has waited for its turn to restart.
	turnCame live.Topic = "turn"
	// lookAtEverything is a new monitor's first message, and everythingSeen follows those that it brings about.
	lookAtEverything live.Topic = "everything"
	everythingSeen   live.Topic = "seen"
)

// tick is how often an idle monitor wakes.
const tick = time.Second

func (m *monitor) serve(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	quiet := time.NewTimer(0)
	defer quiet.Stop()
	collections := 0
	for ticks := 0; ; {
		m.pingWatchdog()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			ticks++
			m.checkCheckout(ctx)
			m.leaveIdleCheckout()
			m.onTick(ctx, ticks%sampleTicks == 0)
		case <-quiet.C:
			// A start or a reload is over. Left to the collector, the ticks' garbage would then add up to a megabyte.
			for ; collections > 1; collections-- {
				runtime.GC()
			}
			debug.FreeOSMemory()
			quiet.Reset(15 * time.Second)
		case <-m.mail.ready:
			for _, message := range m.mail.take() {
				m.failures.note(taskOf(message), message, m.handle(ctx, message))
				m.pingWatchdog()
			}
			quiet.Reset(4 * time.Second) // after a new run's earlySamples
			collections = 3              // each only halves a stack that has grown, and a pool outlasts one
		}
	}
}

func (m *monitor) onTick(ctx context.Context, sample bool) {
	m.failures.postAgain(m.mail)
	if m.clock.Update() > 0 {
		// The clock was set back. What is read anew has its times corrected.
		m.mail.post(live.Message{Topic: live.ConfigChanged})
		for key := range m.runs {
			m.mail.post(live.Message{Topic: live.TargetChanged, Name: key})
		}
	}
	m.failures.note(openFiles, nil, checkDescriptors())
	m.followSymlinks(ctx)
	m.expire(ctx)
	m.endAbandonedDebugs(ctx)
	if len(m.runs) > 0 {
		m.listing.poll()
	}
	if sample {
		m.repeatWatches(ctx)
		m.sweep()
	}
	for _, w := range m.runs {
		if sample || w.record().Frozen {
			w.sample(ctx)
		}
	}
}

func (m *monitor) handle(ctx context.Context, message live.Message) error {
	switch message.Topic {
	case live.StreamChanged:
		return m.syncStream(message.Name)
	case turnCame:
		delete(m.turns.waiting, message.Name)
		return m.relay.Sync(m.rt.Path("streams", message.Name))
	case lookAtEverything:
		return m.postEverything()
	case everythingSeen:
		m.catchUp(ctx)
		// No sooner, or its first look would find the edits made while no monitor ran, and no service to give them to.
		m.startJudge.Do(func() { go m.judge.Serve(ctx) })
	case live.TargetChanged:
		m.unflushed.post(message)
		return m.syncTarget(ctx, message.Name)
	case live.HistoryUnsaved:
		m.unflushed.post(message)
	case live.ConfigChanged:
		return m.syncConfig(ctx)
	case live.EndUnrecorded:
		// The unit is busy until the hook has ended.
		return m.reconcile(ctx, message.Name, time.Second)
	case live.LookWanted, live.RequestBegins, live.RequestMade, live.ErrorsDismissed:
		m.judge.Handle(message)
	case reconcileDue:
		return m.reconcile(ctx, message.Name, 0)
	case reconcileDone:
		delete(m.reconciles, message.Name)
		return m.syncTarget(ctx, message.Name)
	}
	return nil
}

// postEverything stands in for all the messages that were sent while there was no monitor.
func (m *monitor) postEverything() error {
	streams, keys := m.rt.Streams(), m.rt.Keys()
	if err := checkDescriptors(); err != nil {
		return err // the lists may be empty for that reason alone
	}
	for _, name := range streams {
		m.mail.post(live.Message{Topic: live.StreamChanged, Name: name})
	}
	m.mail.post(live.Message{Topic: live.ConfigChanged})
	for _, key := range keys {
		m.mail.post(live.Message{Topic: live.TargetChanged, Name: key})
		m.mail.post(live.Message{Topic: reconcileDue, Name: key})
	}
	m.mail.post(live.Message{Topic: everythingSeen})
	return nil
}

// catchUp says in the status when the ports of the runs that this monitor has found are on record.
func (m *monitor) catchUp(ctx context.Context) {
	found := slices.Collect(maps.Values(m.runs))
	m.tasks.Go(func() {
		for _, w := range found {
			select {
			case <-w.ports.looked:
			case <-ctx.Done():
				return
			}
		}
		m.failures.setStatus(func(s *live.MonitorStatus) { s.CatchingUp = false })
	})
}

// pingWatchdog tells systemd's watchdog that the monitor's loop still turns.
func (m *monitor) pingWatchdog() {
	if time.Since(m.lastPing) > tick/2 {
		m.lastPing = time.Now()
		m.failures.markAlive()
		// This takes a descriptor, so systemd replaces a monitor that stays without any.
		_, err := daemon.SdNotify(false, daemon.SdNotifyWatchdog)
		m.failures.note("reach systemd", nil, err)
	}
}

// leave relays the last output. If the runtime's slice is being stopped from
// outside, as by systemctl or a logout, it also does what a down would.
func (m *monitor) leave() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	e := engine.Unattended(m.rt)
	defer e.Disconnect()
	fromOutside := false
	if !m.rt.Closing() {
		slice, _ := e.Unit(ctx, translate.Slice(m.rt.Name)) // if systemd does not answer, the next command cleans up
		fromOutside = slice.JobType == "stop"
	}
	for _, key := range m.rt.Keys() {
		_, err := m.rt.Fire(ctx, key)
		report(err)
	}
	if fromOutside {
		report(e.CloseRecords(ctx))
	}
	for _, name := range m.rt.Streams() {
		report(m.relay.Sync(m.rt.Path("streams", name)))
		m.pingWatchdog()
	}
	closing, stopClosing := context.WithTimeout(ctx, engine.LastOutputWait)
	defer stopClosing()
	err := m.relay.Close(closing)
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil // the next monitor sends the rest, or else a kranz:drain unit does
	}
	if fromOutside {
		// Whoever holds the lock is waiting for this slice to stop, and will remove the directory.
		wait, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		report(e.Remove(wait))
	}
	return err
}
