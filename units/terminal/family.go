package terminal

import (
	"os"
	"reflect"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// grace is the time between SIGTERM and SIGKILL.
const grace = time.Second

// family is a process and all that it has started. It has no cgroup to be known
// by, and shares its process group with the caller, so it is found in /proc: by
// descent, and orphans by a mark in their environment.
type family struct {
	mark string
	// born holds each member's start time, which tells it from a later process with its PID.
	born map[int]uint64
}

// endFamily asks a family to end, and kills what is left of it after the grace.
func endFamily(head *os.Process, mark string) {
	f := family{mark: mark, born: map[int]uint64{}}
	for _, p := range processes() {
		if p.PID == head.Pid {
			f.born[p.PID] = p.Starttime
		}
	}
	f.signal(syscall.SIGTERM)
	f.insist(0)
	f.insist(syscall.SIGKILL)
}

// insist sends a signal, or none for 0, until no member is left or the grace is over.
func (f family) insist(sig syscall.Signal) {
	for deadline := time.Now().Add(grace); f.signal(sig) && time.Now().Before(deadline); {
		time.Sleep(grace / 20)
	}
}

// signal signals the members, and reports whether there were any.
func (f family) signal(sig syscall.Signal) bool {
	members := f.members()
	for _, pid := range members {
		_ = syscall.Kill(pid, sig) // it may have ended meanwhile
	}
	return len(members) > 0
}

func (f family) members() (pids []int) {
	var join func(procfs.ProcStat)
	all := processes()
	join = func(p procfs.ProcStat) {
		if slices.Contains(pids, p.PID) {
			return
		}
		pids, f.born[p.PID] = append(pids, p.PID), p.Starttime
		for _, child := range all {
			if child.PPID == p.PID {
				join(child)
			}
		}
	}
	for _, p := range all {
		if born, known := f.born[p.PID]; known && born == p.Starttime || f.marked(p.PID) {
			join(p)
		}
	}
	return pids
}

// marked also wants the caller's cgroup: a service gets the environment of whoever ran `kranz up`.
func (f family) marked(pid int) bool {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	if env, _ := p.Environ(); !slices.Contains(env, f.mark) { // another user's cannot be read
		return false
	}
	self, err := procfs.Self()
	if err != nil {
		return false
	}
	theirs, _ := p.Cgroups() // none differs from ours
	ours, _ := self.Cgroups()
	return reflect.DeepEqual(theirs, ours)
}

func groupLives(group int) bool {
	return slices.ContainsFunc(processes(), func(p procfs.ProcStat) bool { return p.PGRP == group })
}

// processes lists those that have not ended.
func processes() (stats []procfs.ProcStat) {
	all, _ := procfs.AllProcs() // kranz does not get this far without /proc
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && stat.State != "Z" {
			stats = append(stats, stat)
		}
	}
	return stats
}
