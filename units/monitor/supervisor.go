package monitor

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/ports"
	"kranz/units/proc"
	"kranz/units/record"
	"kranz/units/usage"
)

// sampleInterval is how often a service's CPU and memory are measured.
const sampleInterval = 5 * time.Second

// earlySamples are the pauses between the extra looks at a young run, whose
// ports someone is probably waiting to see.
var earlySamples = [...]time.Duration{300 * time.Millisecond, 700 * time.Millisecond, time.Second, time.Second}

// supervisor looks after one live run of a service.
type supervisor struct {
	rt     *live.Runtime
	key    string
	run    int
	cancel context.CancelFunc
	// restored says that the record was rebuilt, and has forgotten what an earlier supervisor told it.
	restored bool
	fire     func(record.Event)

	// mu guards the rest, which samples and probes share.
	mu sync.Mutex
	// cgroupDir is empty for a detached service, which has no process of ours.
	cgroupDir string
	meter     *usage.Meter
	detects   bool
	detector  ports.Detector
	detected  []int
}

func (m *monitor) supervise(ctx context.Context, key string, r *record.Record) (*supervisor, error) {
	spec, err := m.rt.Spec(key)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &supervisor{rt: m.rt, key: key, run: r.Run.Number, cancel: cancel, detects: spec.Service.DetectPorts, detected: r.DetectedPorts, restored: r.Restored}
	s.fire = func(event record.Event) { m.fire(ctx, key, event) }
	if !r.Rules.Detached {
		s.cgroupDir = filepath.Join(m.rt.Manager.CgroupRoot, r.Cgroup)
		s.meter = usage.NewMeter(s.cgroupDir)
		m.tasks.Go(func() {
			for _, pause := range earlySamples {
				select {
				case <-time.After(pause):
					s.sample()
				case <-ctx.Done():
					return
				}
			}
		})
	} else if spec.Service.Lifecycle.Logs != nil {
		m.withEngine(func(e *engine.Engine) error { return s.followLogs(ctx, e, spec.Service) })
	}
	m.startProbes(ctx, s, spec, r)
	return s, nil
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

// sample measures the run. A cgroup that has used no CPU cannot have opened or closed a port.
func (s *supervisor) sample() {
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
	if active {
		s.detectLocked()
	}
}

// detect returns the ports that the run listens on now.
func (s *supervisor) detect() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.detectLocked()
}

func (s *supervisor) detectLocked() []int {
	if !s.detects || s.meter == nil {
		return s.detected
	}
	pids, err := proc.Processes(s.cgroupDir)
	var found []int
	if err == nil {
		found, err = s.detector.Detect(pids)
	}
	if err == nil && !slices.Equal(found, s.detected) {
		s.detected = slices.Clone(found)
		s.fire(record.PortsDetected{Run: s.run, Ports: s.detected})
	}
	return s.detected
}

// followLogs runs a detached service's logs command until its run ends. The
// command has a unit of its own, so that it outlasts the monitor.
func (s *supervisor) followLogs(ctx context.Context, e *engine.Engine, service *config.Service) error {
	unit := translate.DetachedLogs(s.rt.Site(), service, s.run)
	// Once in a run: a command that has ended would print everything again.
	if started := translate.Digest(unit.Name); !s.rt.Done(started) {
		conn, err := e.Conn(ctx)
		if err == nil {
			_, err = conn.Create(ctx, unit)
		}
		if err != nil && !errors.Is(err, dbusclient.ErrUnitExists) {
			return err
		}
		report(s.rt.MarkDone(started))
		e.Disconnect()
	}

	<-ctx.Done()
	if r := s.rt.Record(s.key); r.InRun(s.run) {
		return nil // it is the monitor that is ending
	}
	ctx = context.WithoutCancel(ctx)
	conn, err := e.Conn(ctx)
	if err == nil {
		_, err = conn.Stop(ctx, unit.Name)
	}
	if errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return nil
	}
	return err
}
