package monitor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/probe"
	"kranz/units/record"
)

// historyLines is how many probe lines a run keeps.
const historyLines = 50

// checks returns the tasks that run a service's probes, from where the last monitor left them.
func (s *supervisor) checks(spec *live.Spec) []func(context.Context) {
	r := s.record()
	log := &healthLog{rt: s.rt, key: s.key, mask: spec.Mask, health: s.rt.Health(s.key, s.run)}
	var tasks []func(context.Context)
	if p := spec.Service.Readiness; p != nil {
		from := log.health.Readiness
		from.Passing = r.Passing
		from.Passed = r.Passing || r.WasReady()
		tasks = append(tasks, func(ctx context.Context) { s.check(ctx, spec, record.Readiness, *p, from, log) })
	}
	if p := spec.Service.Liveness; p != nil {
		from := log.health.Liveness
		from.Passing = !r.Unhealthy
		tasks = append(tasks, func(ctx context.Context) { s.check(ctx, spec, record.Liveness, *p, from, log) })
	}
	return tasks
}

// check runs one probe until ctx ends, and fires each change of its verdict.
func (s *supervisor) check(ctx context.Context, spec *live.Spec, check record.Check, p config.Probe, from probe.Status, log *healthLog) {
	target, err := s.rt.ProbeTarget(spec, p, s.run)
	target.Detected = func() []int { return s.ports.detect(ctx) }
	target.CheckOwner = s.ports.checkOwner
	try := target.Try
	if err != nil {
		try = func(context.Context) error { return err }
	}
	passing := from.Passing
	probe.Run(ctx, try, p, check == record.Readiness, from, s.record().Run.StartedAt, func(status probe.Status) {
		log.add(check, status)
		switch {
		case status.Passing == passing:
		case status.Passing:
			s.ports.update(ctx, s.listing.fresh()) // its ports count towards readiness too
			s.fire(ctx, record.ProbePassed{Run: s.run, Check: check})
		default:
			s.fire(ctx, record.ProbeFailed{Run: s.run, Check: check, Error: spec.Mask(status.LastError)})
		}
		passing = status.Passing
	})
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
func (h *healthLog) add(check record.Check, status probe.Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	into := &h.health.Readiness
	if check == record.Liveness {
		into = &h.health.Liveness
	}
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
	history := append(h.health.History, fmt.Sprintf("%s %s %s", status.LastAttempt.Format("2006-01-02T15:04:05.000Z07:00"), check, outcome))
	h.health.History = history[max(0, len(history)-historyLines):]
	_ = h.rt.SaveHealth(h.key, h.health) // only detail; the record has the verdict
	if differs {
		h.rt.Wakeup().Wake()
	}
}
