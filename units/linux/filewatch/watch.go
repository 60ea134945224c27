package filewatch

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"kranz/translate/config"
)

const defaultDebounce = 300 * time.Millisecond

// watch is one call of Add. Its owner's lock guards it.
type watch struct {
	owner         *Watcher
	dir           string
	paths, ignore []pattern
	debounce      time.Duration
	handlers      Handlers

	dirs map[string]*directory
	// pending is the file that the timer will report, if any.
	pending string
	due     time.Time
	timer   *time.Timer
	// streaks holds the files that are being changed now.
	streaks map[string]*streak
	// settled is when every change before it had been reported.
	settled  time.Time
	reported map[error]bool
}

// directory is a watched directory.
type directory struct {
	// example is a matching file seen in it. It is what gets reported when the
	// directory is moved away, which raises no event for its files.
	example  string
	children map[string]struct{}
}

func newWatch(owner *Watcher, dir string, spec config.Watch, handlers Handlers) *watch {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	w := &watch{
		owner: owner, dir: resolve(dir), debounce: cmp.Or(spec.Debounce, defaultDebounce), handlers: handlers,
		dirs: map[string]*directory{}, streaks: map[string]*streak{}, settled: time.Now(), reported: map[error]bool{},
	}
	add := func(patterns *[]pattern, text string) {
		if p, err := compile(w.dir, text); err != nil {
			w.reportOnce(err)
		} else {
			*patterns = append(*patterns, p)
		}
	}
	for _, text := range spec.Paths {
		add(&w.paths, text)
	}
	for _, text := range spec.Ignore {
		if strings.ContainsAny(text, "*?") && !strings.Contains(text, "/") {
			text = "**/" + text
		}
		add(&w.ignore, text)
	}
	return w
}

func (w *watch) stop() {
	w.forget()
	w.pending = ""
	clear(w.streaks)
	if w.timer != nil {
		w.timer.Stop()
	}
}

// selects reports whether test holds for one of the paths and path is not ignored.
func (w *watch) selects(path string, test func(pattern, string) bool) bool {
	return slices.ContainsFunc(w.paths, func(p pattern) bool { return test(p, path) }) &&
		!slices.ContainsFunc(w.ignore, func(p pattern) bool { return p.covers(path) })
}

// ignoreFiles is for a scan that finds nothing new.
func ignoreFiles(string) {}

// anchor watches the top of each pattern that lacks one. That lies above the
// pattern's base, so that the base can be deleted and made again.
func (w *watch) anchor(found func(file string)) {
	for _, p := range w.paths {
		top := filepath.Dir(p.base)
		if _, inside := within(w.dir, p.base); inside {
			top = w.dir
		}
		for top != "/" && !isDir(top) {
			top = filepath.Dir(top)
		}
		w.scan(top, found)
	}
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// scan watches dir and those below it that can hold a match, and passes on the
// matching files. Symbolic links to directories are not followed.
func (w *watch) scan(dir string, found func(file string)) {
	if w.dirs[dir] != nil {
		return
	}
	// Watch before listing, or a file made in between is seen by neither.
	if err := w.owner.acquire(dir); err != nil {
		w.reportOnce(explain(dir, err))
		return
	}
	d := &directory{children: map[string]struct{}{}}
	w.dirs[dir] = d
	w.adopt(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.reportOnce(explain(dir, err))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && w.selects(path, pattern.reaches):
			w.adopt(path)
			w.scan(path, found)
		case !entry.IsDir() && w.selects(path, pattern.matches):
			d.example = path
			found(path)
		}
	}
}

func (w *watch) adopt(dir string) {
	if parent := w.dirs[filepath.Dir(dir)]; parent != nil && dir != "/" {
		parent.children[dir] = struct{}{}
	}
}

