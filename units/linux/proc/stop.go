package proc

import (
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Stop signals the processes as stopRule says, and reports whether all of them end within the timeout and before ctx does.
// A second before the timeout, or halfway through a short one, it signals the rest. If there are any, it first calls late, which may be nil.
func Stop(ctx context.Context, s Set, sig syscall.Signal, timeout time.Duration, late func(waited time.Duration)) bool {
	lateAfter := max(timeout-time.Second, timeout/2)
	rule := newStopRule()
	signal := func(pids []int) {
		for _, pid := range pids {
			SignalOne(pid, sig)
		}
	}
	ended := poll(ctx, lateAfter, func() bool {
		pids, _ := s.PIDs() // those that cannot be listed count as ended
		signal(rule.next(readNodes(pids), time.Now()))
		return len(pids) == 0
	})
	if ended || ctx.Err() != nil {
		return ended
	}
	pids, _ := s.PIDs() // as above
	rest := rule.rest(readNodes(pids))
	if len(rest) > 0 && late != nil {
		late(lateAfter)
	}
	signal(rest)
	return Await(ctx, s, timeout-lateAfter)
}

// readNodes also resumes a process that is suspended, or it could not act on what its parent tells it.
func readNodes(pids []int) []node {
	var nodes []node
	for _, pid := range pids {
		p := Stat(pid)
		if p.Ended {
			continue
		}
		if p.Suspended {
			_ = syscall.Kill(pid, syscall.SIGCONT) // it may have ended meanwhile
		}
		nodes = append(nodes, node{
			pid: pid, parent: p.Parent, group: p.Group, shell: isShell(link(pid, "exe")),
			input: pipeAt(pid, "fd/0"), outputs: [2]string{pipeAt(pid, "fd/1"), pipeAt(pid, "fd/2")},
		})
	}
	return nodes
}

// isShell goes by the path of the program, which may end in a version, or have been replaced by an upgrade.
func isShell(exe string) bool {
	name := strings.TrimRight(path.Base(strings.TrimSuffix(exe, " (deleted)")), "0123456789.-")
	return slices.Contains([]string{"sh", "ash", "bash", "busybox", "dash", "fish", "ksh", "mksh", "zsh"}, name)
}

func pipeAt(pid int, fd string) string {
	if target := link(pid, fd); strings.HasPrefix(target, "pipe:") {
		return target
	}
	return ""
}

// link is File for a symbolic link.
func link(pid int, name string) string {
	target, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/" + name)
	return target
}
