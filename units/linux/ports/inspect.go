package ports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"kranz/units/linux/proc"
)

// Inspect is Listening with each listener's holder filled in. Of the processes
// that share a socket, as a server and its workers do, it names the top-most.
func Inspect(ports ...int) ([]Listener, error) {
	listeners, err := Listening(ports...)
	if err != nil || len(listeners) == 0 {
		return listeners, err
	}
	if err := Identify(listeners); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(listeners, func(l Listener) bool { return l.Process == "" }) {
		return listeners, nil
	}
	// A socket that was closed during the search has no holder either.
	now, err := Listening(ports...)
	return slices.DeleteFunc(listeners, func(l Listener) bool {
		return !slices.ContainsFunc(now, func(open Listener) bool { return open.Inode == l.Inode })
	}), err
}

// Identify fills in the holders of some listeners.
func Identify(listeners []Listener) error {
	pids, err := proc.Numbers("/proc")
	if err != nil {
		return fmt.Errorf("cannot list processes: %w", err)
	}
	holders, closed := findHolders(listeners, pids)
	for i := range listeners {
		l := &listeners[i]
		l.PID = topmost(holders[l.Inode])
		if l.PID == 0 {
			l.guessHolder(closed)
		}
		if l.PID != 0 {
			l.Process = proc.Name(l.PID)
			l.Cgroup = proc.Cgroup(l.PID)
		}
	}
	return nil
}

// guessHolder picks among processes whose descriptors cannot be read, as another user's
// and those of a program with capabilities cannot: by user and cgroup, if that leaves one program.
// Otherwise it finds at most the cgroup.
func (l *Listener) guessHolder(closed []int) {
	byName := map[string][]int{}
	for _, pid := range closed {
		if proc.Owner(pid) != l.UID {
			continue
		}
		name := proc.Name(pid)
		if name == "docker-proxy" && strings.Contains(proc.CommandLine(pid)+" ", " -host-port "+strconv.Itoa(l.Port)+" ") {
			l.PID = pid
			return
		}
		if cgroup := proc.Cgroup(pid); l.CgroupID != 0 && proc.CgroupID(cgroup) == l.CgroupID {
			l.Cgroup = cgroup
			byName[name] = append(byName[name], pid)
		}
	}
	for name, pids := range byName {
		// Docker's daemon opens a port before it has started that port's proxy, if it starts one at all.
		if len(byName) == 1 || name == "dockerd" {
			l.PID = topmost(pids)
		}
	}
}

// findHolders maps the inode of every listener to those of pids that hold it.
// Closed are the processes that we may not look into.
func findHolders(listeners []Listener, pids []int) (holders map[uint64][]int, closed []int) {
	holders = make(map[uint64][]int, len(listeners))
	for _, l := range listeners {
		holders[l.Inode] = nil
	}
	for _, pid := range pids {
		dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
		fds, err := proc.Numbers(dir)
		if errors.Is(err, fs.ErrPermission) {
			closed = append(closed, pid)
		}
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
	return holders, closed
}

// topmost returns the process with the fewest ancestors, or 0 if there is none.
// The lowest PID would be wrong once PIDs have wrapped around.
func topmost(pids []int) int {
	best, bestDepth := 0, 0
	for _, pid := range pids {
		var line []int
		for p := pid; p > 0 && !slices.Contains(line, p); p = proc.Stat(p).Parent {
			line = append(line, p)
		}
		if best == 0 || len(line) < bestDepth {
			best, bestDepth = pid, len(line)
		}
	}
	return best
}
