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

	maxBacklog = 32 << 20
	// A spool stays at minBacklog while the file system, which systemd needs too,
	// has less than reservedSpace free.
	minBacklog    = 4 * windowSize
	reservedSpace = 64 << 20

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
	// released is the offset below which nothing is needed any more.
	released int64
	// overflow stands in for the end of the file while the file system is full.
	overflow []byte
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
	return s.move()
}

// refresh fills the spool and returns its state.
func (s *spool) refresh() extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only a move of nothing tells whether there are writers.
	if s.move() > 0 {
		s.move()
	}
	return s.extent
}

func (s *spool) move() int {
	s.ended = false
	var n int
	var err error = unix.ENOSPC
	if len(s.overflow) == 0 {
		room := s.room()
		if room <= 0 {
			return 0
		}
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

func (s *spool) room() int {
	backlog := int(s.size - s.released)
	if backlog < minBacklog {
		return slotSize(0)
	}
	var fs unix.Statfs_t
	if unix.Fstatfs(int(s.file.Fd()), &fs) != nil || fs.Bavail*uint64(fs.Bsize) < reservedSpace {
		return 0
	}
	return maxBacklog - backlog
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
	s.overflow = append(s.overflow, data[:n]...)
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
	if start := s.size - int64(len(s.overflow)); start < from+int64(len(window)) {
		copy(window[max(start-from, 0):], s.overflow[max(from-start, 0):])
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

// release frees the bytes below an offset.
func (s *spool) release(offset int64) {
	s.mu.Lock()
	page := int64(os.Getpagesize())
	from, to := s.released/page*page, offset/page*page
	s.released = offset
	if needed := s.size - offset; needed == 0 {
		s.overflow = nil
	} else if extra := int64(len(s.overflow)) - needed; extra > 0 {
		s.overflow = s.overflow[extra:]
	}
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
