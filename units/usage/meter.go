// Package usage measures the CPU and memory of a cgroup and keeps an hour of
// samples in a file. It knows cgroup2 directories, and nothing of units.
package usage

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/proc"
)

// Sample is what a cgroup used at one moment.
type Sample struct {
	At time.Time `json:"at"`
	// CPUPercent is of one core, averaged since the sample before.
	CPUPercent  float64 `json:"cpu_percent"`
	MemoryBytes uint64  `json:"memory_bytes"`
}

// Meter samples one cgroup. It is not safe for concurrent use.
type Meter struct {
	dir string
	// cpuStat stays open between samples; it is -1 while closed.
	cpuStat int
	// last is zero until the open cgroup has been sampled.
	last    Sample
	lastCPU time.Duration
}

// NewMeter returns a meter for a cgroup2 directory, which need not exist yet.
func NewMeter(cgroupDir string) *Meter {
	return &Meter{dir: cgroupDir, cpuStat: -1}
}

// Sample measures the cgroup. If it used no CPU since the last sample, active
// is false and the last memory figure is repeated unread. The first sample of a
// cgroup, also of one made anew at the same path, is active and shows no CPU.
// The error for a cgroup that is gone matches fs.ErrNotExist.
func (m *Meter) Sample(now time.Time) (s Sample, active bool, err error) {
	cpu, err := m.readCPU()
	if err != nil {
		// A restart may have replaced the cgroup under the open file.
		m.Close()
		if cpu, err = m.readCPU(); err != nil {
			return Sample{}, false, err
		}
	}
	first := m.last.At.IsZero()
	s = Sample{At: now, MemoryBytes: m.last.MemoryBytes}
	if active = first || cpu != m.lastCPU; active {
		if s.MemoryBytes, err = memory(m.dir); err != nil {
			return Sample{}, false, err
		}
	}
	if elapsed := now.Sub(m.last.At); !first && elapsed > 0 {
		s.CPUPercent = hundredths(100 * float64(cpu-m.lastCPU) / float64(elapsed))
	}
	m.last, m.lastCPU = s, cpu
	return s, active, nil
}

// Close releases the meter's descriptor and forgets its last sample.
func (m *Meter) Close() {
	if m.cpuStat >= 0 {
		_ = unix.Close(m.cpuStat)
	}
	*m = *NewMeter(m.dir)
}

func (m *Meter) readCPU() (time.Duration, error) {
	if m.cpuStat < 0 {
		path := filepath.Join(m.dir, "cpu.stat")
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, proc.FileError("open", path, err)
		}
		m.cpuStat = fd
	}
	var firstLines [64]byte
	n, err := unix.Pread(m.cpuStat, firstLines[:], 0)
	if err != nil {
		return 0, proc.FileError("read", filepath.Join(m.dir, "cpu.stat"), err)
	}
	return time.Duration(proc.Number(string(firstLines[:n]), "usage_usec ")) * time.Microsecond, nil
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
		status, _ := proc.ReadText("/proc/" + strconv.Itoa(pid) + "/status")
		private += proc.Number(status, "RssAnon:")
		shared = max(shared, proc.Number(status, "RssShmem:"))
	}
	return (private + shared) * 1024, err
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
