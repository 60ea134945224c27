package environ

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// sessionGrace is the time for each step of endSession.
const sessionGrace = 500 * time.Millisecond

// endSession ends what a command has left in its session. A daemon, such as ssh-agent,
// calls setsid and stays. Its parent may exit before that call, so the first step only waits.
func endSession(session int) {
	for _, next := range []unix.Signal{unix.SIGTERM, unix.SIGKILL} {
		deadline := time.Now().Add(sessionGrace)
		left := sessionMembers(session)
		for len(left) > 0 && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
			left = sessionMembers(session)
		}
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			_ = unix.Kill(pid, next) // it may have ended meanwhile
		}
	}
}

// sessionMembers goes by session and not by process group, which timeout(1) and `set -m` change.
func sessionMembers(session int) (pids []int) {
	entries, _ := os.ReadDir("/proc") // then none is known
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if id, err := unix.Getsid(pid); err == nil && id == session {
			pids = append(pids, pid)
		}
	}
	return pids
}
