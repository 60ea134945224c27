package dbusclient

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// These tests describe hosts as file trees, which is all that Locate reads.
// An entry is a directory if it ends in a slash, and else PATH or PATH=TEXT.
var (
	installed = []string{"usr/lib/systemd/systemd"}
	booted    = []string{"usr/lib/systemd/systemd", "run/systemd/system/", "sys/fs/cgroup/cgroup.controllers"}
	container = []string{"usr/lib/systemd/systemd", "proc/self/cgroup=0::/\n", "sys/fs/cgroup/cgroup.controllers", "sys/fs/cgroup/cgroup.procs"}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describe(t *testing.T, base []string, more ...string) host {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "host")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(root)) })
	h := host{root: root, uid: os.Geteuid(), getenv: only("", "")}
	for _, entry := range append(more, base...) {
		name, text, _ := strings.Cut(strings.ReplaceAll(entry, "UID", strconv.Itoa(h.uid)), "=")
		check(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o700))
		if !strings.HasSuffix(name, "/") {
			check(t, os.WriteFile(h.path(name), []byte(text), 0o600))
		}
	}
	return h
}

// only returns an environment of one variable.
func only(name, value string) func(string) string {
	return func(asked string) string { return map[string]string{name: value}[asked] }
}

func TestLocateFindsTheUsersManager(t *testing.T) {
	for name, tt := range map[string]struct{ socket, variable, want string }{
		"with no variable":           {"run/user/UID/bus", "", "run/user/UID"},
		"with no session bus":        {"run/user/UID/systemd/private", "", "run/user/UID"},
		"despite a wrong variable":   {"run/user/UID/bus", "usr", "run/user/UID"},
		"where the variable says so": {"elsewhere/bus", "elsewhere", "elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			h := describe(t, booted, tt.socket)
			if tt.variable != "" {
				h.getenv = only("XDG_RUNTIME_DIR", h.path(tt.variable))
			}
			want := Manager{
				RuntimeDir:    h.path(strings.ReplaceAll(tt.want, "UID", strconv.Itoa(h.uid))),
				JournalSocket: h.path("run/systemd/journal/socket"),
				CgroupRoot:    h.path("sys/fs/cgroup"),
			}
			if got, err := h.locate(); got != want || err != nil || got.Environ() != nil {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}

func TestLocateNamesAFixedDirectoryAndDoesNotMakeIt(t *testing.T) {
	for uid, want := range map[int]string{0: "run/kranz", 1000: "tmp/kranz-1000"} {
		h := describe(t, container)
		h.uid = uid
		m, err := h.locate()
		if !errors.Is(err, ErrNotRunning) || !m.Embedded || m.RuntimeDir != h.path(want, "run") || exists(h.path(want)) {
			t.Errorf("uid %d: got %+v, %v", uid, m, err)
		}
	}
}

func TestLocateNamesTheCaseAndTheFix(t *testing.T) {
	type change func(*testing.T, *host)
	stranger := func(_ *testing.T, h *host) { h.uid = 54321 }
	rootedAt := func(dir string) change {
		return func(_ *testing.T, h *host) { h.managerDir = h.path(dir) }
	}
	open := func(dir string) change {
		return func(t *testing.T, h *host) {
			check(t, os.Chmod(h.path(strings.ReplaceAll(dir, "UID", strconv.Itoa(h.uid))), 0o777))
		}
	}
	variable := func(name string) change {
		return func(_ *testing.T, h *host) { h.getenv = only(name, "1") }
	}
	link := func(name, target string) change {
		return func(t *testing.T, h *host) { check(t, os.Symlink(h.path(target), h.path(name))) }
	}
	for name, tt := range map[string]struct {
		base, more  []string
		changes     []change
		reason, fix string
	}{
		"su without a session": {booted, nil, []change{stranger},
			"54321 has no login session, as happens after su or sudo", "sudo loginctl enable-linger 54321"},
		"another user's XDG_RUNTIME_DIR": {booted, []string{"theirs/bus"},
			[]change{stranger, func(_ *testing.T, h *host) { h.getenv = only("XDG_RUNTIME_DIR", h.path("theirs")) }},
			"XDG_RUNTIME_DIR is not 54321's own", "machinectl shell 54321@"},
		"a session without a manager": {booted, []string{"run/user/UID/"}, nil,
			"manager is not running", "sudo systemctl start user@"},
		"an open runtime directory": {booted, []string{"run/user/UID/bus"}, []change{open("run/user/UID")},
			"other users can write to", "chmod 700"},
		"an old booted systemd": {booted, []string{"run/user/UID/bus", "usr/lib/systemd/libsystemd-shared-245.so"}, nil,
			"systemd is version 245 and kranz needs 247", "Upgrade"},
		"an old systemd to embed": {container, []string{"usr/lib/systemd/libsystemd-shared-239.so"}, nil,
			"systemd is version 239", "Upgrade"},
		"no systemd": {nil, nil, nil,
			"systemd is not installed", "apt-get install systemd"},
		"no cgroup v2": {installed, nil, nil,
			"no cgroup v2 mount", "mount -t cgroup2"},
		"no writable cgroup for root": {container[:3], nil, []change{func(_ *testing.T, h *host) { h.uid = 0 }},
			"needs a writable cgroup", "docker run --privileged"},
		"no writable cgroup for a user": {container[:3], nil, []change{stranger},
			"needs a writable cgroup", "chown -R 54321"},
		"a planted directory": {container, []string{"tmp/kranz-54321/"}, []change{stranger},
			"belongs to another user", DirVariable},
		"a link for a directory": {container, []string{"real/"}, []change{link("m", "real"), rootedAt("m")},
			"is not a directory", DirVariable},
		"an open parent": {container, []string{"a/m/"}, []change{open("a"), rootedAt("a/m")},
			"other users can write to", DirVariable},
		"an open parent behind a link": {container, []string{"a/b/m/"}, []change{open("a"), link("l", "a/b"), rootedAt("l/m")},
			"other users can write to", DirVariable},
		"a directory in other use": {container, []string{"m/run/notes.txt"}, []change{rootedAt("m")},
			"holds other files", DirVariable},
		"a relative directory": {container, nil, []change{func(_ *testing.T, h *host) { h.managerDir = "m" }},
			"not an absolute path", DirVariable},
		"a long directory": {container, nil, []change{rootedAt(strings.Repeat("m", 80))},
			"too long to hold sockets", DirVariable},
		"a directory with a colon": {container, nil, []change{rootedAt("a:b")},
			"search path", DirVariable},
		"Claude Code with no runtime directory": {booted, nil, []change{variable("SANDBOX_RUNTIME")},
			"Claude Code's sandbox", "MCP"},
		"Codex in a container": {container[:3], nil, []change{variable("CODEX_SANDBOX_NETWORK_DISABLED")},
			"Codex's sandbox", "MCP"},
		"bubblewrap with an empty /run": {installed, []string{"proc/1/comm=bwrap\n"}, nil,
			"bubblewrap", "MCP"},
		"Flatpak": {nil, []string{".flatpak-info", "proc/1/comm=bwrap\n"}, nil,
			"Flatpak", "MCP"},
		"a manager whose sockets are hidden": {booted,
			[]string{"run/user/UID/", "sys/fs/cgroup/user.slice/user-UID.slice/user@UID.service/init.scope/cgroup.events=populated 1"}, nil,
			"a sandbox or container, which hides", "MCP"},
		"distrobox": {nil, []string{"run/.toolboxenv"}, []change{variable("CONTAINER_ID")},
			"distrobox has no systemd", "distrobox create --init"},
		"distrobox with a bare environment": {container[:3], []string{"run/.containerenv", "usr/bin/distrobox-export"}, nil,
			"distrobox has no systemd", "distrobox-host-exec"},
		"a host that has distrobox installed": {nil, []string{"usr/bin/distrobox-export"}, nil,
			"systemd is not installed", "apt-get"},
		"WSL without systemd": {container[:3], []string{"proc/sys/kernel/osrelease=6.6.87.2-microsoft-standard-WSL2"}, nil,
			"WSL distribution did not boot systemd", "/etc/wsl.conf"},
		"WSL with a kernel of one's own": {nil, nil, []change{variable("WSL_DISTRO_NAME")},
			"WSL distribution did not boot systemd", "/etc/wsl.conf"},
		"a container of Docker Desktop": {nil, []string{".dockerenv", "proc/sys/kernel/osrelease=6.6.87.2-microsoft-standard-WSL2"}, nil,
			"systemd is not installed", "apt-get"},
	} {
		t.Run(name, func(t *testing.T) {
			h := describe(t, tt.base, tt.more...)
			for _, change := range tt.changes {
				change(t, &h)
			}
			_, err := h.locate()
			got, ok := errors.AsType[*UnavailableError](err)
			if !ok || !strings.Contains(got.Reason, tt.reason) || !strings.Contains(got.Fix, tt.fix) {
				t.Errorf("got %#v, want %q and %q", err, tt.reason, tt.fix)
			}
		})
	}
}

func TestSocketOfAnotherUserIsRefused(t *testing.T) {
	address := &net.UnixAddr{Name: describe(t, nil).path("socket"), Net: "unix"}
	listener, err := net.ListenUnix("unix", address)
	check(t, err)
	defer func() { check(t, listener.Close()) }()
	socket, err := net.DialUnix("unix", nil, address)
	check(t, err)
	defer func() { check(t, socket.Close()) }()

	check(t, checkPeer(socket, os.Geteuid()))
	if err := checkPeer(socket, os.Geteuid()+1); err == nil || !strings.Contains(err.Error(), "another user") {
		t.Errorf("got %v", err)
	}
}

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]int{"247": 247, "252.38-1~deb12u1": 252, "v257-rc1": 257, "255.4-1ubuntu8.4": 255} {
		if got, err := parseVersion(text); got != want || err != nil {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
