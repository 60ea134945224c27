package container

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"kranz/units/linux/proc"
	"kranz/units/output/stream"
)

// cursorFile, in a run's stream, holds a cursor. Its lock is held by whoever copies.
const cursorFile = "container-cursor"

// cursor says how much of a container's log has been copied, so that any process can go on from there.
type cursor struct {
	// Began is when the run did, in Unix nanoseconds. The log has the container's earlier runs too.
	Began int64
	// Sources has stdout and stderr, whose times are in order only within each.
	Sources [2]position
	// Closed says that the run is over. What the container prints later is another's.
	Closed bool
}

// position is the time of the last entry, and how many entries in a row had that time.
type position struct{ Time, Count int64 }

func (p position) next(at int64) position {
	if at == p.Time {
		return position{at, p.Count + 1}
	}
	return position{at, 1}
}

func (p position) after(other position) bool {
	return p.Time > other.Time || p.Time == other.Time && p.Count > other.Count
}

// since returns from when to ask for the log. It allows for one source lagging behind the other.
func (c *cursor) since() time.Time {
	const lag = int64(5 * time.Second)
	return time.Unix(0, max(c.Began, c.Sources[0].Time-lag, c.Sources[1].Time-lag))
}

// BeginLogs says that what a container prints from now on belongs in a run's stream.
func BeginLogs(streamDir string) error {
	data, _ := binary.Append(nil, binary.LittleEndian, cursor{Began: time.Now().UnixNano()}) // it has a fixed size
	return os.WriteFile(filepath.Join(streamDir, cursorFile), data, 0o600)
}

// FollowLogs copies what has not been copied yet into a run's stream, until the container ends.
func (c Container) FollowLogs(ctx context.Context, streamDir string) error {
	return c.copyLogs(ctx, streamDir, "&follow=1")
}

// FinishLogs copies the rest, once the container has ended.
func (c Container) FinishLogs(ctx context.Context, streamDir string) error {
	return c.copyLogs(ctx, streamDir, "")
}

func (c Container) copyLogs(ctx context.Context, streamDir, follow string) error {
	path := filepath.Join(streamDir, cursorFile)
	lock, err := proc.Locker{}.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	// These do not block, so closing them ends a write that waits for room.
	var files []*os.File
	for _, name := range []string{stream.Sources()[0], stream.Sources()[1], cursorFile} {
		file, err := os.OpenFile(filepath.Join(streamDir, name), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		defer context.AfterFunc(ctx, func() { _ = file.SetDeadline(time.Now()) })()
		files = append(files, file)
	}
	at := &cursor{}
	if err := binary.Read(files[2], binary.LittleEndian, at); err != nil || at.Closed {
		return err
	}
	save := func() error { return binary.Write(io.NewOffsetWriter(files[2], 0), binary.LittleEndian, at) }

	d, err := c.Inspect(ctx)
	if err != nil {
		return err
	}
	body, err := c.engine().open(ctx, http.MethodGet, c.path("/logs?stdout=1&stderr=1&timestamps=1&since="+timestamp(at.since())+follow))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	err = at.copy(bufio.NewReader(body), d.Config.Tty, [2]io.Writer{files[0], files[1]}, save)
	at.Closed = follow == ""
	return errors.Join(err, save())
}

// copy writes the entries of a log that come after the cursor, and saves that after each.
func (c *cursor) copy(log *bufio.Reader, tty bool, to [2]io.Writer, save func() error) error {
	var seen [2]position
	var caughtUp [2]bool
	for {
		source, entry, err := readEntry(log, tty)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		stamp, text, _ := bytes.Cut(entry, []byte(" "))
		when, err := time.Parse(time.RFC3339Nano, string(stamp))
		if err != nil {
			when = time.Now() // it is the engine's own complaint
			text = entry
		}
		seen[source] = seen[source].next(when.UnixNano())
		// Past the cursor all is new, even if the clock is set back.
		if caughtUp[source] = caughtUp[source] || seen[source].after(c.Sources[source]); !caughtUp[source] {
			continue
		}
		if _, err := to[source].Write(text); err != nil {
			return err
		}
		c.Sources[source] = seen[source]
		if err := save(); err != nil {
			return err
		}
	}
}

// readEntry returns the next entry of a log, and 0 for stdout or 1 for stderr. With a
// terminal an entry is a line. Otherwise it follows a header with its source and length.
func readEntry(log *bufio.Reader, tty bool) (source int, entry []byte, err error) {
	if tty {
		if entry, err = log.ReadBytes('\n'); len(entry) > 0 && errors.Is(err, io.EOF) {
			err = nil
		}
		return 0, entry, err
	}
	var header [8]byte
	if _, err := io.ReadFull(log, header[:]); err != nil {
		return 0, nil, err
	}
	if header[0] > 1 {
		source = 1
	}
	entry = make([]byte, binary.BigEndian.Uint32(header[4:]))
	_, err = io.ReadFull(log, entry)
	return source, entry, err
}
