package monitor

import (
	"context"
	"regexp"
	"time"

	"kranz/journalread"
	"kranz/units"
	"kranz/units/live"
	"kranz/units/state"
	"kranz/units/stream"
)

// syncTarget does whatever a target's record now calls for.
func (m *monitor) syncTarget(ctx context.Context, key string) {
	r, err := m.rt.Update(key, nil)
	if err != nil || r.Target.Kind != state.ServiceKind {
		report(err)
		return
	}

	supervised := r.Live() && (r.Up || !r.Detached)
	if s := m.runs[key]; s != nil && (!supervised || s.run != r.Run.Number) {
		s.stop()
		delete(m.runs, key)
	}
	if supervised && m.runs[key] == nil {
		if s, err := m.supervise(ctx, key, r); err == nil {
			m.runs[key] = s
		} else {
			report(err)
		}
	}
	if r.Detached {
		m.syncObserver(ctx, key, r)
	}

	switch {
	case r.Request != nil && r.Request.Orphaned:
		m.audit(ctx, key, 20*time.Millisecond)
	case r.RestartDue():
		// No hook runs when a unit is stopped during its backoff.
		m.audit(ctx, key, max(time.Until(r.RestartAt), 0)+time.Second)
	case r.Operation != "":
		m.audit(ctx, key, 2*time.Second)
	case !r.Active():
		m.applyExitRules(ctx, key, r)
	}
}

// audit checks a record against systemd after a delay, and then looks at it again.
func (m *monitor) audit(ctx context.Context, key string, delay time.Duration) {
	if r := m.rt.Record(key); m.audits[key] || !r.Active() && r.Operation == "" {
		return
	}
	m.audits[key] = true
	m.withProject(func(project *units.Project) error {
		defer m.mail.post(live.Message{Topic: auditDone, Name: key})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil
		}
		m.auditing.Lock()
		defer m.auditing.Unlock()
		defer project.Client().Close()
		_, err := project.Reconcile(ctx, key)
		return err
	})
}

// applyExitRules ends the runtime if a service's availability rules say so.
func (m *monitor) applyExitRules(ctx context.Context, key string, r *live.Record) {
	if phase := r.Phase(); m.ending || phase == live.Stopped || phase == live.Idle {
		return
	}
	spec, err := m.rt.Spec(key)
	if err != nil {
		return
	}
	if exit := r.Exit(spec.Service); exit != nil && !m.rt.Closing() {
		m.ending = true
		m.withProject(func(project *units.Project) error { return project.End(ctx, *exit) })
	}
}

// lineWatcher returns what looks for a run's ready_log_line, if it has one.
func (m *monitor) lineWatcher(origin journalread.Origin) func(text string) (more bool) {
	spec, err := m.rt.Spec(origin.Target)
	if err != nil || spec.Service == nil || spec.Service.ReadyLogLine == "" {
		return nil
	}
	pattern, err := regexp.Compile(spec.Service.ReadyLogLine)
	if err != nil {
		return nil // the loader has checked it
	}
	return func(text string) bool {
		if !pattern.MatchString(journalread.Plain(text)) && !pattern.MatchString(text) {
			return true
		}
		_, err := m.rt.Update(origin.Target, func(r *live.Record) error {
			if r.RunNumber() == origin.Run {
				// The run may have ended since; its dependents still need to know.
				r.SetReady(true)
				r.Ready = r.Live()
			}
			return nil
		})
		report(err)
		return false
	}
}

func (m *monitor) drained(origin journalread.Origin, totals stream.Totals) {
	report(m.rt.Drained(origin.Target, origin.Run, totals))
}
