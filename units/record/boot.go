package record

import (
	"slices"
	"time"
)

// This file judges a run that has yet to be ready by what its processes do.

const (
	// bootLimit is how long a run that declares nothing may take to listen or to go quiet.
	bootLimit = 15 * time.Second
	// reloadTime is how long a watcher takes at most to notice an edit, or to replace a child.
	reloadTime = 2500 * time.Millisecond
	// idleLimit is how long a run that lacks its port may sleep before it tries again.
	idleLimit = 10 * time.Second
	// aftermath is how long an error takes to play out: its last lines, the end of
	// its process, and a word from the watcher such as "waiting for changes".
	aftermath = time.Second
	// sameMoment is how closely the end of a thread must follow an error, since threads also end for being idle.
	sameMoment = 100 * time.Millisecond
)

// Boot follows the looks at a run that has yet to be ready.
type Boot struct {
	// WasServer says that the service listened the last time that it was ready.
	WasServer bool

	lastQuiet, lastWork, lastThreadEnd time.Time
	// childEndedAt is when a process ended after an error, unless the run has shown life since.
	childEndedAt time.Time
	// revivedAt is when it did.
	revivedAt time.Time
	// justEnded is the last look's ProcessEnded: a line can reach the journal after the end of its process.
	justEnded bool
}

// BootLook is one look at such a run.
type BootLook struct {
	Quiet bool
	// These are about the time since the last look.
	ProcessStarted, ProcessEnded, ThreadEnded bool
	// LastOutput and LastError may be zero if it has printed no error.
	LastOutput, LastError time.Time
}

// Add counts a look, and returns the event that follows from it, or nil.
func (b *Boot) Add(r *Record, look BootLook, now time.Time) Event {
	if r.Rules.MeantToEnd {
		look.LastError = time.Time{} // how it ends will tell
	}
	lacksPort := b.WasServer || len(r.wantedPorts()) > 0
	if lacksPort && look.ThreadEnded && !look.ProcessEnded {
		b.lastThreadEnd = now
	}
	b.note(look, now)
	crashed := !b.childEndedAt.IsZero()
	endsInError := lacksPort && !look.LastError.IsZero() && look.LastOutput.Sub(look.LastError) < aftermath
	// A Postgres that recovers can be idle for a while, and is no more ready for that.
	quiet := look.Quiet && !b.WasServer && r.PortError == ""
	overdue := now.Sub(r.Run.StartedAt) >= bootLimit
	inTrouble := crashed || endsInError || now.Sub(b.revivedAt) < aftermath
	if r.Booting() && (quiet || overdue) && !inTrouble {
		return WentQuiet{InRun(r.Run.Number)}
	}

	idle := now.Sub(b.lastWork) >= idleLimit
	stalled := crashed && now.Sub(b.childEndedAt) >= reloadTime ||
		idle && endsInError && now.Sub(look.LastOutput) >= idleLimit ||
		idle && r.HasPortMismatch()
	if stalled == r.Stalled && b.WasServer == r.MustListen {
		return nil
	}
	return BootSeen{InRun: InRun(r.Run.Number), Stalled: stalled, MustListen: b.WasServer}
}

func (b *Boot) note(look BootLook, now time.Time) {
	if look.Quiet {
		b.lastQuiet = now
	}
	// A watcher that polls its files is busy now and then, but not for a whole second.
	if now.Sub(b.lastQuiet) > time.Second {
		b.lastWork = now
	}
	ended := look.ProcessEnded && !look.ProcessStarted
	// A reloader may load the server in a thread, as Django's does.
	threadDied := now.Sub(b.lastThreadEnd) < sameMoment && b.lastThreadEnd.Sub(look.LastError) < sameMoment
	over := b.childEndedAt.Add(aftermath)
	lostChild := (ended || b.justEnded || threadDied) && !look.ProcessStarted
	switch {
	case lostChild && now.Sub(look.LastError) < aftermath:
		b.childEndedAt = now
	case !b.childEndedAt.IsZero() && (look.ProcessStarted || look.LastOutput.After(over) || b.lastWork.After(over)):
		b.childEndedAt = time.Time{}
		b.revivedAt = now
	}
	b.justEnded = ended
}

// ListenedLast reports whether the service, as it is now defined, listened in the latest of its runs that was ready.
func (r *Record) ListenedLast(history []Run) bool {
	for _, run := range slices.Backward(history) {
		if !run.ReadyAt.IsZero() {
			return !r.Rules.Debugged && run.ListenedAs != "" && run.ListenedAs == r.Fingerprint
		}
	}
	return false
}

func (m *machine) bootSeen(e BootSeen) {
	m.Stalled = e.Stalled
	m.MustListen = e.MustListen
}
