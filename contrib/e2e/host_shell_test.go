package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// These tests run kranz from a shell that differs from the manager's process.

// unshared begins a script that runs a command in new namespaces, as the same user, who may mount there.
const unshared = "#!/bin/sh\nexec unshare --user --map-current-user --keep-caps "

// mounted returns a script that runs its arguments after some commands that mount.
func mounted(commands string) string {
	return unshared + `--mount sh -ec '` + commands + "\nexec \"$@\"' sh \"$@\"\n"
}

// within runs kranz through one of the project's scripts, and demands an exit code.
func (s *stack) within(script string, code int, args ...string) string {
	s.t.Helper()
	result := s.Exec("./"+script, append([]string{"kranz"}, args...)...)
	if result.Code != code {
		s.t.Fatalf("kranz %q in %s: want exit %d, got %s", args, script, code, result)
	}
	return result.Stdout + result.Stderr
}

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q must not be in:\n%s", part, text)
		}
	}
}

func TestASandboxIsNamedAndConcludesNothing(t *testing.T) {
	s := newStack(t, `services:
  web:
    command: '@SERVE@ 127.0.0.1:$PORT'
    ports: [auto]
    actions: {ask: {command: 'echo open; read word', interactive: true}}
`)
	s.OK("up", "-d")
	before := s.service("web")
	c := openConsole(t, &s.Runner, "actions", "run", "web/ask")
	c.answer("open", "")

	runtimeDir := s.env.Manager().RuntimeDir
	// It stays as process 1, as the real one does.
	s.Write("bwrap", "#!/bin/sh\n\"$@\"\nexit\n")
	const newPIDs = unshared + "--pid --fork --mount-proc "
	for name, tt := range map[string]struct{ script, want string }{
		"claude":    {newPIDs + "--net env SANDBOX_RUNTIME=1 " + testBinary() + ` no-sockets "$@"`, "Claude Code's sandbox, which refuses connections"},
		"codex":     {"#!/bin/sh\nCODEX_SANDBOX_NETWORK_DISABLED=1 exec " + testBinary() + ` no-connect "$@"`, "Codex's sandbox, which refuses connections"},
		"pids":      {newPIDs + `./bwrap "$@"`, "a bubblewrap sandbox, which cannot see the processes"},
		"old-proc":  {unshared + `--pid --fork "$@"`, "which cannot see the processes"},
		"network":   {unshared + `--net "$@"`, "a sandbox or container, which has a network of its own"},
		"read-only": {mounted("mount -n --bind " + runtimeDir + " " + runtimeDir + "; mount -n -o remount,bind,ro " + runtimeDir), "may not write to"},
		"empty": {newPIDs + "./bwrap sh -ec 'for dir in " + runtimeDir + ` /sys; do mount -n -t tmpfs -o mode=700 tmpfs $dir; done; exec "$@"' sh "$@"`,
			"a bubblewrap sandbox, which hides systemd"},
	} {
		s.Write(name, tt.script)
		for _, command := range []string{"runs", "status", "ps", "up -d", "restart web", "down --force", "env", "ports", fmt.Sprint("ports ", before.DeclaredPorts[0])} {
			wantText(t, s.within(name, 6, strings.Fields(command)...), tt.want, "MCP")
		}
		doctor := s.within(name, 3, "doctor")
		wantText(t, doctor, tt.want)
		wantNoText(t, doctor, "is free")
		s.within(name, 0, "config", "check")
	}

	wantEqual(t, "the service's process", s.service("web").PID, before.PID)
	wantEqual(t, "whether the action is live", s.runs("web/ask")[0].Live, true)
	c.answer("", "done\n")
	wantEqual(t, "the action's exit code", c.end().ExitStatus(), 0)
}

// ownRun gives a mount namespace an empty /run, but for the links into the host's that follow it.
const ownRun = `mkdir -p host-run; mount -n --rbind /run host-run; mount -n -t tmpfs -o mode=755 tmpfs /run
`

