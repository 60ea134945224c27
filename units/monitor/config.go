package monitor

import (
	"context"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/record"
)

// watch is one service's watch on files.
type watch struct {
	fingerprint string
	remove      func()
}

// syncConfig follows the configuration in what does not wait for a start:
// observing detached services and watching files.
func (m *monitor) syncConfig(ctx context.Context) {
	cfg, err := m.rt.Config()
	if err != nil {
		report(err)
		return
	}
	m.observed = map[string]bool{}
	watched := map[string]bool{}
	for i := range cfg.Project.Services {
		s := &cfg.Project.Services[i]
		key := translate.ServiceKey(s.Name)
		if s.Lifecycle.Status != nil {
			m.observed[key] = true
			report(m.define(ctx, cfg.ServiceSpec(s)))
			m.syncTarget(ctx, key)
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
		}
	}
}

// define gives a detached service that is not running a spec to be observed by.
func (m *monitor) define(ctx context.Context, spec *live.Spec) error {
	_, err := m.rt.FireWithSpec(ctx, spec.Definition.Target.Key(), spec, record.Defined{Definition: spec.Definition})
	return err
}

func (m *monitor) syncWatch(ctx context.Context, key string, s *config.Service) {
	fingerprint := translate.Fingerprint(s.Context.Dir, s.Watch)
	if old, ok := m.watches[key]; ok && old.fingerprint == fingerprint {
		return
	} else if ok {
		old.remove()
	}
	name := s.Name
	changed := func(path string, at time.Time) {
		r := m.rt.Record(key)
		if r.Run != nil && r.Run.StartedAt.After(at) {
			return // the run has seen the change
		}
		switch r.Phase() {
		case record.PhaseStopped, record.PhaseStopping, record.PhaseIdle, record.PhaseWaiting, record.PhaseBlocked:
			return // what the user stopped stays stopped, and what has not passed its gates must not skip them
		}
		e := engine.Unattended(m.patient())
		defer e.Disconnect()
		report(e.RestartChanged(ctx, name, path))
	}
	trouble := func(err error) {
		report(err)
		m.fire(ctx, key, record.WatchFailed{Target: record.ServiceTarget(name), Error: err.Error()})
	}
	m.watches[key] = watch{fingerprint, m.files.Add(s.Context.Dir, *s.Watch, changed, trouble)}
}
