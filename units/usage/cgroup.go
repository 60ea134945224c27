// Package usage measures the CPU and memory of a cgroup and keeps an hour of
// samples in a file. It knows cgroup2 directories, and nothing of units.
package usage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// OwnCgroup returns this process's path in the cgroup2 hierarchy.
func OwnCgroup() (string, error) {
	text, err := readText("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	path, ok := field(text, "0::")
	if !ok {
		return "", errors.New("this process is in no cgroup2 hierarchy")
	}
	return path, nil
}

// Processes returns the sorted PIDs in a cgroup and all below it. The error
// for a cgroup that is gone matches fs.ErrNotExist.
func Processes(cgroupDir string) ([]int, error) {
	pids, err := appendProcesses([]int{}, cgroupDir)
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	slices.Sort(pids)
	return slices.Compact(pids), nil
}

func appendProcesses(pids []int, dir string) ([]int, error) {
	text, err := readText(filepath.Join(dir, "cgroup.procs"))
	if err != nil {
		return pids, err
	}
	for word := range strings.FieldsSeq(text) {
		// A process outside our PID namespace is listed as 0.
		if pid, _ := strconv.Atoi(word); pid > 0 {
			pids = append(pids, pid)
		}
	}
	// Two links mean no subdirectory, which saves listing dozens of control files.
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) == nil && stat.Nlink == 2 {
		return pids, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			// A child may vanish, or be threaded and have its processes listed by its parent.
			pids, _ = appendProcesses(pids, filepath.Join(dir, entry.Name()))
		}
	}
	return pids, err
}

// readText reads a kernel file in half the system calls of os.ReadFile, which
// would also register it with the poller.
func readText(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", fileError("open", path, err)
	}
	defer func() { _ = unix.Close(fd) }()
	var text strings.Builder
	var buf [4096]byte
	for {
		n, err := unix.Read(fd, buf[:])
		if err != nil {
			return "", fileError("read", path, err)
		}
		if n == 0 {
			return text.String(), nil
		}
		text.Write(buf[:n])
	}
}

func fileError(op, path string, err error) error {
	// The files of a cgroup answer ENODEV while and after it is removed.
	if errors.Is(err, unix.ENODEV) {
		err = unix.ENOENT
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// field returns the rest of the first line that starts with prefix.
func field(text, prefix string) (string, bool) {
	for line := range strings.SplitSeq(text, "\n") {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return value, true
		}
	}
	return "", false
}

// number returns the number that follows prefix, or 0.
func number(text, prefix string) uint64 {
	value, _ := field(text, prefix)
	n, _ := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(value, "kB")), 10, 64)
	return n
}
