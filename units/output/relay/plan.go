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

// plan chooses the next batch, or says why there is none.
func (r *run) plan(window []byte, extents [2]extent) (*pendingBatch, outcome, error) {
	switch {
	case r.NoticeDue:
		return &pendingBatch{Kind: kindNotice}, outcome{}, nil
	case r.Stage == finished && !r.LossDue:
		return &pendingBatch{Kind: kindEnd}, outcome{}, nil
	}
	record, recordEnd, err := r.nextNote(window)
	if err != nil {
		return nil, outcome{}, err
	}
	noted := recordEnd > r.Noted
	// A loss takes its turn like a note, and like the end it cuts a line short.
	lossNext := r.LossDue && (!noted || record.End || record.After[0] > r.LossAfter[0] || record.After[1] > r.LossAfter[1])
	last := record.End && !lossNext
	if lossNext {
		record, noted = stream.Record{After: r.LossAfter, End: true}, true
	}

	idle := outcome{idle: true, drained: true}
	order := []kind{kindStdout, kindStderr}
	if extents[kindStderr].waiting.Before(extents[kindStdout].waiting) {
		order = []kind{kindStderr, kindStdout}
	}
	for _, i := range order {
		var held incompleteEnd
		if !extents[i].ended && !last {
			if held, err = r.findIncompleteEnd(i, extents[i], window); err != nil {
				return nil, outcome{}, err
			}
		}
		// Output is sent up to limit. If flush is set, no more of a line will follow.
		limit, wait := extents[i].size, extents[i].idleIn()
		flush := wait == 0 && held.wait == 0
		if noted {
			limit, flush = record.After[i], record.End || flush && record.After[i] == limit
		} else if r.closeAt != nil {
			limit, flush = r.closeAt[i], r.closeAt[i] >= limit
		}
		if limit > extents[i].size {
			if r.spools[i].written() > extents[i].size {
				idle, flush = outcome{wait: minRetry / 10}, false
			} else if !r.Totals.Lost && recordEnd <= r.inheritedNotes {
				// The note counted bytes that went down with the FIFO. A later note has
				// only counted some twice, as they moved to memory.
				r.noteLoss([2]int64{extents[0].size, extents[1].size})
				return nil, outcome{}, nil
			}
		}
		data, err := r.spools[i].read(window, r.Sent[i], min(limit, extents[i].size-held.length))
		if err != nil {
			return nil, outcome{}, err
		}
		if n := lateNewline(data); n > 0 && r.Unterminated[i] {
			r.Unterminated[i] = false
			r.consume(i, r.Sent[i]+int64(n))
			return nil, outcome{}, r.checkpoint()
		}
		if n, split := cut(data, flush); n > 0 {
			if split {
				n = r.splitPoint(data[:n])
			}
			return &pendingBatch{Kind: i, To: r.Sent[i] + int64(n), Split: split}, outcome{}, nil
		}
		// The watcher is due when the line goes idle, even if the line is held for longer.
		wait = cmp.Or(wait, held.wait)
		if (len(data) > 0 || held.length > 0) && wait > 0 && idle.idle && (idle.wait == 0 || wait < idle.wait) {
			idle.wait = wait
		}
		idle.drained = idle.drained && extents[i].ended && r.Sent[i] == extents[i].size
	}
	switch {
	case !idle.idle || !noted:
		return nil, idle, nil
	case lossNext:
		return &pendingBatch{Kind: kindLoss}, outcome{}, nil
	case len(record.Text) > 0:
		return &pendingBatch{Kind: kindNote, To: recordEnd}, outcome{}, nil
	}
	r.passNote(record, recordEnd)
	return nil, outcome{}, r.checkpoint()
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

// nextNote returns the first record not yet passed and the offset of its end,
// which is Noted if there is none. A damaged record or a second end is empty.
func (r *run) nextNote(window []byte) (stream.Record, int64, error) {
	n, err := r.notes.ReadAt(window, r.Noted)
	if err != nil && err != io.EOF {
		return stream.Record{}, 0, err
	}
	data := bytes.TrimLeft(window[:n], "\n")
	line, rest, whole := bytes.Cut(data, []byte{'\n'})
	if !whole && n < len(window) {
		return stream.Record{}, r.Noted + int64(n-len(data)), nil
	}
	var record stream.Record
	if json.Unmarshal(line, &record) != nil || record.End && r.Stage != running {
		record = stream.Record{}
	}
	return record, r.Noted + int64(n-len(rest)), nil
}

// content is what a batch is made of.
type content struct {
	// text is masked, and has no final newline.
	text []byte
	// terminated says that output had one.
	terminated bool
	// record is set for a note.
	record stream.Record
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
		c.record, _, err = r.nextNote(window[:windowSize])
		c.text = []byte(r.masker.Mask(string(c.record.Text)))
		c.levels = noteLevels(c)
	case kindLoss:
		c.text = []byte(lossText)
		c.levels = c.levels.Add(diagnose.Warn, false)
	case kindNotice:
		c.text = r.relay.overflowNotice()
	}
	return c, err
}
