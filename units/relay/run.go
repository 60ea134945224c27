package relay

import (
	"os"
	"time"

	"kranz/journalread"
	"kranz/units/stream"
)

const (
	// Steps that fail, as they do while journald is away, are tried again at
	// growing intervals.
	minRetry = 10 * time.Millisecond
	maxRetry = time.Second
)

// run serves one stream. Once attached, it belongs to the goroutine in serve.
type run struct {
	relay               *Relay
	dir                 string
	origin              journalread.Origin
	notes, progressFile *os.File
	spools              [2]*spool
	progress
	// changed tells of output, and urgent of a Sync.
	changed, urgent chan struct{}

	watcher watcher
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
}

// serve forwards the stream until it is complete, which it reports, or until
// the relay closes.
func (r *run) serve() (complete bool) {
	r.startWatching()
	closing, retry := r.relay.closing, minRetry
	for r.relay.ctx.Err() == nil {
		select {
		case <-closing:
			closing, r.closeAt = nil, &[2]int64{r.spools[0].written(), r.spools[1].written()}
		default:
		}
		next, err := r.step()
		if err != nil {
			next, retry = outcome{wait: retry}, min(2*retry, maxRetry)
		} else {
			retry = minRetry
		}
		complete = next.drained && r.Stage == ended
		if complete || next.idle && r.closeAt != nil {
			r.Emptied = next.drained
			// If this fails, the next relay only warns of a loss in vain.
			_ = r.save(r.progressFile)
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
	if err := r.watch(extents); err != nil {
		return outcome{}, err
	}
	if r.Stage == marked {
		if r.relay.options.OnEnd != nil {
			r.relay.options.OnEnd(r.origin, r.Totals)
		}
		r.Stage = ended
		return outcome{}, r.checkpoint()
	}

	window := <-r.relay.windows
	defer func() { r.relay.windows <- window }()
	if r.Pending.Began != 0 {
		return r.send(window)
	}
	batch, next, err := r.plan(window, extents)
	if batch == nil || err != nil {
		return next, err
	}
	r.Pending = *batch
	r.Pending.Began = time.Now().UnixMicro()
	return r.send(window)
}

// send delivers the pending batch and strikes it off.
func (r *run) send(window []byte) (outcome, error) {
	pending := r.Pending
	text, record, err := r.content(window)
	if err != nil {
		return outcome{}, err
	}
	batch := journalread.Batch{
		Source: pending.source(), Sequence: r.Numbered + 1, Text: text, Mark: pending.mark(),
		Began: time.UnixMicro(pending.Began), Previous: time.UnixMicro(r.Previous),
	}
	r.Pending.Lines = int64(batch.Lines())
	if err := r.save(r.progressFile); err != nil {
		return outcome{}, err
	}

	// Dial first, so that no budget goes to a journald that is not there.
	sender, err := r.relay.options.Journal.Dial()
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = sender.Close() }()
	grant := r.relay.budget.take(max(batch.Lines(), 1))
	if !grant.allowed {
		return outcome{wait: grant.pause}, nil
	}
	batch.Packed = grant.packed
	if err := sender.Send(r.relay.ctx, r.origin, batch); err != nil {
		return outcome{}, err
	}
	r.strikeOff(len(text), record)
	if !r.worthGathering(pending) {
		grant.pause = 0
	}
	return outcome{wait: grant.pause}, r.checkpoint()
}

// strikeOff accounts for the pending batch, whose text had the given length.
func (r *run) strikeOff(length int, record stream.Record) {
	sent := r.Pending
	r.Pending = intent{}
	r.Numbered += uint64(sent.Lines)
	if sent.Lines > 0 {
		r.Previous = sent.Began
	}
	switch i := sent.Kind; i {
	case kindStdout, kindStderr:
		r.Totals.Lines += sent.Lines
		r.Unterminated[i] = !sent.Split && int64(length) == sent.To-r.Sent[i]
		r.consume(i, sent.To)
	case kindNote:
		r.passNote(record, sent.To)
	case kindLoss:
		r.LossDue = false
	case kindEnd:
		r.Stage = marked
	}
}

func (r *run) consume(i kind, to int64) {
	r.Totals.Bytes += to - r.Sent[i]
	r.Sent[i] = to
	r.spools[i].served(to)
}

func (r *run) passNote(record stream.Record, to int64) {
	if r.Noted = to; record.End && r.Stage == running {
		r.Stage = finished
	}
}

// worthGathering reports whether a pause would make the next batch fuller, and
// keeps no one waiting for a note or the end.
func (r *run) worthGathering(sent intent) bool {
	if sent.Kind > kindStderr || r.closeAt != nil {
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
		s.release(min(r.Sent[i], r.Watched[i]))
	}
	return nil
}
