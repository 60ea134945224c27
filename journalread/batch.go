package journalread

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"sync"
	"time"

	"kranz/units/output/diagnose"
)

const (
	// maxName keeps the fullest entry within one datagram.
	maxName = 4 << 10

	// MaxText is the most that a batch may hold: MaxLine, and room for masking to lengthen it.
	MaxText = 2 * MaxLine

	// entryOverhead is what an entry takes on disk besides its text: its own fields,
	// the twenty that journald adds, and the indexes of all. That is about 700 bytes
	// in the compact files of systemd 252 and later, and 1,150 in those before.
	entryOverhead = 1 << 10
)

// Batch is a series of lines from one source of one run.
type Batch struct {
	Source string
	// Sequence numbers the first line.
	Sequence uint64
	// Text is the lines joined by newlines, at most MaxText bytes in all.
	Text []byte
	// Levels covers all the lines. With none, they are info.
	Levels Levels
	Mark   Mark
	// Packed puts all lines in one entry or, with Parted, each of the Parts in one.
	Packed, Parted bool
	// Began is when the batch was first about to be sent, and Previous is the
	// same for the batch before it.
	Began, Previous time.Time
	// LastIndexed is of the lines before the batch.
	LastIndexed LastIndexed
	// Moves counts how often the run has changed between the two journals, and
	// Moved says that it does so with this batch.
	Moves int
	Moved bool
}

// Lines counts the lines in the batch.
func (b Batch) Lines() int {
	if b.Mark == MarkEnd || b.Mark == MarkOverflow {
		return 0
	}
	return bytes.Count(b.Text, []byte{'\n'}) + 1
}

// Parts counts the pieces that result from a cut wherever errors start or stop.
func (b Batch) Parts() int { return max(len(b.Levels.parts()), 1) }

// Cost estimates the bytes that the batch takes in a journal's files. It counts on
// no compression, which only long entries get and a copy in syslog does not.
func (b Batch) Cost() int64 {
	size, entries := len(b.Text), 1
	switch {
	case !b.Packed:
		entries = max(b.Lines(), 1)
	case b.Parted:
		entries = b.Parts()
	case b.Parts() > 1:
		size += len(errorLines(b.Text, b.Levels)) + 2*len(b.Levels.encode())
		entries = 2
	}
	return int64(size + entries*entryOverhead)
}

// pieces returns the levels of each of the batch's entries.
func (b Batch) pieces() (pieces []Levels) {
	levels := b.Levels
	if len(levels) == 0 {
		levels = Levels{{Level: diagnose.Info, Lines: max(b.Lines(), 1)}}
	}
	switch {
	case b.Packed && b.Parted:
		return levels.parts()
	case b.Packed:
		return []Levels{levels}
	}
	for _, s := range levels {
		one := Levels{{Level: s.Level, Begins: s.Begins, Lines: 1}}
		for range s.Lines {
			pieces = append(pieces, one)
		}
	}
	return pieces
}

// header appends the fields that all of the batch's entries have.
func (b Batch) header(buf []byte, o Origin) []byte {
	name := o.Name[:min(len(o.Name), maxName)]
	for _, field := range [][2]string{
		{"SYSLOG_IDENTIFIER", name},
		{"USER_UNIT", o.Unit},
		{"KRANZ_RUNTIME", o.Runtime},
		{fieldCheckout, o.Checkout},
		{fieldService, name},
		{fieldRun, strconv.Itoa(o.Run)},
		{fieldTargetID, targetID(o.Checkout, o.Target)},
		{fieldRunID, runID(o.Checkout, o.Target, o.Run)},
		{fieldSource, b.Source},
		{fieldMark, string(b.Mark)},
	} {
		if field[1] != "" {
			buf = appendField(buf, field[0], field[1])
		}
	}
	if b.Moves > 0 {
		buf = appendField(buf, fieldMoves, strconv.Itoa(b.Moves))
	}
	return buf
}

// datagrams spares the collector a buffer for each of a flood's batches.
var datagrams = sync.Pool{New: func() any { return new([]byte) }}

