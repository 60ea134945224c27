package monitor

import (
	"context"
	"path/filepath"
	"reflect"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/record"
)

// watch is one service's watch on files.
type watch struct {
	service *config.Service
	// realDir is where the service's directory led when the watch began.
	realDir string
	remove  func()
}

func (m *monitor) syncWatch(ctx context.Context, key string, s *config.Service) {
	old, watched := m.watches[key]
	if watched && old.service.Context.Dir == s.Context.Dir && reflect.DeepEqual(old.service.Watch, s.Watch) {
		return
	}
	m.startWatch(ctx, key, &config.Service{Name: s.Name, Context: config.Context{Dir: s.Context.Dir}, Watch: s.Watch})
}

func (m *monitor) startWatch(ctx context.Context, key string, s *config.Service) {
	if old, watched := m.watches[key]; watched {
		old.remove()
	}
	changed := func(path string, at time.Time) { m.restartChanged(ctx, s.Name, path, at) }
	trouble := func(err error) {
		report(err)
		m.fire(ctx, key, record.WatchFailed{Target: record.ServiceTarget(s.Name), Error: err.Error()})
	}
	realDir, _ := filepath.EvalSymlinks(s.Context.Dir) // it may appear later
	m.watches[key] = watch{s, realDir, m.files.Add(s.Context.Dir, *s.Watch, changed, trouble)}
}

// followSymlinks moves each watch whose directory has come to lead elsewhere, which changes all of its files.
func (m *monitor) followSymlinks(ctx context.Context) {
	for key, w := range m.watches {
		dir := w.service.Context.Dir
		if dir == w.realDir {
			continue
		}
		if now, err := filepath.EvalSymlinks(dir); err == nil && now != w.realDir {
			m.startWatch(ctx, key, w.service)
			go m.restartChanged(ctx, w.service.Name, dir, time.Now())
		}
	}
}

func (m *monitor) restartChanged(ctx context.Context, name, path string, at time.Time) {
	if !m.rt.Record(translate.ServiceKey(name)).RestartsForChange(at) {
		return
	}
	e := engine.Unattended(m.withoutLockLimit())
	defer e.Disconnect()
	report(e.RestartChanged(ctx, name, path))
}
