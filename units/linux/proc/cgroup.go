package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Cgroup returns a process's path in the cgroup2 hierarchy, or "" if it has gone.
func Cgroup(pid int) string {
	path, _ := Field(File(pid, "cgroup"), "0::")
	return path
}

// OwnCgroup returns this process's path in the cgroup2 hierarchy.
func OwnCgroup() (string, error) {
	path := Cgroup(os.Getpid())
	if path == "" {
		return "", errors.New("this process is in no cgroup2 hierarchy")
	}
	return path, nil
}

// CgroupID returns the number by which sockets name a cgroup of this host, or 0.
func CgroupID(cgroup string) uint64 {
	for _, root := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		var stat unix.Stat_t
		if unix.Stat(root+cgroup, &stat) == nil {
			return stat.Ino
		}
	}
	return 0
}

// walk visits a cgroup's directory and all below it, each with its number. Any of them may vanish meanwhile.
func walk(dir string, visit func(dir string, id uint64)) {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return
	}
	visit(dir, stat.Ino)
	// Two links mean no subdirectory, which saves listing dozens of control files.
	if stat.Nlink == 2 {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			walk(filepath.Join(dir, entry.Name()), visit)
		}
	}
}

// CgroupIDs returns the numbers of a cgroup's directory and of all below it.
func CgroupIDs(cgroupDir string) (ids []uint64) {
	walk(cgroupDir, func(_ string, id uint64) { ids = append(ids, id) })
	return ids
}

// Threads returns the threads in a cgroup and all below it.
func Threads(cgroupDir string) []int {
	threads, _ := listed(cgroupDir, "cgroup.threads") // one that is gone has none
	return threads
}

// Processes returns the sorted PIDs in a cgroup and all below it. The error
// for a cgroup that is gone matches fs.ErrNotExist.
func Processes(cgroupDir string) ([]int, error) { return listed(cgroupDir, "cgroup.procs") }

func listed(top, list string) (pids []int, failed error) {
	failed = FileError("stat", top, unix.ENOENT)
	walk(top, func(dir string, _ uint64) {
		text, err := ReadText(filepath.Join(dir, list))
		// A child may be threaded, and have its processes listed by its parent.
		if dir == top {
			failed = err
		}
		for word := range strings.FieldsSeq(text) {
			// A process outside our PID namespace is listed as 0.
			if pid, _ := strconv.Atoi(word); pid > 0 {
				pids = append(pids, pid)
			}
		}
	})
	slices.Sort(pids)
	return slices.Compact(pids), failed
}

// ReadFile reads a file that cannot block in a third of the system calls of
// os.ReadFile, which would also try to register it with the poller.
func ReadFile(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, FileError("open", path, err)
	}
	defer func() { _ = unix.Close(fd) }()
	var data []byte
	var buf [4096]byte
	for {
		n, err := unix.Read(fd, buf[:])
		if err != nil {
			return nil, FileError("read", path, err)
		}
		if n == 0 {
			return data, nil
		}
		if len(data)+n > cap(data) {
			data = slices.Grow(data, 3*len(data)+n) // append's small steps would copy a large file five times
		}
		data = append(data, buf[:n]...)
	}
}

// ReadText is ReadFile for text.
func ReadText(path string) (string, error) {
	data, err := ReadFile(path)
	return string(data), err
}

// FileError describes a failed call on a kernel file.
func FileError(op, path string, err error) error {
	// The files of a cgroup answer ENODEV while and after it is removed.
	if errors.Is(err, unix.ENODEV) {
		err = unix.ENOENT
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// Field returns the rest of the first line that starts with prefix.
func Field(text, prefix string) (string, bool) {
	for line := range strings.SplitSeq(text, "\n") {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return value, true
		}
	}
	return "", false
}

// Number returns the number that follows prefix, or 0.
func Number(text, prefix string) uint64 {
	value, _ := Field(text, prefix)
	n, _ := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(value, "kB")), 10, 64)
	return n
}

// KilledByOomd reports whether systemd-oomd has killed a cgroup's processes. It sets
// the first attribute before it kills and, like releases that lack that one, the second after.
func KilledByOomd(cgroupDir string) bool {
	return slices.ContainsFunc([]string{"user.oomd_ooms", "user.oomd_kill"}, func(name string) bool {
		_, err := unix.Getxattr(cgroupDir, name, nil)
		return err == nil
	})
}
