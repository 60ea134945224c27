package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"unicode/utf8"

	"kranz/journalread"
	"kranz/units/output/diagnose"
	"kranz/units/output/stream"
)

const lossText = "Output may be missing around here: the log relay was interrupted and could not keep it"

// advance chooses the next batch. With none it says how long to wait, which is not at all
// if it has passed over something that needs no entry.
func (r *run) advance(window []byte, extents [2]extent) (*pendingBatch, outcome, error) {
	switch {
	case r.NoticeDue:
		return &pendingBatch{Kind: kindOverflowNotice}, outcome{}, nil
	case r.Stage == endEntryDue && !r.LossDue:
		return &pendingBatch{Kind: kindEnd}, outcome{}, nil
	}
	note, err := r.nextInterruption(window)
	if err != nil {
		return nil, outcome{}, err
	}

	sources := []kind{kindStdout, kindStderr}
	if extents[kindStderr].waiting.Before(extents[kindStdout].waiting) {
		sources = []kind{kindStderr, kindStdout}
	}
	rest := outcome{idle: true, drained: true}
	for _, source := range sources {
		batch, next, err := r.advanceOutput(source, note, window, extents)
		if next == (outcome{}) {
			return batch, next, err
		}
		rest = rest.and(next)
	}

	switch {
	case !rest.idle || !note.exists:
		return nil, rest, nil
	case note.isLoss:
		return &pendingBatch{Kind: kindLoss}, outcome{}, nil
	case len(note.Text) > 0:
		return &pendingBatch{Kind: kindNote, To: note.offset}, outcome{}, nil
	}
	r.passNote(note.NoteEntry, note.offset)
	return nil, outcome{}, r.checkpoint()
}

// interruption is the next note or announcement of a loss. The output that came before it is sent first.
type interruption struct {
	stream.NoteEntry
	exists, isLoss bool
	// offset is where the next note ends in the file of notes.
	offset int64
}

func (r *run) nextInterruption(window []byte) (interruption, error) {
	entry, offset, err := r.nextNote(window)
	next := interruption{NoteEntry: entry, exists: offset > r.Noted, offset: offset}
	if r.LossDue && (!next.exists || entry.End || entry.After[0] > r.LossAfter[0] || entry.After[1] > r.LossAfter[1]) {
		// Like the end, a loss cuts a line short.
		next = interruption{NoteEntry: stream.NoteEntry{After: r.LossAfter, End: true}, exists: true, isLoss: true, offset: offset}
	}
	return next, err
}

// advanceOutput is advance for what one source has before an interruption.
func (r *run) advanceOutput(source kind, note interruption, window []byte, extents [2]extent) (_ *pendingBatch, _ outcome, err error) {
	spooled := extents[source]
	var held incompleteEnd
	if !spooled.ended && (!note.End || note.isLoss) {
		if held, err = r.findIncompleteEnd(source, spooled, window); err != nil {
			return nil, outcome{}, err
		}
	}

	// Output is sent up to limit. If flush is set, no more of a line will follow.
	limit, wait := spooled.size, spooled.idleIn()
	flush := wait == 0 && held.wait == 0
	if note.exists {
		flush = note.End || flush && note.After[source] == limit
		limit = note.After[source]
	} else if r.closeAt != nil {
		flush = r.closeAt[source] >= limit
		limit = r.closeAt[source]
	}
	moreComing := limit > spooled.size && r.spools[source].written() > spooled.size
	if limit > spooled.size && !moreComing && !r.Totals.Lost && note.offset <= r.inheritedNotes {
		// The note counted bytes that went down with the FIFO. A later note has
		// only counted some twice, as they moved to memory.
		r.noteLoss([2]int64{extents[0].size, extents[1].size})
		return nil, outcome{}, nil
	}

	data, err := r.spools[source].read(window, r.Sent[source], min(limit, spooled.size-held.length))
	if err != nil {
		return nil, outcome{}, err
	}
	if n := lateNewline(data); n > 0 && r.Unterminated[source] {
		r.Unterminated[source] = false
		r.consume(source, r.Sent[source]+int64(n))
		return nil, outcome{}, r.checkpoint()
	}
	if n, split := cut(data, flush && !moreComing); n > 0 {
		if split {
			n = r.splitPoint(data[:n])
		}
		return &pendingBatch{Kind: source, To: r.Sent[source] + int64(n), Split: split}, outcome{}, nil
	}

	if moreComing {
		return nil, outcome{wait: minRetry / 10}, nil
	}
	rest := outcome{idle: true, drained: spooled.ended && r.Sent[source] == spooled.size}
	if len(data) > 0 || held.length > 0 {
		// The watcher is due when the line goes idle, even if the line is held for longer.
		rest.wait = cmp.Or(wait, held.wait)
	}
	return nil, rest, nil
}

