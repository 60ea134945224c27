package relay

import (
	"os"
	"path/filepath"

	"kranz/units/output/stream"
)

// Unfinished reports whether the stream in dir has yet to get its run's end into
// the journal and through OnEnd. One that stays only for a process that outlived
// its run is finished, and so is one that is gone.
func Unfinished(dir string) bool {
	file, err := os.Open(filepath.Join(dir, stream.ProgressFile))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var p progress
	return p.load(file) == nil && p.Stage != ended
}
