package ports

import (
	"slices"
	"sync"
)

// Detector tracks the ports on which one group of processes listens. The zero
// value is ready, and it is safe for concurrent use.
type Detector struct {
	mu      sync.Mutex
	pids    []int
	holders map[uint64][]int
}

// Detect returns the sorted, distinct TCP ports on which the processes listen.
// It reads their descriptors only when the processes changed or a new listener
// appeared on the host, so a server's many connections cost nothing.
func (d *Detector) Detect(pids []int) ([]int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	listeners, err := Listening()
	if err != nil {
		return nil, err
	}
	unseen := func(l Listener) bool {
		_, seen := d.holders[l.Inode]
		return !seen
	}
	if !slices.Equal(pids, d.pids) || slices.ContainsFunc(listeners, unseen) {
		d.pids, d.holders = slices.Clone(pids), findHolders(listeners, pids)
	}
	ports := []int{}
	for _, l := range listeners {
		if len(d.holders[l.Inode]) > 0 {
			ports = append(ports, l.Port)
		}
	}
	return slices.Compact(ports), nil
}
