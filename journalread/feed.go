package journalread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// arrivalTime is longer than journald takes to tell journalctl of an entry by itself.
const arrivalTime = 300 * time.Millisecond

// Feed is a follower's word from the sender. journald tells journalctl of new entries
// only four times a second, though they can be read at once. journalctl also looks
// whenever a directory that it watches changes, so the follower touches one each time
// that the sender has stored something. No line comes any other way than from the journal.
type Feed struct {
	// Listen calls stored at once, and again after every batch, until ctx ends.
	Listen func(ctx context.Context, stored func())
	// Latest returns the Target, Run, Sequence and Time of the last line stored of each wanted run that is still open.
	Latest func(wanted func(target string, run int) bool) []Line
	// Dir is a directory that followers may make and share. It gets links to the
	// host's journal, whose own directories a user cannot touch.
	Dir string
}

// view returns the same journal, read through a directory that wakeReaders touches if there can be one.
func (f *Feed) view(j Journal) Journal {
	if f != nil && j.Dir == "" && f.linkHostJournal() {
		j.Dir = f.Dir
	}
	return j
}

// linkHostJournal reports whether Dir leads to the host's journal. journalctl reads the
// subdirectories that are named like a machine id, and follows links to them.
func (f *Feed) linkHostJournal() (linked bool) {
	machine, err := os.ReadFile("/etc/machine-id")
	if err != nil {
		return false
	}
	_ = os.Mkdir(f.Dir, 0o700) // the links tell
	for i, root := range []string{"/var/log/journal", "/run/log/journal"} {
		dir := filepath.Join(root, strings.TrimSpace(string(machine)))
		if dir == root || (Journal{Dir: dir}).absent() {
			continue
		}
		err := os.Symlink(dir, filepath.Join(f.Dir, fmt.Sprintf("%032x", i+1)))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return false
		}
		linked = true
	}
	return linked
}

// wakeReaders has each journalctl look for entries whenever some were stored, and then signals stored.
func (f *Feed) wakeReaders(ctx context.Context, j Journal, stored chan<- struct{}) {
	f.Listen(ctx, func() {
		now := time.Now()
		for _, journal := range j.parts() {
			// If this fails, journald wakes it a little later.
			_ = os.Chtimes(cmp.Or(journal.Dir, f.Dir), now, now)
		}
		select {
		case stored <- struct{}{}:
		default:
		}
	})
}

// isBehind reports whether a wanted line was stored and has not arrived. A journalctl
// that looks while journald is still indexing an entry sees it only once another follows.
func (f *follower) isBehind() bool {
	wanted := func(target string, run int) bool {
		_, ok := f.selects(target, run)
		return ok
	}
	for _, last := range f.Feed.Latest(wanted) {
		recent := micros(last.Time) > f.caughtUp
		if recent && f.expected(runID(f.Checkout, last.Target, last.Run)) <= last.Sequence {
			return true
		}
	}
	return false
}
