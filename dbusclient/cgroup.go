package dbusclient

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// cgroupMount returns where cgroup v2 is mounted, or "" if it is not.
func (h host) cgroupMount() string {
	for _, dir := range []string{h.path("sys/fs/cgroup"), h.path("sys/fs/cgroup/unified")} {
		if exists(filepath.Join(dir, "cgroup.controllers")) {
			return dir
		}
	}
	return ""
}

// highestWritable returns the topmost cgroup, from own upwards, in which we
// may make a cgroup and move ourselves into it, or "" if there is none. The
// higher the manager sits, the less it shares the fate of whoever started it.
func highestWritable(mount, own string) string {
	// The second test fails in a container that sees only part of the tree
	// but the whole of its own path; systemd cannot work there.
	if !path.IsAbs(own) || !exists(filepath.Join(mount, own)) {
		return ""
	}
	highest := ""
	for cgroup := own; ; cgroup = path.Dir(cgroup) {
		dir := filepath.Join(mount, cgroup)
		if unix.Access(dir, unix.W_OK) == nil && unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) == nil {
			highest = cgroup
		}
		if cgroup == "/" {
			return highest
		}
	}
}

// populated reports whether any process lives in or below a cgroup directory.
func populated(dir string) bool {
	events, _ := os.ReadFile(filepath.Join(dir, "cgroup.events"))
	return strings.Contains(string(events), "populated 1")
}

func readControllers(dir string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	return strings.Fields(string(data)), err
}

// makeCgroup makes dir and passes on to its children what controllers it has.
func makeCgroup(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	controllers, err := readControllers(dir)
	for _, name := range controllers {
		// The kernel may refuse one, as it does cpu beside real-time tasks.
		// Conn.Controllers reports those that arrived.
		_ = os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte("+"+name), 0)
	}
	return err
}
