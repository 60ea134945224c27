package terminal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"sync"

	"kranz/translate/lazy"
)

const (
	// recentSize is how much a new client is shown, and what a restart keeps.
	recentSize = 8 << 10
	// maxLag is how far a client can always fall behind without missing output.
	maxLag = 512 << 10
)

// scrollback is the end of a terminal's output. Each client reads it at its own
// pace, so none can hold up the service.
type scrollback struct {
	// file holds the end offset, then the recent bytes, for the next server.
	file *os.File

	mu   sync.Mutex
	data []byte
	end  uint64
	// grown is closed and replaced by each write.
	grown chan struct{}
}

// openScrollback starts from the contents of path if resume is true.
func openScrollback(path string, resume bool) (*scrollback, error) {
	flags := os.O_RDWR | os.O_CREATE
	if !resume {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	s := &scrollback{file: file, grown: make(chan struct{})}
	if saved, _ := io.ReadAll(io.LimitReader(file, offsetSize+recentSize)); len(saved) > offsetSize {
		s.data = saved[offsetSize:]
		s.end = max(binary.BigEndian.Uint64(saved), uint64(len(s.data)))
	}
	return s, nil
}

func (s *scrollback) append(output []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.data) > 2*maxLag {
		s.data = append(s.data[:0], s.data[len(s.data)-maxLag:]...)
	}
	s.data = append(s.data, output...)
	s.end += uint64(len(output))
	close(s.grown)
	s.grown = make(chan struct{})

	// A failed write is ignored: a full disk must not stop the service's output.
	var end [offsetSize]byte
	binary.BigEndian.PutUint64(end[:], s.end)
	_, _ = s.file.WriteAt(s.data[max(0, len(s.data)-recentSize):], offsetSize)
	_, _ = s.file.WriteAt(end[:], 0)
}

// startFor returns where a client begins that has seen the output up to seen.
func (s *scrollback) startFor(seen uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen > 0 && seen <= s.end {
		return seen
	}
	return s.recentStart()
}

// recentStart is at a line's start if it can be, outside any escape sequence.
func (s *scrollback) recentStart() uint64 {
	recent := s.data[max(0, len(s.data)-recentSize):]
	if uint64(len(recent)) < s.end {
		recent = recent[bytes.IndexByte(recent, '\n')+1:]
	}
	return s.end - uint64(len(recent))
}

// next appends to packet some of the output after offset, or a notice if that is
// gone, and returns the new offset. With nothing to add it returns the same
// offset and a channel that is closed when there is more.
func (s *scrollback) next(packet []byte, offset uint64) ([]byte, uint64, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	behind := s.end - offset
	if behind > uint64(len(s.data)) {
		resume := s.recentStart()
		return fmt.Appendf(packet, "\r\n[kranz: %d bytes skipped here; the log has them]\r\n", resume-offset), resume, s.grown
	}
	output := s.data[len(s.data)-int(behind):]
	output = output[:min(len(output), maxPayload)]
	return append(packet, output...), offset + uint64(len(output)), s.grown
}

// query matches what a program asks a terminal: its cursor, status, kind, modes, size, colours or clipboard.
var query = lazy.Regexp{Pattern: `\x1b(?:\[(?:[?>=]?[0-9;]*(?:[nc]|\$p)|>0?q|\?u|(?:1[13-9]|2[01])(?:;\d+)?t)` +
	`|\][0-9a-z;]*;\?(?:\a|\x1b\\)|P[+$]q[^\x1b]*\x1b\\)`}

// withoutQueries makes old output safe to show again. A terminal would answer, and the program take that for typing.
func withoutQueries(output []byte) []byte { return query.Get().ReplaceAll(output, nil) }
