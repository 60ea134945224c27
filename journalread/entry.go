package journalread

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/units/output/diagnose"
)

const (
	fieldMessage     = "MESSAGE"
	fieldPriority    = "PRIORITY"
	fieldCheckout    = "KRANZ_CHECKOUT"
	fieldService     = "KRANZ_SERVICE"
	fieldRun         = "KRANZ_RUN"
	fieldTargetID    = "KRANZ_TARGET_ID"
	fieldRunID       = "KRANZ_RUN_ID"
	fieldSource      = "KRANZ_SOURCE"
	fieldSequence    = "KRANZ_SEQUENCE"
	fieldPrevious    = "KRANZ_PREVIOUS"
	fieldMark        = "KRANZ_MARK"
	fieldMoves       = "KRANZ_MOVES"
	fieldMoved       = "KRANZ_MOVED"
	fieldLevels      = "KRANZ_LEVELS"
	fieldIndex       = "KRANZ_INDEX"
	fieldCopyOf      = "KRANZ_COPY_OF"
	fieldLastIndexed = "KRANZ_SEVERE"

	// readFields is what a reader needs. journalctl always adds the cursor.
	readFields = fieldMessage + "," + fieldRunID + "," + fieldSource + "," +
		fieldSequence + "," + fieldPrevious + "," + fieldMark + "," + fieldMoves + "," + fieldMoved + "," +
		fieldLevels + "," + fieldCopyOf + "," + fieldLastIndexed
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
	source   string
	mark     Mark
	first    uint64
	previous int64
	moves    int
	moved    bool
	message  string
	// lastIndexed is left unparsed, since only a read of an index needs it.
	lastIndexed string
	// levels is nil if the entry has none.
	levels Levels
	// copied is set if message has only the errors among the lines that levels covers.
	copied bool
}

// set takes in one field. A malformed value leaves its part zero.
func (e *entry) set(name, value []byte) {
	switch string(name) {
	case "__CURSOR":
		e.at = parsePosition(string(value))
	case fieldRunID:
		e.runID = string(value)
		e.target, e.run, _ = parseRunID(e.runID)
	case fieldSource:
		e.source = string(value)
	case fieldMark:
		e.mark = Mark(value)
	case fieldLevels:
		e.levels = parseLevels(string(value))
	case fieldSequence, fieldCopyOf:
		e.copied = string(name) == fieldCopyOf
		if n, err := strconv.ParseUint(string(value), 10, 63); err == nil {
			e.first = n
		}
	case fieldPrevious:
		e.previous, _ = strconv.ParseInt(string(value), 10, 64)
	case fieldLastIndexed:
		e.lastIndexed = string(value)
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
	switch {
	case e.mark == MarkEnd:
		return e.first
	case e.levels != nil:
		return e.first + uint64(e.levels.lines())
	}
	return e.first + uint64(strings.Count(e.message, "\n")) + 1
}

// lineLevels returns the levels of the entry's lines. Release 0.1.0 stored none, and its lines count as info.
func (e *entry) lineLevels() Levels {
	if e.levels == nil {
		return Levels{{Level: diagnose.Info, Lines: int(e.next() - e.first)}}
	}
	return e.levels
}

// row is one of an entry's lines.
type row struct {
	sequence uint64
	text     string
	level    diagnose.Level
	begins   bool
}

// rows yields the entry's lines, from the first on or from the last back.
func (e *entry) rows(backwards bool) iter.Seq[row] {
	levels := e.lineLevels()
	stretches, first, step := slices.All(levels), int64(e.first), int64(1)
	if backwards {
		stretches, first, step = slices.Backward(levels), int64(e.next())-1, -1
	}
	return func(yield func(row) bool) {
		sequence, rest := first, e.message
		for _, s := range stretches {
			if e.copied && !s.isError() {
				sequence += step * int64(s.Lines)
				continue
			}
			for range s.Lines {
				var text string
				text, rest = takeLine(rest, backwards)
				if !yield(row{uint64(sequence), text, s.Level, s.Begins}) {
					return
				}
				sequence += step
			}
		}
	}
}

// takeLine takes the first or the last line off text.
func takeLine(text string, last bool) (line, rest string) {
	if last {
		newline := strings.LastIndexByte(text, '\n')
		return text[newline+1:], text[:max(newline, 0)]
	}
	line, rest, _ = strings.Cut(text, "\n")
	return line, rest
}

func (e *entry) line(r row) Line {
	return Line{
		Target: e.target, Run: e.run, Source: e.source,
		Sequence: r.sequence, Time: time.UnixMicro(e.at.time), Place: e.at.Place,
		Text: r.text, Level: r.level, Begins: r.begins,
		Split: e.mark == MarkSplit, Lost: e.mark == MarkLost,
	}
}
