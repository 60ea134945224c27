package proc

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Members is the processes of a run, but for the caller. They are:
//
//   - those in its unit's cgroup;
//   - those that keep its session, wherever they are. systemd makes a unit's main
//     process the leader of a session, and a snap moves to a scope of its own;
//   - those in a scope that one of these has founded, whatever their session.
//
// It is safe for concurrent use.
type Members struct {
	// Root is where the cgroup2 hierarchy is mounted, and Cgroup is the unit's path in it.
	// A run with no Cgroup has no processes.
	Root, Cgroup string
	// Session is the run's main process, or 0. Once the session is empty a stranger
	// may get that number, so it must be of a run that is live or has only just ended.
	Session int
	// Spare is a process that does not count either, such as the caller's parent.
	Spare int
	// Sessions, if set, is asked in place of the kernel.
	Sessions *Sessions

	mu sync.Mutex
	// scopes stay the run's for as long as they exist, though their founders may end first.
	scopes []string
}

// Cgroups returns the directories of the cgroups that are wholly the run's, its unit's first.
func (m *Members) Cgroups() []string {
	dirs, _ := m.find()
	return dirs
}

// PIDs lists them. A cgroup that is gone has none.
func (m *Members) PIDs() ([]int, error) {
	dirs, pids := m.find()
	var failed error
	for _, dir := range dirs {
		inside, err := Processes(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			failed = cmp.Or(failed, err)
		}
		pids = append(pids, inside...)
	}
	slices.Sort(pids)
	return slices.DeleteFunc(slices.Compact(pids), func(pid int) bool { return pid == os.Getpid() || pid == m.Spare }), failed
}

// Has reports whether a process that was seen in this cgroup is one of them, or was when it ended there.
func (m *Members) Has(pid int, cgroup string) bool {
	if m.Cgroup != "" && within(cgroup, m.Cgroup) {
		return true
	}
	pids, _ := m.PIDs() // then it is not
	return slices.Contains(pids, pid)
}

// find returns the run's cgroups, and the processes of its session that have left its unit.
func (m *Members) find() (dirs []string, strays []int) {
	if m.Cgroup == "" {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scopes = slices.DeleteFunc(m.scopes, func(scope string) bool {
		_, err := os.Stat(filepath.Join(m.Root, scope))
		return err != nil
	})
	for _, pid := range m.Sessions.members(m.Session) {
		cgroup := Cgroup(pid)
		if cgroup == "" || within(cgroup, m.Cgroup) {
			continue
		}
		if p, ok := readProcess(pid); !ok || p.ended {
			continue
		}
		strays = append(strays, pid)
		if !slices.Contains(m.scopes, cgroup) && FoundingSession(m.Root, cgroup) == m.Session {
			m.scopes = append(m.scopes, cgroup)
		}
	}
	for _, cgroup := range append([]string{m.Cgroup}, m.scopes...) {
		dirs = append(dirs, filepath.Join(m.Root, cgroup))
	}
	return dirs, strays
}

func within(cgroup, parent string) bool { return strings.HasPrefix(cgroup+"/", parent+"/") }

// FoundingSession returns the session of the oldest process in a scope, or 0 for any other cgroup.
func FoundingSession(root, cgroup string) int {
	if path.Ext(cgroup) != ".scope" {
		return 0
	}
	pids, _ := Processes(filepath.Join(root, cgroup)) // then it has ended
	var oldest process
	for _, pid := range pids {
		if p, ok := readProcess(pid); ok && (oldest.pid == 0 || p.started < oldest.started) {
			oldest = p
		}
	}
	return oldest.session
}

// Any reports whether there is one. A cgroup that cannot be read has none.
func (m *Members) Any() bool {
	pids, _ := m.PIDs()
	return len(pids) > 0
}

// Await reports whether they all end before ctx does. It polls, because a cgroup
// reports only when the caller has left it too.
func (m *Members) Await(ctx context.Context) bool {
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
func (m *Members) End(ctx context.Context, sig syscall.Signal, grace time.Duration) (killed bool, err error) {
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
func (m *Members) Kill() error {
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