func TestAToolboxIsToldThatServicesRunOnTheHost(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	s.OK("up", "-d") // an embedded manager must be the host's
	inside := stackIn(t, s.env, `project: @NAME@
services:
  well: {command: sleep 600}
  node: {command: cat /run/.toolboxenv, ready_log_line: up}
action_groups:
  tools: {actions: {lint: {command: cat /run/.toolboxenv}}}
`)
	inside.Write("toolbox", mounted(ownRun+`for dir in systemd user; do
	if [ -d host-run/$dir ]; then mkdir /run/$dir; mount -n --rbind host-run/$dir /run/$dir; fi
done
touch /run/.toolboxenv /run/.containerenv`))
	const want = "run on the host and not in this toolbox"
	wantText(t, inside.within("toolbox", 0, "up", "-d", "well"), want, "KRANZ_MANAGER_DIR")
	wantNoText(t, inside.within("toolbox", 0, "why", "well"), want)
	wantText(t, inside.within("toolbox", 1, "start", "node"), want)
	wantText(t, inside.within("toolbox", 1, "actions", "run", "tools/lint"), want)
	wantText(t, inside.within("toolbox", 0, "doctor"), want)
	wantText(t, inside.Exec("./toolbox", "kranz", "why").Stderr, want)
	wantNoText(t, inside.Run("why").String()+inside.Run("doctor").String(), want)
}

func TestAShellWithNoManagerIsToldItsOwnFix(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	const bare = "unset KRANZ_MANAGER_DIR XDG_RUNTIME_DIR; mount -n -t tmpfs tmpfs /sys; " + ownRun
	// A manager that is killed leaves its sockets.
	s.Write("leave-sockets", "import socket, sys\nfor path in sys.argv[1:]: socket.socket(socket.AF_UNIX).bind(path)\n")
	for name, tt := range map[string]struct{ commands, reason, fix string }{
		"distrobox": {"touch /run/.toolboxenv /run/.containerenv; export CONTAINER_ID=dev", "distrobox has no systemd", "distrobox create --init"},
		"wsl":       {"export WSL_DISTRO_NAME=Debian", "did not boot systemd", "systemd=true"},
		"dead": {"own=/run/user/$(id -u); mkdir -p /run/systemd/system $own/systemd; python3 leave-sockets $own/bus $own/systemd/private",
			"manager is not running", "systemctl start user@"},
	} {
		s.Write(name, mounted(bare+tt.commands))
		wantText(t, s.within(name, 6, "up", "-d"), tt.reason, tt.fix)
		wantText(t, s.within(name, 3, "doctor"), tt.reason, tt.fix)
	}
}

func TestWSLIsNotPromisedThatServicesSurvive(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	wsl := s.With("WSL_DISTRO_NAME=Ubuntu")
	const want = "instanceIdleTimeout"
	wantText(t, wsl.Run("up", "-d").Stderr, want)
	doctor := wsl.OK("doctor")
	wantText(t, doctor, want)
	wantNoText(t, doctor, "survive", "does not end at logout")
	s.OK("down")
	wantText(t, wsl.Run("why").Stderr, want)
	wantNoText(t, wsl.Run("up", "-d").Stderr, want)
}

func TestAGroupThatServicesLackIsNamed(t *testing.T) {
	s := newStack(t, `services:
  well: {command: sleep 600}
  db: {command: 'echo permission denied while trying to connect to the Docker daemon socket >&2; exit 1', ready_log_line: up}
  typo: {command: 'echo syntax error; exit 1', ready_log_line: up}
action_groups:
  tools: {actions: {pull: {command: 'echo "connect: permission denied" >&2; exit 1'}}}
`)
	s.OK("up", "-d", "well")
	const want = "services lack this shell's group 61001"
	wantNoText(t, s.Run("start", "db").String()+s.Run("doctor").String(), "services lack")
	if os.Geteuid() != 0 {
		return // only root can put a process into a group
	}
	s.Write("login", "#!/bin/sh\nexec setpriv --groups 61001 \"$@\"\n")
	wantText(t, s.within("login", 1, "start", "db"), want)
	wantText(t, s.Exec("./login", "kranz", "why", "db").Stderr, want)
	wantText(t, s.within("login", 1, "actions", "run", "tools/pull"), want)
	wantText(t, s.within("login", 0, "doctor"), want)
	wantNoText(t, s.within("login", 1, "start", "typo"), want)
}

func TestTUIOpensOnATerminalThatTheHostDoesNotKnow(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	for _, name := range []string{"xterm-of-tomorrow", ""} {
		u := &tuiUser{console: startConsole(t, s.With("TERM="+name).Command())}
		harness.Resize(t, u.terminal, 24, 80)
		u.on("stopped", "q")
		u.leaves()
	}
	dumb := startConsole(t, s.With("TERM=dumb").Command())
	wantEqual(t, "the exit code on a dumb terminal", dumb.end().ExitStatus(), 1)
	wantText(t, dumb.text(), "kranz status")
}
