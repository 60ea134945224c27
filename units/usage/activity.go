package usage

import (
	"slices"
	"time"

	"kranz/units/proc"
)

// Activity tells whether a cgroup is at work, as a program is for as long as it boots.
// CPU time alone would not do: on a loaded machine a busy program can go without any for a while.
type Activity struct {
	meter   *Meter
	lastAt  time.Time
	lastCPU time.Duration
}

// NewActivity returns an Activity that counts from now.
func NewActivity(cgroupDir string) *Activity {
	a := &Activity{meter: NewMeter(cgroupDir), lastAt: time.Now()}
	a.lastCPU, _ = a.meter.readCPU() // Busy reads it again
	return a
}

// Busy reports whether the cgroup has used a tenth of a core since the last call,
// or has a thread that wants a core or the disk now. One that is gone is not busy.
func (a *Activity) Busy() bool {
	now := time.Now()
	cpu, err := a.meter.readCPU()
	worked := err == nil && (cpu-a.lastCPU)*10 >= now.Sub(a.lastAt)
	a.lastAt = now
	a.lastCPU = cpu
	return worked || slices.ContainsFunc(proc.Threads(a.meter.dir), proc.Runnable)
}

// Close releases the descriptor.
func (a *Activity) Close() { a.meter.Close() }
