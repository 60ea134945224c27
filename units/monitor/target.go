package monitor

import (
	"context"
	"time"

	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/record"
)

// syncTarget does whatever a target's record now calls for.
func (m *monitor) syncTarget(ctx context.Context, key string) error {
	r, err := m.rt.Fire(ctx, key)
	if err != nil || r.Target.Kind != record.ServiceKind {
		return err
	}
	if r.FileChange != nil && m.watches[key] == nil {
		m.fire(ctx, key, record.ChangeHandled{At: r.FileChange.At}) // its watch has left the configuration
	}
	err = m.syncRun(ctx, key, r)
	m.judge.RecordChanged(key, r)
	if r.Rules.Detached {
		m.syncObserver(ctx, key, r)
	}
	if delay, needed := r.ReconcileAfter(time.Now()); needed {
		m.reconcile(ctx, key, delay)
	}
	if r.Exit() != nil && !m.ending.Swap(true) {
		m.withEngine(ctx, func(e *engine.Engine) error { return m.applyExitRules(ctx, e, key) })
	}
	return err
}

// syncRun ends the watch of a run that is over, and begins one for a new run.
func (m *monitor) syncRun(ctx context.Context, key string, r *record.Record) error {
	m.runsMu.Lock()
	defer m.runsMu.Unlock()
	if w := m.runs[key]; w != nil {
		if w.refresh() {
			return nil
		}
		w.stop()
		delete(m.runs, key)
		r = m.rt.Record(key) // the run may have ended only since r was read
	}
	if !r.Monitored() {
		return nil
	}
	w, err := m.watchRun(ctx, key, r)
	if err == nil {
		m.runs[key] = w
	}
	return err
}

// reconcile checks a record against systemd after a delay, and then looks at it again.
func (m *monitor) reconcile(ctx context.Context, key string, delay time.Duration) {
	if r := m.rt.Record(key); m.reconciles[key] || !r.Active() && r.RestartOperation == "" {
		return
	}
	m.reconciles[key] = true
	m.withEngine(ctx, func(e *engine.Engine) error {
		if err := live.Pause(ctx, delay); err != nil {
			return err
		}
		m.reconcileMu.Lock()
		defer m.reconcileMu.Unlock()
		defer e.Disconnect()
		_, err := e.Reconcile(ctx, key)
		if err == nil {
			m.mail.post(live.Message{Topic: reconcileDone, Name: key})
		}
		return err
	})
}

// applyExitRules ends the runtime if a service's availability rules say so. By the time
// of a retry they may not, since someone can have started the service again.
func (m *monitor) applyExitRules(ctx context.Context, e *engine.Engine, key string) error {
	if exit := m.rt.Record(key).Exit(); exit != nil && !m.rt.Closing() {
		return e.End(ctx, *exit)
	}
	m.ending.Store(false)
	if !m.rt.Closing() {
		for _, other := range m.rt.Keys() {
			m.mail.post(live.Message{Topic: live.TargetChanged, Name: other}) // its rules may have come to apply meanwhile
		}
	}
	return nil
}
