package relay

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"kranz/journalread"
	"kranz/translate/config"
	"kranz/units/output/stream"
)

const (
	// Steps that fail, as they do while journald is away, are tried again at
	// growing intervals.
	minRetry = 10 * time.Millisecond
	maxRetry = time.Second
	// journalPatience is how long journald may take over a batch before that counts as a failure.
	journalPatience = 3 * time.Second
)

// run serves one stream. Once attached, it belongs to the goroutine in serve.
type run struct {
	relay               *Relay
	dir                 string
	origin              journalread.Origin
	notes, progressFile *os.File
	spools              [2]*spool
	progress
	// inheritedNotes is the size that the notes had when this relay took hold of the FIFOs.
	inheritedNotes int64
	// unfinished is set until Stage is ended. Other goroutines read it.
	unfinished atomic.Bool
	// changed tells of output, and urgent of a Sync.
	changed, urgent chan struct{}

	watcher watcher
	// onOutput is what Options.OnOutput returned.
	onOutput OutputWatcher
	// masker is nil while the run has no secrets.
	masker         *config.Masker
	secretsVersion int64
	// closeAt, once the relay is closing, is how much of each source to send.
	closeAt *[2]int64
}

// outcome is what a step leaves to do. The zero value asks for the next step.
type outcome struct {
	// idle is set when all that can be sent for now is sent.
	idle bool
	// wait, if not 0, is when to go on. Output cuts it short only if idle is set.
	wait time.Duration
	// drained is set with idle if the FIFOs have no writers.
	drained bool
	// refused says that the budget is spent. A flood, which must wait for longer than others, does not say so.
	refused bool
}

// serve forwards the stream until it is complete, which it reports, or until
// the relay closes.
func (r *run) serve() (complete bool) {
	defer r.leave()
	defer r.reportAttempt(nil)
	r.startWatching()
	if r.relay.options.OnOutput != nil {
		r.onOutput = r.relay.options.OnOutput(r.origin)
	}
	closing, retry := r.relay.closing, minRetry
	for r.relay.ctx.Err() == nil {
		select {
		case <-closing:
			closing, r.closeAt = nil, &[2]int64{r.spools[0].written(), r.spools[1].written()}
		default:
		}
		next, err := r.step()
		r.reportAttempt(err)
		if err != nil {
			next, retry = outcome{wait: retry}, min(2*retry, maxRetry)
		} else {
			retry = minRetry
		}
		complete = next.drained && r.Stage == ended
		if complete || next.idle && r.closeAt != nil {
			return complete
		}
		r.await(next, closing)
	}
	return false
}

func (r *run) await(next outcome, closing <-chan struct{}) {
	if !next.idle && next.wait == 0 {
		return
	}
	if next.refused {
		// Only the first in line watches the clock, so the streams together wake once for each entry that comes free.
		r.relay.refused <- struct{}{}
		defer func() { <-r.relay.refused }()
	}
	var changed <-chan struct{}
	if next.idle {
		changed = r.changed
	}
	var timeout <-chan time.Time
	if next.wait > 0 {
		timeout = time.After(next.wait)
	}
	select {
	case <-changed:
	case <-timeout:
	case <-r.urgent:
	case <-closing:
	case <-r.relay.ctx.Done():
	}
}

// step sends at most one batch.
func (r *run) step() (outcome, error) {
	// The spools are measured before the notes are read, so that no output can
	// overtake a note that was made before it.
	extents := [2]extent{r.spools[0].refresh(), r.spools[1].refresh()}
	if err := r.refreshSecrets(); err != nil {
		return outcome{}, err
	}
	if err := r.watch(extents); err != nil {
		return outcome{}, err
	}
	if r.Stage == onEndDue {
		if r.relay.options.OnEnd != nil {
			r.relay.options.OnEnd(r.origin, r.Totals)
		}
		if err := r.relay.ctx.Err(); err != nil {
			return outcome{}, err // OnEnd may have given up
		}
		r.Stage = ended
		r.unfinished.Store(false)
		return outcome{}, r.checkpoint()
	}

	overflow := r.overflows(false)
	windows := r.relay.mainWindows
	if overflow {
		windows = r.relay.overflowWindows
	}
	window := <-windows
	defer func() { windows <- window }()
	if size := windowSize + 2*r.masker.Reach(); len(window) < size {
		window = make([]byte, size)
	}
	if r.Pending.Began == 0 {
		batch, next, err := r.advance(window[:windowSize], extents)
		if batch == nil || err != nil {
			return next, err
		}
		r.Pending = *batch
		r.Pending.Began = time.Now().UnixMicro()
	}
	c, err := r.pendingContent(window, extents)
	if err != nil {
		return outcome{}, err
	}
	if !r.Pending.Kind.isOutput() {
		overflow = r.overflows(true)
	}
	if overflow && r.Pending.Kind == kindOverflowNotice {
		// A crash loop has used up the allowance for notes too.
		r.markSent(c, overflow)
		return outcome{}, r.checkpoint()
	}
	return r.send(c, overflow)
}

