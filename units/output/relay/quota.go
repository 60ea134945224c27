package relay

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const noSlot = -1

// slots shares out something of which the user's relays together may have only so
// much. A slot is a lock on one byte of the shared file, so a relay that dies
// gives its slots back.
type slots struct {
	file *os.File
	// offset is that of the first slot's byte.
	offset int

	mu   sync.Mutex
	mine []bool
}

// take returns the first free slot below a limit, or noSlot.
func (s *slots) take(limit int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, mine := range s.mine[:limit] {
		if !mine && s.lock(i, unix.F_WRLCK) == nil {
			s.mine[i] = true
			return i
		}
	}
	return noSlot
}

func (s *slots) release(slot int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot != noSlot && s.lock(slot, unix.F_UNLCK) == nil {
		s.mine[slot] = false
	}
}

func (s *slots) lock(slot int, kind int16) error {
	return unix.FcntlFlock(s.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: int64(s.offset + slot), Len: 1})
}

// A large pipe lets a program exit without waiting, or dropping what it has
// queued as Node does. But once a user's pipes add up to fs.pipe-user-pages-soft,
// 64 MiB by default, all of that user's new pipes shrink. So the relays share
// out 44 MiB in slots, largest first, and pipes beyond those get minPipe.
const (
	pipeSlots = 200
	minPipe   = 8 << 10
	maxPipe   = 1 << 20
)

func pipeSize(slot int) int {
	switch {
	case slot == noSlot:
		return minPipe
	case slot < 24:
		return maxPipe
	case slot < 72:
		return 256 << 10
	}
	return 64 << 10
}

func newPipeQuota(file *os.File) *slots {
	return &slots{file: file, mine: make([]bool, pipeSlots)}
}

// resizePipe resizes a pipe to the best free slot, which it returns.
func resizePipe(pipe int, quota *slots) int {
	slot := quota.take(pipeSlots)
	// If the kernel refuses, the pipe works at the size it has.
	_, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, pipeSize(slot))
	return slot
}

// The spools are in the runtime directory, which the whole desktop shares. Each may
// always hold minBacklog. Beyond that the user's relays share out 64 MiB in slots.
const (
	spoolSlots    = 16
	spoolSlotSize = 4 << 20
	// The last slots go only to spools that have none, so that a burst still finds
	// room beside floods.
	firstSpoolSlots = 4
	// maxBacklog bounds the slots of one spool.
	maxBacklog = 32 << 20
	// No slot is given out while the file system, which systemd needs too, has less free.
	reservedSpace = 64 << 20
	// refusalTime keeps a flood from trying every lock again at each of its writes.
	refusalTime = 10 * time.Millisecond
)

func newSpoolQuota(file *os.File) *slots {
	return &slots{file: file, offset: pipeSlots, mine: make([]bool, spoolSlots)}
}

// spoolShare is the slots that one spool holds.
type spoolShare struct {
	quota   *slots
	held    []int
	refused time.Time
}

func (s *spoolShare) capacity() int { return minBacklog + len(s.held)*spoolSlotSize }

// grow takes slots, if it can, until there is room to spare beyond a backlog in a file.
func (s *spoolShare) grow(backlog int, file *os.File) {
	for s.capacity() < backlog+windowSize && len(s.held) < maxBacklog/spoolSlotSize && time.Since(s.refused) > refusalTime {
		limit := spoolSlots
		if len(s.held) > 0 {
			limit -= firstSpoolSlots
		}
		slot := noSlot
		var fs unix.Statfs_t
		if unix.Fstatfs(int(file.Fd()), &fs) == nil && fs.Bavail*uint64(fs.Bsize) >= reservedSpace {
			slot = s.quota.take(limit)
		}
		if slot == noSlot {
			s.refused = time.Now()
			return
		}
		s.held = append(s.held, slot)
	}
}

// shrink gives back the slots that a backlog no longer needs.
func (s *spoolShare) shrink(backlog int) {
	for len(s.held) > 0 && s.capacity()-spoolSlotSize >= backlog+2*windowSize {
		last := len(s.held) - 1
		s.quota.release(s.held[last])
		s.held = s.held[:last]
	}
}
