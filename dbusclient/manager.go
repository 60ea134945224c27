// Package dbusclient talks to a systemd user manager, and to logind, over
// D-Bus. It finds the user's own manager or, on a host that did not boot
// systemd, starts an embedded one. It knows nothing of projects or services.
package dbusclient

import (
	"errors"
	"path/filepath"
)

// DirVariable names the environment variable that forces an embedded manager
// rooted at the directory it holds.
const DirVariable = "KRANZ_MANAGER_DIR"

// ErrNotRunning means that this host uses an embedded manager and none runs.
var ErrNotRunning = errors.New("the embedded systemd manager is not running")

// UnavailableError means that no manager can be used until the user acts.
type UnavailableError struct {
	Reason string // the case, as a clause
	Fix    string // a sentence that gives the command to run
	// Sandboxed says that this process is cut off from the manager, which may be well.
	Sandboxed bool
}

// Error returns the reason without the fix, which views show as a hint.
func (e *UnavailableError) Error() string {
	return "no usable systemd user manager: " + e.Reason
}

// Manager says where a user manager is. Every path holds for clients and
// inside units alike, so a stored Manager can be dialled with no environment.
type Manager struct {
	// Embedded is set for a manager that Ensure starts.
	Embedded bool `json:"embedded"`
	// RuntimeDir is the manager's XDG_RUNTIME_DIR.
	RuntimeDir string `json:"runtime_dir"`
	// JournalDir is the argument of journalctl -D, or empty for the host's journal.
	JournalDir string `json:"journal_dir,omitempty"`
	// JournalSocket takes entries in the journal's native protocol.
	JournalSocket string `json:"journal_socket"`
	// CgroupRoot is the directory that ControlGroup properties and the "0::"
	// line of /proc/PID/cgroup are relative to. It may be a symbolic link.
	CgroupRoot string `json:"cgroup_root"`
}

// Environ returns the variables that point systemctl --user at this manager.
// The user's own manager needs none.
func (m Manager) Environ() []string {
	if !m.Embedded {
		return nil
	}
	return []string{"XDG_RUNTIME_DIR=" + m.RuntimeDir}
}

// BootLock returns the file that a client locks while it starts or ends an embedded manager.
func (m Manager) BootLock() string { return m.dir().path("start") }

func (m Manager) busSocket() string { return filepath.Join(m.RuntimeDir, "bus") }

func (m Manager) privateSocket() string {
	return filepath.Join(m.RuntimeDir, "systemd", "private")
}
