package usage

import (
	"slices"
	"time"

	"kranz/units/proc"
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
	_, _, _ = a.clock.advance(members.Cgroups()) // Busy reads it again
	return a
}

// Busy reports whether the run has used a tenth of a core since the last call,
// or has a thread that wants a core or the disk now. One that is gone is not busy.
func (a *Activity) Busy() bool {
	now := time.Now()
	dirs := a.members.Cgroups()
	used, _, err := a.clock.advance(dirs)
	worked := err == nil && used*10 >= now.Sub(a.lastAt)
	a.lastAt = now
	return worked || slices.ContainsFunc(dirs, func(dir string) bool { return slices.ContainsFunc(proc.Threads(dir), proc.Runnable) })
}

// Close releases the descriptors.
func (a *Activity) Close() { a.clock.close() }
