package dbusclient

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// This file names what a shell is inside of, where that changes the advice to give.

// OnWSL reports whether this is a distribution of the Windows Subsystem for Linux.
func OnWSL() bool { return thisHost().onWSL() }

func (h host) onWSL() bool {
	// Docker Desktop's containers have WSL's kernel too.
	inContainer := exists(h.path(".dockerenv")) || exists(h.path("run/.containerenv"))
	release := strings.ToLower(h.read("proc/sys/kernel/osrelease"))
	return h.getenv("WSL_DISTRO_NAME") != "" || strings.Contains(release, "microsoft") && !inContainer
}

// toolboxMarker is made by toolbox, and by distrobox for the sake of toolbox's prompts.
const toolboxMarker = "run/.toolboxenv"

func (h host) inDistrobox() bool {
	marked := exists(h.path(toolboxMarker)) || exists(h.path("run/.containerenv"))
	return marked && (h.getenv("CONTAINER_ID") != "" || exists(h.path("usr/bin/distrobox-export")))
}

// OutsideToolbox reports whether this process is in a toolbox, and the manager and so its units are not.
func (m Manager) OutsideToolbox() bool {
	h := thisHost()
	if !exists(h.path(toolboxMarker)) || h.inDistrobox() {
		return false
	}
	pid, err := m.pid()
	// The root of a process on the host is closed to a toolbox.
	return err == nil && !exists(h.path(procPath(pid, "root"), toolboxMarker))
}

// sandboxName returns "" where nothing shows a sandbox. The variables can outlast
// theirs, so the name only explains a failure and is never the reason for one.
func (h host) sandboxName() string {
	switch first := strings.TrimSpace(h.read("proc/1/comm")); {
	case h.getenv("SANDBOX_RUNTIME") != "":
		return "Claude Code's sandbox"
	case h.getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "", strings.HasPrefix(first, "codex"):
		return "Codex's sandbox"
	case exists(h.path(".flatpak-info")):
		return "a Flatpak sandbox"
	case first == "bwrap":
		return "a bubblewrap sandbox"
	case first == "firejail":
		return "a Firejail sandbox"
	}
	return ""
}

// sandboxed is the error of a process that is cut off from the manager. What completes "a sandbox that".
func (h host) sandboxed(what string) error {
	name := h.sandboxName()
	if name == "" {
		name = "a sandbox or container"
	}
	return &UnavailableError{
		Reason:    fmt.Sprintf("this command runs in %s, which %s", name, what),
		Fix:       "Run it outside. An agent can use the tools of kranz's MCP server (`kranz mcp`), which runs outside its shell's sandbox.",
		Sandboxed: true,
	}
}

// inContext replaces the reason why there is no manager, and its fix, where the shell's surroundings are the cause.
func (h host) inContext(err error, embedded bool) error {
	plain, ok := errors.AsType[*UnavailableError](err)
	switch {
	case !ok || plain.Sandboxed:
		return err
	case h.sandboxName() != "":
		return h.sandboxed("hides systemd's user manager")
	case embedded && h.managerDir != "":
		return err // it was asked for, so its own needs are what to name
	case embedded && h.inDistrobox():
		return &UnavailableError{
			Reason: "this distrobox has no systemd of its own",
			Fix: "To run services in the box, make one with `distrobox create --init --additional-packages systemd`. " +
				"To run them on the host, use `distrobox-host-exec kranz`.",
		}
	case embedded && h.onWSL():
		return &UnavailableError{
			Reason: "this WSL distribution did not boot systemd",
			Fix:    "Put `systemd=true` under `[boot]` in /etc/wsl.conf, then run `wsl.exe --shutdown` and open a new terminal. It takes WSL 2.",
		}
	}
	return err
}

// managerRunsUnseen reports whether the user's manager has a process, for a caller that has found no socket of it.
func (h host) managerRunsUnseen() bool {
	unit := fmt.Sprintf("user.slice/user-%d.slice/user@%[1]d.service/init.scope", h.uid)
	return h.cgroupMount() != "" && populated(filepath.Join(h.cgroupMount(), unit))
}

// read returns "" for a file that cannot be read.
func (h host) read(path string) string {
	data, _ := os.ReadFile(h.path(path))
	return string(data)
}
