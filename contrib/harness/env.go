package harness

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"kranz/dbusclient"
)

// Env is one test's surroundings: a home, a state directory and a manager. As a
// Runner it runs kranz in Dir, which holds no project.
type Env struct {
	Runner
	// Home is $HOME, and StateHome is $XDG_STATE_HOME, at its default place in it.
	Home, StateHome string
	// Embedded is set if the manager is this test's alone. kranz starts it.
	Embedded bool

	managerDir string
	suffix     string
	projects   atomic.Int32
}

// OwnsManager reports whether the manager serves tests only, and none of the user's own work.
func (e *Env) OwnsManager() bool { return e.Embedded || os.Getenv("KRANZ_TEST_BOX") != "" }

// New returns a fresh Env. When the test ends its runtimes are taken down,
// and its manager too if that is embedded.
func New(t testing.TB) *Env {
	t.Helper()
	if binary == "" {
		t.Fatal("TestMain must call harness.Main")
	}
	dependOnSources()
	dir := TempDir(t)
	e := &Env{Home: filepath.Join(dir, "home"), Embedded: embedsManagers(), suffix: Unique("")}
	e.StateHome = filepath.Join(e.Home, ".local", "state")
	tmp := filepath.Join(dir, "tmp")
	must(t, os.MkdirAll(e.StateHome, 0o700))
	must(t, os.Mkdir(tmp, 0o700))

	e.Runner = Runner{t: t, Dir: dir, Environ: append(inherited(),
		"HOME="+e.Home,
		"XDG_STATE_HOME="+e.StateHome,
		"TMPDIR="+tmp,
		// No test may reach the container engine of whoever runs it.
		"DOCKER_HOST=unix://"+filepath.Join(dir, "no-engine.sock"),
		"PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"),
		e.mark(),
	)}
	if e.Embedded {
		e.managerDir = filepath.Join(dir, "manager")
		e.Environ = append(e.Environ, dbusclient.DirVariable+"="+e.managerDir)
	}
	pristine := e.With()
	t.Cleanup(func() { e.cleanUp(pristine) })
	return e
}

// inherited is the part of our environment that says who the user is and where
// their manager listens. Any other variable, such as CI, PORT or PYTHONUNBUFFERED,
// could change what kranz or a service does, and so a test's result.
func inherited() []string {
	kept := []string{"USER", "LOGNAME", "LANG", "TERM", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "GOCOVERDIR"}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(kept, name)
	})
}

// mark is the variable by which this test's clients are known.
func (e *Env) mark() string { return "HARNESS_TEST=" + e.suffix }

// Name returns base with a suffix that no other test has. The same base gives
// the same name throughout a test.
func (e *Env) Name(base string) string { return base + e.suffix }

// Manager returns this test's manager. An embedded one may not be running.
func (e *Env) Manager() dbusclient.Manager {
	e.t.Helper()
	m, _ := e.locate()
	return m
}

// ManagerRunning reports whether this test's manager runs.
func (e *Env) ManagerRunning() bool {
	e.t.Helper()
	_, running := e.locate()
	return running
}

func (e *Env) locate() (m dbusclient.Manager, running bool) {
	e.t.Helper()
	m, err := dbusclient.LocateAt(e.managerDir)
	if errors.Is(err, dbusclient.ErrNotRunning) {
		m.JournalDir = dbusclient.EmbeddedJournal(filepath.Join(e.StateHome, "kranz"))
		return m, false
	}
	must(e.t, err)
	return m, true
}

// Systemctl runs systemctl --user against this test's manager.
func (e *Env) Systemctl(args ...string) Result {
	e.t.Helper()
	return e.With(e.Manager().Environ()...).Exec("systemctl", append([]string{"--user", "--no-pager"}, args...)...)
}

// Journalctl runs journalctl --user on this test's journal.
func (e *Env) Journalctl(args ...string) Result {
	e.t.Helper()
	dir := e.Manager().JournalDir
	if dir == "" {
		return e.Exec("journalctl", append([]string{"--user", "--no-pager"}, args...)...)
	}
	// An embedded journal has no per-user files for --user to select.
	all := []string{"--directory", dir, "--no-pager"}
	for _, arg := range args {
		switch arg {
		case "--user":
		case "-u", "--unit":
			all = append(all, "--user-unit")
		default:
			all = append(all, arg)
		}
	}
	return e.Exec("journalctl", all...)
}

func (e *Env) cleanUp(kranz *Runner) {
	m, running := e.locate()
	defer shutDown(e.t, m)
	if !running {
		return
	}
	if !e.Embedded {
		// Whatever down misses must not stay in the developer's manager.
		defer e.Systemctl("reset-failed", "*"+e.suffix+"*")
		defer e.Systemctl("stop", "*"+e.suffix+"*")
	}
	var runtimes []struct{ ID, Name, Directory string }
	kranz.JSON(&runtimes, "ps")
	for _, runtime := range runtimes {
		if e.Embedded || strings.Contains(runtime.Name, e.suffix) || strings.HasPrefix(runtime.Directory+"/", kranz.Dir+"/") {
			// A runtime may end by itself meanwhile.
			const notFound = 4
			if result := kranz.Run("down", "--force", "-p", runtime.ID); result.Code != 0 && result.Code != notFound {
				e.t.Errorf("cannot take down %s: %s", runtime.Name, result)
			}
		}
	}
}
