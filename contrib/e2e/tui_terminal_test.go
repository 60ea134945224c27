package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

// tuiUser waits for words on a console, each after the one before. The interface
// sends only the cells that change, so a word must be new to its place.
type tuiUser struct {
	*console
	seen int
}

func openInterface(t *testing.T, r *harness.Runner, args ...string) *tuiUser {
	t.Helper()
	c := openConsole(t, r.With("SHELL=/bin/sh", "LANG=C.UTF-8", "LC_ALL="), args...)
	harness.Resize(t, c.terminal, 24, 80)
	return &tuiUser{console: c}
}

// on types keys once the terminal has been sent something that matches a pattern.
func (u *tuiUser) on(pattern, keys string) {
	u.t.Helper()
	re := regexp.MustCompile(pattern)
	harness.Eventually(u.t, fmt.Sprintf("%q on the terminal", pattern), func() bool {
		at := re.FindStringIndex(u.raw()[u.seen:])
		if at != nil {
			u.seen += at[1]
		}
		return at != nil
	})
	u.answer("", keys)
}

func (u *tuiUser) leaves() {
	u.t.Helper()
	if status := u.end(); status != 0 {
		u.t.Errorf("kranz ended with status %#x", status)
	}
}

func TestTUIShowsACrashAndLeavingItStopsNothing(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	p := env.Project(map[string]string{"kranz.yaml": `
project: "@NAME@"
services:
  db: {command: sleep 600}
  api:
    command: printf '\033]0;hijacked\007\033]52;c;aGk=\007\033[9;9HNoSuchTable\n'; exit 3
    ready_log_line: never
    depends_on: [db]
`})
	p.Run("up", "-d")
	before := env.PIDs()
	for name, leave := range map[string]func(*tuiUser) error{
		"q":       func(u *tuiUser) error { _, err := u.terminal.WriteString("q"); return err },
		"Ctrl+C":  func(u *tuiUser) error { _, err := u.terminal.WriteString("\x03"); return err },
		"SIGHUP":  func(u *tuiUser) error { return u.cmd.Process.Signal(syscall.SIGHUP) },
		"SIGKILL": func(u *tuiUser) error { return u.cmd.Process.Signal(os.Kill) },
	} {
		u := openInterface(t, &p.Runner)
		u.on("NoSuchTable", "")
		if sent := u.raw(); !strings.Contains(sent, "failed") || strings.Contains(sent, "hijacked") || strings.Contains(sent, "]52;") {
			t.Errorf("the terminal was sent %q", sent)
		}
		if err := leave(u); err != nil {
			t.Fatal(err)
		}
		if u.end(); name != "SIGKILL" && !strings.Contains(u.raw(), "\x1b[?1049l") {
			t.Errorf("%s left the terminal on its alternate screen", name)
		}
		harness.Eventually(t, "the interface's processes to end after "+name, func() bool {
			return !slices.ContainsFunc(env.PIDs(), func(pid int) bool { return !slices.Contains(before, pid) })
		})
	}
	if runs := p.OK("runs", "db"); !strings.Contains(runs, "running") || strings.Contains(runs, "db#2") {
		t.Errorf("db has not kept running:\n%s", runs)
	}
}

func TestTUIFitsItselfToTheTerminal(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": `
project: "@NAME@"
ui: {theme: dracula}
services:
  api: {command: sleep 600}
`})
	u := &tuiUser{console: openConsole(t, p.With("LC_ALL=C", "COLORTERM=truecolor", "TCELL_TRUECOLOR="))}
	u.on(`\x1b\]11;\?`, "\x1b]11;rgb:ffff/ffff/ffff\x1b\\")
	u.on("38;2;94;73;124", "") // the accent, at half its brightness
	u.on("o stopped", "q")
	u.leaves()
}

func TestTUISaysCopiedOnlyIfSomethingWas(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: echo hello; exec sleep 600, ready_log_line: hello}\n")
	s.OK("up", "-d")
	s.Write("bin/xclip", "#!/bin/sh\n[ -n \"$DISPLAY\" ] && cat >copied\n")
	mustDo(t, os.Chmod(s.Path("bin/xclip"), 0o700))
	host := s.With("PATH="+s.Path("bin")+":"+os.Getenv("PATH"), "WAYLAND_DISPLAY=", "TMUX=", "STY=", "SSH_CONNECTION=", "DISPLAY=")
	const osc52 = `\x1b\]52;c;[[:alnum:]+/=]+\a[\s\S]*Asked`
	for _, c := range []struct {
		environ []string
		want    string
	}{
		{[]string{"TERM=screen-256color"}, osc52},
		{[]string{"TERM=foot", "DISPLAY=:9", "SSH_CONNECTION=remote"}, osc52},
		{[]string{"TERM=foot", "DISPLAY=:9"}, "Copied"},
	} {
		u := &tuiUser{console: startConsole(t, host.With(c.environ...).Command())}
		harness.Resize(t, u.terminal, 24, 80)
		u.on("hello", "e")
		u.on(c.want, "q")
		u.leaves()
	}
	wantText(t, s.Read("copied"), "hello\n")
}

func TestTUICreatesItsRuntimeAndLendsTheTerminal(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	p := env.Project(map[string]string{"kranz.yaml": `
project: "@NAME@"
services:
  repl:
    command: echo PROMPT; while read word; do echo "heard-$word"; done
    tty: true
    actions:
      ask: {command: 'echo Question$((6 * 7)); read word; echo "answer-$word"; sleep 600', interactive: true}
`})
	// Some hosts would ask about lingering at the first start.
	state := filepath.Join(env.StateHome, "kranz")
	if err := errors.Join(os.MkdirAll(state, 0o700), os.WriteFile(filepath.Join(state, "linger-asked"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	const back = `\x1b\[\?1049h(?s:.*)Services`
	u := openInterface(t, &p.Runner)
	u.on("stopped", "s")
	u.on("PROMPT", "3\r")
	u.on("Connected", "one\r")
	u.on("heard-one", "\x1d")
	u.on(back, "\x0f")
	u.on("Exit this shell", "echo $((6 * 7))-$KRANZ_SERVICE-in-$PWD; exit\r")
	u.on("42-repl-in-"+regexp.QuoteMeta(p.Dir), "")
	u.on(back, "1\rjs")
	u.on("Question42", "two\r")
	u.on("answer-two", "\x03")
	u.on("Press Enter", "\r")
	u.on(back, "")

	p.OK("down")
	u.on("recreate", "r")
	u.on("Services", "q")
	u.leaves()
	if listed := p.OK("ps"); !strings.Contains(listed, p.Name) {
		t.Errorf("the runtime was not recreated:\n%s", listed)
	}
}
