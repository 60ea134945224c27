// Package usage measures the CPU and memory of a run's processes and keeps an hour of
// samples in a file. It knows cgroups, and nothing of units.
package usage

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"time"

	"kranz/units/linux/proc"
)

// Sample is what a run used at one moment.
type Sample struct {
	At time.Time `json:"at"`
	// CPUPercent is of one core, averaged since the sample before.
	CPUPercent  float64 `json:"cpu_percent"`
	MemoryBytes uint64  `json:"memory_bytes"`
}

// Meter samples one run. It is not safe for concurrent use.
type Meter struct {
	members *proc.Members
	clock   cpuClock
	last    Sample
}

// NewMeter returns a meter for a run, whose cgroup need not exist yet.
func NewMeter(members *proc.Members) *Meter { return &Meter{members: members} }

// Sample measures the run. If it used no CPU since the last sample, active
// is false and the last memory figure is repeated unread. The first sample is active and shows no CPU.
// The error for a unit's cgroup that is gone matches fs.ErrNotExist.
func (m *Meter) Sample(now time.Time) (s Sample, active bool, err error) {
	dirs := m.members.Cgroups()
	first, ended := m.clock == nil, len(dirs) < len(m.clock)
	used, err := m.clock.advance(dirs)
	if err != nil {
		return Sample{}, false, err
	}
	s = Sample{At: now, MemoryBytes: m.last.MemoryBytes}
	active = first || ended || used > 0
	if active {
		s.MemoryBytes, err = memory(dirs[0])
		if err != nil {
			return Sample{}, false, err
		}
		for _, scope := range dirs[1:] {
			more, _ := memory(scope) // one that has just ended counts as nothing
			s.MemoryBytes += more
		}
	}
	if elapsed := now.Sub(m.last.At); !first && elapsed > 0 {
		s.CPUPercent = hundredths(100 * float64(used) / float64(elapsed))
	}
	m.last = s
	return s, active, nil
}

// MemoryKills returns how many processes of the unit's cgroup the kernel has killed to free memory and, if
// any, the most that the cgroup has held. Without a memory controller there are none, and before Linux 5.19 no peak.
func (m *Meter) MemoryKills() (count int, peak uint64) {
	dirs := m.members.Cgroups()
	if len(dirs) == 0 {
		return 0, 0
	}
	events, _ := proc.ReadText(filepath.Join(dirs[0], "memory.events"))
	count = int(proc.Number(events, "oom_kill "))
	if count == 0 {
		return 0, 0
	}
	text, _ := proc.ReadText(filepath.Join(dirs[0], "memory.peak"))
	return count, proc.Number(text, "")
}

// memory leaves out what the kernel can drop at will, or a service that only
// reads files would seem to leak.
func memory(dir string) (uint64, error) {
	current, err := proc.ReadText(filepath.Join(dir, "memory.current"))
	if errors.Is(err, fs.ErrNotExist) {
		return processMemory(dir)
	}
	if err != nil {
		return 0, err
	}
	stat, err := proc.ReadText(filepath.Join(dir, "memory.stat"))
	if err != nil {
		return 0, err
	}
	total := proc.Number(current, "")
	cache := proc.Number(stat, "active_file ") + proc.Number(stat, "inactive_file ") + proc.Number(stat, "slab_reclaimable ")
	// The total and its parts are updated in batches and can disagree.
	return max(total-min(cache, total), proc.Number(stat, "anon ")), nil
}

// processMemory serves hosts with no memory controller in cgroup2. It counts
// pages shared since a fork in each process; the exact figure, PSS, costs a
// walk of all page tables. Shared memory is taken to be one segment.
func processMemory(dir string) (uint64, error) {
	pids, err := proc.Processes(dir)
	var private, shared uint64
	for _, pid := range pids {
		// A process that just ended counts as nothing.
		status := proc.File(pid, "status")
		private += proc.Number(status, "RssAnon:")
		shared = max(shared, proc.Number(status, "RssShmem:"))
	}
	return (private + shared) * 1024, err
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