// and joins the outcomes of two sources, neither of which has anything to send now.
func (o outcome) and(other outcome) outcome {
	switch {
	case !o.idle:
		return o
	case !other.idle:
		return other
	}
	sooner := min(cmp.Or(o.wait, other.wait), cmp.Or(other.wait, o.wait))
	return outcome{idle: true, drained: o.drained && other.drained, wait: sooner}
}

// cut returns how much of data, at most a window, can be sent now: its whole
// lines, else the first part of an overlong one, else with flush the rest.
func cut(data []byte, flush bool) (n int, split bool) {
	if n := bytes.LastIndexByte(data, '\n') + 1; n > 0 {
		return n, false
	}
	if len(data) > journalread.MaxLine {
		for n := journalread.MaxLine; n > journalread.MaxLine-utf8.UTFMax; n-- {
			if utf8.RuneStart(data[n]) {
				return n, true
			}
		}
		return journalread.MaxLine, true
	}
	if flush {
		return len(data), false
	}
	return 0, false
}

// lateNewline measures a line ending at the start of data. After a line that
// went out unterminated, it is no empty line.
func lateNewline(data []byte) int {
	for _, ending := range []string{"\n", "\r\n"} {
		if bytes.HasPrefix(data, []byte(ending)) {
			return len(ending)
		}
	}
	return 0
}

// nextNote returns the first note not yet passed and the offset of its end,
// which is Noted if there is none. A damaged note or a second end is empty.
func (r *run) nextNote(window []byte) (stream.NoteEntry, int64, error) {
	n, err := r.notes.ReadAt(window, r.Noted)
	if err != nil && err != io.EOF {
		return stream.NoteEntry{}, 0, err
	}
	data := bytes.TrimLeft(window[:n], "\n")
	line, rest, whole := bytes.Cut(data, []byte{'\n'})
	if !whole && n < len(window) {
		return stream.NoteEntry{}, r.Noted + int64(n-len(data)), nil
	}
	var note stream.NoteEntry
	if json.Unmarshal(line, &note) != nil || note.End && r.Stage != running {
		note = stream.NoteEntry{}
	}
	return note, r.Noted + int64(n-len(rest)), nil
}

// content is what a batch is made of.
type content struct {
	// text is masked, and has no final newline.
	text []byte
	// terminated says that output had one.
	terminated bool
	// note is set for kindNote.
	note stream.NoteEntry
	classified
}

// pendingContent reads the pending batch.
func (r *run) pendingContent(window []byte, extents [2]extent) (c content, err error) {
	switch i := r.Pending.Kind; i {
	case kindStdout, kindStderr:
		c.text, err = r.readMasked(i, r.Sent[i], r.Pending.To, extents[i].size, window)
		c.text, c.terminated = bytes.CutSuffix(c.text, []byte{'\n'})
		c.classified = classify(r.Classifiers[i], c.text, r.Pending.Split)
	case kindNote:
		c.note, _, err = r.nextNote(window[:windowSize])
		c.text = []byte(r.masker.Mask(string(c.note.Text)))
		c.levels = noteLevels(c)
	case kindLoss:
		c.text = []byte(lossText)
		c.levels = c.levels.Add(diagnose.Warn, false)
	case kindOverflowNotice:
		c.text = r.relay.overflowNotice()
	}
	return c, err
}
