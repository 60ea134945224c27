package assess

import (
	"slices"
	"time"
)

const (
	// longestReload is how long a service that has reacted to an edit may go on working.
	longestReload = 30 * time.Second
	// longestSilence is how long one may work with no sign that the edit is the reason, or sit idle with its port closed.
	longestSilence = 5 * time.Second
)

// Wait is the time after an edit in which a service may be reloading.
type Wait struct {
	// Until is its earliest end.
	Until time.Time
	// Concerned says that the edit is of the service's own files.
	Concerned bool
	// QuietFor is how long its processes have done next to nothing, or 0 if that is not long enough to mean anything.
	QuietFor time.Duration
	// Listened says that its last load left it a port, and Listening that it has one now.
	Listened, Listening bool
}

// Over reports whether the service has had its time to show what the edit has done.
func (w Wait) Over(e Evidence, now time.Time) bool {
	waited := now.Sub(w.Until)
	switch {
	case waited < 0:
		return false
	case w.QuietFor == 0 && e.Reloading():
		return waited > longestReload
	case w.QuietFor == 0:
		return !w.Concerned || waited > longestSilence
	}
	// One whose last load failed has had its port closed since then, and is now expected to open it.
	awaitsPort := !w.Listening && (w.Listened || e.Reloading() && e.HasListened)
	erredInLoad := e.Reloading() && slices.ContainsFunc(e.Errors, Error.ofLatestLoad)
	return !awaitsPort || erredInLoad || w.QuietFor > longestSilence
}
