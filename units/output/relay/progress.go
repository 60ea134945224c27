package relay

import (
	"encoding/binary"
	"os"
	"path/filepath"

	"kranz/journalread"
	"kranz/units/output/diagnose"
	"kranz/units/output/stream"
)

// kind says what a batch is made of. The two sources come first, so that their
// kinds are also their indexes.
type kind uint8

const (
	kindStdout kind = iota
	kindStderr
	kindNote
	kindLoss
	kindEnd
	// kindOverflowNotice tells the main journal that the output has overflowed.
	kindOverflowNotice
)

// stage is how far a run is from its end.
type stage uint8

const (
	running stage = iota
	// endEntryDue: the last notes are sent.
	endEntryDue
	// onEndDue: the end entry is sent, and Options.OnEnd is yet to be called.
	onEndDue
	// ended: only what leftover processes write is still to come.
	ended
)

// progress is all that the next relay must know of a stream. It is saved by one
// write within one page, which a kill cannot cut short.
type progress struct {
	// Progress comes first, for stream.ReadProgress.
	stream.Progress
	// Sent and Watched are offsets in the spools, and Noted is one in the notes.
	Sent, Watched [2]int64
	Noted         int64
	// Unterminated is set for a source whose last line went out without its newline.
	Unterminated [2]bool
	// Classifiers have seen each source up to Sent.
	Classifiers [2]diagnose.Continuous
	Stage       stage
	// LossDue is set while missing output has yet to be announced.
	LossDue bool
	// Emptied is set if the last relay left when the FIFOs had no writers.
	Emptied bool
	Pending pendingBatch
	// LossAfter is the offsets in the spools at which a loss is due.
	LossAfter [2]int64
	// Moves counts the changes between the journals. InOverflow says where the last
	// batch went, and OutputInOverflow where the last of stdout or stderr did.
	Moves                        int64
	InOverflow, OutputInOverflow bool
	NoticeDue                    bool
}

// pendingBatch fixes a batch before it is sent, so that a repeat has the same lines.
type pendingBatch struct {
	// Began is in Unix microseconds, and 0 if no batch is pending.
	Began int64
	Kind  kind
	// To is the offset, in the spool or the notes, at which the batch ends.
	To    int64
	Lines int64
	Split bool
}

func (k kind) isOutput() bool { return k <= kindStderr }

func (i pendingBatch) source() string {
	if i.Kind.isOutput() {
		return stream.Sources()[i.Kind]
	}
	return journalread.Kranz
}

func (i pendingBatch) mark() journalread.Mark {
	switch {
	case i.Split:
		return journalread.MarkSplit
	case i.Kind == kindLoss:
		return journalread.MarkLost
	case i.Kind == kindEnd:
		return journalread.MarkEnd
	case i.Kind == kindOverflowNotice:
		return journalread.MarkOverflow
	}
	return ""
}

func (p *progress) load(file *os.File) error { return binary.Read(file, binary.LittleEndian, p) }

// readProgress is for a stream that is not attached. It reports false for one that is gone or damaged.
func readProgress(dir string) (p progress, ok bool) {
	data, _ := os.ReadFile(filepath.Join(dir, stream.ProgressFile)) // an empty one does not decode
	_, err := binary.Decode(data, binary.LittleEndian, &p)
	return p, err == nil
}

// Unfinished reports whether the stream in dir has yet to get its run's end into
// the journal and through OnEnd. One that stays only for a process that outlived
// its run is finished, and so is one that is gone.
func Unfinished(dir string) bool {
	p, ok := readProgress(dir)
	return ok && p.Stage != ended
}

func (p *progress) save(file *os.File) error {
	var buf [stream.ProgressSize]byte
	n, err := binary.Encode(buf[:], binary.LittleEndian, p)
	if err == nil {
		_, err = file.WriteAt(buf[:n], 0)
	}
	return err
}

// noteLoss has missing output announced, once the spools are sent up to the gap.
func (p *progress) noteLoss(after [2]int64) {
	if !p.LossDue {
		p.LossAfter = after
	}
	p.Totals.Lost = true
	p.LossDue = true
}
