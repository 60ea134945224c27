// Package relay carries the output of runs from their streams to the journal.
//
// Nothing that matters lives in its memory. systemd's file descriptor store
// keeps each FIFO open, splice(2) moves bytes from there to a spool file in one
// step, and a batch is written down in the stream's progress file before it is
// sent and struck off once journald has dealt with it. So the relay may be
// killed at any instant: the next one sends that batch again under the same
// line numbers, and readers drop the repeat.
//
// A spool holds at most 32 MiB, after which the writer waits. When the file
// system is full, output passes through memory, and what a crash loses there is
// announced.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"kranz/journalread"
	"kranz/units/stream"
)

// Options configures a Relay. The callbacks of one stream are called one at a
// time, and hold up only that stream. They may call Sync.
type Options struct {
	Journal journalread.Journal
	// BudgetFile is shared by all of the user's relays. It is made if missing.
	BudgetFile string
	// OnLine, if set, is asked for a watcher whenever a stream is attached, and
	// may return nil. The watcher sees each raw line of stdout and stderr until it
	// returns false. It sees an unterminated line when that goes idle and again
	// when it is complete. After a crash it may see lines again, among them always
	// the one for which an earlier watcher returned false.
	OnLine func(origin journalread.Origin) func(text string) (more bool)
	// OnEnd, if set, is called at least once per run, when its end entry is readable.
	OnEnd func(origin journalread.Origin, totals stream.Totals)
}

// Relay serves the streams of one runtime.
type Relay struct {
	options Options
	budget  *budget
	quota   *pipeQuota
	store   *fdStore
	pump    *pump
	// windows lends out the few buffers that all streams share.
	windows chan []byte

	// ctx ends when Close gives up; closing is closed when it begins.
	ctx     context.Context
	abort   context.CancelFunc
	closing chan struct{}
	serving sync.WaitGroup

	mu     sync.Mutex
	runs   map[string]*run
	closed bool
}

// New starts a relay. It takes over the descriptors in LISTEN_FDS, and stores
// new ones through NOTIFY_SOCKET if that is set.
func New(options Options) (*Relay, error) {
	shared, err := openShared(options.BudgetFile)
	if err != nil {
		return nil, fmt.Errorf("cannot open the log budget: %w", err)
	}
	budget, err := mapBudget(shared)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot map the log budget: %w", err), shared.Close())
	}
	pump, err := startPump()
	if err != nil {
		return nil, errors.Join(err, budget.close(), shared.Close())
	}
	r := &Relay{
		options: options, budget: budget, quota: newPipeQuota(shared), store: inheritStore(), pump: pump,
		windows: make(chan []byte, 2), closing: make(chan struct{}), runs: map[string]*run{},
	}
	for range cap(r.windows) {
		r.windows <- make([]byte, windowSize)
	}
	r.ctx, r.abort = context.WithCancel(context.Background())
	return r, nil
}

func openShared(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
}

// Sync attaches the stream in dir if it is new, and has its notes and its end
// picked up. It does not wait for them to be sent. A directory that is gone, or
// is still being made, is no error.
func (r *Relay) Sync(dir string) error {
	dir = filepath.Clean(dir)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return fmt.Errorf("cannot relay %s: %w", dir, fs.ErrClosed)
	}
	if known := r.runs[dir]; known != nil {
		signal(known.urgent)
		return nil
	}
	if transient, err := stream.Sweep(dir); transient {
		return err
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	attached, err := attach(r, dir)
	if err != nil {
		return fmt.Errorf("cannot relay %s: %w", dir, err)
	}
	r.runs[dir] = attached
	r.serving.Go(func() { r.detach(attached, attached.serve()) })
	return nil
}

// detach lets go of a stream, and removes it if nothing more can come.
func (r *Relay) detach(run *run, complete bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if complete {
		// The next relay repeats whichever of these fails.
		_ = r.store.drop(run.dir)
		_ = stream.Remove(run.dir)
	}
	run.close()
	delete(r.runs, run.dir)
}

// Close sends all that has been written so far, and stops. The directories that
// remain are those not yet finished or with live writers; another relay can take
// them up. If ctx ends first, the rest stays in them too.
func (r *Relay) Close(ctx context.Context) error {
	r.mu.Lock()
	again := r.closed
	r.closed = true
	r.mu.Unlock()
	if again {
		return nil
	}
	close(r.closing)
	stop := context.AfterFunc(ctx, r.abort)
	r.serving.Wait()
	var err error
	if !stop() {
		err = fmt.Errorf("cannot send the last output to the journal: %w", context.Cause(ctx))
	}
	r.abort()
	r.store.close()
	return errors.Join(err, r.pump.close(), r.budget.close(), r.quota.file.Close())
}

// signal wakes whoever waits on a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
