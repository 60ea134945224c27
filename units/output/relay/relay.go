// Package relay carries the output of runs from their streams to the journal.
//
// Nothing that matters lives in its memory. systemd's file descriptor store
// keeps each FIFO open, splice(2) moves bytes from there to a spool file in one
// step, and a batch is written down in the stream's progress file before it is
// sent and marked as sent once journald has dealt with it. So the relay may be
// killed at any instant: the next one sends that batch again under the same
// line numbers, and readers drop the repeat.
//
// A spool holds at most 32 MiB, and all of a user's spools together 64 MiB beyond
// the 256 KiB that each can count on. After that the writer waits. When the file
// system is full, output passes through memory, and what a crash loses there is
// announced at the gap.
//
// # Secrets
//
// What was given to [stream.AddSecrets] is masked, as [config.Masker] describes, in
// output and in notes. A line that is not complete goes out after half a second.
// If it ends in what could be the start of a secret, a character or an escape
// sequence, it waits for three seconds and then goes out without that part, which
// waits for its rest. Only the first three bytes of a secret, and less than half
// of it, are then taken for chance and shown.
//
// # Levels
//
// Each line is stored with the level that [diagnose.Classifier] gives it. The
// classifier's state is saved with the progress, so a trace stays whole across a crash.
//
// # Overflow
//
// Each service or action may put 30 MiB into the main journal at once, and 16 MiB
// an hour, as [journalread.Batch.Cost] counts. Beyond that its output goes to the
// overflow journal until 4 MiB have come back, and one entry for each such run says
// so in the main one. It also goes there if it floods while the main journal's budget of
// entries is spent. Notes and ends have 4 MiB more, and so stay there. The overflow
// journal is kept to 1 GiB by [journalread.Journal.TrimOverflow].
//
// # After the runtime
//
// [Relay.Close] leaves a backlog whole in its stream, and [Drain] finishes it elsewhere.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"kranz/journalread"
	"kranz/units/output/stream"
)

// Options configures a Relay. The callbacks of one stream are called one at a
// time, and hold up only that stream. They may call Sync. One that has to wait does so
// until [Relay.Context] ends, and the next relay then calls it again.
type Options struct {
	// Journal takes all output if it has no overflow journal.
	Journal journalread.Journal
	// StartOverflow, if set, is called whenever the overflow journald is needed and
	// does not answer, perhaps by two streams at once. It returns once that listens.
	// After an error it is called again within a second. Meanwhile only the services
	// that have overflowed wait, until their allowance has come back.
	StartOverflow func(ctx context.Context) error
	// OverflowLimit, if not 0, replaces the cap on the overflow journal's size in bytes.
	OverflowLimit int64
	// BudgetFile is shared by all of the user's relays. It is made if missing.
	BudgetFile string
	// OnLine, if set, is asked for a watcher whenever a stream is attached, and
	// may return nil. The watcher sees each unmasked line of stdout and stderr until it
	// returns false. It sees an unterminated line when that goes idle and again
	// when it is complete. After a crash it may see lines again, among them always
	// the one for which an earlier watcher returned false.
	OnLine func(origin journalread.Origin) func(text string) (more bool)
	// OnOutput, if set, is asked for an OutputWatcher whenever a stream is attached, and may return nil.
	OnOutput func(origin journalread.Origin) OutputWatcher
	// OnAttempt, if set, is told how each step with a stream has gone, also by several streams at once.
	// A step that has failed is tried again. The last call for a stream has no error.
	OnAttempt func(dir string, err error)
	// OnStored, if set, is called whenever more can be read, also by several streams at once.
	OnStored func()
	// OnEnd, if set, is called at least once per run, when its end entry is readable.
	OnEnd func(origin journalread.Origin, totals stream.Totals)
}

// OutputWatcher sees the masked lines of each stored batch of stdout and stderr, and must not keep them.
// It returns how many of the errors that begin there are to be left out of the run's count.
type OutputWatcher = func(source string, text []byte, levels journalread.Levels) (uncounted int)

// Relay serves the streams of one runtime.
type Relay struct {
	options    Options
	shared     *sharedFile
	pipeQuota  *slots
	spoolQuota *slots
	store      *fdStore
	fifoReader *fifoReader
	// These lend out the few buffers that all streams share. Streams that have
	// overflowed have their own, so that their journald cannot hold up the others.
	mainWindows, overflowWindows chan []byte
	// refused has room for one stream, and the others that wait for the budget queue up at it.
	refused chan struct{}
	// overflowed counts the bytes sent to the overflow journal.
	overflowed atomic.Int64
	// draining is set for a Drain, and givingUp when that is out of time.
	draining, givingUp bool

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
	fifoReader, err := startFIFOReader()
	if err != nil {
		return nil, errors.Join(err, shared.close())
	}
	r := &Relay{
		options: options, shared: shared, pipeQuota: newPipeQuota(shared.file), spoolQuota: newSpoolQuota(shared.file),
		store: inheritStore(), fifoReader: fifoReader, mainWindows: newWindows(), overflowWindows: newWindows(),
		refused: make(chan struct{}, 1), closing: make(chan struct{}), runs: map[string]*run{},
	}
	r.ctx, r.abort = context.WithCancel(context.Background())
	return r, nil
}

// Context ends when Close has given up, or is done.
func (r *Relay) Context() context.Context { return r.ctx }

// newWindows returns two buffers, which their first users allocate.
func newWindows() chan []byte {
	windows := make(chan []byte, 2)
	for range cap(windows) {
		windows <- nil
	}
	return windows
}

// Sync attaches the stream in dir if it is new, and has its notes and its end
// picked up. It does not wait for them to be sent. A directory that is gone, or
// is still being made, is no error. After an error, the caller is to try again.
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
		return err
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
// them up. If ctx ends first, the error wraps its cause and the rest stays in them
// too, with all that was in the FIFOs: nothing is lost when the unit then stops.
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
	return errors.Join(err, r.fifoReader.close(), r.shared.close())
}

// signal wakes whoever waits on a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
