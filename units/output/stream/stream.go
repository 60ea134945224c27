// Package stream is the directory, on tmpfs, through which one run's output
// reaches the relay. It is the side of the processes that make a run, write to
// it and end it; none of them needs the relay to be alive, except to await it.
package stream

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"kranz/journalread"
	"kranz/units/linux/proc"
)

// The files of a stream. Each FIFO is named for its source.
const (
	// NotesFile holds a [NoteEntry] per line.
	NotesFile = "notes"
	// ProgressFile starts with the [Progress], little-endian. The rest of its
	// ProgressSize bytes, all zero at first, is the relay's.
	ProgressFile = "progress"
	ProgressSize = 512
	// SpoolSuffix, after a source, names the file into which the relay moves the
	// FIFO's bytes. Its size is the number moved so far.
	SpoolSuffix = ".spool"

	originFile = "origin.json"
	// unheldFile is a FIFO that exists until the relay holds the stream.
	unheldFile = "unheld"

	newPrefix     = ".new-"
	removedPrefix = ".removed-"
)

// Sources lists the sources that have a FIFO.
func Sources() [2]string { return [2]string{journalread.Stdout, journalread.Stderr} }

// Totals counts what a run wrote to stdout and stderr.
type Totals struct {
	Lines int64 `json:"lines"`
	Bytes int64 `json:"bytes"`
	// Lost reports that the relay knows of output that may be missing.
	Lost bool `json:"lost,omitempty"`
}

// Progress is what the relay has stored of a run so far. Times are in Unix microseconds.
type Progress struct {
	Totals Totals
	// Numbered counts the lines sent, notes included.
	Numbered uint64
	// Previous is when the last batch began.
	Previous int64
	// Errors counts the errors in stdout and stderr, and LastErrorAt is when the last was stored.
	Errors, LastErrorAt int64
	// LastIndexed is for the next batch.
	LastIndexed journalread.LastIndexed
}

// Create makes the stream of a run. dir appears whole or not at all; if it
// exists, the error matches fs.ErrExist. Its name must not start with a dot.
func Create(dir string, origin journalread.Origin) error {
	if err := create(filepath.Clean(dir), origin); err != nil {
		return fmt.Errorf("cannot set up the output of %s: %w", origin.Name, err)
	}
	return nil
}

func create(dir string, origin journalread.Origin) (err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(dir), newPrefix)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(temp)
		}
	}()
	descriptor, err := json.Marshal(origin)
	if err != nil {
		return err
	}
	// Giving the notes and the progress their first page now lets a run end
	// properly after the file system has filled up.
	files := map[string][]byte{originFile: descriptor, ProgressFile: make([]byte, ProgressSize), NotesFile: {'\n'}}
	fifos := []string{unheldFile}
	for _, source := range Sources() {
		files[source+SpoolSuffix] = nil
		fifos = append(fifos, source)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(temp, name), content, 0o600); err != nil {
			return err
		}
	}
	for _, name := range fifos {
		if err := unix.Mkfifo(filepath.Join(temp, name), 0o600); err != nil {
			return os.NewSyscallError("mkfifo", err)
		}
	}
	return os.Rename(temp, dir)
}

// Open returns the run's stdout and stderr, for any number of its processes.
// They block when full, and are open for reading too, so that a missing relay
// never means SIGPIPE. The relay sizes them, since only it knows how much of
// the user's pipe quota is in use.
func Open(dir string) (stdout, stderr *os.File, err error) {
	if stdout, err = proc.OpenBlocking(filepath.Join(dir, journalread.Stdout)); err != nil {
		return nil, nil, err
	}
	if stderr, err = proc.OpenBlocking(filepath.Join(dir, journalread.Stderr)); err != nil {
		return nil, nil, errors.Join(err, stdout.Close())
	}
	return stdout, stderr, nil
}

// ReadOrigin returns what the stream was created with.
func ReadOrigin(dir string) (journalread.Origin, error) {
	var origin journalread.Origin
	descriptor, err := os.ReadFile(filepath.Join(dir, originFile))
	if err == nil {
		err = json.Unmarshal(descriptor, &origin)
	}
	return origin, err
}

// ReadProgress returns what has reached the journal so far. It reports false once
// the stream is gone.
func ReadProgress(dir string) (Progress, bool) {
	var progress Progress
	data, err := proc.ReadFile(filepath.Join(dir, ProgressFile))
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, &progress)
	}
	return progress, err == nil
}

// ReadTotals is ReadProgress for the totals alone.
func ReadTotals(dir string) (Totals, bool) {
	progress, ok := ReadProgress(dir)
	return progress.Totals, ok
}

// Written counts the bytes of output so far, whether or not they have reached the journal.
func Written(dir string) (total int64) {
	for _, source := range Sources() {
		bytes, _ := written(filepath.Join(dir, source)) // a stream that is gone has none
		total += bytes
	}
	return total
}

// Lags reports whether some of so many bytes of output are still on their way to the journal.
func Lags(dir string, written int64) bool {
	totals, ok := ReadTotals(dir)
	return ok && !totals.Lost && totals.Bytes < written
}

// Remove makes a stream disappear at once, and then deletes its files.
func Remove(dir string) error {
	removed := filepath.Join(filepath.Dir(dir), removedPrefix+filepath.Base(dir))
	if err := os.RemoveAll(removed); err != nil {
		return err
	}
	if err := os.Rename(dir, removed); err != nil {
		return err
	}
	return os.RemoveAll(removed)
}

// Sweep reports whether dir is no stream but one in the making or in removal.
// It completes a removal that was interrupted.
func Sweep(dir string) (bool, error) {
	name := filepath.Base(dir)
	if strings.HasPrefix(name, removedPrefix) {
		return true, os.RemoveAll(dir)
	}
	return strings.HasPrefix(name, newPrefix), nil
}
