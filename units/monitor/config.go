package monitor

import (
	"context"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units"
	"kranz/units/live"
	"kranz/units/state"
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
			report(m.define(cfg, s, key))
			m.syncTarget(ctx, key)
		}
		if watched[key] = s.Watch != nil; watched[key] {
			m.syncWatch(ctx, key, s)
		}
	}
	for key, o := range m.observers {
		if !m.observed[key] && !o.stage.up {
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
func (m *monitor) define(cfg *live.Config, s *config.Service, key string) error {
	if err := m.rt.Prepare(key); err != nil {
		return err
	}
	_, err := m.rt.Update(key, func(r *live.Record) error {
		if r.Active() {
			return nil
		}
		r.Define(cfg, s)
		return m.rt.SaveSpec(key, cfg.ServiceSpec(s))
	})
	return err
}

func (m *monitor) syncWatch(ctx context.Context, key string, s *config.Service) {
	fingerprint := live.Fingerprint([]any{s.Context.Dir, s.Watch})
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
		case live.Stopped, live.Stopping, live.Idle, live.Waiting, live.Blocked:
			return // what the user stopped stays stopped, and what has not passed its gates must not skip them
		}
		project := units.Inside(m.rt)
		defer project.Client().Close()
		report(project.RestartChanged(ctx, name, path))
	}
	trouble := func(err error) {
		report(err)
		report(m.rt.Prepare(key))
		_, updateErr := m.rt.Update(key, func(r *live.Record) error {
			r.Target, r.WatchError = state.ServiceTarget(name), err.Error()
			return nil
		})
		report(updateErr)
	}
	m.watches[key] = watch{fingerprint, m.files.Add(s.Context.Dir, *s.Watch, changed, trouble)}
}
