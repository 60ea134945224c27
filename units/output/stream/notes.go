package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// maxNote keeps an encoded entry shorter than a line of output may be.
const maxNote = 32 << 10

// NoteEntry is one call of Note or Finish.
type NoteEntry struct {
	// After counts the bytes that each of the Sources had been sent by then.
	After [2]int64 `json:"after"`
	// Text is the notes joined by newlines.
	Text []byte `json:"text,omitempty"`
	// End marks a call of Finish. Only the first counts.
	End bool `json:"end,omitempty"`
	// Failed says that the first line of Text is an error.
	Failed bool `json:"failed,omitempty"`
}

// Note adds a lifecycle note after the output written so far. Text past 32 KiB
// is dropped. The relay sends it with the next output or when it is told to.
func Note(dir, text string) error { return appendEntry(dir, text, NoteEntry{}) }

// Finish ends the run: the notes follow the output written so far, and the end
// entry follows them. Calling it again, or on a stream that is gone, does nothing.
func Finish(dir string, notes ...string) error { return finish(dir, notes, false) }

// Fail is Finish for a run that has failed, as the first note says.
func Fail(dir string, notes ...string) error { return finish(dir, notes, true) }

func finish(dir string, notes []string, failed bool) error {
	err := appendEntry(dir, strings.Join(notes, "\n"), NoteEntry{End: true, Failed: failed})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func appendEntry(dir, text string, entry NoteEntry) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot add a note to the log: %w", err)
		}
	}()
	entry.Text = []byte(strings.TrimSuffix(text[:min(len(text), maxNote)], "\n"))
	for i, source := range Sources() {
		if entry.After[i], err = written(filepath.Join(dir, source)); err != nil {
			return err
		}
	}
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	notes, err := os.OpenFile(filepath.Join(dir, NotesFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	// The first newline closes whatever a full file system cut short.
	_, err = fmt.Fprintf(notes, "\n%s\n", line)
	return errors.Join(err, notes.Close())
}

// written counts the bytes ever written to a FIFO: those in its spool and those
// still in it.
func written(fifo string) (int64, error) {
	fd, err := unix.Open(fifo, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, &os.PathError{Op: "open", Path: fifo, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	// The sum is only right if the relay moved nothing between the two readings.
	for moved, waiting := int64(-1), 0; ; {
		spool, err := os.Stat(fifo + SpoolSuffix)
		if err != nil {
			return 0, err
		}
		if spool.Size() == moved {
			return moved + int64(waiting), nil
		}
		moved = spool.Size()
		if waiting, err = unix.IoctlGetInt(fd, unix.TIOCINQ); err != nil {
			return 0, os.NewSyscallError("ioctl", err)
		}
	}
}
