package monitor

import (
	"context"
	"fmt"

	"kranz/units/command"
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

func (m *monitor) syncObserver(ctx context.Context, key string, r *record.Record) error {
	now := r.Stage()
	if o := m.observers[key]; o != nil {
		if o.stage == now {
			return nil
		}
		m.dropObserver(key)
	}
	if now.Busy || !r.HasResource() && !m.observed[key] {
		return nil
	}
	spec, err := m.rt.Spec(key)
	if err != nil || spec.Service.Lifecycle.Status == nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	m.observers[key] = &observer{stage: now, cancel: cancel}
	m.tasks.Go(func() { m.observe(ctx, key, spec, now) })
	return nil
}

func (m *monitor) dropObserver(key string) {
	if o := m.observers[key]; o != nil {
		o.cancel()
		delete(m.observers, key)
	}
}

func (m *monitor) observe(ctx context.Context, key string, spec *live.Spec, at record.Stage) {
	rt := m.withoutLockLimit()
	status := spec.Service.Lifecycle.Status
	poll := record.StatusPoll{Probe: *status, Stage: at}
	defer m.failures.note(recordEvent, &poll, nil)
	for delay := status.InitialDelay; live.Pause(ctx, delay) == nil; {
		answer := record.NoAnswer
		target, err := command.ProbeTarget(rt, spec, status.Probe, at.Run)
		if err == nil {
			err = target.Try(ctx)
			answer = probe.Judge(*status, err)
		}
		delay = status.Interval
		if ctx.Err() != nil || rt.Closing() || checkDescriptors() != nil {
			continue
		}
		r, err := rt.Fire(ctx, key, poll.Add(answer, spec.Mask(fmt.Sprint(err))))
		m.failures.note(recordEvent, &poll, err) // the next attempt fires again
		if err == nil {
			delay = poll.Delay(r)
		}
	}
}
