package live

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kranz/units/proc"
	"kranz/units/record"
)

// RecordEdits tells history of the project's files that have changed since anyone last
// looked. Whoever reloads or asks for changes does it, so no process has to watch them.
func (rt *Runtime) RecordEdits(cfg *Config) {
	if !cfg.Touched() {
		return
	}
	lock := proc.TryLock(rt.Path("edits.lock"))
	if lock == nil {
		return // another process is at it
	}
	defer release(lock)
	// recorded holds the stamps of the edits that no reload has taken up yet.
	recorded := map[string]string{}
	_ = readJSON(rt.Path("edits.json"), &recorded) // without it, an edit is told twice at worst
	pending := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(cfg.Stamps)) {
		now := stamp(path)
		if now == cfg.Stamps[path] {
			continue
		}
		pending[path] = now
		before, known := recorded[path]
		if !known {
			before = cfg.Stamps[path]
		}
		if now != before {
			rt.recordEdit(path, before == "")
		}
	}
	_ = writeJSON(rt.Path("edits.json"), pending) // as above
}

func (rt *Runtime) recordEdit(path string, created bool) {
	change := record.Change{At: time.Now(), Kind: record.ConfigEdit, File: path, To: "deleted"}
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
	rt.WarnUnsaved(rt.Checkout().SaveChange(change))
}
