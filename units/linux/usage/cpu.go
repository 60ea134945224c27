package usage

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

// cpuClock follows the CPU time of a run's cgroups, which may come and go. The zero value is ready.
type cpuClock struct{ counters map[string]*cpuCounter }

// cpuCounter is a cgroup's cpu.stat, which stays open between readings.
type cpuCounter struct {
	fd   int
	last time.Duration
}

// advance returns the CPU time that the cgroups have used since the last call. The first of
// them is the unit's: it must exist, and fresh says that it had not been read before.
func (c *cpuClock) advance(dirs []string) (used time.Duration, fresh bool, err error) {
	for dir := range c.counters {
		if !slices.Contains(dirs, dir) {
			c.drop(dir)
		}
	}
	if len(dirs) == 0 {
		return 0, true, fs.ErrNotExist
	}
	used, fresh, err = c.read(dirs[0])
	for _, dir := range dirs[1:] {
		more, _, _ := c.read(dir) // a scope that has just ended counts as nothing
		used += more
	}
	return used, fresh, err
}

func (c *cpuClock) read(dir string) (used time.Duration, fresh bool, err error) {
	if counter := c.counters[dir]; counter != nil {
		used, err = counter.advance()
		if err == nil {
			return used, false, nil
		}
		// A restart may have replaced the cgroup under the open file.
		c.drop(dir)
	}
	path := filepath.Join(dir, "cpu.stat")
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, true, proc.FileError("open", path, err)
	}
	if c.counters == nil {
		c.counters = map[string]*cpuCounter{}
	}
	c.counters[dir] = &cpuCounter{fd: fd}
	used, err = c.counters[dir].advance()
	if err != nil {
		return 0, true, proc.FileError("read", path, err)
	}
	return used, true, nil
}

func (c *cpuCounter) advance() (time.Duration, error) {
	var firstLines [64]byte
	n, err := unix.Pread(c.fd, firstLines[:], 0)
	if err != nil {
		return 0, err
	}
	before := c.last
	c.last = time.Duration(proc.Number(string(firstLines[:n]), "usage_usec ")) * time.Microsecond
	return c.last - before, nil
}

func (c *cpuClock) drop(dir string) {
	_ = unix.Close(c.counters[dir].fd)
	delete(c.counters, dir)
}

func (c *cpuClock) close() {
	for dir := range c.counters {
		c.drop(dir)
	}
}
