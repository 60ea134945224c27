package dbusclient_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

// fixture is a connection to a real manager, with a directory for the units'
// files. Its units all start with prefix and are stopped when the test ends.
type fixture struct {
	*dbusclient.Conn
	t       *testing.T
	ctx     context.Context
	manager dbusclient.Manager
	prefix  string
	dir     string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := connect(t, harness.Manager(t))
	t.Cleanup(func() {
		f.ctx = context.Background()
		units, err := f.List(f.ctx, f.prefix+"*")
		must(t, err)
		for _, unit := range units {
			job, err := f.Stop(f.ctx, unit.Name)
			if !errors.Is(err, dbusclient.ErrNoSuchUnit) {
				f.result(job, err)
			}
			must(t, f.ResetFailed(f.ctx, unit.Name))
		}
	})
	return f
}

func connect(t *testing.T, m dbusclient.Manager) *fixture {
	t.Helper()
	conn, err := m.Dial(t.Context())
	must(t, err)
	t.Cleanup(conn.Close)
	return &fixture{conn, t, t.Context(), m, harness.Unique("test"), harness.TempDir(t)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func is(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func prop(name string, value any) sdbus.Property {
	return sdbus.Property{Name: name, Value: dbus.MakeVariant(value)}
}

var oneshot = prop("Type", "oneshot")

const (
	forever = "exec sleep 600"
	// gated ends when the test calls open.
	gated = "until [ -e gate ]; do sleep 0.02; done"
)

// service defines a unit that runs script in f.dir.
func (f *fixture) service(name, script string, more ...sdbus.Property) dbusclient.Unit {
	return dbusclient.Unit{Name: f.prefix + name + ".service", Properties: append(more,
		prop("WorkingDirectory", f.dir), f.exec("ExecStart", script))}
}

// exec keeps the script in a file, out of reach of systemd's own $ expansion.
func (f *fixture) exec(property, script string) sdbus.Property {
	path := filepath.Join(f.dir, harness.Unique("script"))
	must(f.t, os.WriteFile(path, []byte(script), 0o600))
	p := sdbus.PropExecStart([]string{"/bin/sh", path}, false)
	p.Name = property
	return p
}

func (f *fixture) open() { must(f.t, os.WriteFile(filepath.Join(f.dir, "gate"), nil, 0o600)) }

func (f *fixture) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, name))
	return strings.Join(strings.Fields(string(data)), " ")
}

func (f *fixture) result(job *dbusclient.Job, err error) string {
	f.t.Helper()
	must(f.t, err)
	result, err := job.Wait(f.ctx)
	must(f.t, err)
	return result
}

func (f *fixture) done(job *dbusclient.Job, err error) {
	f.t.Helper()
	equal(f.t, "job result", f.result(job, err), dbusclient.JobDone)
}

// state is a unit's ActiveState, or "gone".
func (f *fixture) state(name string) string {
	f.t.Helper()
	units, err := f.List(f.ctx, name)
	must(f.t, err)
	if len(units) == 0 {
		return "gone"
	}
	return units[0].ActiveState
}

func (f *fixture) await(name, state string) {
	f.t.Helper()
	harness.Eventually(f.t, name+" to be "+state, func() bool { return f.state(name) == state })
}

func (f *fixture) mainPID(name string) int {
	f.t.Helper()
	var pid uint32
	must(f.t, f.Property(f.ctx, name, "Service", "MainPID", &pid))
	return int(pid)
}

func (f *fixture) cgroupDir(name string) string {
	f.t.Helper()
	var cgroup string
	must(f.t, f.Property(f.ctx, name, "Service", "ControlGroup", &cgroup))
	return filepath.Join(f.manager.CgroupRoot, cgroup)
}

func (f *fixture) systemctl(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("systemctl", append([]string{"--user"}, args...)...)
	cmd.Env = append(os.Environ(), f.manager.Environ()...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v: %s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// reexec only reloads a developer's own manager, whose other clients would
// lose their connections.
func (f *fixture) reexec() {
	f.t.Helper()
	if f.manager.Embedded || os.Getenv("KRANZ_TEST_BOX") != "" {
		f.systemctl("daemon-reexec")
	} else {
		f.systemctl("daemon-reload")
	}
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}
