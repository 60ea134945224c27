package monitor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/ports"
	"kranz/units/probe"
	"kranz/units/record"
)

// historyLines is how many probe lines a run keeps.
const historyLines = 50

// startProbes begins a run's probes, where the last monitor left them.
func (m *monitor) startProbes(ctx context.Context, s *supervisor, spec *live.Spec, r *record.Record) {
	service := spec.Service
	log := &healthLog{rt: m.rt, key: s.key, mask: spec.Mask, health: m.rt.Health(s.key, s.run)}
	foreign := foreignTest(r.Foreign)
	attempt := func(p *config.Probe) func(context.Context) error {
		target, err := m.rt.ProbeTarget(spec, *p, s.run)
		if err != nil {
			return func(context.Context) error { return err }
		}
		target.Detected, target.Foreign = s.detect, foreign
		return target.Try
	}
	start := func(ctx context.Context, try func(context.Context) error, p config.Probe, eager bool, from probe.Status, report func(probe.Status)) {
		m.tasks.Go(func() { probe.Run(ctx, try, p, eager, from, r.Run.StartedAt, report) })
	}

	ready := r.Ready
	from := log.health.Readiness
	from.Passing, from.Passed = ready, r.WasReady()
	onReadiness := func(status probe.Status) {
		log.add("readiness", &log.health.Readiness, status)
		if status.Passing != ready {
			ready = status.Passing
			s.detect() // before anyone who waits for readiness looks at the ports
			s.announce(record.Readiness, status, spec.Mask)
		}
	}
	switch {
	case service.Readiness != nil:
		start(ctx, attempt(service.Readiness), *service.Readiness, true, from, onReadiness)
	case !ready && r.Rules.ReadyBy == record.ByPort:
		// Nobody asked for this probe, so it ends with its first pass.
		ctx, cancel := context.WithCancel(ctx)
		implied := config.Probe{Type: config.TCPProbe, Interval: 5 * time.Second, Timeout: 2 * time.Second, FailureThreshold: 1}
		start(ctx, probe.AnyPort(service.PortNumbers(), foreign), implied, true, from, func(status probe.Status) {
			if onReadiness(status); status.Passing {
				cancel()
			}
		})
	}

	if service.Liveness != nil {
		alive, from := !r.Unhealthy, log.health.Liveness
		from.Passing = alive
		start(ctx, attempt(service.Liveness), *service.Liveness, false, from, func(status probe.Status) {
			log.add("liveness", &log.health.Liveness, status)
			if status.Passing != alive {
				alive = status.Passing
				s.announce(record.Liveness, status, spec.Mask)
			}
		})
	}
}

// announce records a probe's verdict.
func (s *supervisor) announce(check record.Check, status probe.Status, mask func(string) string) {
	if status.Passing {
		s.fire(record.ProbePassed{Run: s.run, Check: check})
	} else {
		s.fire(record.ProbeFailed{Run: s.run, Check: check, Error: mask(status.LastError)})
	}
}

// foreignTest returns what tells whether a port is still held by one of these sockets.
func foreignTest(inodes []uint64) func(port int) bool {
	if len(inodes) == 0 {
		return nil
	}
	return func(port int) bool {
		listeners, _ := ports.Listening(port) // none known is none foreign
		return slices.ContainsFunc(listeners, func(l ports.Listener) bool { return slices.Contains(inodes, l.Inode) })
	}
}

// healthLog keeps the detail of a run's probes.
type healthLog struct {
	rt   *live.Runtime
	key  string
	mask func(string) string

	mu     sync.Mutex
	health live.Health
}

// add stores an attempt. Until readiness first passes there are up to a hundred
// a second, so one that repeats the last is stored only now and then.
func (h *healthLog) add(name string, into *probe.Status, status probe.Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	status.LastError = h.mask(status.LastError)
	differs := status.LastError != into.LastError || into.LastAttempt.IsZero()
	if !status.Passed && !status.Passing && !differs && status.LastAttempt.Sub(into.LastAttempt) < time.Second {
		return
	}
	*into = status
	outcome := "ok"
	if status.ConsecutiveFailures > 0 {
		outcome = "failed: " + status.LastError
	}
	history := append(h.health.History, fmt.Sprintf("%s %s %s", status.LastAttempt.Format("2006-01-02T15:04:05.000Z07:00"), name, outcome))
	h.health.History = history[max(0, len(history)-historyLines):]
	_ = h.rt.SaveHealth(h.key, h.health) // only detail; the record has the verdict
	if differs {
		h.rt.Wakeup().Wake()
	}
}
