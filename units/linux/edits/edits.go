// Package edits finds out which files of a checkout have changed, by looking at them all.
// That needs no resident watcher, and so costs nothing between looks.
package edits

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/linux/filewatch"
	"kranz/units/linux/place"
)

// maxFiles bounds a look, at under a second.
const maxFiles = 200_000

// ErrTooMany is the error of a look at more than maxFiles.
var ErrTooMany = errors.New("it has over 200000 files that git does not ignore")

// Change is a file that was written, made or deleted. Its path is relative to the checkout.
type Change struct {
	File    string
	At      time.Time
	Tracked bool
}

// Scanner remembers its last look at a checkout.
type Scanner struct {
	Root string
	// Git is the path of git, if that is not on this process's PATH. Env is its environment.
	Git string
	Env []string
	// Since is when the last look began. The first one reports what has changed since then.
	Since time.Time

	files map[string]file
	// setBack is how far the clock has been set back since the last look.
	setBack time.Duration
}

// ClockSetBack has the next look correct the times of the changes from before that step.
func (s *Scanner) ClockSetBack(step time.Duration) {
	s.Since = s.Since.Add(-step)
	s.setBack += step
}

type file struct {
	name string
	// ctime is 0 for a file that git tracks and that is not there. Unlike mtime, it also moves with a rename or `cp -p`.
	ctime   int64
	tracked bool
}

// Scan returns the changes since the last call.
func (s *Scanner) Scan(ctx context.Context) ([]Change, error) {
	began := time.Now()
	listed, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	root, err := unix.Open(s.Root, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: s.Root, Err: err}
	}
	defer unix.Close(root) //nolint:errcheck // nothing was written

	var changes []Change
	note := func(name string, f file) {
		at := ChangedAt(filepath.Join(s.Root, name))
		if at.After(time.Now()) {
			at = at.Add(-s.setBack)
		}
		if s.files == nil && (!at.After(s.Since) || at.After(time.Now())) {
			return // a time in the future is from before an earlier step of the clock
		}
		// Its time can be wrong, as when the clock was set or its directory was moved here, but it was after the last look.
		if at.Before(s.Since.Add(-time.Second)) || at.After(time.Now()) {
			at = began
		}
		if !filewatch.IsTemporary(filepath.Base(name)) {
			changes = append(changes, Change{name, at, f.tracked})
		}
	}
	files := make(map[string]file, len(listed))
	for _, f := range listed {
		name := f.name
		var stat unix.Stat_t
		if unix.Fstatat(root, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			f.ctime = stat.Ctim.Nano()
		}
		if kind := stat.Mode & unix.S_IFMT; f.ctime != 0 && kind != unix.S_IFREG && kind != unix.S_IFLNK {
			continue // a socket, a FIFO, or a repository of its own, which git does not look into
		}
		files[name] = f
		changed := f.ctime != s.files[name].ctime
		if s.files == nil { // the first look has nothing to compare with
			changed = f.ctime == 0 || f.ctime > s.Since.UnixNano()
		}
		if changed {
			note(name, f)
		}
	}
	for name, f := range s.files {
		if _, remains := files[name]; !remains && f.ctime != 0 && unix.Faccessat(root, name, unix.F_OK, 0) != nil {
			note(name, f)
		}
	}
	s.files = files
	s.Since = began
	s.setBack = 0
	return changes, nil
}

// ChangedAt returns when a file last changed. For one that is gone, that is the time of its directory.
func ChangedAt(path string) time.Time {
	var stat unix.Stat_t
	for unix.Lstat(path, &stat) != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return time.Unix(stat.Ctim.Unix())
}

// list returns the files that git does not ignore or, where git has none to list, those that a walk finds.
// They come by directory, in which order the kernel finds them quickest.
func (s *Scanner) list(ctx context.Context) ([]file, error) {
	files := s.askGit(ctx)
	if len(files) == 0 {
		return walk(s.Root)
	}
	if len(files) > maxFiles {
		return nil, ErrTooMany
	}
	return files, nil
}

func (s *Scanner) askGit(ctx context.Context) []file {
	if place.Find(s.Root).Root == "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, cmp.Or(s.Git, "git"), "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	cmd.Dir = s.Root
	cmd.Env = s.Env
	out, err := cmd.Output()
	if err != nil {
		return nil
	}
	files := make([]file, 0, len(s.files))
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if tag, name, ok := strings.Cut(entry, " "); ok {
			files = append(files, file{name: name, tracked: tag != "?"})
		}
	}
	return slices.Compact(files) // git lists a file that has a conflict once for each side
}

// walk leaves out hidden directories and those of installed packages, which git would be told to ignore.
func walk(root string) ([]file, error) {
	var files []file
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == root:
			return err
		case len(files) > maxFiles:
			return ErrTooMany
		case !entry.IsDir():
			files = append(files, file{name: strings.TrimPrefix(path, root+"/")})
		case strings.HasPrefix(entry.Name(), ".") || filewatch.InIgnoredTree(entry.Name()) || entry.Name() == "site-packages":
			return filepath.SkipDir
		}
		return nil
	})
	return files, err
}
