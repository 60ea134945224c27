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
	// reaped holds the ReapedFaults of each process at the last look.
	reaped  map[int]uint64
	threads int
}

// NewActivity returns an Activity that counts from now.
func NewActivity(members *proc.Members) *Activity {
	a := &Activity{members: members}
	_, _ = a.clock.advance(members.Cgroups()) // Look reads it again
	return a
}

// Work is what one look at a run has found.
type Work struct {
	At time.Time
	// CPU is what it has used since the last look.
	CPU time.Duration
	// Runnable means that a thread wants a core or the disk now.
	Runnable bool
	// ProcessStarted and ProcessEnded say that one of its processes has since then.
	ProcessStarted, ProcessEnded bool
	// ThreadEnded says that it has fewer threads than then.
	ThreadEnded bool
}

// Look returns the work since the last call. A run that is gone has done none.
func (a *Activity) Look() Work {
	work := Work{At: time.Now()}
	dirs, pids, _ := a.members.List() // a run that has ended has none
	work.CPU, _ = a.clock.advance(dirs)
	var threads []int
	for _, dir := range dirs {
		threads = append(threads, proc.Threads(dir)...)
	}
	work.Runnable = slices.ContainsFunc(threads, func(thread int) bool { return proc.Stat(thread).Runnable })
	work.ThreadEnded = len(threads) < a.threads
	a.threads = len(threads)
	a.compareProcesses(pids, &work)
	return work
}

func (a *Activity) compareProcesses(pids []int, work *Work) {
	reaped := map[int]uint64{}
	for _, pid := range pids {
		reaped[pid] = proc.Stat(pid).ReapedFaults
		before, known := a.reaped[pid]
		delete(a.reaped, pid)
		work.ProcessStarted = work.ProcessStarted || !known
		// This finds a child that came and went between two looks.
		work.ProcessEnded = work.ProcessEnded || reaped[pid] > before
	}
	work.ProcessEnded = work.ProcessEnded || len(a.reaped) > 0
	a.reaped = reaped
}
