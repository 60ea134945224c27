package fault

import (
	"slices"
	"sync"
)

// Warn takes the warnings of one call. A warning may come with a result, with an
// error or in the midst of a stream, so none of those carries it.
type Warn func(Text)

// Printf words a warning as Textf does.
func (w Warn) Printf(format string, args ...any) { w(Textf(format, args...)) }

// Print passes on a warning that names no next step.
func (w Warn) Print(message string) { w(Literal(message)) }

// Discard is the Warn of a call whose warnings nobody would read.
func Discard(Text) {}

// Warnings collects what one call warns of, from any of its goroutines. The zero value is ready.
type Warnings struct {
	mu   sync.Mutex
	list []Text
}

// Add is a Warn. It drops a repeat.
func (w *Warnings) Add(text Text) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.ContainsFunc(w.list, func(t Text) bool { return t.String() == text.String() }) {
		w.list = append(w.list, text)
	}
}

// Take returns the warnings so far, and forgets them.
func (w *Warnings) Take() []Text {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := w.list
	w.list = nil
	return list
}
