// Package place tells where a checkout is: whether a directory is still the
// same one after a rename, and which git worktree it is in. It reads git's
// files where it can, since every command asks and git may be missing or slow.
package place

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Identity tells a file from any other, whatever its path. It is empty for one that does not exist.
//
// It is the inode with its time of birth, since inodes are reused at once. The
// device is left out, whose number can change at a reboot.
type Identity string

// Identify returns the identity of what a path leads to.
func Identify(path string) Identity {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return ""
	}
	if stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return Identity(fmt.Sprint(stat.Ino))
	}
	return Identity(fmt.Sprintf("%d@%d.%09d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec))
}

// Moved reports whether the file has left one path for another. It is false on a
// file system that keeps no time of birth, and for two mounts of one directory.
func (id Identity) Moved(from, to string) bool {
	return strings.Contains(string(id), "@") && from != to && Identify(to) == id && Identify(from) != id
}

// RenamedTo returns where a directory is if it, or one above it, has only been given another name, and otherwise "".
func (id Identity) RenamedTo(from string) string {
	renamed := from
	for Identify(filepath.Dir(renamed)) == "" && renamed != "/" {
		renamed = filepath.Dir(renamed)
	}
	siblings, _ := os.ReadDir(filepath.Dir(renamed)) // what cannot be listed is not found
	for _, sibling := range siblings {
		to := Rebase(from, renamed, filepath.Join(filepath.Dir(renamed), sibling.Name()))
		if sibling.IsDir() && id.Moved(from, to) {
			return to
		}
	}
	return ""
}

// WorkingDirectory returns the path that a process works in, or "". A directory that has been deleted has its last path.
func WorkingDirectory(pid int) (path string, deleted bool) {
	path, _ = os.Readlink(cwdLink(pid)) // a process that has ended has none
	if before, marked := strings.CutSuffix(path, " (deleted)"); marked && Identify(path) != Identify(cwdLink(pid)) {
		return before, true
	}
	return path, false
}

func cwdLink(pid int) string { return fmt.Sprintf("/proc/%d/cwd", pid) }

// LeftBehind reports whether a new directory has taken the place of the one that a process works
// in. The process was started in dir, which then had the identity was, and may have gone elsewhere.
func LeftBehind(pid int, dir string, was Identity) bool {
	if path, deleted := WorkingDirectory(pid); deleted {
		return Identify(path) != ""
	}
	now := Identify(dir)
	return now != "" && now != was && Identify(cwdLink(pid)) == was
}

// Rebase returns where a path is once a directory has moved. One outside that directory stays.
func Rebase(path, from, to string) string {
	if rest, inside := strings.CutPrefix(path, from); inside && (rest == "" || rest[0] == '/') {
		return to + rest
	}
	return path
}
