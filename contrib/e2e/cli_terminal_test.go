package e2e_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

// console is a kranz on a terminal of its own.
type console struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	drained  chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

func openConsole(t *testing.T, r *harness.Runner, args ...string) *console {
	t.Helper()
	return startConsole(t, r.With("TERM=xterm").Command(args...))
}

func startConsole(t *testing.T, cmd *exec.Cmd) *console {
	t.Helper()
	c := &console{t: t, cmd: cmd, drained: make(chan struct{})}
	c.terminal = harness.StartOnTerminal(t, c.cmd, 8)
	go func() {
		defer close(c.drained)
		_, _ = io.Copy(c, c.terminal) // a terminal ends with an error
	}()
	return c
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}

func (c *console) raw() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

// text is the output without its colours.
func (c *console) text() string {
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(c.raw(), "")
}

// answer types keys once a text has been shown.
func (c *console) answer(shown, keys string) {
	c.t.Helper()
	harness.Eventually(c.t, fmt.Sprintf("%q on the terminal", shown), func() bool { return strings.Contains(c.text(), shown) })
	if _, err := c.terminal.WriteString(keys); err != nil {
		c.t.Fatal(err)
	}
}

func (c *console) end() syscall.WaitStatus {
	status := endOf(c.cmd)
	<-c.drained
	return status
}

func endOf(cmd *exec.Cmd) syscall.WaitStatus {
	_ = cmd.Wait() // the status tells
	return cmd.ProcessState.Sys().(syscall.WaitStatus)
}

func TestProgressIsRedrawnWithinTheTerminal(t *testing.T) {
	t.Parallel()
	yaml := "project: @NAME@\nservices:\n"
	for i := range 9 {
		yaml += fmt.Sprintf("  quick%d: {command: exec sleep 1000}\n", i)
	}
	yaml += "  slow: {command: 'until [ -e go ]; do sleep 0.1; done; echo open; exec sleep 1000', ready_log_line: open}\n"
	env := harness.New(t)
	p := env.Project(map[string]string{"kranz.yaml": yaml})
	if mustAskAboutLingering(t, env) {
		c := openConsole(t, &p.Runner, "up", "-d", "--no-start")
		c.answer("enable-linger", "n\n")
		c.end()
	}

	c := openConsole(t, &p.Runner, "up", "-d")
	c.answer("slow    starting", "")
	p.Write("go", "")
	wantEqual(t, "exit", c.end().ExitStatus(), 0)
	wantText(t, c.text(), "… and 4 more", "\x1b[7A\x1b[JStarted quick0,")
	if regexp.MustCompile("\x1b\\[([89]|\\d\\d+)A").MatchString(c.raw()) {
		t.Errorf("a frame is as tall as the terminal: %q", c.raw())
	}

	for variable, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		c := openConsole(t, p.With(variable), "status")
		c.end()
		wantEqual(t, "colour with "+variable, strings.Contains(c.raw(), "\x1b"), want)
	}
}

func mustAskAboutLingering(t *testing.T, env *harness.Env) bool {
	t.Helper()
	lingers, err := dbusclient.Lingering()
	if err != nil {
		t.Fatal(err)
	}
	return !env.Embedded && !lingers
}

func TestLingeringIsAskedAboutOnceAndOnlyOnATerminal(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: exec sleep 1000}\n")
	needed := mustAskAboutLingering(t, s.env)
	wantEqual(t, "whether a script is warned", strings.Contains(s.Run("up", "-d").Stderr, "enable-linger"), needed)
	s.OK("down")
	wantEqual(t, "whether it is warned again", strings.Contains(s.Run("up", "-d").Stderr, "enable-linger"), false)

	for _, asked := range []bool{needed, false} {
		c := openConsole(t, &s.Runner, "restart", "app")
		if asked {
			c.answer("enable-linger", "n\n")
		}
		wantEqual(t, "exit", c.end().ExitStatus(), 0)
		wantEqual(t, "whether a terminal is asked", strings.Contains(c.text(), "enable-linger"), asked)
	}
	wantEqual(t, "whether the account is as it was", mustAskAboutLingering(t, s.env), needed)
}

func TestInterruptingAWaitCancelsNothing(t *testing.T) {
	s := newStack(t, "services:\n  slow: {command: exec sleep 1000, ready_log_line: never}\n")
	c := openConsole(t, &s.Runner, "up", "-d")
	c.answer("slow  starting", "\x03")
	wantInterrupted(t, c.end())
	s.wantPhases("slow", "starting")
}

// wantInterrupted also takes the exit code of a kranz that inherited SIGINT as ignored.
func wantInterrupted(t *testing.T, status syscall.WaitStatus) {
	t.Helper()
	if status.Signal() != syscall.SIGINT && (!signal.Ignored(syscall.SIGINT) || status.ExitStatus() != 130) {
		t.Errorf("ended with status %#x, want SIGINT", status)
	}
}

func TestATerminalIsAskedAndLent(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML})
	for _, step := range []struct{ keys, want string }{{"\n", "nothing was done"}, {"y\n", "db/boom#1 failed"}} {
		c := openConsole(t, &p.Runner, "actions", "run", "db/boom")
		c.answer("Go ahead? [y/N]", step.keys)
		wantEqual(t, "exit", c.end().ExitStatus(), 1)
		wantText(t, c.text(), "$ echo out", step.want)
	}

	wantEqual(t, "code with no terminal", p.Fail(2, "actions", "run", "db/ask").Code, "interactive_action")
	c := openConsole(t, &p.Runner, "actions", "run", "db/ask")
	c.answer("name?", "Ada\n")
	wantEqual(t, "exit", c.end().ExitStatus(), 0)
	wantText(t, c.text(), "hi Ada", "db/ask#1 succeeded")
}

func TestInitShowsItsProposalAndAsks(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"package.json": `{"scripts": {"dev": "touch ran", "test": "touch ran"}}`})
	for _, keys := range []string{"n\n", "\n"} {
		c := openConsole(t, &p.Runner, "init")
		c.answer("kranz.yaml? [Y/n]", keys)
		wantEqual(t, "exit", c.end().ExitStatus(), 0)
		wantText(t, c.text(), "npm run dev")
		wantEqual(t, "written", p.Read("kranz.yaml") != "", keys == "\n")
	}
	written := p.Read("kranz.yaml")
	wantText(t, p.OK("config", "check"), "1 service")
	wantEqual(t, "code", p.Fail(5, "init", "--yes", "--command", "true").Code, "file_exists")
	wantEqual(t, "code", p.Fail(4, "init", "--force", "--from", "Procfile").Code, "source_not_found")
	p.Write("Procfile", "no colon here\n")
	wantEqual(t, "code", p.Fail(3, "init", "--force", "--from", "Procfile").Code, "invalid_source")
	wantEqual(t, "file after failures", p.Read("kranz.yaml"), written)
	wantText(t, p.OK("init", "--force", "--name", "Other", "--command", "true"), "\n  kranz up -d\n")
	wantText(t, p.OK("init", "-o", "second.yaml", "--command", "true"), "kranz -f "+p.Path("second.yaml")+" up -d")
	wantText(t, p.OK("project"), "Other")
}
