package live

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kranz/units/linux/proc"
	"kranz/units/record"
)

// RecordEdits tells history of the project's files that have changed since anyone last
// looked. Whoever reloads or asks for changes does it, so no process has to watch them.
func (rt *Runtime) RecordEdits(cfg *Config) { rt.RecordEditsBy(cfg, "", record.Author{}) }

// RecordEditsBy is RecordEdits for a client that has just written the file with this path.
func (rt *Runtime) RecordEditsBy(cfg *Config, written string, by record.Author) {
	lock := proc.TryLock(rt.Path("edits.lock"))
	if lock == nil {
		return // another process is at it
	}
	defer release(lock)
	// seen holds the stamps of the last look, and stands in for those of the last load.
	seen := readOrZero[map[string]string](rt.Path("edits.json")) // without it, an edit is told twice at worst
	now := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(cfg.Stamps)) {
		now[path] = stamp(path)
		before, known := seen[path]
		if !known {
			before = cfg.Stamps[path]
		}
		switch {
		case now[path] == before:
		case path == written:
			rt.recordEdit(path, before == "", by.String())
		default:
			rt.recordEdit(path, before == "", "")
		}
	}
	if !maps.Equal(now, seen) {
		_ = writeJSON(rt.Path("edits.json"), now) // as above
	}
}

func (rt *Runtime) recordEdit(path string, created bool, by string) {
	change := record.Change{At: time.Now(), Kind: record.ConfigEdit, File: path, To: "deleted", By: by}
	if relative, err := filepath.Rel(rt.Directory, path); err == nil {
		change.File = relative
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		return
	case created:
		change.To = "created"
	default:
		change.To = "edited"
	}
	if err == nil && info.ModTime().After(rt.StartedAt) && info.ModTime().Before(change.At) {
		change.At = info.ModTime()
	}
	change.Summary = change.File + " " + change.To
	if by != "" {
		change.Summary += " by " + by
	}
	rt.SaveChange(change)
}
