package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

// TestMain lets the test binary stand in for a terminal's unit and for a
// service's launcher.
func TestMain(m *testing.M) {
	switch os.Getenv("TERMINAL_TEST_ROLE") {
	case "serve":
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		check(Serve(ctx, os.Args[1], must(os.OpenFile(os.Args[2], os.O_WRONLY|os.O_APPEND, 0))))
	case "launch":
		tty := must(Acquire(os.Args[1]))
		for fd := range 3 {
			check(syscall.Dup3(int(tty.Fd()), fd, 0))
		}
		check(syscall.Exec("/bin/bash", []string{"bash", "-c", os.Args[2]}, os.Environ()))
	default:
		m.Run()
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// run is one run of a service on a terminal.
type run struct {
	*testing.T
	dir, logFile string
}

func newRun(t *testing.T) run {
	base := harness.TempDir(t)
	r := run{T: t, dir: filepath.Join(base, strings.Repeat("long", 40)), logFile: filepath.Join(base, "log")}
	check(os.WriteFile(r.logFile, nil, 0o600))
	return r
}

// serve serves the terminal in this process, and returns the way to end it.
func (r run) serve() (end func()) {
	ctx, cancel := context.WithCancel(context.Background())
	log := must(os.OpenFile(r.logFile, os.O_WRONLY, 0))
	result := make(chan error)
	go func() { result <- Serve(ctx, r.dir, log) }()
	end = sync.OnceFunc(func() {
		cancel()
		if err := errors.Join(<-result, log.Close()); err != nil {
			r.Error(err)
		}
	})
	r.Cleanup(end)
	harness.Eventually(r, "the socket", func() bool {
		_, err := os.Stat(filepath.Join(r.dir, socketFile))
		return err == nil
	})
	return end
}

func (r run) launch(script string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), r.dir, script)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TERMINAL_TEST_ROLE=launch"), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	check(cmd.Start())
	r.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func (r run) log() string { return string(must(os.ReadFile(r.logFile))) }

func (r run) awaitLog(text string) {
	r.Helper()
	harness.Eventually(r, text+" in the log", func() bool { return strings.Contains(r.log(), text) })
}

// user is a person at a terminal.
type user struct {
	*testing.T
	keys, tty *os.File
	result    chan error

	mu     sync.Mutex
	screen strings.Builder
}

func (r run) newUser() *user {
	keys, tty := harness.OpenTerminal(r.T)
	u := &user{T: r.T, keys: keys, tty: tty, result: make(chan error, 1)}
	go func() { _, _ = io.Copy(u, keys) }()
	return u
}

func (u *user) connect(ctx context.Context, r run) *user {
	go func() { u.result <- Connect(ctx, r.dir, u.tty, u.tty) }()
	return u
}

func (u *user) Write(p []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.screen.Write(p)
}

func (u *user) seen() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.screen.String()
}

func (u *user) await(text string) {
	u.Helper()
	defer func() {
		if u.Failed() {
			u.Logf("the screen ends in %q", u.seen()[max(0, len(u.seen())-200):])
			if len(u.result) > 0 {
				u.Logf("Connect has returned %v", <-u.result)
			}
		}
	}()
	harness.Eventually(u, text+" on the screen", func() bool { return strings.Contains(u.seen(), text) })
}

func (u *user) press(keys string) { must(u.keys.WriteString(keys)) }

func (u *user) expectResult(want error) {
	u.Helper()
	harness.Eventually(u, "Connect to return", func() bool { return len(u.result) > 0 })
	if err := <-u.result; !errors.Is(err, want) {
		u.Fatalf("got %v, want %v", err, want)
	}
}
