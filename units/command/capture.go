package command

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/live"
)

// Capture returns what a command would inherit from this process.
func Capture() (live.Environ, error) {
	// Go raises its own limit at start and restores it only for children, so ask one.
	out, err := exec.Command("/bin/sh", "-c", "ulimit -Sn; umask").Output()
	if err != nil {
		return live.Environ{}, fmt.Errorf("cannot read this shell's limits: %w", err)
	}
	env := live.Environ{Vars: slices.DeleteFunc(os.Environ(), describesCaller)}
	_, err = fmt.Sscanf(string(out), "%d\n%o", &env.OpenFiles, &env.Umask)
	return env, err
}

// describesCaller reports whether a variable is about the calling process, and
// would mislead a service: systemd's own, those that a shell sets afresh, and
// kranz's paths that are relative to the caller's directory.
func describesCaller(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	switch name {
	case "KRANZ_DIRECTORY", "KRANZ_CONFIG", "KRANZ_OVERRIDE":
		return slices.ContainsFunc(filepath.SplitList(value), func(path string) bool { return !filepath.IsAbs(path) })
	case "NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID", "LISTEN_FDNAMES", "WATCHDOG_PID", "WATCHDOG_USEC",
		"INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "MAINPID", "MEMORY_PRESSURE_WATCH", "MEMORY_PRESSURE_WRITE",
		"KRANZ_RUNTIME", "KRANZ_HOST", "KRANZ_SERVICE", "KRANZ_RUN", config.DataVariable, "OLDPWD", "_":
		return true
	}
	return strings.HasPrefix(name, "KRANZ_PORT_")
}

// Merge returns what a command inherits when a caller runs it in a runtime's stored
// environment. The caller adds what that lacks, and keeps its own terminal and session.
func Merge(stored, caller live.Environ) live.Environ {
	kept := slices.DeleteFunc(slices.Clone(stored.Vars), describesSession)
	// Of two entries with one name the later counts.
	caller.Vars = slices.Concat(caller.Vars, kept)
	return caller
}

// describesSession reports whether a variable is about a terminal, a login or a
// shell's own state, and so is wrong once it is carried to another.
func describesSession(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch name {
	case "PWD", "SHLVL", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR", "GPG_TTY", "STY", "WINDOW", "WINDOWID",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "PS1", "MAKEFLAGS", "MFLAGS", "MAKELEVEL":
		return true
	}
	prefixes := []string{"TERM_", "TERM=", "TERMINFO", "TMUX", "SSH_", "XDG_SESSION_", "VSCODE_", "KITTY_", "WEZTERM_", "ZELLIJ", "DIRENV_", "__MISE_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}
