package live

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"kranz/translate"
)

// maxHeard is how many pairs of a subscriber and a checkout are remembered.
const maxHeard = 128

// Heard is what one subscriber has been told of one checkout. It is kept in the home, so that it
// can outlast a runtime. Any build may read it, and one that cannot only repeats itself.
type Heard struct {
	// RuntimeID is "" if the checkout had no runtime.
	RuntimeID string `json:"runtime_id,omitempty"`
	// Briefed says that the subscriber has been told what runs there, or that nothing does.
	Briefed  bool                    `json:"briefed,omitempty"`
	Services map[string]HeardService `json:"services,omitempty"`
	// Repeats are oldest first.
	Repeats []Repeat `json:"repeats,omitempty"`
}

// HeardService is how far a subscriber has followed a service.
type HeardService struct {
	Crash time.Time `json:"crash"`
	Error time.Time `json:"error"`
	// Trouble names what the subscriber takes to be wrong with it.
	Trouble string `json:"trouble,omitempty"`
}

// Repeat is something that has been told, and is not told again for a while.
type Repeat struct {
	Digest string        `json:"digest"`
	At     time.Time     `json:"at"`
	Quiet  time.Duration `json:"quiet"`
}

func (h Home) heardPath(subscriber, directory string) string {
	return h.Path("heard", translate.Digest(subscriber+"\x00"+directory))
}

// Heard returns what SaveHeard was given, or nothing.
func (h Home) Heard(subscriber, directory string) Heard {
	var heard Heard
	if readJSON(h.heardPath(subscriber, directory), &heard) != nil {
		return Heard{}
	}
	return heard
}

// SaveHeard remembers what a subscriber has been told, and forgets those that have been away the longest.
func (h Home) SaveHeard(subscriber, directory string, heard Heard) error {
	path := h.heardPath(subscriber, directory)
	if exists(path) {
		return writeJSON(path, heard)
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	keepNewest(dir, maxHeard-1)
	return writeJSON(path, heard)
}

// keepNewest passes over errors, which come of another process doing the same.
func keepNewest(dir string, count int) {
	var files []os.FileInfo
	for _, name := range names(dir) {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(count, len(files)):] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}
