package family

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// process is part of /proc/PID/stat. prometheus/procfs reads that too, but its
// initialisers would slow the start of every service.
type process struct {
	pid, parent, group, session int
	started                     uint64
	ended                       bool
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc") // kranz does not get this far without it
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

func readProcess(pid int) (process, bool) {
	// The name before these fields may itself hold spaces and brackets.
	stat := procFile(pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return process{}, false
	}
	p := process{pid: pid, ended: fields[0] == "Z"}
	p.parent, _ = strconv.Atoi(fields[1])
	p.group, _ = strconv.Atoi(fields[2])
	p.session, _ = strconv.Atoi(fields[3])
	p.started, _ = strconv.ParseUint(fields[19], 10, 64)
	return p, true
}

// carries also wants the caller's cgroup: a service gets the environment of whoever ran `kranz up`.
func (p process) carries(mark string) bool {
	return slices.Contains(strings.Split(procFile(p.pid, "environ"), "\x00"), mark) &&
		procFile(p.pid, "cgroup") == procFile(os.Getpid(), "cgroup")
}

// procFile is empty for a process that has gone, or that we may not look into.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return string(data)
}

// GroupLives reports whether any process of a process group has yet to end.
func GroupLives(group int) bool {
	return slices.ContainsFunc(processes(), func(p process) bool { return p.group == group && !p.ended })
}
