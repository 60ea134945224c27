package proc

import (
	"syscall"
	"time"
)

// Family is a process and all that it has started, where they have no cgroup of
// their own: a command probe, or an interactive action.
//
// A process group is not enough: timeout(1) leaves the group and setsid(1) the
// session. So members are found in /proc: by descent, by session if the head
// leads one, and orphans by a mark, an entry in their environment.
type Family struct {
	head int
	mark string
	// born holds each member's start time, which tells it from a later process with its PID.
	born map[int]uint64
}

// FamilyOf returns the family of a child of the caller, which was started with mark in its environment.
func FamilyOf(head int, mark string) Family {
	f := Family{head: head, mark: mark, born: map[int]uint64{}}
	if p, ok := readProcess(head); ok {
		f.born[head] = p.started
	}
	return f
}

// End asks the members to end, and kills those that are left after the grace.
func (f Family) End(grace time.Duration) {
	f.signal(syscall.SIGTERM)
	f.await(grace)
	f.Kill()
	f.await(grace)
}

// Kill kills the members.
func (f Family) Kill() {
	// A stopped process neither forks nor orphans its children, so the search ends.
	f.signal(syscall.SIGSTOP)
	for known := -1; known < len(f.born); {
		known = len(f.born)
		f.signal(syscall.SIGSTOP)
	}
	f.signal(syscall.SIGKILL)
}

func (f Family) await(limit time.Duration) {
	for deadline := time.Now().Add(limit); f.signal(0) && time.Now().Before(deadline); {
		time.Sleep(limit / 20)
	}
}

// signal signals the members, noting any new ones, and reports whether one has yet to end.
// A process that may not be signalled, such as one under sudo, is no member.
func (f Family) signal(sig syscall.Signal) (alive bool) {
	all, members := processes(), map[int]bool{}
	children := map[int][]process{}
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
	}
	var join func(process)
	join = func(p process) {
		if members[p.pid] || syscall.Kill(p.pid, sig) == syscall.EPERM {
			return
		}
		members[p.pid] = true
		f.born[p.pid] = p.started
		alive = alive || !p.ended
		for _, child := range children[p.pid] {
			join(child)
		}
	}
	for _, p := range all {
		if f.has(p) {
			join(p)
		}
	}
	return alive
}

// has reports whether a process is a member, whoever its parent is.
func (f Family) has(p process) bool {
	if born, known := f.born[p.pid]; known && born == p.started || p.session == f.head {
		return true
	}
	return p.started >= f.born[f.head] && p.carries(f.mark)
}
