package proc

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
)

// Members is the processes in the cgroup with this directory, but for the caller.
type Members string

// PIDs lists them. A cgroup that is gone has none.
func (m Members) PIDs() ([]int, error) {
	pids, err := Processes(string(m))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(pids, func(pid int) bool { return pid == os.Getpid() }), err
}

// Any reports whether there is one. A cgroup that cannot be read has none.
func (m Members) Any() bool {
	pids, _ := m.PIDs()
	return len(pids) > 0
}

// Await reports whether they all end before ctx does. It polls, because a cgroup
// reports only when the caller has left it too.
func (m Members) Await(ctx context.Context) bool {
	for pause := time.Millisecond; m.Any(); pause = min(2*pause, 16*time.Millisecond) {
		select {
		case <-ctx.Done():
			return !m.Any()
		case <-time.After(pause):
		}
	}
	return true
}

// End sends them a signal, and kills those that are left after the grace, which it reports.
func (m Members) End(ctx context.Context, sig syscall.Signal, grace time.Duration) (killed bool, err error) {
	pids, err := m.PIDs()
	for _, pid := range pids {
		Wake(pid, sig)
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if m.Await(ctx) {
		return false, err
	}
	return true, m.Kill()
}

// Kill goes round until nothing is left, since a process can fork between the listing and the signal.
func (m Members) Kill() error {
	for range 100 {
		pids, err := m.PIDs()
		if len(pids) == 0 || err != nil {
			return err
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended meanwhile
		}
		time.Sleep(5 * time.Millisecond)
	}
	return errors.New("some processes survive SIGKILL")
}

// Wake sends a signal, and lets a suspended process act on it.
func Wake(pid int, sig syscall.Signal) {
	if syscall.Kill(pid, sig) == nil { // it may have ended meanwhile
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}
