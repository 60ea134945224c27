package journalread

import (
	"context"
	"errors"
	"time"
)

// ErrEnded, as the cause of its context's cancellation, tells Follow that no
// more will be written. Follow then delivers the rest and returns nil.
var ErrEnded = errors.New("the output has ended")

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
	if err := f.flush(); err != nil {
		return err
	}
	if err := f.follow(ctx); !errors.Is(err, ErrEnded) {
		return err
	}
	if err := r.readOn(finite, f.caughtUp, f.add); err != nil || len(f.batch) == 0 {
		return err
	}
	return f.flush()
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

// follow keeps a journalctl running from the newest entry seen.
func (f *follower) follow(ctx context.Context) error {
	// At the growing end journalctl is only exact with a single term.
	terms := f.atMost(1)
	if len(terms) == 0 {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	for failures := 0; ; {
		began := time.Now()
		args := append(f.seek(f.caughtUp), "--follow", "--lines=all")
		err := f.journal.scan(ctx, append(args, f.journal.anyOf(terms)...), f.visit)
		if _, ours := errors.AsType[*readError](err); err != nil && !ours {
			return err
		}
		if failures++; err == nil || time.Since(began) > time.Second {
			failures = 0
		}
		if failures == maxFailures {
			return err
		}
		if !sleep(ctx, 200*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
}

func (f *follower) visit(e *entry, drained bool) error {
	if err := f.advance(e, f.add); err != nil {
		return err
	}
	if len(f.batch) >= maxBatch || drained && len(f.batch) > 0 {
		return f.flush()
	}
	return nil
}