// send delivers the pending batch to one of the journals and marks it as sent.
func (r *run) send(c content, overflow bool) (outcome, error) {
	pending := r.Pending
	batch := journalread.Batch{
		Source: pending.source(), Sequence: r.Numbered + 1, Text: c.text, Levels: c.levels, Mark: pending.mark(),
		Began: time.UnixMicro(pending.Began), Previous: time.UnixMicro(r.Previous), LastIndexed: r.LastIndexed,
		Moves: int(r.Moves), Moved: r.moves(pending.Kind, overflow),
	}
	if batch.Moved {
		batch.Moves++
	}
	r.Pending.Lines = int64(batch.Lines())
	wanted := demand{lines: max(int(r.Pending.Lines), 1), parts: batch.Parts(), bytes: len(batch.Text)}
	grant, refund := r.relay.take(wanted, overflow)
	if !grant.allowed && !overflow && wanted.isBulk() && pending.Kind.isOutput() && r.relay.hasOverflow() {
		// Floods have used up the main journal's entries, and need not wait for more.
		r.relay.shared.allowances.exhaust(r.origin)
		return outcome{}, nil
	}
	if !grant.allowed {
		return outcome{wait: grant.pause, refused: !wanted.isBulk()}, nil
	}
	var sender *journalread.Sender
	err := r.save(r.progressFile)
	if err == nil {
		sender, err = r.relay.dial(overflow)
	}
	if err != nil {
		refund()
		return outcome{}, err
	}
	defer func() { _ = sender.Close() }()
	batch.Packed = grant.packed
	batch.Parted = grant.parted
	if !overflow {
		r.relay.shared.allowances.charge(r.origin, batch.Cost())
	}
	answered := r.reportSilence()
	err = sender.Send(r.relay.ctx, r.origin, batch)
	answered()
	if err != nil {
		return outcome{}, err
	}
	if overflow {
		r.relay.countOverflow(batch.Cost())
	}
	r.LastIndexed = batch.LastIndexedAfter()
	r.markSent(c, overflow)
	if !r.worthGathering(pending) {
		grant.pause = 0
	}
	err = r.checkpoint()
	if r.relay.options.OnStored != nil {
		r.relay.options.OnStored()
	}
	return outcome{wait: grant.pause}, err
}

func (r *run) reportAttempt(err error) {
	if r.relay.options.OnAttempt != nil {
		r.relay.options.OnAttempt(r.dir, err)
	}
}

// reportSilence reports a journald that takes a batch and never deals with it, unless answered is called in time.
func (r *run) reportSilence() (answered func()) {
	reported := make(chan struct{})
	timer := time.AfterFunc(journalPatience, func() {
		r.reportAttempt(errors.New("journald does not answer"))
		close(reported)
	})
	return func() {
		if !timer.Stop() {
			<-reported
		}
	}
}

// moves reports whether a batch takes the run to the other journal.
func (r *run) moves(k kind, overflow bool) bool {
	return k != kindOverflowNotice && overflow != r.InOverflow
}

// markSent adds the pending batch to the progress, so that it is not sent again.
func (r *run) markSent(c content, overflow bool) {
	sent := r.Pending
	r.Pending = pendingBatch{}
	r.Numbered += uint64(sent.Lines)
	if sent.Lines > 0 {
		r.Previous = sent.Began
	}
	if r.moves(sent.Kind, overflow) {
		r.Moves++
		r.InOverflow = overflow
	}
	switch i := sent.Kind; i {
	case kindStdout, kindStderr:
		r.Totals.Lines += sent.Lines
		r.Classifiers[i] = c.classifier
		errors := c.levels.Errors()
		if r.onOutput != nil {
			errors -= r.onOutput(stream.Sources()[i], c.text, c.levels)
		}
		if errors > 0 {
			r.Errors += int64(errors)
			r.LastErrorAt = time.Now().UnixMicro()
		}
		r.Unterminated[i] = !sent.Split && !c.terminated
		r.consume(i, sent.To)
		// The notice follows the batch, so that a reader who finds it knows that there was one.
		r.NoticeDue = overflow && !r.OutputInOverflow
		r.OutputInOverflow = overflow
	case kindNote:
		r.passNote(c.note, sent.To)
	case kindLoss:
		r.LossDue = false
	case kindEnd:
		r.Stage = onEndDue
	case kindOverflowNotice:
		r.NoticeDue = false
	}
}

func (r *run) consume(i kind, to int64) {
	r.Totals.Bytes += to - r.Sent[i]
	r.Sent[i] = to
	r.spools[i].served(to)
}

func (r *run) passNote(note stream.NoteEntry, to int64) {
	r.Noted = to
	if note.End && r.Stage == running {
		r.Stage = endEntryDue
	}
}

// worthGathering reports whether a pause would make the next batch fuller, and
// keeps no one waiting for a note or the end.
func (r *run) worthGathering(sent pendingBatch) bool {
	if !sent.Kind.isOutput() || r.closeAt != nil {
		return false
	}
	for i, s := range r.spools {
		if s.written()-r.Sent[i] >= windowSize {
			return false
		}
	}
	notes, err := r.notes.Stat()
	return err == nil && notes.Size() <= r.Noted
}

// checkpoint saves the progress, and then frees what that makes needless.
func (r *run) checkpoint() error {
	if r.watcher.see == nil {
		r.Watched = r.Sent
	}
	if err := r.save(r.progressFile); err != nil {
		return err
	}
	for i, s := range r.spools {
		s.release(min(r.Sent[i], r.Watched[i]), r.masker.Reach())
	}
	return nil
}
