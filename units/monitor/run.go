package monitor

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/linux/proc"
	"kranz/units/linux/usage"
	"kranz/units/live"
	"kranz/units/record"
)

// sampleTicks is how many ticks there are between the measurements of a service's CPU and memory.
const sampleTicks = 5

// earlySamples are the pauses between the extra measurements of a young run.
var earlySamples = [...]time.Duration{300 * time.Millisecond, 700 * time.Millisecond, time.Second, time.Second}

// runWatch follows one live run of a service: its ports, its probes and its usage.
type runWatch struct {
	rt       *live.Runtime
	failures *failures
	listing  *listing
	ports    *portWatch
	// container is nil unless the service has a compose key.
	container *containerWatch
	key       string
	run       int
	tty       bool
	cancel    context.CancelFunc
	// start is nil for a service that is only observed.
	start *config.Command
	// members may have no cgroup, or one that is gone, for a detached service.
	members *proc.Members

	// latest is written only by refresh, under refreshMu.
	latest    atomic.Pointer[record.Record]
	refreshMu sync.Mutex
	// recordingPause keeps a record that cannot be written from costing a goroutine at each sample.
	recordingPause atomic.Bool
	// booting is the monitor's count of the runs in awaitBoot.
	booting *atomic.Int32

	// mu guards meter, which is nil for a detached service.
	mu    sync.Mutex
	meter *usage.Meter
	// killsSeen counts the kills for memory that it has told the record of.
	killsSeen int
}

func (m *monitor) watchRun(ctx context.Context, key string, r *record.Record) (*runWatch, error) {
	spec, err := m.rt.Spec(key)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	w := &runWatch{rt: m.withoutLockLimit(), failures: m.failures, listing: m.listing, key: key, run: r.Run.Number, tty: spec.Service.TTY, cancel: cancel}
	w.start = spec.Service.Lifecycle.Start
	w.latest.Store(r)
	w.booting = &m.booting
	w.members = &proc.Members{Root: m.rt.Manager.CgroupRoot, Cgroup: r.Cgroup, Session: r.Run.PID, Sessions: &m.listing.sessions}
	w.container = newContainerWatch(w, spec.Service)
	if w.container != nil && w.container.cgroup != "" {
		w.members = &proc.Members{Root: m.rt.Manager.CgroupRoot, Cgroup: w.container.cgroup, Sessions: &m.listing.sessions}
	}
	w.ports = newPortWatch(w)
	start := func(needed bool, task func(context.Context)) {
		if needed {
			m.tasks.Go(func() { task(ctx) })
		}
	}
	if !r.Rules.Detached && r.Cgroup != "" {
		w.meter = usage.NewMeter(w.members)
	}
	start(w.meter != nil, w.sampleEarly)
	start(true, w.ports.watch)
	start(w.container != nil, w.container.followEvents)
	start(w.container != nil, w.container.followOutput)
	start(r.Booting() || !r.WasReady() && r.Rules.Declared(), w.awaitBoot)
	start(r.Looping(), w.awaitOutlasting)
	w.startProbes(ctx, &m.tasks, spec)
	if spec.Service.Lifecycle.Logs != nil {
		m.withEngine(ctx, "run a logs command", func(e *engine.Engine) error { return w.followLogs(ctx, e, spec.Service) })
	}
	return w, nil
}

// record returns the record as the monitor last saw it while the run was live.
func (w *runWatch) record() *record.Record { return w.latest.Load() }

// refresh reads the record again. It does not take one from its callers, who could hand them in out of order.
// It reports false if the run is over, or the record was rebuilt and has lost what this watch has told it.
func (w *runWatch) refresh() (current bool, err error) {
	w.refreshMu.Lock()
	defer w.refreshMu.Unlock()
	r, err := w.rt.ReadRecord(w.key)
	if err != nil || !r.InRun(w.run) || r.Restored != w.record().Restored {
		return false, err
	}
	w.latest.Store(r)
	return true, nil
}

// fire returns once the event is on record, or the run is over.
func (w *runWatch) fire(ctx context.Context, event record.Event) {
	w.failures.retry(ctx, recordEvent, func() error {
		_, err := w.rt.Fire(ctx, w.key, event)
		if err == nil {
			_, err = w.refresh()
		}
		return err
	})
}

func (w *runWatch) sampleEarly(ctx context.Context) {
	for _, pause := range earlySamples {
		if live.Pause(ctx, pause) != nil {
			return
		}
		w.sample(ctx)
	}
}

// sample measures the run. A cgroup that has used no CPU has not been suspended, resumed or frozen.
func (w *runWatch) sample(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.meter == nil {
		return
	}
	sample, active, err := w.meter.Sample(time.Now())
	if errors.Is(err, fs.ErrNotExist) {
		// The unit is gone. If its hook was killed, nothing else would notice.
		w.rt.Tell(reconcileDue, w.key)
	}
	if err != nil {
		return
	}
	_ = usage.Append(w.rt.MetricsPath(w.key), w.run, sample) // on a full disk, a report every 5s would not help
	var kills record.MemoryKills
	if active {
		kills.Count, kills.PeakBytes = w.meter.MemoryKills()
	}
	if kills.Count > w.killsSeen {
		w.killsSeen = kills.Count
		go w.fire(ctx, record.MemoryKillsSeen{InRun: record.InRun(w.run), MemoryKills: kills})
	}
	suspended := w.record().Suspended
	// On a terminal, suspending a job is ordinary.
	if active && !w.tty {
		pids, _ := w.members.PIDs() // a run that has ended has none
		suspended = slices.ContainsFunc(pids, proc.Suspended)
	}
	if (active || w.record().Frozen) && !w.recordingPause.Swap(true) {
		go w.recordPause(ctx, suspended)
	}
}

// recordPause tells the record whether the run is suspended or frozen.
func (w *runWatch) recordPause(ctx context.Context, suspended bool) {
	defer w.recordingPause.Store(false)
	if suspended != w.record().Suspended {
		w.fire(ctx, record.SuspensionSeen{InRun: record.InRun(w.run), Suspended: suspended})
	}
	w.failures.retry(ctx, recordEvent, func() error {
		_, err := w.rt.SyncFrozen(ctx, w.record())
		return err
	})
}
