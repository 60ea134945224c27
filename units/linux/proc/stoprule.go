package proc

import (
	"maps"
	"slices"
	"time"
)

// flushTime is how long the reader of a pipe, such as tee, has to finish once its writer has ended.
const flushTime = 200 * time.Millisecond

// node is what the stop rule knows of a process.
type node struct {
	pid, parent, group int
	shell              bool
	// input and outputs name the pipes that are its stdin, stdout and stderr, and are "" for anything else.
	input   string
	outputs [2]string
}

// stopRule decides which processes of a stop get the signal, and when. It does no I/O.
//
// Most programs stop their own children: a worker lets a job finish, and npm or make passes the signal on.
// Signalling those children too would destroy the job, or be the second signal at which a server gives up draining.
// A shell passes nothing on, and puts off its trap until its command has ended. So:
//
//  1. The main process gets the signal, with every shell in its process group and those shells' children.
//  2. A process that has not had it and loses its parent counts as a main process.
//  3. A process that reads a pipe from one of these is spared until that one has ended.
//
// No process gets it twice, and parents get it before their children.
type stopRule struct {
	// chosen holds the processes that 1 and 2 have picked, and signalled those that have had the signal.
	chosen, signalled map[int]bool
	// sparedUntil holds the readers of pipes.
	sparedUntil map[int]time.Time
}

func newStopRule() *stopRule {
	return &stopRule{chosen: map[int]bool{}, signalled: map[int]bool{}, sparedUntil: map[int]time.Time{}}
}

// next returns the processes to signal now, given all that are left.
func (r *stopRule) next(nodes []node, now time.Time) []int {
	f := newForest(nodes)
	// A new process may get the PID of one that has ended.
	ended := func(pid int, _ bool) bool { return !f.has[pid] }
	maps.DeleteFunc(r.chosen, ended)
	maps.DeleteFunc(r.signalled, ended)

	for _, main := range f.roots {
		if !r.chosen[main.pid] {
			r.choose(f, main)
		}
	}
	var due []node
	for _, n := range f.downFrom(f.roots...) {
		if !r.chosen[n.pid] {
			continue
		}
		if r.readsFromChosen(n, nodes) {
			r.sparedUntil[n.pid] = now.Add(flushTime)
		}
		if !now.Before(r.sparedUntil[n.pid]) {
			due = append(due, n)
		}
	}
	return r.once(due)
}

// rest returns all that have not had the signal, for the last moment before they are killed.
func (r *stopRule) rest(nodes []node) []int {
	f := newForest(nodes)
	return r.once(f.downFrom(f.roots...))
}

// choose picks a shell's children only together with the shell. Later ones are what its trap starts in order to clean up.
func (r *stopRule) choose(f forest, main node) {
	r.chosen[main.pid] = true
	for _, n := range f.downFrom(main) {
		if n.shell && n.group == main.group {
			r.chosen[n.pid] = true
			for _, child := range f.children[n.pid] {
				r.chosen[child.pid] = true
			}
		}
	}
}

func (r *stopRule) readsFromChosen(reader node, nodes []node) bool {
	return reader.input != "" && slices.ContainsFunc(nodes, func(writer node) bool {
		return writer.pid != reader.pid && r.chosen[writer.pid] && slices.Contains(writer.outputs[:], reader.input)
	})
}

// once returns those that have not had the signal, and notes that they now have.
func (r *stopRule) once(nodes []node) (pids []int) {
	for _, n := range nodes {
		if !r.signalled[n.pid] {
			r.signalled[n.pid] = true
			pids = append(pids, n.pid)
		}
	}
	return pids
}

// forest is some processes by descent. Its roots are those whose parent is not among them.
type forest struct {
	has      map[int]bool
	roots    []node
	children map[int][]node
}

func newForest(nodes []node) forest {
	f := forest{has: map[int]bool{}, children: map[int][]node{}}
	for _, n := range nodes {
		f.has[n.pid] = true
	}
	for _, n := range nodes {
		if f.has[n.parent] {
			f.children[n.parent] = append(f.children[n.parent], n)
		} else {
			f.roots = append(f.roots, n)
		}
	}
	return f
}

// downFrom returns some processes and all their descendants, parents first.
func (f forest) downFrom(tops ...node) []node {
	all := slices.Clone(tops)
	for i := 0; i < len(all); i++ {
		all = append(all, f.children[all[i].pid]...)
	}
	return all
}
