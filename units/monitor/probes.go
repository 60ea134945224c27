package monitor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/live"
	"kranz/units/probe"
	"kranz/units/record"
)

// historyLines is how many probe lines a run keeps.
const historyLines = 50

// startProbes runs a service's probes, from where the last monitor left them.
func (w *runWatch) startProbes(ctx context.Context, tasks *sync.WaitGroup, spec *live.Spec) {
	r := w.record()
	log := &healthLog{rt: w.rt, key: w.key, mask: spec.Mask, health: w.rt.Health(w.key, w.run)}
	readiness, liveness := log.health.Readiness, log.health.Liveness
	readiness.Passing = r.Passing
	readiness.Passed = r.Passing || r.WasReady()
	liveness.Passing = !r.Unhealthy
	if p := spec.Service.Readiness; p != nil {
		tasks.Go(func() { w.runProbe(ctx, spec, record.Readiness, *p, readiness, log) })
	}
	if p := spec.Service.Liveness; p != nil {
		tasks.Go(func() { w.runProbe(ctx, spec, record.Liveness, *p, liveness, log) })
	}
}

// runProbe runs one probe until ctx ends, and fires each change of its result.
func (w *runWatch) runProbe(ctx context.Context, spec *live.Spec, check record.Check, p config.Probe, from probe.Status, log *healthLog) {
	var target probe.Target
	var targetErr error
	w.failures.withDescriptors(ctx, func() { target, targetErr = command.ProbeTarget(w.rt, spec, p, w.run) })
	target.Detected = func() []int { return w.ports.detect(ctx) }
	target.CheckOwner = w.ports.checkOwner
	try := func(ctx context.Context) (err error) {
		if targetErr != nil {
			return targetErr
		}
		if p.Type == config.ContainerProbe && w.container != nil {
			return w.container.try(ctx)
		}
		w.failures.withDescriptors(ctx, func() { err = target.Try(ctx) })
		return err
	}
	probe.Run(ctx, try, p, check == record.Readiness, from, w.record().Run.StartedAt, func(status probe.Status) {
		log.add(check, status)
		event := w.record().ProbeEvent(check, status.Passing, spec.Mask(status.LastError))
		if event == nil {
			return
		}
		if status.Passing {
			w.ports.update(ctx, w.listing.fresh()) // its ports count towards readiness too
		}
		w.fire(ctx, event)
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
	_ = h.rt.SaveHealth(h.key, h.health) // only detail; the record has the result
	if differs {
		h.rt.Wakeup().Wake()
	}
}
