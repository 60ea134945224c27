package journalread

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrEnded, as the cause of its context's cancellation, tells Follow that no
// more will be written. Follow then delivers the rest and returns nil.
var ErrEnded = errors.New("the output has ended")

// errOutOfOrder asks for a read of both journals, which puts their entries in order.
var errOutOfOrder = errors.New("an entry came before its turn")

const (
	// maxBatch is the number of lines at which a batch goes out even though more
	// are waiting.
	maxBatch = 4096
	// storeDelay bounds the time between an entry's timestamp and its storage.
	storeDelay = 5 * time.Second
	// maxFailures is how often in a row journalctl may end within a second.
	maxFailures = 5
)

// Follow passes the lines that Read would give to emit as one batch, even if
// there are none, and then new lines as they come. emit may keep the batches.
// Follow returns emit's first error, or the cause once ctx ends; see ErrEnded.
func (j Journal) Follow(ctx context.Context, q Query, emit func([]Line) error) error {
	r, err := newReader(j, q)
	if err != nil {
		return err
	}
	// Reads that come to an end by themselves outlast ErrEnded.
	finite, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() {
		if cause := context.Cause(ctx); !errors.Is(cause, ErrEnded) {
			cancel(cause)
		}
	})()

	f := follower{reader: r, emit: emit, caughtUp: max(r.floor, micros(time.Now().Add(-storeDelay)))}
	if err := r.read(finite, f.add); err != nil {
		return err
	}
	if r.index != 0 {
		// From here on every entry is read, so that gaps show.
		r.index = 0
		r.indexUntil = micros(time.Now())
	}
	if err := f.flush(); err != nil {
		return err
	}
	if err := f.follow(ctx); !errors.Is(err, ErrEnded) {
		return err
	}
	return f.catchUp(finite)
}

type follower struct {
	*reader
	emit  func([]Line) error
	batch []Line
	// caughtUp is a time up to which the backlog held every wanted entry.
	caughtUp int64
}

func (f *follower) add(line Line) error {
	f.batch = append(f.batch, line)
	return nil
}

func (f *follower) flush() error {
	batch := f.batch
	f.batch = nil
	return f.emit(batch)
}

// follow delivers entries as they come, until ctx ends.
func (f *follower) follow(ctx context.Context) error {
	for {
		if err := f.followInOrder(ctx); !errors.Is(err, errOutOfOrder) {
			return err
		}
		if err := f.catchUp(ctx); err != nil {
			return err
		}
	}
}

// catchUp delivers all that both journals have by now.
func (f *follower) catchUp(ctx context.Context) error {
	err := f.readOn(ctx, f.caughtUp, f.addAndFlushIfFull)
	if err != nil || len(f.batch) == 0 {
		return err
	}
	return f.flush()
}

func (f *follower) addAndFlushIfFull(line Line) error {
	f.batch = append(f.batch, line)
	if len(f.batch) < maxBatch {
		return nil
	}
	return f.flush()
}

// arrival is an entry from a journalctl that follows, or why there are no more.
type arrival struct {
	*entry
	// drained says that it is the last for now.
	drained bool
	err     error
}

// followInOrder follows both journals until an entry overtakes its run's lines in the other.
func (f *follower) followInOrder(ctx context.Context) error {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	arrivals := make(chan arrival, lookahead)
	// At the growing end journalctl is only exact with a single term.
	if terms := f.atMost(1); len(terms) > 0 {
		for p, journal := range f.journal.parts() {
			from := f.at[p]
			deliver := func(a arrival) error { return sendOn(ctx, arrivals, a) }
			watchers.Go(func() {
				err := f.Feed.view(journal).watch(ctx, from, f.caughtUp, journal.anyOf(terms), func(e *entry, drained bool) error {
					e.part = part(p)
					return deliver(arrival{entry: e, drained: drained})
				})
				_ = deliver(arrival{err: err}) // it fails only when no one is waiting
			})
		}
	}
	stored := make(chan struct{}, 1)
	if f.Feed != nil {
		watchers.Go(func() { f.Feed.wakeReaders(ctx, f.journal, stored) })
	}
	// overdue fires when lines were stored and none has arrived for a while.
	var overdue <-chan time.Time
	for {
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case a := <-arrivals:
			err = f.take(a)
			if overdue != nil {
				overdue = time.After(arrivalTime)
			}
		case <-stored:
			if f.caughtUp > max(f.floor, micros(time.Now())) {
				// The clock was set back, so journalctl may be waiting for a later time than new entries have.
				f.caughtUp = f.floor
				return errOutOfOrder
			}
			if overdue == nil {
				overdue = time.After(arrivalTime)
			}
		case <-overdue:
			overdue = nil
			if f.isBehind() {
				err = f.catchUp(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (f *follower) take(a arrival) error {
	if a.err != nil {
		return a.err
	}
	if f.mayHaveOvertaken(a.entry) {
		return errOutOfOrder
	}
	if err := f.takeNewer(a.entry, f.add); err != nil {
		return err
	}
	if len(f.batch) >= maxBatch || a.drained && len(f.batch) > 0 {
		return f.flush()
	}
	return nil
}

// mayHaveOvertaken reports whether lines are due before an entry that could be on
// their way from the other journal. Each journald tells of news in its own time.
func (f *follower) mayHaveOvertaken(e *entry) bool {
	if _, ok := f.wants(e); !ok || !e.at.after(f.at[e.part]) {
		return false
	}
	next := f.expected(e.runID)
	return e.first > max(next, 1) && (next > 0 || e.previous > f.caughtUp) && len(f.journal.presentParts()) > 1
}

// watch keeps a journalctl following one journal, which may not exist yet, from a
// position and a time on. It returns only an error.
func (j Journal) watch(ctx context.Context, from position, floor int64, matches []string, visit func(e *entry, drained bool) error) error {
	for failures := 0; ; {
		began := time.Now()
		args := append(from.seek(floor), "--follow", "--lines=all")
		if j.Dir != "" {
			// Or it keeps to the last boot that has entries there, and fails if none has.
			args = append(args, "--merge")
		}
		err := j.scan(ctx, append(args, matches...), func(e *entry, drained bool) error {
			from = e.at
			return visit(e, drained)
		})
		if _, ours := errors.AsType[*readError](err); err != nil && !ours {
			return err
		}
		failures++
		if err == nil || time.Since(began) > time.Second {
			failures = 0
		}
		if failures == maxFailures {
			return err
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
