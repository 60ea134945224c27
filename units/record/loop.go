package record

import (
	"fmt"
	"time"
)

// This file defines crash loops and watch loops.

const (
	// quickRun is how short a run must be to count towards a loop.
	quickRun = 20 * time.Second
	// crashesInLoop and changesInLoop are how many runs in a row make one.
	crashesInLoop = 2
	changesInLoop = 5
	// suspiciousChanges is how many of a watch loop's runs count whoever has changed the file. Only
	// then does the monitor look at who does, since that costs CPU.
	suspiciousChanges = 2
)

// Loop is the short runs in a row that a service has had, all ended by crashes or all by its own changes to watched files.
type Loop struct {
	Runs int `json:"runs,omitempty"`
	// Longest is the longest of them.
	Longest time.Duration `json:"longest,omitempty"`
	// File is the one whose change ended the latest run. It is "" for crashes.
	File string `json:"file,omitempty"`
	// Cause is that of the latest crash.
	Cause *Cause `json:"cause,omitempty"`
}

// Kind returns crash or watch.
func (l Loop) Kind() string {
	if l.File != "" {
		return "watch"
	}
	return "crash"
}

// Looping reports whether the service is in a crash loop or a watch loop. It is then not ready, whatever its run says.
func (r *Record) Looping() bool {
	if r.Loop.File != "" {
		return r.Loop.Runs >= changesInLoop && (r.Active() || r.RestartDue())
	}
	return r.Loop.Runs >= crashesInLoop && r.Active()
}

// LoopSummary describes the loop that the service is in, in words that read after its name.
func (r *Record) LoopSummary() string {
	if r.Loop.File != "" {
		return fmt.Sprintf("is in a watch loop: %s has changed soon after each of its last %d starts", r.Loop.File, r.Loop.Runs)
	}
	return fmt.Sprintf("is in a crash loop: it has crashed %d times in a row, and last %s", r.Loop.Runs, r.Loop.Cause.Message)
}

// IsRecentCrash reports whether a crash at a time is less than a minute old, and nobody has asked for a start since.
func (r *Record) IsRecentCrash(crash, now time.Time) bool {
	return now.Sub(crash) < time.Minute && crash.After(r.StartRequestedAt)
}

// CrashedLately reports whether a restart policy has dealt with a recent crash.
func (r *Record) CrashedLately(now time.Time) bool { return r.IsRecentCrash(r.CrashedAt, now) }

// OutlastsLoopAt returns when the live run will clearly have outlasted the short ones before it, or zero if it is in no loop.
func (r *Record) OutlastsLoopAt() time.Time {
	if r.State != Running || !r.Looping() {
		return time.Time{}
	}
	return r.Run.StartedAt.Add(2*r.Loop.Longest + time.Second)
}

func (m *machine) loopOutlasted(LoopOutlasted) { m.Loop = Loop{} }

// countCrash follows the end of a run that systemd will restart. Cause is nil for a good end.
func (m *machine) countCrash(cause *Cause, at time.Time) {
	lasted := at.Sub(m.Run.StartedAt)
	if cause == nil || lasted >= quickRun || m.Loop.File != "" {
		m.Loop = Loop{}
	}
	if cause == nil {
		return
	}
	m.CrashedAt = at
	if lasted < quickRun {
		m.Loop = Loop{Runs: m.Loop.Runs + 1, Longest: max(m.Loop.Longest, lasted), Cause: cause}
	}
}

// MayBeInWatchLoop reports whether it matters who makes the next change to a watched file.
func (r *Record) MayBeInWatchLoop(now time.Time) bool {
	return r.Loop.File != "" && r.Loop.Runs >= suspiciousChanges && now.Sub(r.StartRequestedAt) < quickRun
}

// countChange follows a restart by a watch.
func (m *machine) countChange(file string) {
	if m.Loop.File == "" {
		m.Loop = Loop{}
	}
	if m.Run == nil || m.now.Sub(m.Run.StartedAt) >= quickRun {
		m.Loop = Loop{}
		return
	}
	m.Loop = Loop{Runs: m.Loop.Runs + 1, Longest: max(m.Loop.Longest, m.now.Sub(m.Run.StartedAt)), File: file}
	if m.FileChange == nil || !m.FileChange.Own {
		m.Loop = Loop{Runs: min(m.Loop.Runs, suspiciousChanges), File: file}
	}
}

// forgetLoop follows a start that someone asked for. One that only cuts a backoff short has mended nothing.
func (m *machine) forgetLoop(e StartRequested) {
	if e.InBackoff && e.Definition.Fingerprint == m.Fingerprint && e.Request.StartReason != FileChanged {
		return
	}
	m.StartRequestedAt = m.now
	if e.Request.StartReason == FileChanged {
		m.countChange(e.Request.Trigger)
	} else {
		m.Loop = Loop{}
	}
}
