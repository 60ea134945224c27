// Package proc has the Linux helpers that several packages need: file locks,
// processes and cgroups, and the one way to end processes (end.go). It knows nothing of kranz's runtimes.
package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is part of /proc/PID/stat. prometheus/procfs reads that too, but its
// initialisers would slow the start of every service.
type Process struct {
	PID, Parent, Group, Session int
	// Ended holds also if its parent has yet to notice.
	Ended bool
	// Suspended means that a signal such as SIGSTOP has stopped it.
	Suspended bool
	// Runnable means that it runs, waits for a core, or waits for the disk.
	Runnable bool
	// ReapedFaults counts the page faults of the children that it has waited for, and so grows whenever one ends.
	ReapedFaults uint64
	// started is in ticks since the boot.
	started uint64
}

// processes returns all that have yet to end.
func processes() (all []Process) {
	pids, _ := Numbers("/proc") // kranz does not get this far without it
	for _, pid := range pids {
		if p := Stat(pid); !p.Ended {
			all = append(all, p)
		}
	}
	return all
}

// Stat reads a process or a thread. Of one that does not exist, only Ended is set.
func Stat(pid int) Process {
	// The name before these fields may itself hold spaces and brackets.
	stat := File(pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return Process{Ended: true}
	}
	p := Process{PID: pid, Suspended: fields[0] == "T", Runnable: fields[0] == "R" || fields[0] == "D"}
	// A process whose first thread has exited shows as a zombie while its other threads run on.
	p.Ended = fields[0] == "Z" && (fields[17] == "1" || fields[17] == "0")
	p.Parent, _ = strconv.Atoi(fields[1])
	p.Group, _ = strconv.Atoi(fields[2])
	p.Session, _ = strconv.Atoi(fields[3])
	p.ReapedFaults, _ = strconv.ParseUint(fields[8], 10, 64)
	p.started, _ = strconv.ParseUint(fields[19], 10, 64)
	return p
}

// carries reports whether a process in the caller's cgroup has this entry in its environment.
// Elsewhere the entry proves nothing, since a service gets the environment of whoever ran `kranz up`.
func (p Process) carries(mark string) bool {
	return slices.Contains(strings.Split(File(p.PID, "environ"), "\x00"), mark) && Cgroup(p.PID) == Cgroup(os.Getpid())
}

// Alive reports whether a process exists and this user may signal it.
func Alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

// Ended is Process.Ended.
func Ended(pid int) bool { return Stat(pid).Ended }

// IsDaemon reports whether a process leads its session, or has outlived the one that did.
func IsDaemon(pid int) bool {
	session := Stat(pid).Session
	return session == pid || session != 0 && Ended(session)
}

// Suspended is Process.Suspended.
func Suspended(pid int) bool { return Stat(pid).Suspended }

// StartedBefore reports whether a process is clearly older than a time.
func StartedBefore(pid int, t time.Time) bool {
	const tick = 10 * time.Millisecond // the unit of its start, which is rounded down
	p := Stat(pid)
	age := Uptime() - time.Duration(p.started+1)*tick
	return p.PID != 0 && age > time.Since(t)
}

// Owner returns a process's real user id, or -1.
func Owner(pid int) int {
	ids, _ := Field(File(pid, "status"), "Uid:")
	uid := -1
	_, _ = fmt.Sscan(ids, &uid)
	return uid
}

// BytesWritten counts what a process, and the children that it has waited for, have written to files, pipes and terminals.
func BytesWritten(pid int) (written int64) {
	_, rest, _ := strings.Cut(File(pid, "io"), "wchar:")
	_, _ = fmt.Sscan(rest, &written) // a process that has ended has written nothing
	return written
}

// Name returns the short name of a process's program.
func Name(pid int) string { return strings.TrimSuffix(File(pid, "comm"), "\n") }

// Arguments returns a process's program and arguments. They may hold secrets, and must not be shown as they are.
func Arguments(pid int) []string {
	return strings.Split(strings.TrimRight(File(pid, "cmdline"), "\x00 "), "\x00")
}

// CommandLine is Arguments with spaces between.
func CommandLine(pid int) string { return strings.Join(Arguments(pid), " ") }

// GroupLives reports whether any process of a process group has yet to end.
func GroupLives(group int) bool {
	return slices.ContainsFunc(processes(), func(p Process) bool { return p.Group == group })
}

// File reads a file of /proc/PID. It is empty for a process that has gone, or that we may not look into.
func File(pid int, name string) string {
	text, _ := ReadText("/proc/" + strconv.Itoa(pid) + "/" + name)
	return text
}

// Numbers returns the entries of a directory whose names are numbers.
func Numbers(dir string) ([]int, error) {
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

// ExitCode returns how a child has ended as a shell would give it: 128 and the number of the signal, if one has killed it.
func ExitCode(child *os.ProcessState) int {
	if status := child.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return child.ExitCode()
}
