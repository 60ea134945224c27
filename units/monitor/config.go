package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/record"
)

// syncConfig follows the configuration in what does not wait for a start:
// observing detached services, watching files and timing ad hoc services.
func (m *monitor) syncConfig(ctx context.Context) error {
	cfg, err := m.rt.Config()
	if err != nil {
		return err
	}
	m.sweeper.Due = true
	m.adHoc = slices.Clone(cfg.Project.AdHoc)
	m.observed = map[string]bool{}
	watched := map[string]bool{}
	for i := range cfg.Project.Services {
		s := &cfg.Project.Services[i]
		key := translate.ServiceKey(s.Name)
		if s.Lifecycle.Status != nil {
			m.observed[key] = true
			// Its status command needs a spec, even while it is not running.
			spec := cfg.ServiceSpec(s)
			_, defineErr := m.rt.FireWithSpec(ctx, key, spec, record.Defined{Definition: spec.Definition})
			err = errors.Join(err, defineErr, m.syncTarget(ctx, key))
		}
		if s.Watch != nil {
			watched[key] = true
			m.syncWatch(ctx, key, s)
		}
	}
	for key, o := range m.observers {
		if !m.observed[key] && !o.stage.Up {
			m.dropObserver(key)
		}
	}
	for key, w := range m.watches {
		if !watched[key] {
			w.remove()
			delete(m.watches, key)
			m.mail.post(live.Message{Topic: live.TargetChanged, Name: key})
		}
	}
	return err
}

// sweep removes the files that the configuration has left unused.
func (m *monitor) sweep() {
	removed, err := m.sweeper.Sweep(m.rt)
	for _, key := range removed {
		m.judge.Forget(key)
	}
	m.failures.note("remove unused files", nil, err) // it stays due
}

// expire removes the ad hoc services whose time is over.
func (m *monitor) expire(ctx context.Context) {
	m.adHoc = slices.DeleteFunc(m.adHoc, func(a config.AdHoc) bool {
		expired := a.Expired(time.Now())
		if expired {
			m.withEngine(ctx, "remove an expired service", func(e *engine.Engine) error { return e.RemoveAdHoc(ctx, a) })
		}
		return expired
	})
}

// endAbandonedDebugs brings back the usual definition of each service whose `kranz debug` was killed.
func (m *monitor) endAbandonedDebugs(ctx context.Context) {
	for _, key := range m.rt.AbandonedDebugs() {
		if hold := m.rt.HoldDebug(key); hold != nil {
			m.withEngine(ctx, "end a debugging session", func(e *engine.Engine) error {
				_, err := e.EndDebug(ctx, hold)
				return err
			})
		}
	}
}
