package place

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// IncludeFile lists, in gitignore's syntax, the ignored files that a new worktree gets from the main checkout.
const IncludeFile = ".worktreeinclude"

// CopyIncluded copies what IncludeFile lists into a linked worktree that has not had it yet, and
// returns the paths that it has written, also with an error. It never replaces a file.
func (w Worktree) CopyIncluded() (copied []string, err error) {
	// Git deletes this with the worktree, so a new one at the same path starts afresh.
	done := filepath.Join(w.GitDir, "kranz-included")
	if !w.Linked() || Identify(done) != "" {
		return nil, nil
	}
	main := w.mainRoot()
	list := filepath.Join(w.Root, IncludeFile)
	if Identify(list) == "" {
		list = filepath.Join(main, IncludeFile)
	}
	if main == "" || Identify(list) == "" {
		return nil, nil
	}
	names, err := included(main, list)
	if err != nil {
		return nil, err
	}
	// A Root keeps a symbolic link of the branch from leading a copy out of the worktree.
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // it holds no data
	for _, name := range names {
		switch failure := copyNew(filepath.Join(main, name), root, name); {
		case failure == nil:
			copied = append(copied, name)
		case !errors.Is(failure, fs.ErrExist) && !errors.Is(failure, errors.ErrUnsupported):
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		return copied, err
	}
	return copied, os.WriteFile(done, nil, 0o600)
}

// included returns the files of a checkout that the list matches and that git ignores.
func included(checkout, list string) ([]string, error) {
	names, err := git(checkout, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-from", list)
	if err == nil && len(names) > 0 {
		names, err = git(checkout, names, "check-ignore", "-z", "--stdin")
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case exited && exit.ExitCode() == 1:
		return nil, nil // it ignores none of them
	case exited:
		return nil, fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return names, err
}

// copyNew copies a file or a symbolic link, whole or not at all. It fails with fs.ErrExist if the name is taken.
func copyNew(from string, to *os.Root, name string) error {
	if _, err := to.Lstat(name); err == nil {
		return fs.ErrExist
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return errors.ErrUnsupported // a repository of its own, such as another worktree
	}
	parent, err := os.Stat(filepath.Dir(from))
	if err == nil {
		err = to.MkdirAll(filepath.Dir(name), parent.Mode().Perm())
	}
	if err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return to.Symlink(target, name)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // it is only read
	partial := filepath.Join(filepath.Dir(name), ".kranz-"+rand.Text())
	file, err := to.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer to.Remove(partial) //nolint:errcheck // the copy is what matters
	_, err = io.Copy(file, source)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return to.Link(partial, name)
}
