// Package harness runs tests against real systemd and a real journal.
//
// End-to-end tests call Main from TestMain, and drive the built binary:
//
//	env := harness.New(t)
//	shop := env.Project(map[string]string{"kranz.yaml": "project: @NAME@ ..."})
//	shop.OK("up", "-d")
//
// Package tests that need no binary call Manager. Each test gets an embedded
// manager of its own where that is possible, and otherwise shares the user's
// manager under unique names. All tests may run in parallel.
package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"kranz/units/live"
)

// waitLimit bounds every wait. It is there to end a hung test with a useful
// message, and is far longer than anything takes on a busy machine.
const waitLimit = 60 * time.Second

var binary, moduleDir string

// Main builds kranz, unless $KRANZ_TEST_BINARY names a built one, then runs
// the tests and exits.
func Main(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build kranz:", err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	if binary = os.Getenv("KRANZ_TEST_BINARY"); binary != "" {
		if binary, err = filepath.Abs(binary); err != nil {
			return 1, err
		}
		return run(m), nil
	}
	dir, err := os.MkdirTemp("", "kranz-build-")
	if err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return 1, err
	}
	binary, moduleDir = filepath.Join(dir, "kranz"), strings.TrimSpace(string(out))
	build := exec.Command("go", "build", "-o", binary, "kranz/cmd/kranz")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return 1, err
	}
	return run(m), nil
}

func run(m *testing.M) int {
	live.Self = binary
	return m.Run()
}

// Binary returns the path of the kranz under test.
func Binary() string { return binary }

// dependOnSources keeps go test from reusing a result after kranz changed.
// The tests do not import what they run, but go test notes what they read.
var dependOnSources = sync.OnceFunc(func() {
	if moduleDir == "" {
		return
	}
	_ = filepath.WalkDir(moduleDir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
})

// Eventually waits until ok returns true, and fails the test if it never
// does. what completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitLimit)
	for pause := 5 * time.Millisecond; !ok(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// bounded does not derive from t.Context, which has ended when cleanups run.
func bounded() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), waitLimit)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TempDir is t.TempDir with a path that is real, and short enough for sockets.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "kranz-test-")
	must(t, err)
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}
