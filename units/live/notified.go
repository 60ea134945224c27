package live

import (
	"os"
	"path/filepath"
	"slices"

	"kranz/translate"
	"kranz/units/assess"
)

// maxNotified is how many pairs of a subscriber and a checkout are remembered.
const maxNotified = 128

// Notified is what one subscriber has been told of one checkout. It is kept in the home, so that it
// can outlast a runtime. Any build may read it, and one that cannot only repeats itself.
type Notified struct {
	// RuntimeID is "" if the checkout had no runtime.
	RuntimeID string `json:"runtime_id,omitempty"`
	// Briefed says that the subscriber has been told what runs there, or that nothing does.
	Briefed  bool                   `json:"briefed,omitempty"`
	Services map[string]assess.Told `json:"of_services,omitempty"`
	// Findings are the subjects of those that it knows of.
	Findings []string `json:"findings,omitempty"`
}

func (h Home) notifiedPath(subscriber, directory string) string {
	return h.Path("notified", translate.Digest(subscriber+"\x00"+directory))
}

// Notified returns what SaveNotified was given, or nothing.
func (h Home) Notified(subscriber, directory string) Notified {
	return readOrZero[Notified](h.notifiedPath(subscriber, directory))
}

// SaveNotified remembers what a subscriber has been told, and forgets those that have been away the longest.
func (h Home) SaveNotified(subscriber, directory string, notified Notified) error {
	path := h.notifiedPath(subscriber, directory)
	if dir := filepath.Dir(path); !exists(path) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		keepNewest(dir, maxNotified-1)
	}
	return writeJSON(path, notified)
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
