package ports

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"kranz/units/proc"
)

// Inspect is Listening with each listener's holder filled in. Of the processes
// that share a socket, as a server and its workers do, it names the top-most.
func Inspect(ports ...int) ([]Listener, error) {
	listeners, err := Listening(ports...)
	if err != nil || len(listeners) == 0 {
		return listeners, err
	}
	pids, err := proc.Numbers("/proc")
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	holders := findHolders(listeners, pids)
	for i := range listeners {
		l := &listeners[i]
		if l.PID = topmost(holders[l.Inode]); l.PID == 0 {
			continue
		}
		l.Process = proc.Name(l.PID)
		l.Command = proc.CommandLine(l.PID)
		l.Cgroup = proc.Cgroup(l.PID)
	}
	return listeners, nil
}

// findHolders maps the inode of every listener to those of pids that hold it.
// A process that is gone, or that we may not look into, holds nothing.
func findHolders(listeners []Listener, pids []int) map[uint64][]int {
	holders := make(map[uint64][]int, len(listeners))
	for _, l := range listeners {
		holders[l.Inode] = nil
	}
	for _, pid := range pids {
		dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
		fds, _ := proc.Numbers(dir)
		for _, fd := range fds {
			target, _ := os.Readlink(dir + strconv.Itoa(fd))
			number, isSocket := strings.CutPrefix(target, "socket:[")
			if !isSocket {
				continue
			}
			inode, _ := strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64)
			if known, listening := holders[inode]; listening {
				holders[inode] = append(known, pid)
			}
		}
	}
	return holders
}

// topmost returns the process with the fewest ancestors, or 0 if there is none.
// The lowest PID would be wrong once PIDs have wrapped around.
func topmost(pids []int) int {
	best, bestDepth := 0, 0
	for _, pid := range pids {
		var line []int
		for p := pid; p > 0 && !slices.Contains(line, p); p = proc.Parent(p) {
			line = append(line, p)
		}
		if best == 0 || len(line) < bestDepth {
			best, bestDepth = pid, len(line)
		}
	}
	return best
}
