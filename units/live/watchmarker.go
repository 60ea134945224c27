package live

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"kranz/translate"
)

// WatchMarkerDir exists while the monitor watches files. It removes each file made
// there once it has dealt with the changes that came before that file.
func (rt *Runtime) WatchMarkerDir() string { return rt.Path("watch-markers") }

// SyncWatches returns once every change to a watched file so far is in its service's record,
// so that a command typed just after a save does not judge the run from before it.
func (rt *Runtime) SyncWatches(ctx context.Context) {
	marker := filepath.Join(rt.WatchMarkerDir(), NewID())
	if os.WriteFile(marker, nil, 0o600) != nil {
		return // nothing is watched
	}
	defer func() { _ = os.Remove(marker) }()
	ctx, cancel := context.WithTimeout(ctx, translate.MonitorWatchdog)
	defer cancel()
	for exists(marker) && Pause(ctx, time.Millisecond) == nil {
		continue
	}
}
