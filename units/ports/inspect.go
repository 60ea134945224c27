package ports

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Inspect is Listening with each listener's holder filled in. Of the processes
// that share a socket, as a server and its workers do, it names the top-most.
func Inspect(ports ...int) ([]Listener, error) {
	listeners, err := Listening(ports...)
	if err != nil || len(listeners) == 0 {
		return listeners, err
	}
	pids, err := numberedEntries("/proc")
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	holders := findHolders(listeners, pids)
	for i := range listeners {
		l := &listeners[i]
		if l.PID = topmost(holders[l.Inode]); l.PID == 0 {
			continue
		}
		l.Process = strings.TrimSuffix(procFile(l.PID, "comm"), "\n")
		l.Command = strings.ReplaceAll(strings.TrimRight(procFile(l.PID, "cmdline"), "\x00 "), "\x00", " ")
		l.Cgroup = procField(l.PID, "cgroup", "0::")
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
		fds, _ := numberedEntries(dir)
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
		for p := pid; p > 0 && !slices.Contains(line, p); p, _ = strconv.Atoi(procField(p, "status", "PPid:\t")) {
			line = append(line, p)
		}
		if best == 0 || len(line) < bestDepth {
			best, bestDepth = pid, len(line)
		}
	}
	return best
}

func numberedEntries(dir string) ([]int, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	names, err := f.Readdirnames(-1)
	numbers := make([]int, 0, len(names))
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

// procFile is empty for a process that has gone.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return string(data)
}

func procField(pid int, name, prefix string) string {
	for line := range strings.SplitSeq(procFile(pid, name), "\n") {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return value
		}
	}
	return ""
}
