package journalread

import (
	"context"
	"errors"
	"sync"
)

// part is one of the two journals that a Journal stands for.
type part int

const (
	mainPart part = iota
	overflowPart
)

// lookahead is how many entries of one journal may wait for their turn.
const lookahead = 32

// parts returns the journals, by part.
func (j Journal) parts() []Journal {
	main := Journal{Dir: j.Dir, Socket: j.Socket}
	if j.OverflowDir == "" {
		return []Journal{main}
	}
	return []Journal{main, j.Overflow()}
}

// presentParts is parts without an overflow journal that was never needed.
func (j Journal) presentParts() []Journal {
	parts := j.parts()
	if len(parts) > 1 && parts[overflowPart].absent() {
		return parts[:overflowPart]
	}
	return parts
}

// merging describes one pass over both journals.
type merging struct {
	reverse bool
	// args returns the journalctl arguments for one journal.
	args func(p part, journal Journal) []string
	// admit, if set, sees each entry when it is the next of its journal, and says
	// whether to visit it. With errEnough it ends the pass over that journal.
	admit func(e *entry) (bool, error)
	// visit sees the entries in order. With errEnough it ends the whole pass.
	visit func(e *entry) error
}

// source is the entries of one journal on their way to be merged.
type source struct {
	entries chan *entry
	// err is set when entries is closed.
	err error
	// head is the next entry that was admitted, or nil at the end.
	head *entry
}

// merge reads both journals as one. It calls m's functions on its own goroutine.
func (j Journal) merge(ctx context.Context, m merging) error {
	var scans sync.WaitGroup
	defer scans.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var sources []*source
	for p, journal := range j.presentParts() {
		args := m.args(part(p), journal)
		if m.reverse {
			args = append([]string{"--reverse"}, args...)
		}
		s := &source{entries: make(chan *entry, lookahead)}
		sources = append(sources, s)
		scans.Go(func() {
			defer close(s.entries)
			s.err = journal.scan(ctx, args, func(e *entry, _ bool) error {
				e.part = part(p)
				return sendOn(ctx, s.entries, e)
			})
		})
	}
	for _, s := range sources {
		if err := m.pull(s); err != nil {
			return err
		}
	}
	for {
		var next *source
		for _, s := range sources {
			if s.head != nil && (next == nil || precedes(s.head, next.head) != m.reverse) {
				next = s
			}
		}
		if next == nil {
			return nil
		}
		err := m.visit(next.head)
		if err == nil {
			err = m.pull(next)
		}
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// first returns the entry that a pass would visit first, or nil.
func (j Journal) first(ctx context.Context, m merging) (found *entry, err error) {
	m.visit = func(e *entry) error {
		found = e
		return errEnough
	}
	err = j.merge(ctx, m)
	return found, err
}

// pull moves a source's head on.
func (m merging) pull(s *source) error {
	s.head = nil
	for e := range s.entries {
		admitted, err := true, error(nil)
		if m.admit != nil {
			admitted, err = m.admit(e)
		}
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
		if admitted {
			s.head = e
			return nil
		}
	}
	return s.err
}

// precedes orders entries of different journals. A sender awaits one journald
// before it turns to the other, so times agree with a run's numbers unless the
// clock was set back.
func precedes(a, b *entry) bool {
	if a.runID == b.runID && a.valid() && b.valid() && a.first != b.first {
		return a.first < b.first
	}
	return a.at.time < b.at.time
}

func sendOn[T any](ctx context.Context, c chan<- T, value T) error {
	select {
	case c <- value:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
