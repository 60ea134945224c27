package relay

import (
	"os"

	"golang.org/x/sys/unix"
)

// A large pipe lets a program exit without waiting, or dropping what it has
// queued as Node does. But once a user's pipes add up to fs.pipe-user-pages-soft,
// 64 MiB by default, all of that user's new pipes shrink. So the relays share
// out 44 MiB in slots, largest first, and pipes beyond those get minPipe.
const (
	pipeSlots = 200
	minPipe   = 8 << 10
	noSlot    = -1
)

func slotSize(slot int) int {
	switch {
	case slot == noSlot:
		return minPipe
	case slot < 24:
		return 1 << 20
	case slot < 72:
		return 256 << 10
	}
	return 64 << 10
}

// pipeQuota hands out slots. A slot is a lock on one byte of the shared file,
// so a relay that dies gives its slots back.
type pipeQuota struct {
	file *os.File
	mine [pipeSlots]bool
}

func newPipeQuota(file *os.File) *pipeQuota { return &pipeQuota{file: file} }

// size resizes a pipe to the best free slot, which it returns.
func (q *pipeQuota) size(pipe int) int {
	slot := noSlot
	for i, mine := range q.mine {
		if !mine && q.lock(i, unix.F_WRLCK) == nil {
			slot, q.mine[i] = i, true
			break
		}
	}
	// If the kernel refuses, the pipe works at the size it has.
	_, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, slotSize(slot))
	return slot
}

func (q *pipeQuota) release(slot int) {
	if slot != noSlot && q.lock(slot, unix.F_UNLCK) == nil {
		q.mine[slot] = false
	}
}

func (q *pipeQuota) lock(slot int, kind int16) error {
	return unix.FcntlFlock(q.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: int64(slot), Len: 1})
}
