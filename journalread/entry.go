package journalread

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"time"
)

const (
	fieldMessage  = "MESSAGE"
	fieldCheckout = "KRANZ_CHECKOUT"
	fieldService  = "KRANZ_SERVICE"
	fieldRun      = "KRANZ_RUN"
	fieldTargetID = "KRANZ_TARGET_ID"
	fieldRunID    = "KRANZ_RUN_ID"
	fieldSource   = "KRANZ_SOURCE"
	fieldSequence = "KRANZ_SEQUENCE"
	fieldPrevious = "KRANZ_PREVIOUS"
	fieldMark     = "KRANZ_MARK"
	fieldMoves    = "KRANZ_MOVES"
	fieldMoved    = "KRANZ_MOVED"

	// readFields is what a reader needs. journalctl always adds the cursor.
	readFields = fieldMessage + "," + fieldService + "," + fieldRunID + "," + fieldSource + "," +
		fieldSequence + "," + fieldPrevious + "," + fieldMark + "," + fieldMoves + "," + fieldMoved

	// maxName keeps the fullest entry within one datagram.
	maxName = 4 << 10

	// MaxText is the most that a batch may hold: MaxLine, and room for masking to lengthen it.
	MaxText = 2 * MaxLine

	// entryOverhead is what an entry takes on disk besides its text: its own fields,
	// the twenty that journald adds, and the indexes of all. That is about 700 bytes
	// in the compact files of systemd 252 and later, and 1,150 in those before.
	entryOverhead = 1 << 10
)

// Mark sets an entry apart from ordinary lines.
type Mark string

const (
	// MarkSplit is on a line that was cut at MaxLine.
	MarkSplit Mark = "split"
	// MarkLost is on a line by which the sender announces missing output.
	MarkLost Mark = "lost"
	// MarkEnd is on the entry, without lines, that follows a run's output.
	MarkEnd Mark = "end"
	// MarkOverflow is on the entry that tells the users of journalctl that the output
	// goes on in the overflow journal. It has no number, so readers pass over it.
	MarkOverflow Mark = "overflow"
)

// Batch is a series of lines from one source of one run.
type Batch struct {
	Source string
	// Sequence numbers the first line.
	Sequence uint64
	// Text is the lines joined by newlines, at most MaxText bytes in all.
	Text []byte
	Mark Mark
	// Packed puts all lines in one entry.
	Packed bool
	// Began is when the batch was first about to be sent, and Previous is the
	// same for the batch before it.
	Began, Previous time.Time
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

// Cost estimates the bytes that the batch takes in a journal's files. It counts on
// no compression, which only long entries get and a copy in syslog does not.
func (b Batch) Cost() int64 {
	entries := 1
	if !b.Packed {
		entries = max(b.Lines(), 1)
	}
	return int64(len(b.Text) + entries*entryOverhead)
}

// encode passes each of the batch's entries to send, in the native protocol.
func (b Batch) encode(o Origin, send func(datagram []byte) error) error {
	name := o.Name[:min(len(o.Name), maxName)]
	buf := make([]byte, 0, 1024)
	for _, field := range [][2]string{
		{"PRIORITY", "7"},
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
	if b.Mark == MarkOverflow {
		return send(appendField(buf, fieldMessage, b.Text))
	}
	shared := len(buf)
	sequence, previous, rest := b.Sequence, b.Previous, b.Text
	for more := true; more; sequence, previous = sequence+1, b.Began {
		text := rest
		if more = false; !b.Packed {
			text, rest, more = bytes.Cut(rest, []byte{'\n'})
		}
		buf = appendField(buf[:shared], fieldSequence, strconv.FormatUint(sequence, 10))
		buf = appendField(buf, fieldPrevious, strconv.FormatInt(micros(previous), 10))
		if b.Moved && sequence == b.Sequence {
			buf = appendField(buf, fieldMoved, "1")
		}
		if b.Mark != MarkEnd {
			buf = appendField(buf, fieldMessage, text)
		}
		if err := send(buf); err != nil {
			return err
		}
	}
	return nil
}

// appendField always uses the length-prefixed form, in which no value can be
// mistaken for another field.
func appendField[T string | []byte](buf []byte, name string, value T) []byte {
	buf = append(append(buf, name...), '\n')
	buf = binary.LittleEndian.AppendUint64(buf, uint64(len(value)))
	return append(append(buf, value...), '\n')
}

func targetID(checkout, target string) string { return checkout + "/" + target }

func runID(checkout, target string, run int) string {
	return targetID(checkout, target) + "/" + strconv.Itoa(run)
}

func parseRunID(id string) (target string, run int, ok bool) {
	slash := strings.LastIndexByte(id, '/')
	run, err := strconv.Atoi(id[slash+1:])
	if slash < 0 || err != nil {
		return "", 0, false
	}
	return id[strings.LastIndexByte(id[:slash], '/')+1 : slash], run, true
}

// micros is t in the journal's unit, and 0 for the zero time.
func micros(t time.Time) int64 { return max(t.UnixMicro(), 0) }

// entry is a journal entry as read back.
type entry struct {
	// part says which of the two journals at is in.
	part     part
	at       position
	runID    string
	target   string
	run      int
	name     string
	source   string
	mark     Mark
	first    uint64
	previous int64
	moves    int
	moved    bool
	message  string
}

// set takes in one field. A malformed value leaves its part zero.
func (e *entry) set(name, value []byte) {
	switch string(name) {
	case "__CURSOR":
		e.at = parsePosition(string(value))
	case fieldRunID:
		e.runID = string(value)
		e.target, e.run, _ = parseRunID(e.runID)
	case fieldService:
		e.name = string(value)
	case fieldSource:
		e.source = string(value)
	case fieldMark:
		e.mark = Mark(value)
	case fieldSequence:
		if n, err := strconv.ParseUint(string(value), 10, 63); err == nil {
			e.first = n
		}
	case fieldPrevious:
		e.previous, _ = strconv.ParseInt(string(value), 10, 64)
	case fieldMoves:
		e.moves, _ = strconv.Atoi(string(value))
	case fieldMoved:
		e.moved = true
	case fieldMessage:
		e.message = string(value)
	}
}

// valid reports whether the entry is in our format.
func (e *entry) valid() bool { return e.target != "" && e.first > 0 && e.at.time > 0 }

// next is the number of the line after the entry's last.
func (e *entry) next() uint64 {
	if e.mark == MarkEnd {
		return e.first
	}
	return e.first + uint64(strings.Count(e.message, "\n")) + 1
}

func (e *entry) line(sequence uint64, text string) Line {
	return Line{
		Target: e.target, Name: e.name, Run: e.run, Source: e.source,
		Sequence: sequence, Time: time.UnixMicro(e.at.time), Text: text,
		Split: e.mark == MarkSplit, Lost: e.mark == MarkLost,
	}
}
