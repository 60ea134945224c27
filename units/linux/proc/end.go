package proc

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"
)

// Set is processes that are ended together: a run's Members, a command's tree, or a session.
type Set interface {
	// PIDs lists those that have yet to end. With an error it lists those that it could find.
	PIDs() ([]int, error)
}

// SignalOne signals one process, and resumes it if it is suspended, so that it can act on the signal.
func SignalOne(pid int, sig syscall.Signal) {
	if syscall.Kill(pid, sig) == nil { // it may have ended meanwhile
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}

// Any reports whether one of the processes has yet to end. Those that cannot be listed count as ended.
func Any(s Set) bool {
	pids, _ := s.PIDs()
	return len(pids) > 0
}

// Await reports whether all the processes end within a time, and before ctx does.
// It polls, because a cgroup reports that it is empty only when the caller has left it too.
func Await(ctx context.Context, s Set, limit time.Duration) bool {
	return poll(ctx, limit, func() bool { return !Any(s) })
}

// poll reports whether done holds within a time, and before ctx ends. It asks at least once.
func poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for pause := time.Millisecond; !done(); pause = min(2*pause, 16*time.Millisecond) {
		select {
		case <-ctx.Done():
			return done()
		case <-time.After(pause):
		}
	}
	return true
}

// End stops the processes, kills those that are left after the grace, and reports whether there were any.
func End(ctx context.Context, s Set, sig syscall.Signal, grace time.Duration) (killed bool, err error) {
	if Stop(ctx, s, sig, grace, nil) {
		return false, nil
	}
	return true, Kill(s)
}

// Kill sends SIGKILL until nothing is left, since a process can fork between the listing and the signal.
func Kill(s Set) error {
	for range 100 {
		pids, err := s.PIDs()
		if len(pids) == 0 {
			return err
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended meanwhile
		}
		time.Sleep(5 * time.Millisecond)
	}
	return errors.New("some processes survive SIGKILL")
}

// KillGroup kills a process group in one system call, for a caller that cannot afford to search /proc.
func KillGroup(leader int) error { return syscall.Kill(-leader, syscall.SIGKILL) }

// EndSession ends what a command that has exited has left in its session. A daemon, such as ssh-agent,
// calls setsid and stays. Its parent may exit before that call, so the first step only waits.
func EndSession(leader int, grace time.Duration) {
	if !Await(context.Background(), session(leader), grace) {
		_, _ = End(context.Background(), session(leader), syscall.SIGTERM, grace) // nothing more can be done about a survivor
	}
}

// session is wider than a process group, which timeout(1) and `set -m` leave.
type session int

func (s session) PIDs() ([]int, error) { return slices.DeleteFunc(listSessions()[int(s)], Ended), nil }
