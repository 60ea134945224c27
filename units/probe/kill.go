package probe

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// process is the part of /proc/PID/stat that shows where a process came from.
type process struct {
	pid, parent, session int
	started              uint64
}

// killFamily kills a session leader and all that it started. Its process group
// is not enough: timeout(1) leaves the group and setsid(1) the session. Orphans
// that left the session are known by mark, an entry in their environment.
func killFamily(leader int, mark string) {
	family := map[int]bool{leader: true}
	root, _ := readProcess(leader)
	// A stopped process neither forks nor orphans its children, so the search ends.
	_ = unix.Kill(-leader, unix.SIGSTOP)
	for grew := true; grew; {
		grew = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || family[pid] {
				continue
			}
			p, ok := readProcess(pid)
			if ok && (p.session == leader || family[p.parent] || root.pid != 0 && p.started >= root.started && p.carries(mark)) {
				if unix.Kill(pid, unix.SIGSTOP) == nil {
					family[pid], grew = true, true
				}
			}
		}
	}
	for pid := range family {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

func readProcess(pid int) (process, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name before these fields may itself hold spaces and brackets.
	stat := string(data)
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return process{}, false
	}
	p := process{pid: pid}
	p.parent, _ = strconv.Atoi(fields[1])
	p.session, _ = strconv.Atoi(fields[3])
	p.started, _ = strconv.ParseUint(fields[19], 10, 64)
	return p, true
}

func (p process) carries(mark string) bool {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/environ")
	return slices.Contains(strings.Split(string(environment), "\x00"), mark)
}
