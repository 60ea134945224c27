package record

import "time"

// settleTime is how long a run that lacks its port must be idle before waits give up on it.
const settleTime = 10 * time.Second

// Settling finds out when a run that is not ready has stopped working on it: it has long been idle, and
// listens on the wrong port or has printed an error last, as a reloader does after a bad import.
type Settling struct {
	// LastWork is when the run last seemed to be getting somewhere.
	LastWork time.Time
	wasBusy  bool
}

// SettlingLook is one look at such a run.
type SettlingLook struct {
	Busy bool
	// LastError is zero if it has printed no error.
	LastOutput, LastError time.Time
	LastLineIsError       bool
}

// Add counts a look, and reports whether the run has settled.
func (s *Settling) Add(r *Record, look SettlingLook, now time.Time) bool {
	// A word may follow the error at once, such as "waiting for changes".
	errorIsLast := look.LastLineIsError || look.LastOutput.Sub(look.LastError) < time.Second
	endsInError := errorIsLast && now.Sub(look.LastOutput) > time.Second && !r.Rules.MeantToEnd
	// A reloader that polls its files is busy now and then, but not twice in a row.
	working := look.Busy && s.wasBusy
	s.wasBusy = look.Busy
	if working || !endsInError && !r.HasPortMismatch() {
		s.LastWork = now
	}
	return now.Sub(s.LastWork) >= settleTime
}
