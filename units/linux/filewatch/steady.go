package filewatch

import "time"

// steadyAfter is how long a file must keep changing to count as one that is written all the time, such as a log.
const steadyAfter = time.Second

// streak is the changes to one file that have followed each other within the debounce.
type streak struct {
	first, last time.Time
	// timer is set once the file is written steadily.
	timer *time.Timer
}

// writtenSteadily notes a change to a file, and reports whether it must not hold up the
// report of other changes. Such a file is reported by itself, once it has gone quiet.
func (w *watch) writtenSteadily(file string) bool {
	now := time.Now()
	s := w.streaks[file]
	if s == nil || s.timer == nil && now.Sub(s.last) > w.debounce {
		s = &streak{first: now}
		w.streaks[file] = s
	}
	s.last = now
	switch {
	case s.timer != nil:
		s.timer.Reset(w.debounce)
	case now.Sub(s.first) < max(steadyAfter, 2*w.debounce):
		return false
	default:
		s.timer = time.AfterFunc(w.debounce, func() { w.wentQuiet(file, s) })
		w.withdraw(file)
	}
	return true
}

// withdraw leaves pending only what other files have changed.
func (w *watch) withdraw(file string) {
	if w.pending != file {
		return
	}
	w.pending = ""
	for other, s := range w.streaks {
		if s.timer == nil {
			w.pending = other
		}
	}
	if w.pending == "" {
		w.handlers.Withdrawn()
	}
}

func (w *watch) wentQuiet(file string, s *streak) {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	// A change or a stop may have come while this waited for the lock.
	if w.streaks[file] == s && time.Since(s.last) >= w.debounce {
		delete(w.streaks, file)
		go w.handlers.Changed(file, s.last)
	}
}
