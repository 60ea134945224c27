package monitor

import (
	"context"
	"time"

	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/record"
)

// syncTarget does whatever a target's record now calls for.
func (m *monitor) syncTarget(ctx context.Context, key string) {
	r, err := m.rt.Fire(ctx, key)
	if isHeld(err) {
		m.mail.post(live.Message{Topic: live.TargetChanged, Name: key})
		return
	}
	if err != nil || r.Target.Kind != record.ServiceKind {
		report(err)
		return
	}

	m.syncSupervisor(ctx, key, r)
	if r.Rules.Detached {
		m.syncObserver(ctx, key, r)
	}

	switch {
	case r.Pending() && r.Request.LauncherKilled:
		m.audit(ctx, key, 20*time.Millisecond)
	case r.State == record.Backoff:
		// No hook runs when a unit is stopped during its backoff.
		m.audit(ctx, key, max(time.Until(r.RestartAt), 0)+time.Second)
	case r.RestartOperation != "":
		m.audit(ctx, key, 2*time.Second)
	case !r.Active():
		m.applyExitRules(ctx, r)
	}
}

// syncSupervisor gives a live run its supervisor. A detached service has one once its resource is up.
func (m *monitor) syncSupervisor(ctx context.Context, key string, r *record.Record) {
	m.runsMu.Lock()
	defer m.runsMu.Unlock()
	if s := m.runs[key]; s != nil {
		if s.knows(r) {
			s.latest.Store(r)
			return
		}
		s.stop()
		delete(m.runs, key)
	}
	if !r.Live() || r.Rules.Detached && !r.Up() {
		return
	}
	s, err := m.supervise(ctx, key, r)
	report(err)
	if err == nil {
		m.runs[key] = s
	}
}

// audit checks a record against systemd after a delay, and then looks at it again.
func (m *monitor) audit(ctx context.Context, key string, delay time.Duration) {
	if r := m.rt.Record(key); m.audits[key] || !r.Active() && r.RestartOperation == "" {
		return
	}
	m.audits[key] = true
	m.withEngine(func(e *engine.Engine) error {
		defer m.mail.post(live.Message{Topic: auditDone, Name: key})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil
		}
		m.auditing.Lock()
		defer m.auditing.Unlock()
		defer e.Disconnect()
		_, err := e.Reconcile(ctx, key)
		return err
	})
}

// applyExitRules ends the runtime if a service's availability rules say so.
func (m *monitor) applyExitRules(ctx context.Context, r *record.Record) {
	if exit := r.Exit(); exit != nil && !m.ending && !m.rt.Closing() {
		m.ending = true
		m.withEngine(func(e *engine.Engine) error { return e.End(ctx, *exit) })
	}
}
