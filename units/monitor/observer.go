package monitor

import (
	"context"
	"fmt"
	"time"

	"kranz/units/live"
	"kranz/units/probe"
	"kranz/units/record"
)

// observer runs a detached service's status command for as long as its record
// stays in one stage. A verdict that arrives after the stage has passed is dropped.
type observer struct {
	stage  record.Stage
	cancel context.CancelFunc
}

func (m *monitor) syncObserver(ctx context.Context, key string, r *record.Record) {
	now := r.Stage()
	if o := m.observers[key]; o != nil {
		if o.stage == now {
			return
		}
		m.dropObserver(key)
	}
	spec, err := m.rt.Spec(key)
	if err != nil || spec.Service.Lifecycle.Status == nil || now.Busy || !r.Up() && !m.observed[key] {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	m.observers[key] = &observer{stage: now, cancel: cancel}
	m.tasks.Go(func() { observe(ctx, m.patient(), key, spec, now) })
}

func (m *monitor) dropObserver(key string) {
	if o := m.observers[key]; o != nil {
		o.cancel()
		delete(m.observers, key)
	}
}

func observe(ctx context.Context, rt *live.Runtime, key string, spec *live.Spec, at record.Stage) {
	status := spec.Service.Lifecycle.Status
	misses := 0
	for delay := status.InitialDelay; ; {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
		event := record.StatusAnswered{Asked: at}
		target, err := rt.ProbeTarget(spec, status.Probe, at.Run)
		if err == nil {
			err = target.Try(ctx)
			event.Answer = probe.Judge(*status, err)
		}
		if ctx.Err() != nil || rt.Closing() {
			delay = status.Interval
			continue
		}
		misses++
		if event.Answer == record.AnswerUp || event.Answer == record.AnswerDown && !at.Up {
			misses = 0
		}
		event.Persistent = misses >= status.FailureThreshold
		event.Detail = spec.Mask(fmt.Sprint(err))
		r, err := rt.Fire(ctx, key, event)
		report(err)

		switch {
		case err == nil && r.Resource == record.ResourceStarted:
			delay = min(status.Interval, time.Second)
		case err == nil && r.Up() && !r.StatusUnanswered:
			delay = status.Interval
		default:
			delay = status.StoppedInterval
			if misses > 0 && misses < status.FailureThreshold {
				delay = min(delay, status.Interval)
			}
		}
	}
}
