package live

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate"
)

// Environ is what a command would inherit from the shell that called kranz.
type Environ struct {
	Vars []string
	// OpenFiles is the soft limit.
	OpenFiles uint64
	Umask     int
}

// CaptureEnviron returns this process's Environ.
func CaptureEnviron() (Environ, error) {
	// Go raises its own limit at start and restores it only for children, so ask one.
	out, err := exec.Command("/bin/sh", "-c", "ulimit -Sn; umask").Output()
	if err != nil {
		return Environ{}, fmt.Errorf("cannot read this shell's limits: %w", err)
	}
	env := Environ{Vars: slices.DeleteFunc(os.Environ(), describesCaller)}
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
		"KRANZ_RUNTIME", "KRANZ_SERVICE", "KRANZ_RUN", "OLDPWD", "_":
		return true
	}
	return strings.HasPrefix(name, "KRANZ_PORT_")
}

// In returns the variables as a service of the named runtime inherits them.
func (e Environ) In(runtime string) []string {
	return append(slices.Clone(e.Vars), "KRANZ_RUNTIME="+runtime)
}

// Beside returns the variables of a command that a caller runs in the stored
// environment. The caller adds what that lacks, and keeps its own terminal and session.
func (e Environ) Beside(caller Environ) Environ {
	stored := slices.DeleteFunc(slices.Clone(e.Vars), describesSession)
	// Of two entries with one name the later counts.
	caller.Vars = slices.Concat(caller.Vars, stored)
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

// encode separates with NUL, and is not JSON, because values need not be UTF-8.
func (e Environ) encode() string {
	return strings.Join(append([]string{fmt.Sprintf("%d %o", e.OpenFiles, e.Umask)}, e.Vars...), "\x00")
}

// ID names the Environ in its runtime. Equal ones have equal ids.
func (e Environ) ID() string { return translate.Digest(e.encode()) }

// SaveEnviron stores an Environ under its ID. The runtime's lock must be held.
func (rt *Runtime) SaveEnviron(e Environ) error {
	path := rt.Path("environ", e.ID())
	if err := os.WriteFile(path+".new", []byte(e.encode()), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Environ reads a stored Environ.
func (rt *Runtime) Environ(id string) (Environ, error) {
	data, err := os.ReadFile(rt.Path("environ", id))
	if err != nil {
		return Environ{}, err
	}
	fields := strings.Split(string(data), "\x00")
	env := Environ{Vars: fields[1:]}
	_, err = fmt.Sscanf(fields[0], "%d %o", &env.OpenFiles, &env.Umask)
	return env, err
}
