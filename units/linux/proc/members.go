package proc

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Members is the processes of a run, except the caller. They are:
//
//   - those in its unit's cgroup;
//   - those that keep its session, wherever they are. systemd makes a unit's main
//     process the leader of a session, and a snap moves to a scope of its own;
//   - those in a systemd scope whose oldest process is one of these, whatever their session.
//
// It is safe for concurrent use.
type Members struct {
	// Root is where the cgroup2 hierarchy is mounted, and Cgroup is the unit's path in it.
	// A run with no Cgroup has no processes.
	Root, Cgroup string
	// Session is the run's main process, or 0. Once the session is empty an unrelated process
	// may get that number, so it must be of a run that is live or has only just ended.
	Session int
	// Except is a process that does not count either, such as the caller's parent.
	Except int
	// Sessions, if set, is asked in place of the kernel.
	Sessions *Sessions

	mu sync.Mutex
	// scopes stay the run's for as long as they exist, though their oldest process may end first.
	scopes []string
}

// Cgroups returns the directories of the cgroups that are wholly the run's, its unit's first.
func (m *Members) Cgroups() []string {
	dirs, _ := m.find()
	return dirs
}

// PIDs lists the processes. A cgroup that is gone has none.
func (m *Members) PIDs() ([]int, error) {
	_, pids, err := m.List()
	return pids, err
}

// List returns both Cgroups and PIDs, for the price of one.
func (m *Members) List() (dirs []string, pids []int, failed error) {
	dirs, pids = m.find()
	for _, dir := range dirs {
		inside, err := Processes(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			failed = cmp.Or(failed, err)
		}
		pids = append(pids, inside...)
	}
	slices.Sort(pids)
	return dirs, slices.DeleteFunc(slices.Compact(pids), func(pid int) bool { return pid == os.Getpid() || pid == m.Except }), failed
}

// Has reports whether a process that was seen in this cgroup is one of them, or was when it ended there.
func (m *Members) Has(pid int, cgroup string) bool {
	if m.Cgroup != "" && within(cgroup, m.Cgroup) {
		return true
	}
	pids, _ := m.PIDs() // a process that cannot be listed is taken to be outside the run
	return slices.Contains(pids, pid)
}

// find returns the run's cgroups, and the processes of its session that have left its unit.
func (m *Members) find() (dirs []string, escaped []int) {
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
		if cgroup == "" || within(cgroup, m.Cgroup) || Ended(pid) {
			continue
		}
		escaped = append(escaped, pid)
		if !slices.Contains(m.scopes, cgroup) && ScopeSession(m.Root, cgroup) == m.Session {
			m.scopes = append(m.scopes, cgroup)
		}
	}
	for _, cgroup := range append([]string{m.Cgroup}, m.scopes...) {
		dirs = append(dirs, filepath.Join(m.Root, cgroup))
	}
	return dirs, escaped
}

func within(cgroup, parent string) bool { return strings.HasPrefix(cgroup+"/", parent+"/") }

// ScopeSession returns the session of the oldest process in a scope, or 0 for any other cgroup.
func ScopeSession(root, cgroup string) int {
	if path.Ext(cgroup) != ".scope" {
		return 0
	}
	pids, _ := Processes(filepath.Join(root, cgroup)) // a scope that is gone has no session
	var oldest Process
	for _, pid := range pids {
		if p := Stat(pid); p.PID != 0 && (oldest.PID == 0 || p.started < oldest.started) {
			oldest = p
		}
	}
	return oldest.Session
}
