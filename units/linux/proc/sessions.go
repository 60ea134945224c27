package proc

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Sessions remembers for a moment which processes each session has, so that
// hundreds of runs that boot together share one walk of /proc. The zero value is ready.
type Sessions struct {
	mu        sync.Mutex
	bySession map[int][]int
	goodUntil time.Time
}

// Forget has the next question answered by the kernel.
func (s *Sessions) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.goodUntil = time.Time{}
}

// members asks the kernel every time if s is nil.
func (s *Sessions) members(session int) []int {
	if session == 0 {
		return nil
	}
	if s == nil {
		return listSessions()[session]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if began := time.Now(); began.After(s.goodUntil) {
		s.bySession = listSessions()
		// This keeps the walks to a fiftieth of the time, and the answer well within a boot's quiet spell.
		s.goodUntil = time.Now().Add(min(50*time.Since(began), 100*time.Millisecond))
	}
	return s.bySession[session]
}

// listSessions uses getsid(2), which is far quicker than reading /proc/PID/stat.
func listSessions() map[int][]int {
	pids, _ := Numbers("/proc") // kranz does not get this far without it
	bySession := map[int][]int{}
	for _, pid := range pids {
		if session, err := unix.Getsid(pid); err == nil {
			bySession[session] = append(bySession[session], pid)
		}
	}
	return bySession
}
