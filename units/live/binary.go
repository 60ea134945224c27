package live

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"kranz/translate"
)

// self is this program, even after its file was replaced or deleted.
const self = "/proc/self/exe"

// installBinary gives a runtime a copy of this program, so that `go run` and
// upgrades cannot strand its units. It is a copy and not a link to the
// original, which could be overwritten in place. Runtimes share equal copies.
func (h Home) installBinary(rt *Runtime) error {
	path := rt.Path(translate.Binary)
	var mount unix.Statfs_t
	if err := unix.Statfs(rt.Dir, &mount); err != nil {
		return err
	}
	if mount.Flags&unix.ST_NOEXEC != 0 {
		copied := filepath.Join(rt.StateDir, "bin", rt.ID, translate.Binary)
		if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
			return err
		}
		return errors.Join(copySelf(copied), os.Symlink(copied, path))
	}
	ours, err := os.Stat(self)
	if err != nil {
		return err
	}
	for _, name := range h.Names() {
		other := filepath.Join(h.RuntimeDir(name), translate.Binary)
		theirs, err := os.Lstat(other)
		if err == nil && theirs.Size() == ours.Size() && theirs.ModTime().Equal(ours.ModTime()) && sameBuild(other) {
			return os.Link(other, path)
		}
	}
	return copySelf(path)
}

// sameBuild compares the first page, which holds the build id. Times alone do
// not tell builds apart where a package manager sets them all alike.
func sameBuild(path string) bool {
	head := func(path string) (page [4096]byte) {
		if file, err := os.Open(path); err == nil {
			defer release(file)
			_, _ = io.ReadFull(file, page[:])
		}
		return page
	}
	return head(self) == head(path)
}

func copySelf(path string) error {
	from, err := os.Open(self)
	if err != nil {
		return err
	}
	defer release(from)
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Close()); err != nil {
		return fmt.Errorf("cannot copy kranz for the runtime: %w", err)
	}
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}
