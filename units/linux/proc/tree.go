package proc

import (
	"context"
	"crypto/rand"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// tree is a process and all that it has started, where they have no cgroup of
// their own: a command probe, or an interactive action.
//
// A process group is not enough: timeout(1) leaves the group and setsid(1) the
// session. So they are found in /proc: by descent, by session if the root
// leads one, and orphans by a mark, an entry in their environment.
type tree struct {
	root int
	mark string
	// started holds the start time of each process found, which tells it from a later one with its PID.
	started map[int]uint64
}

// EndTreeOnCancel makes the end of a command's context end every process that the command has started:
// by SIGTERM and a grace, or at once if that is 0. It marks them with a variable of the given name.
func EndTreeOnCancel(cmd *exec.Cmd, variable string, grace time.Duration) {
	mark := variable + "=" + rand.Text()
	cmd.Env = append(cmd.Environ(), mark)
	cmd.Cancel = func() error {
		root := Stat(cmd.Process.Pid) // if it has gone, a marked process of any age counts
		t := tree{root: cmd.Process.Pid, mark: mark, started: map[int]uint64{cmd.Process.Pid: root.started}}
		if grace > 0 && Stop(context.Background(), t, syscall.SIGTERM, grace, nil) {
			return nil
		}
		t.suspend()
		return Kill(t)
	}
}

// suspend stops the processes until no new one is found. A parent that was killed
// first could leave a child that nothing leads to any more.
func (t tree) suspend() {
	suspended := map[int]bool{}
	for known := -1; known < len(suspended); {
		known = len(suspended)
		pids, _ := t.PIDs() // it never fails
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGSTOP) // it may have ended meanwhile
			suspended[pid] = true
		}
	}
}

// PIDs leaves out a process that may not be signalled, such as one under sudo.
func (t tree) PIDs() (pids []int, _ error) {
	all := processes()
	children := map[int][]Process{}
	for _, p := range all {
		children[p.Parent] = append(children[p.Parent], p)
	}
	var add func(Process)
	add = func(p Process) {
		if slices.Contains(pids, p.PID) || !Alive(p.PID) {
			return
		}
		pids = append(pids, p.PID)
		t.started[p.PID] = p.started
		for _, child := range children[p.PID] {
			add(child)
		}
	}
	for _, p := range all {
		if t.has(p) {
			add(p)
		}
	}
	return pids, nil
}

// has reports whether a process belongs to the tree, whoever its parent is.
func (t tree) has(p Process) bool {
	if started, known := t.started[p.PID]; known && started == p.started || p.Session == t.root {
		return true
	}
	return p.started >= t.started[t.root] && p.carries(t.mark)
}
