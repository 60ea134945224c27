// Package filewatch reports changes to the files that match a service's watch
// patterns. What to do about a change is up to the caller.
package filewatch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"kranz/translate/config"
)

// Watcher serves any number of watches from one inotify instance, of which a
// user has only 128 by default. It is safe for concurrent use.
type Watcher struct {
	mu sync.Mutex
	// inotify is nil until the first watch.
	inotify *fsnotify.Watcher
	watches map[*watch]struct{}
	// users counts the watches that need each directory.
	users map[string]int
	// markers is the directory of ClearMarkers, or "".
	markers string
	closed  bool
	readers sync.WaitGroup
}

// Handlers are told what a watch finds. Paths are absolute.
type Handlers struct {
	// Noticed gets each change at once. Changed follows, unless Withdrawn says that the
	// file is written all the time, as a log is. The watcher waits for these two to return.
	Noticed   func(path string)
	Withdrawn func()
	// Changed gets one changed file and the time of the last change, once changes have stopped
	// for the debounce. Trouble gets whatever makes the watch miss changes. Each call of
	// these two has a goroutine of its own, and so can outlast the watch.
	Changed func(path string, at time.Time)
	Trouble func(error)
}

// New returns a watcher that costs nothing until Add is called.
func New() *Watcher {
	return &Watcher{watches: map[*watch]struct{}{}, users: map[string]int{}}
}

// Add watches spec's patterns, relative to dir, from its return until remove is
// called. The patterns need not match anything yet. As in .gitignore, an ignore
// pattern with a wildcard and no slash, such as *.log, applies at any depth.
func (w *Watcher) Add(dir string, spec config.Watch, handlers Handlers) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return func() {}
	}
	watch := newWatch(w, dir, spec, handlers)
	if err := w.start(); err != nil {
		watch.reportOnce(err)
		return func() {}
	}
	w.watches[watch] = struct{}{}
	watch.anchor(ignoreFiles)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.remove(watch)
	}
}

// ClearMarkers makes a directory, and removes each file that appears in it. The kernel keeps events
// in order, so whoever sees a file of theirs go knows that all earlier changes have been noticed.
func (w *Watcher) ClearMarkers(dir string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.markers != "" || w.inotify == nil {
		return nil
	}
	// A watcher that was killed may have left some.
	err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), w.acquire(dir))
	if err == nil {
		w.markers = dir
	}
	return err
}

func (w *Watcher) clearMarker(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Has(fsnotify.Create) && filepath.Dir(event.Name) == w.markers {
		_ = os.Remove(event.Name) // its maker may have given up and removed it
	}
}

// Close ends every watch.
func (w *Watcher) Close() {
	w.mu.Lock()
	w.closed = true
	for watch := range w.watches {
		w.remove(watch)
	}
	if w.markers != "" {
		_ = os.RemoveAll(w.markers) // if it stays, the makers of markers wait in vain for a while
	}
	inotify := w.inotify
	w.mu.Unlock()
	if inotify != nil {
		_ = inotify.Close()
	}
	w.readers.Wait()
}

func (w *Watcher) remove(watch *watch) {
	delete(w.watches, watch)
	watch.stop()
}

func (w *Watcher) start() error {
	if w.inotify != nil {
		return nil
	}
	inotify, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch files: %w; raise the limit with `sudo sysctl fs.inotify.max_user_instances=1024`", err)
	}
	w.inotify = inotify

	// fsnotify can send an error while it holds the lock that its Add needs, so
	// errors are taken by a goroutine that waits for nothing else. Those other
	// than overflow come from dropping the watch of a directory that is gone.
	overflowed := make(chan struct{}, 1)
	w.readers.Go(func() {
		for err := range inotify.Errors {
			if errors.Is(err, fsnotify.ErrEventOverflow) && len(overflowed) == 0 {
				overflowed <- struct{}{}
			}
		}
	})
	w.readers.Go(func() {
		for {
			select {
			case <-overflowed:
				w.each((*watch).forget, (*watch).catchUp)
			case event, ok := <-inotify.Events:
				if !ok {
					return
				}
				w.each(func(watch *watch) { watch.handleRemoval(event) }, func(watch *watch) { watch.handleWrite(event) })
				w.clearMarker(event)
			}
		}
	})
	return nil
}

// each takes all watches through one step before the next. A directory that
// was replaced must be released by all of them to be watched afresh.
func (w *Watcher) each(steps ...func(*watch)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, step := range steps {
		for watch := range w.watches {
			step(watch)
		}
	}
}

func (w *Watcher) acquire(dir string) error {
	if err := w.inotify.Add(dir); err != nil {
		return err
	}
	w.users[dir]++
	return nil
}

func (w *Watcher) release(dir string) {
	if w.users[dir]--; w.users[dir] == 0 {
		delete(w.users, dir)
		// The kernel has already dropped the watch of a deleted directory.
		_ = w.inotify.Remove(dir)
	}
}

var (
	errOverflow = errors.New("files changed faster than they could be followed, so a deletion may have been missed; " +
		"add build output to watch.ignore, or raise the limit with `sudo sysctl fs.inotify.max_queued_events=131072`")
	errOutOfWatches = errors.New("out of inotify watches, so some changes will be missed; " +
		"narrow watch.paths, or raise the limit with `sudo sysctl fs.inotify.max_user_watches=524288`")
)

// explain words the failure to watch a directory. It is nil for one that has
// vanished, since its parent's watch tells of that.
func explain(dir string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ENOTDIR):
		return nil
	case errors.Is(err, syscall.ENOSPC):
		err = errOutOfWatches
	}
	return fmt.Errorf("cannot watch %s: %w", dir, err)
}
