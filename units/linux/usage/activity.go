package usage

import (
	"slices"
	"time"

	"kranz/units/linux/proc"
)

// Activity tells whether a run is at work, as a program is for as long as it boots.
// CPU time alone would not do: on a loaded machine a busy program can go without any for a while.
type Activity struct {
	members *proc.Members
	clock   cpuClock
	lastAt  time.Time
}

// NewActivity returns an Activity that counts from now.
func NewActivity(members *proc.Members) *Activity {
	a := &Activity{members: members, lastAt: time.Now()}
	_, _, _ = a.clock.advance(members.Cgroups()) // Look reads it again
	return a
}

// Work is what one look at a run has found.
type Work struct {
	At time.Time
	// CPU is what it has used in the Span since the last look.
	CPU, Span time.Duration
	// Runnable means that a thread wants a core or the disk now.
	Runnable bool
}

// Busy reports whether the run has used a tenth of a core, or is runnable.
func (w Work) Busy() bool { return w.Runnable || w.CPU*10 >= w.Span }

// Look returns the work since the last call. A run that is gone has done none.
func (a *Activity) Look() Work {
	now := time.Now()
	work := Work{At: now, Span: now.Sub(a.lastAt)}
	a.lastAt = now
	dirs := a.members.Cgroups()
	if used, _, err := a.clock.advance(dirs); err == nil {
		work.CPU = used
	}
	work.Runnable = slices.ContainsFunc(dirs, func(dir string) bool { return slices.ContainsFunc(proc.Threads(dir), proc.Runnable) })
	return work
}

// Close releases the descriptors.
func (a *Activity) Close() { a.clock.close() }