// encode passes each of the batch's entries to send, in the native protocol.
func (b Batch) encode(o Origin, send func(datagram []byte) error) error {
	spare := datagrams.Get().(*[]byte)
	defer datagrams.Put(spare)
	*spare = slices.Grow(*spare, len(b.Text)+2<<10)
	buf := b.header(*spare, o)
	if b.Mark == MarkOverflow {
		buf = appendField(buf, fieldPriority, b.Levels.priority())
		return send(appendField(buf, fieldMessage, b.Text))
	}
	shared := len(buf)
	rest := b.Text
	// piece describes each entry in turn.
	piece := b
	pieces := b.pieces()
	for i, levels := range pieces {
		text := rest
		if i+1 < len(pieces) {
			text, rest = cutLines(rest, levels.lines())
		}
		buf = appendField(buf[:shared], fieldPrevious, strconv.FormatInt(micros(piece.Previous), 10))
		buf = appendField(buf, fieldLevels, levels.encode())
		piece.Levels = levels
		if piece.inIndex(diagnose.Warn) {
			buf = appendField(buf, fieldLastIndexed, piece.LastIndexed.encode())
		}
		mixed := len(levels.parts()) > 1
		if mixed {
			// The copy goes first: a follower that starts after it then still gets the original.
			err := send(appendCopy(buf, piece.Sequence, errorLines(text, levels)))
			if err != nil {
				return err
			}
		}
		buf = piece.appendOriginal(buf, text, mixed)
		err := send(buf)
		if err != nil {
			return err
		}
		piece.LastIndexed = piece.LastIndexedAfter()
		piece.Sequence += uint64(levels.lines())
		piece.Previous = b.Began
		piece.Moved = false
	}
	return nil
}

// inIndex reports whether a search by level reads the entry that holds the batch.
// To tell what is missing it also needs a run's first and last, and the notes of losses.
func (b Batch) inIndex(level diagnose.Level) bool {
	return b.Levels.highest() >= level || b.Sequence == 1 || b.Mark == MarkEnd || b.Mark == MarkLost
}

func (b Batch) appendOriginal(buf, text []byte, copied bool) []byte {
	buf = appendField(buf, fieldSequence, strconv.FormatUint(b.Sequence, 10))
	if b.inIndex(diagnose.Warn) {
		buf = appendField(buf, fieldIndex, diagnose.Warn.String())
	}
	if !copied && b.inIndex(diagnose.Error) {
		buf = appendField(buf, fieldIndex, diagnose.Error.String())
	}
	if b.Moved {
		buf = appendField(buf, fieldMoved, "1")
	}
	if b.Mark != MarkEnd {
		buf = appendField(buf, fieldPriority, b.Levels.priority())
		buf = appendField(buf, fieldMessage, text)
	}
	return buf
}

func appendCopy(buf []byte, sequence uint64, errors []byte) []byte {
	buf = appendField(buf, fieldCopyOf, strconv.FormatUint(sequence, 10))
	buf = appendField(buf, fieldPriority, Levels{{Level: diagnose.Error}}.priority())
	buf = appendField(buf, fieldIndex, diagnose.Error.String())
	return appendField(buf, fieldMessage, errors)
}

// errorLines returns those lines of text that are errors. There must be one.
func errorLines(text []byte, levels Levels) (errors []byte) {
	for _, s := range levels {
		var lines []byte
		lines, text = cutLines(text, s.Lines)
		if s.isError() {
			errors = append(append(errors, lines...), '\n')
		}
	}
	return errors[:len(errors)-1]
}

// cutLines cuts text around the newline that ends so many lines.
func cutLines(text []byte, lines int) (head, rest []byte) {
	end := 0
	for range lines {
		newline := bytes.IndexByte(text[end:], '\n')
		if newline < 0 {
			return text, nil
		}
		end += newline + 1
	}
	return text[:end-1], text[end:]
}

// appendField always uses the length-prefixed form, in which no value can be
// mistaken for another field.
func appendField[T string | []byte](buf []byte, name string, value T) []byte {
	buf = append(append(buf, name...), '\n')
	buf = binary.LittleEndian.AppendUint64(buf, uint64(len(value)))
	return append(append(buf, value...), '\n')
}
