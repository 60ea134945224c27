package dbusclient

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// This file compares this process with the manager's, which all units take after.

// reached holds the runtime directories that checkReach has passed. A process stays in its namespaces.
var reached sync.Map

// checkReach fails if this process cannot work with a manager that it has found.
// That includes one that it could talk to, if a PID or a port means something else
// there: a live client would seem dead, and a held port free.
func (h host) checkReach(m Manager) error {
	if _, ok := reached.Load(m.RuntimeDir); ok {
		return nil
	}
	pid, err := m.pid()
	switch {
	case errors.Is(err, fs.ErrPermission):
		return h.sandboxed("refuses connections to systemd")
	case (err != nil || ended(pid)) && m.died():
		// A bus that has outlived it would wait two minutes for it to come back.
		return managerDown(h.uid)
	case err != nil:
		return nil // Dial waits for a manager that is only away
	case pid == 0 || h.otherPIDNamespace(pid):
		return h.sandboxed("cannot see the processes of services")
	case h.otherNetwork(pid):
		return h.sandboxed("has a network of its own")
	case readOnly(m.RuntimeDir):
		return h.sandboxed("may not write to " + m.RuntimeDir)
	}
	reached.Store(m.RuntimeDir, true)
	return nil
}

// CheckSandbox returns Locate's error if that is about a sandbox. It is for a caller that
// needs no manager, but would take this process's view of PIDs or ports for the services'.
func CheckSandbox() error {
	_, err := Locate()
	if e, ok := errors.AsType[*UnavailableError](err); ok && e.Sandboxed {
		return err
	}
	return nil
}

// pid returns the manager's process, which opens both sockets. It is 0 for one outside this PID namespace.
func (m Manager) pid() (int, error) {
	pid, err := openerOf(m.busSocket())
	if err != nil {
		return openerOf(m.privateSocket())
	}
	return pid, nil
}

// openerOf returns the process that began to listen on a socket.
func openerOf(path string) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(fd) }()
	if err := unix.Connect(fd, &unix.SockaddrUnix{Name: path}); err != nil {
		return 0, err
	}
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}

// died reports whether the manager has left its sockets behind. While it executes
// itself again only the private one is closed, so without a bus there is no telling.
func (m Manager) died() bool {
	if _, err := openerOf(m.privateSocket()); m.Embedded || !errors.Is(err, unix.ECONNREFUSED) {
		return false
	}
	pid, err := openerOf(m.busSocket())
	return errors.Is(err, unix.ECONNREFUSED) || ended(pid)
}

func ended(pid int) bool { return pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH) }

// The links in /proc/PID/ns would be the plain way to compare namespaces, but those of
// systemd are closed to a process in another user namespace, or with fewer capabilities.

func (h host) otherPIDNamespace(pid int) bool {
	theirs := h.status(procPath(pid, "status"), "NSpid:")
	ours := h.status("proc/self/status", "NSpid:")
	return len(theirs) > 0 && len(theirs) != len(ours)
}

// otherNetwork relies on each network namespace having inodes of its own in /proc.
func (h host) otherNetwork(pid int) bool {
	theirs, theirErr := os.Stat(h.path(procPath(pid, "net/dev")))
	ours, ourErr := os.Stat(h.path("proc/self/net/dev"))
	return theirErr == nil && ourErr == nil && !os.SameFile(theirs, ours)
}

// readOnly makes a file that has no name, since access(2) knows nothing of Landlock.
func readOnly(dir string) bool {
	fd, err := unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err == nil {
		_ = unix.Close(fd)
	}
	return errors.Is(err, unix.EROFS) || errors.Is(err, fs.ErrPermission)
}

// MissingGroups names the groups that this process is in and units are not.
// They have the manager's, which are those that the account had when it started.
func (m Manager) MissingGroups() []string {
	pid, err := m.pid()
	// A toolbox numbers groups in its own way.
	if err != nil || m.OutsideToolbox() {
		return nil
	}
	return thisHost().missingGroups(pid)
}

func (h host) missingGroups(pid int) (names []string) {
	theirs := h.groups(procPath(pid, "status"))
	if len(theirs) == 0 {
		return nil
	}
	for _, id := range h.groups("proc/self/status") {
		if slices.Contains(theirs, id) {
			continue
		}
		if group, err := user.LookupGroupId(id); err == nil {
			id = group.Name
		}
		names = append(names, id)
	}
	return names
}

// groups includes the primary one, which is where newgrp puts a new group.
func (h host) groups(statusFile string) []string {
	ids := slices.Concat(h.status(statusFile, "Gid:"), h.status(statusFile, "Groups:"))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// status returns the words of one line of a process's status file.
func (h host) status(file, label string) []string { return strings.Fields(h.field(file, label)) }

// field returns the rest of the line of a file that starts with label, or "".
func (h host) field(file, label string) string {
	_, rest, _ := strings.Cut("\n"+h.read(file), "\n"+label)
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func procPath(pid int, name string) string { return "proc/" + strconv.Itoa(pid) + "/" + name }
