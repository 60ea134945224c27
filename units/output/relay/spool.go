package relay

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"kranz/journalread"
)

const (
	// windowSize holds the longest line and its newline.
	windowSize = journalread.MaxLine + 1

	// minBacklog is what a spool may hold whatever the others do.
	minBacklog = 4 * windowSize

	// idleTime is how long an unterminated line waits for its rest.
	idleTime = 500 * time.Millisecond
	// holdTime bounds that wait for a line that keeps growing, such as a progress bar.
	holdTime = 3 * time.Second
	// Output that stops at a multiple of stdioBlock is most likely buffered, and
	// the rest of its line comes with the next block. That gets blockIdleTime.
	stdioBlock    = 4096
	blockIdleTime = time.Minute
)

// spool is one FIFO and the sparse file that its bytes move to. An offset in
// the file is an offset in all that the source ever wrote.
type spool struct {
	fifo    int
	slot    int
	file    *os.File
	changed chan<- struct{}

	mu sync.Mutex
	extent
	share spoolShare
	// released is the offset at which the backlog starts, and freed the one below
	// which the file has no data.
	released, freed int64
	// memory stands in for the file, up to memoryEnd, while the file system is full.
	memory    []byte
	memoryEnd int64
}

// extent is the state of a spool at one moment.
type extent struct {
	size int64
	// ended is set while the FIFO is empty and has no writer.
	ended bool
	// grew is when bytes last came, and waiting when those not yet sent began to.
	grew, waiting time.Time
}

// idleIn is the time left for an unterminated line to be completed.
func (e extent) idleIn() time.Duration {
	if e.ended {
		return 0
	}
	if e.size%stdioBlock == 0 {
		return max(blockIdleTime-time.Since(e.grew), 0)
	}
	left := idleTime - time.Since(e.grew)
	if !e.waiting.IsZero() {
		left = min(left, holdTime-time.Since(e.waiting))
	}
	return max(left, 0)
}

// fill moves what it may from the FIFO to the file, and returns how much.
func (s *spool) fill() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.move(s.room())
}

// refresh fills the spool and returns its state.
func (s *spool) refresh() extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only a move of nothing tells whether there are writers.
	if s.move(s.room()) > 0 {
		s.move(s.room())
	}
	return s.extent
}

// emptyFIFO moves all that is in the FIFO, whatever the quota, and reports whether
// it has no writers.
func (s *spool) emptyFIFO() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.move(maxPipe) > 0 {
		s.move(1)
	}
	return s.ended
}

func (s *spool) move(room int) int {
	s.ended = false
	if room <= 0 {
		return 0
	}
	var n int
	var err error = unix.ENOSPC
	if s.memoryEnd <= s.released {
		offset := s.size
		moved, spliceErr := unix.Splice(s.fifo, nil, int(s.file.Fd()), &offset, room, unix.SPLICE_F_NONBLOCK)
		n, err = int(moved), spliceErr
	}
	if err != nil && err != unix.EAGAIN {
		n, err = s.moveToMemory()
	}
	if err != nil {
		return 0
	}
	if s.ended = n == 0; n > 0 {
		s.size += int64(n)
		if s.grew = time.Now(); s.waiting.IsZero() {
			s.waiting = s.grew
		}
	}
	return n
}

// room returns how much may be moved now.
func (s *spool) room() int {
	backlog := int(s.size - s.released)
	s.share.grow(backlog, s.file)
	if room := s.share.capacity() - backlog; room > 0 {
		return room
	}
	// An empty FIFO must still be asked whether it has writers.
	if waiting, err := unix.IoctlGetInt(s.fifo, unix.TIOCINQ); err == nil && waiting == 0 {
		return 1
	}
	return 0
}

// moveToMemory keeps output flowing when the file takes no more. The file
// first grows by a hole, from which the next relay can tell what a crash lost.
func (s *spool) moveToMemory() (int, error) {
	waiting, err := unix.IoctlGetInt(s.fifo, unix.TIOCINQ)
	if err != nil {
		return 0, err
	}
	if waiting == 0 && s.hungUp() {
		return 0, nil
	}
	n := min(waiting, minBacklog-int(s.size-s.released))
	if n <= 0 {
		return 0, unix.EAGAIN
	}
	if err := s.file.Truncate(s.size + int64(n)); err != nil {
		return 0, err
	}
	data := make([]byte, n)
	if n, err = unix.Read(s.fifo, data); err != nil {
		return 0, err
	}
	if s.memoryEnd != s.size {
		s.memory = nil
	}
	s.memory, s.memoryEnd = append(s.memory, data[:n]...), s.size+int64(n)
	return n, nil
}

func (s *spool) hungUp() bool {
	fds := []unix.PollFd{{Fd: int32(s.fifo), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents == unix.POLLHUP
}

// written counts all bytes that the spool has or can get without another write.
func (s *spool) written() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting, _ := unix.IoctlGetInt(s.fifo, unix.TIOCINQ)
	return s.size + int64(waiting)
}

// read returns the bytes between two offsets, or as many as fit in window.
func (s *spool) read(window []byte, from, to int64) ([]byte, error) {
	window = window[:max(min(to-from, int64(len(window))), 0)]
	if _, err := s.file.ReadAt(window, from); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if start := s.memoryEnd - int64(len(s.memory)); start < from+int64(len(window)) && from < s.memoryEnd {
		copy(window[max(start-from, 0):], s.memory[max(from-start, 0):])
	}
	return window, nil
}

// served notes that the bytes up to an offset have had their turn.
func (s *spool) served(offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting = (time.Time{}); offset < s.size {
		s.waiting = time.Now()
	}
}

// release ends the backlog below an offset, and frees all but its last few bytes.
func (s *spool) release(offset int64, keep int) {
	s.mu.Lock()
	page := int64(os.Getpagesize())
	needed := max(offset-int64(keep), 0)
	from, to := s.freed, needed/page*page
	s.released, s.freed = offset, max(from, to)
	if kept := s.memoryEnd - needed; kept <= 0 {
		s.memory = nil
	} else if extra := int64(len(s.memory)) - kept; extra > 0 {
		s.memory = s.memory[extra:]
	}
	s.share.shrink(int(s.size - offset))
	s.mu.Unlock()
	if to > from {
		// At worst the space comes back when the run ends.
		_ = unix.Fallocate(int(s.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, from, to-from)
	}
}

// intactFrom reports whether the file holds all its bytes from an offset on.
func (s *spool) intactFrom(offset int64) bool {
	if offset >= s.size {
		return offset == s.size
	}
	hole, err := s.file.Seek(offset, unix.SEEK_HOLE)
	return err == nil && hole >= s.size
}
