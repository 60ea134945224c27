package monitor

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"syscall"
	"time"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/linux/filewatch"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// watch is one service's watch on files. The change that awaits a restart is
// kept in the service's record, where waits see it and the next monitor finds it.
type watch struct {
	rt       *live.Runtime
	failures *failures
	fire     func(ctx context.Context, key string, event record.Event)
	key      string
	service  *config.Service
	// realDir is where the service's directory led when the watch began.
	realDir string
	// due says that changes have stopped for the debounce.
	due    chan struct{}
	remove func()
	// incomplete says that descriptors or inotify instances ran out, and repeated that this watch replaces such a one.
	incomplete atomic.Bool
	repeated   bool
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
	ctx, cancel := context.WithCancel(ctx)
	w := &watch{rt: m.withoutLockLimit(), failures: m.failures, fire: m.fire, key: key, service: s, due: make(chan struct{}, 1)}
	w.realDir, _ = filepath.EvalSymlinks(s.Context.Dir) // it may appear later
	remove := m.files.Add(s.Context.Dir, *s.Watch, filewatch.Handlers{
		Noticed: func(path string) {
			if r := m.rt.Record(key); r.FileChange == nil && r.RestartsForChange(time.Now()) {
				_, err := m.rt.Fire(ctx, key, record.ChangeSeen{FileChange: record.FileChange{File: path, At: time.Now()}})
				report(err) // changed fires it again
			}
		},
		Withdrawn: func() {
			if _, err := m.rt.Fire(ctx, key, record.ChangeHandled{At: time.Now()}); err != nil {
				w.markDue() // the record promises a restart, and the watcher must not wait
			}
		},
		Changed: func(path string, at time.Time) { w.changed(ctx, path, at) },
		Trouble: func(err error) {
			report(err)
			if errors.Is(err, syscall.EMFILE) {
				w.incomplete.Store(true)
			}
			m.fire(ctx, key, record.WatchFailed{Target: record.ServiceTarget(s.Name), Error: err.Error()})
		},
	})
	w.remove = func() {
		remove()
		cancel()
	}
	m.watches[key] = w
	clearMarkers := func() error { return m.files.ClearMarkers(m.rt.WatchMarkerDir()) }
	if clearMarkers() != nil {
		go m.failures.retry(ctx, "watch files", clearMarkers)
	}
	go w.restartOnChanges(ctx)
}

// repeatWatches begins each incomplete watch anew, and takes back the complaint of one that has since worked.
func (m *monitor) repeatWatches(ctx context.Context) {
	for key, w := range m.watches {
		switch {
		case w.incomplete.Load():
			m.startWatch(ctx, key, w.service)
			m.watches[key].repeated = true
		case w.repeated:
			_, err := m.rt.Fire(ctx, key, record.WatchFailed{Target: record.ServiceTarget(w.service.Name)})
			w.repeated = err != nil
		}
	}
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
			go m.watches[key].changed(ctx, dir, time.Now())
		}
	}
}

func (w *watch) changed(ctx context.Context, path string, at time.Time) {
	w.fire(ctx, w.key, record.ChangeSeen{FileChange: record.FileChange{File: path, At: at}})
	w.markDue()
}

func (w *watch) markDue() {
	select {
	case w.due <- struct{}{}:
	default:
	}
}

// restartOnChanges begins with any change that the last monitor has left in the record.
func (w *watch) restartOnChanges(ctx context.Context) {
	for ctx.Err() == nil {
		w.failures.retry(ctx, "restart a service whose files have changed", func() error { return w.restart(ctx) })
		writes := w.awaitDue(ctx)
		if change := w.rt.Record(w.key).FileChange; change != nil && writes.near(change.At) {
			change.Own = true
			_, err := w.rt.Fire(ctx, w.key, record.ChangeSeen{FileChange: *change})
			report(err) // a loop is then found a run later
		}
	}
}

// awaitDue waits for the next restart. Where a loop is suspected, it notes meanwhile when the service writes.
func (w *watch) awaitDue(ctx context.Context) *writeLog {
	writes := &writeLog{lookedAt: time.Now()}
	for {
		var look <-chan time.Time
		if r := w.rt.Record(w.key); r.MayBeInWatchLoop(time.Now()) {
			writes.look(w.rt, r)
			look = time.After(writeSample)
		}
		select {
		case <-look:
		case <-w.due:
			return writes
		case <-ctx.Done():
			return writes
		}
	}
}

func (w *watch) restart(ctx context.Context) error {
	r, err := w.rt.ReadRecord(w.key)
	if err != nil || r.FileChange == nil {
		return err
	}
	change := r.FileChange
	e := engine.Unattended(w.rt)
	defer e.Disconnect()
	handled := record.ChangeHandled{At: change.At}
	request := plan.Request{Verb: plan.Restart, Selectors: []string{w.service.Name}, NoDeps: true, Reason: record.FileChanged, Trigger: change.File}
	_, failure := e.Apply(ctx, request, nil)
	if ctx.Err() != nil {
		return ctx.Err() // the next watch, or the next monitor, takes the change over
	}
	if failure != nil {
		handled.Error = failure.Error()
	}
	w.fire(ctx, w.key, handled)
	return failure
}