// drop stops watching dir and all below it, and returns a matching file that was there.
func (w *watch) drop(dir string) (example string) {
	if parent := w.dirs[filepath.Dir(dir)]; parent != nil {
		delete(parent.children, dir)
	}
	d := w.dirs[dir]
	if d == nil {
		return ""
	}
	delete(w.dirs, dir)
	w.owner.release(dir)
	example = d.example
	for child := range d.children {
		example = cmp.Or(example, w.drop(child))
	}
	return example
}

func (w *watch) forget() {
	for dir := range w.dirs {
		w.drop(dir)
	}
}

// handleRemoval handles the part of an event that takes something away.
func (w *watch) handleRemoval(event fsnotify.Event) {
	if !event.Has(fsnotify.Remove | fsnotify.Rename) {
		return
	}
	path := filepath.Clean(event.Name)
	if w.dirs[path] != nil {
		if example := w.drop(path); example != "" {
			w.note(example)
		}
	} else if parent := w.dirs[filepath.Dir(path)]; parent != nil && w.selects(path, pattern.matches) {
		w.note(path)
	}
}

// handleWrite handles the part of an event that adds or alters something.
func (w *watch) handleWrite(event fsnotify.Event) {
	path := filepath.Clean(event.Name)
	parent := w.dirs[filepath.Dir(path)]
	if parent == nil {
		// With no parent to tell of its return, a lost top needs a new one further up.
		if event.Has(fsnotify.Remove|fsnotify.Rename) && w.selects(path, pattern.reaches) {
			w.anchor(w.note)
		}
		return
	}
	isFile := w.selects(path, pattern.matches)
	isTree := event.Has(fsnotify.Create|fsnotify.Chmod) && w.selects(path, pattern.reaches)
	if !isFile && !isTree {
		return
	}
	// What is gone already has another event on its way.
	info, err := os.Lstat(path)
	switch {
	case err != nil:
	case info.IsDir():
		if isTree {
			w.scan(path, w.note)
		}
	case isFile && (event.Has(fsnotify.Create|fsnotify.Write) || event.Has(fsnotify.Chmod) && touched(info)):
		parent.example = path
		w.note(path)
	}
}

// touched tells touch(1) from a change of mode, owner or link count, which
// raise the same event but leave the time of modification behind.
func touched(info fs.FileInfo) bool { return info.ModTime().Equal(changeTime(info)) }

func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// catchUp finds the changes whose events were lost.
func (w *watch) catchUp() {
	w.reportOnce(errOverflow)
	settled := time.Now().Add(-time.Since(w.settled)) // the clock may have been set back since
	w.anchor(func(file string) {
		if info, err := os.Lstat(file); err == nil && changeTime(info).After(settled) {
			w.note(file)
		}
	})
}

// note starts the quiet period afresh. A file that exists is the better one to
// name: the other kind is often an editor's scratch copy.
func (w *watch) note(file string) {
	if w.writtenSteadily(file) {
		return
	}
	w.handlers.Noticed(file)
	if w.pending == "" {
		w.pending = file
	} else if _, err := os.Lstat(file); err == nil {
		w.pending = file
	}
	w.due = time.Now().Add(w.debounce)
	if w.timer == nil {
		w.timer = time.AfterFunc(w.debounce, w.fire)
	} else {
		w.timer.Reset(w.debounce)
	}
}

func (w *watch) fire() {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	// A change or a stop may have come while this waited for the lock.
	if w.pending == "" || time.Now().Before(w.due) {
		return
	}
	go w.handlers.Changed(w.pending, w.due.Add(-w.debounce))
	w.pending = ""
	w.settled = time.Now()
	maps.DeleteFunc(w.streaks, func(_ string, s *streak) bool { return s.timer == nil })
}

// reportOnce reports each cause once, however many directories it hits.
func (w *watch) reportOnce(err error) {
	if err == nil {
		return
	}
	cause := err
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	if !w.reported[cause] {
		w.reported[cause] = true
		go w.handlers.Trouble(err)
	}
}
