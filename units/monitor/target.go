package monitor

import (
	"context"
	"errors"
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
		_, err = m.rt.Fire(ctx, key, record.ChangeHandled{At: r.FileChange.At}) // its watch has left the configuration
	}
	err = errors.Join(err, m.syncRun(ctx, key, r))
	m.judge.RecordChanged(key, r)
	if r.Rules.Detached {
		err = errors.Join(err, m.syncObserver(ctx, key, r))
	}
	if delay, needed := r.ReconcileAfter(time.Now()); needed {
		err = errors.Join(err, m.reconcile(ctx, key, delay))
	}
	if r.Exit() != nil && !m.ending.Swap(true) {
		m.applyExitRules(ctx, key)
	}
	return err
}

// syncRun ends the watch of a run that is over, and begins one for a new run.
func (m *monitor) syncRun(ctx context.Context, key string, r *record.Record) error {
	m.runsMu.Lock()
	defer m.runsMu.Unlock()
	if w := m.runs[key]; w != nil {
		current, err := w.refresh()
		if current || err != nil {
			return err
		}
		w.cancel()
		delete(m.runs, key)
		// The run may have ended only since r was read.
		if r, err = m.rt.ReadRecord(key); err != nil {
			return err
		}
	}
	if !r.Monitored() {
		return nil
	}
	m.enterCheckout()
	w, err := m.watchRun(ctx, key, r)
	if err == nil {
		m.runs[key] = w
	}
	return err
}

// reconcile checks a record against systemd after a delay, and then looks at it again.
func (m *monitor) reconcile(ctx context.Context, key string, delay time.Duration) error {
	if r, err := m.rt.ReadRecord(key); err != nil || m.reconciles[key] || !r.ActiveOrRestarting() {
		return err
	}
	m.reconciles[key] = true
	m.withEngine(ctx, "bring a record into line with systemd", func(e *engine.Engine) error {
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
	return nil
}

// applyExitRules ends the runtime if a service's availability rules say so. By the time
// of a retry they may not, since someone can have started the service again.
func (m *monitor) applyExitRules(ctx context.Context, key string) {
	began := false
	m.withEngine(ctx, endRuntime, func(e *engine.Engine) error {
		r, err := m.rt.ReadRecord(key)
		closing := m.rt.Closing()
		switch {
		case err != nil:
			return err
		case r.Exit() != nil && !closing, began && closing: // a down that fails late leaves the runtime closing
			began = true
			return e.End(ctx, r.Exit())
		}
		m.ending.Store(false)
		if !closing {
			m.mail.post(live.Message{Topic: lookAtEverything}) // another service's rules may have come to apply meanwhile
		}
		return nil
	})
}
