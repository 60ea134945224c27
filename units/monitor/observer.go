package monitor

import (
	"context"
	"fmt"
	"time"

	"kranz/units/live"
	"kranz/units/probe"
	"kranz/units/state"
)

// observer runs a detached service's status command for as long as its record
// stays in one stage. A verdict that arrives after the stage has passed is dropped.
type observer struct {
	stage  stage
	cancel context.CancelFunc
}

type stage struct {
	run         int
	fingerprint string
	up, busy    bool
}

func stageOf(r *live.Record) stage {
	busy := r.Coming() || r.Live() && (r.Stopping || !r.Up)
	return stage{run: r.RunNumber(), fingerprint: r.Fingerprint, up: r.Up, busy: busy}
}

func (m *monitor) syncObserver(ctx context.Context, key string, r *live.Record) {
	now := stageOf(r)
	if o := m.observers[key]; o != nil {
		if o.stage == now {
			return
		}
		m.dropObserver(key)
	}
	spec, err := m.rt.Spec(key)
	if err != nil || spec.Service.Lifecycle.Status == nil || now.busy || !r.Up && !m.observed[key] {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	m.observers[key] = &observer{stage: now, cancel: cancel}
	m.tasks.Go(func() { observe(ctx, m.rt, key, spec, now) })
}

func (m *monitor) dropObserver(key string) {
	if o := m.observers[key]; o != nil {
		o.cancel()
		delete(m.observers, key)
	}
}

func observe(ctx context.Context, rt *live.Runtime, key string, spec *live.Spec, at stage) {
	status := spec.Service.Lifecycle.Status
	misses := 0
	for delay := status.InitialDelay; ; {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
		verdict := probe.Inconclusive
		target, err := rt.ProbeTarget(spec, status.Probe, at.run)
		if err == nil {
			err = target.Try(ctx)
			verdict = probe.Judge(*status, err)
		}
		if misses++; verdict == probe.Up || verdict == probe.Down && !at.up {
			misses = 0
		}
		r, updateErr := rt.Update(key, func(r *live.Record) error {
			if stageOf(r) != at || ctx.Err() != nil || rt.Closing() {
				return nil
			}
			return applyVerdict(rt, r, spec, verdict, misses >= status.FailureThreshold, err)
		})
		report(updateErr)

		switch {
		case updateErr == nil && r.Up && !r.Confirmed:
			delay = min(status.Interval, time.Second)
		case updateErr == nil && r.Up && !r.Unsure:
			delay = status.Interval
		default:
			delay = status.StoppedInterval
			if misses > 0 && misses < status.FailureThreshold {
				delay = min(delay, status.Interval)
			}
		}
	}
}

// applyVerdict changes a record by what the status command said. Persistent
// says that it has not said "up" for failure_threshold attempts.
func applyVerdict(rt *live.Runtime, r *live.Record, spec *live.Spec, verdict probe.Verdict, persistent bool, detail error) error {
	if verdict == probe.Inconclusive {
		if persistent && !r.Unsure && r.Live() {
			rt.Note(r.Target.Key(), r.Run.Number, spec.Mask(fmt.Sprintf("its status command gives no answer: %v", detail)))
		}
		r.Unsure = r.Unsure || persistent
		return nil
	}
	r.Unsure = false
	switch {
	case verdict == probe.Up && !r.Up:
		r.Request = live.ExternalRequest()
		return rt.Adopt(r, spec.Service, "was found running")
	case verdict == probe.Up:
		if r.Confirmed = true; !live.DeclaresReadiness(spec.Service) {
			r.SetReady(true)
		}
	case r.Up && r.Confirmed:
		return rt.Fail(r, &state.Cause{Type: state.Lost, Message: "has stopped, its status command says"})
	case r.Up && persistent:
		// A resource may take a moment to show after its start command has ended.
		return rt.Fail(r, &state.Cause{Type: state.StartFailed, Message: "did not come up: its start command succeeded, but its status command says that it is stopped"})
	}
	return nil
}
