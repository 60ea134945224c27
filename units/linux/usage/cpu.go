package usage

import (
	"io/fs"
	"path/filepath"
	"time"

	"kranz/units/linux/proc"
)

// cpuClock holds the CPU time of each of a run's cgroups, which may come and go, at the last reading.
type cpuClock map[string]time.Duration

// advance returns the CPU time that the cgroups have used since the last call. The first of them is the unit's, and must exist.
func (c *cpuClock) advance(dirs []string) (used time.Duration, err error) {
	if len(dirs) == 0 {
		return 0, fs.ErrNotExist
	}
	now := cpuClock{}
	for i, dir := range dirs {
		stat, err := proc.ReadText(filepath.Join(dir, "cpu.stat")) // a scope that has just ended counts as nothing
		if err != nil && i == 0 {
			return 0, err
		}
		now[dir] = time.Duration(proc.Number(stat, "usage_usec ")) * time.Microsecond
		used += max(now[dir]-(*c)[dir], 0)
	}
	*c = now
	return used, nil
}
