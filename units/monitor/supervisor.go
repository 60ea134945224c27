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

// supervisor looks after one live run of a service.
type supervisor struct {
	rt      *live.Runtime
	listing *listing
	ports   *portWatch
	key     string
	run     int
	tty     bool
	cancel  context.CancelFunc
	// start is nil for a service that is only observed.
	start *config.Command
	// members may have no cgroup, or one that is gone, for a detached service.
	members *proc.Members

	latest atomic.Pointer[record.Record]
	// booting is the monitor's count of the runs in awaitBoot.
	booting *atomic.Int32

	// mu guards meter, which is nil for a detached service and after stop.
	mu    sync.Mutex
	meter *usage.Meter
}

func (m *monitor) supervise(ctx context.Context, key string, r *record.Record) (*supervisor, error) {
	spec, err := m.rt.Spec(key)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &supervisor{rt: m.patient(), listing: m.listing, key: key, run: r.Run.Number, tty: spec.Service.TTY, cancel: cancel}
	s.start = spec.Service.Lifecycle.Start
	s.latest.Store(r)
	s.booting = &m.booting
	s.members = &proc.Members{Root: m.rt.Manager.CgroupRoot, Cgroup: r.Cgroup, Session: r.Run.PID, Sessions: &m.listing.sessions}
	s.ports = newPortWatch(s, r)
	start := func(needed bool, task func(context.Context)) {
		if needed {
			m.tasks.Go(func() { task(ctx) })
		}
	}
	if !r.Rules.Detached && r.Cgroup != "" {
		s.meter = usage.NewMeter(s.members)
	}
	start(s.meter != nil, s.sampleEarly)
	start(true, s.ports.watch)
	start(r.Booting(), s.awaitBoot)
	start(!r.WasReady() && len(r.ExpectedPorts()) > 0 && !r.Booting(), s.awaitSettling)
	start(r.Looping(), s.awaitOutlasting)
	for _, check := range s.checks(spec) {
		start(true, check)
	}
	if spec.Service.Lifecycle.Logs != nil {
		m.withEngine(func(e *engine.Engine) error { return s.followLogs(ctx, e, spec.Service) })
	}
	return s, nil
}

// record returns the record as the monitor last saw it while the run was live.
func (s *supervisor) record() *record.Record { return s.latest.Load() }

// knows reports whether a record is that of the supervisor's run, and has all that the supervisor has told it.
func (s *supervisor) knows(r *record.Record) bool {
	return r.InRun(s.run) && r.Restored == s.record().Restored
}

func (s *supervisor) fire(ctx context.Context, event record.Event) {
	r, err := s.rt.Fire(ctx, s.key, event)
	report(err)
	if err == nil && s.knows(r) {
		s.latest.Store(r)
	}
}

func (s *supervisor) stop() {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.meter != nil {
		s.meter.Close()
		s.meter = nil
	}
}

func (s *supervisor) sampleEarly(ctx context.Context) {
	for _, pause := range earlySamples {
		if live.Pause(ctx, pause) != nil {
			return
		}
		s.sample(ctx)
	}
}

// sample measures the run. A cgroup that has used no CPU has been neither suspended nor resumed.
func (s *supervisor) sample(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.meter == nil {
		return
	}
	sample, active, err := s.meter.Sample(time.Now())
	if errors.Is(err, fs.ErrNotExist) {
		// The unit is gone. If its hook was killed, nothing else would notice.
		s.rt.Tell(auditDue, s.key)
	}
	if err != nil {
		return
	}
	_ = usage.Append(s.rt.MetricsPath(s.key), s.run, sample) // on a full disk, a report every 5s would not help
	if !active || s.tty {
		return // on a terminal, suspending a job is ordinary
	}
	pids, _ := s.members.PIDs() // then it has ended
	if suspended := slices.ContainsFunc(pids, proc.Suspended); suspended != s.record().Suspended {
		go s.fire(ctx, record.SuspensionSeen{Run: s.run, Suspended: suspended})
	}
}
