package dbusclient_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

func TestEmbedded(t *testing.T) {
	t.Parallel()
	dir := harness.TempDir(t)
	if _, err := dbusclient.LocateAt(dir); !errors.Is(err, dbusclient.ErrNotRunning) {
		rerunInAUnit(t, err)
		return
	}
	if os.Geteuid() != 0 && exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", "/tmp").Run() != nil {
		_, _, err := dbusclient.EnsureAt(t.Context(), dir, harness.TempDir(t))
		if _, ok := errors.AsType[*dbusclient.UnavailableError](err); !ok {
			t.Errorf("got %v on a host that forbids user namespaces", err)
		}
		return
	}
	for name, test := range map[string]func(*testing.T, *site){
		"many callers start one":            testManyCallers,
		"stays while needed, then ends":     testStaysWhileNeeded,
		"recovers from a crash":             testRecoversFromACrash,
		"clears up after systemctl exit":    testExit,
		"ends when its directory is gone":   testDirectoryRemoved,
		"journal outlasts journald and all": testJournal,
		"paths hold inside units":           testInsideAUnit,
		"holds nothing of its starter":      testHoldsNothing,
		"says why it did not start":         testFailedBoot,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top := harness.TempDir(t)
			s := &site{t: t, dir: filepath.Join(top, `é m%t'$x`), state: filepath.Join(top, `a "b" %h:$c`)}
			t.Cleanup(func() {
				m, _ := dbusclient.LocateAt(s.dir)
				must(t, m.Shutdown(context.Background()))
			})
			test(t, s)
		})
	}
}

// rerunInAUnit gets the test a cgroup to write to, which a login lacks.
func rerunInAUnit(t *testing.T, refusal error) {
	if !strings.Contains(fmt.Sprint(refusal), "writable cgroup") || os.Getenv("RERUN") != "" {
		t.Fatalf("got %v", refusal)
	}
	self, err := os.Executable()
	must(t, err)
	f := connect(t, harness.Manager(t))
	unit := f.service("", fmt.Sprintf("RERUN=1 '%s' -test.run '^TestEmbedded$' -test.parallel 4 >out 2>&1", self),
		oneshot, prop("CollectMode", "inactive-or-failed"))
	if f.result(f.Create(f.ctx, unit)); f.read("out") != "PASS" {
		out, _ := os.ReadFile(filepath.Join(f.dir, "out"))
		t.Errorf("in a unit:\n%s", out)
	}
}

// site is a place for an embedded manager, with awkward names.
type site struct {
	t          *testing.T
	dir, state string
}

// running is an embedded manager under test.
type running struct {
	*fixture
	release func()
	cgroup  string // the directory of the whole manager
}

func (s *site) ensure() running {
	s.t.Helper()
	m, release, err := dbusclient.EnsureAt(s.t.Context(), s.dir, s.state)
	must(s.t, err)
	s.t.Cleanup(release)
	f := connect(s.t, m)
	root, err := filepath.EvalSymlinks(m.CgroupRoot)
	must(s.t, err)
	return running{f, release, filepath.Join(root, f.systemctl("show", "--property=ControlGroup", "--value"), "../..")}
}

func (r running) awaitEnd() {
	r.t.Helper()
	harness.Eventually(r.t, "the manager to end", func() bool { return missing(r.cgroup) && missing(r.manager.RuntimeDir) })
}

func (r running) systemdPID() int {
	r.t.Helper()
	procs, err := os.ReadFile(filepath.Join(r.cgroupDir("embedded-keeper.service"), "../../init.scope/cgroup.procs"))
	must(r.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(procs)))
	must(r.t, err)
	return pid
}

func (r running) addRuntime() string {
	dir := filepath.Join(r.manager.RuntimeDir, "kranz", "runtimes", "shop")
	must(r.t, os.MkdirAll(dir, 0o700))
	return dir
}

func testManyCallers(t *testing.T, s *site) {
	var group errgroup.Group
	var cgroups [8]string
	for i := range cgroups {
		group.Go(func() error {
			m, release, err := dbusclient.EnsureAt(t.Context(), s.dir, s.state)
			if err != nil {
				return err
			}
			t.Cleanup(release)
			conn, err := m.Dial(t.Context())
			if err != nil {
				return err
			}
			defer conn.Close()
			return conn.Property(t.Context(), "-.slice", "Slice", "ControlGroup", &cgroups[i])
		})
	}
	must(t, group.Wait())
	for _, cgroup := range cgroups {
		equal(t, "cgroup", cgroup, cgroups[0])
	}
	r := s.ensure()
	located, err := dbusclient.LocateAt(s.dir)
	must(t, err)
	equal(t, "located", located, r.manager)
	equal(t, "journal", located.JournalDir, dbusclient.EmbeddedJournal(s.state))

	must(t, located.Shutdown(t.Context()))
	equal(t, "the cgroup is gone", missing(r.cgroup), true)
	_, err = r.Version(t.Context())
	is(t, err, dbusclient.ErrNotRunning)
}

func testStaysWhileNeeded(t *testing.T, s *site) {
	r := s.ensure()
	stays := func(reason string) {
		t.Helper()
		// Only time can show that nothing happens; the keeper looks every 2 s.
		time.Sleep(2500 * time.Millisecond)
		if _, err := dbusclient.LocateAt(s.dir); err != nil {
			t.Fatalf("despite %s: %v", reason, err)
		}
	}
	must(t, r.Kill(r.ctx, "embedded-keeper.service", syscall.SIGKILL))
	time.Sleep(time.Second) // until it is back
	stays("a lease")

	runtime := r.addRuntime()
	r.release()
	stays("a runtime")

	r.done(r.Create(r.ctx, r.service("", "("+gated+") &", oneshot, prop("KillMode", "process"))))
	must(t, os.Remove(runtime))
	stays("a detached process")

	r.open()
	r.awaitEnd()
	_, err := dbusclient.LocateAt(s.dir)
	is(t, err, dbusclient.ErrNotRunning)
}

func testRecoversFromACrash(t *testing.T, s *site) {
	old := s.ensure()
	runtime := old.addRuntime()
	old.done(old.Create(old.ctx, old.service("", forever)))
	must(t, syscall.Kill(old.systemdPID(), syscall.SIGKILL))
	harness.Eventually(t, "the crash to show", func() bool {
		_, err := dbusclient.LocateAt(s.dir)
		return errors.Is(err, dbusclient.ErrNotRunning)
	})
	fresh := s.ensure()
	equal(t, "the old cgroup and runtime are gone", missing(old.cgroup) && missing(runtime), true)
	fresh.done(fresh.Create(fresh.ctx, fresh.service("", "true", oneshot)))
}

func testExit(_ *testing.T, s *site) {
	r := s.ensure()
	r.addRuntime()
	r.done(r.Create(r.ctx, r.service("", forever, r.exec("ExecStop", "echo yes >stopped"))))
	r.systemctl("exit")
	r.release()
	r.awaitEnd()
	equal(r.t, "stopped in good order", r.read("stopped"), "yes")
}

func testDirectoryRemoved(t *testing.T, s *site) {
	old := s.ensure()
	old.done(old.Create(old.ctx, old.service("", forever)))
	must(t, exec.Command("chmod", "-R", "u+rwX", s.dir).Run())
	must(t, os.RemoveAll(s.dir))
	old.release()
	s.state += "2"
	fresh := s.ensure()
	harness.Eventually(t, "the old manager to end", func() bool { return missing(old.cgroup) })
	fresh.done(fresh.Create(fresh.ctx, fresh.service("", "true", oneshot)))
}

func testJournal(t *testing.T, s *site) {
	r := s.ensure()
	socket, err := net.Dial("unixgram", r.manager.JournalSocket)
	must(t, err)
	defer func() { must(t, socket.Close()) }()
	holds := func(text string) bool {
		out, _ := exec.Command("journalctl", "--directory", r.manager.JournalDir, "--output=cat").Output()
		return strings.Contains(string(out), text)
	}
	r.done(r.Create(r.ctx, r.service("", "echo from-a-unit", oneshot)))
	harness.Eventually(t, "the unit's line", func() bool { return holds("from-a-unit") })

	for round := range 2 {
		journald := r.mainPID("embedded-journal.service")
		must(t, syscall.Kill(journald, syscall.SIGKILL))
		harness.Eventually(t, "journald to die", func() bool { return r.mainPID("embedded-journal.service") != journald })
		text := fmt.Sprint("after-kill-", round)
		_, err = socket.Write([]byte("MESSAGE=" + text + "\nPRIORITY=7\n"))
		must(t, err)
		harness.Eventually(t, text, func() bool { return holds(text) })
	}

	must(t, r.manager.Shutdown(r.ctx))
	r = s.ensure()
	equal(t, "old entries are kept", holds("from-a-unit") && holds("after-kill-1"), true)

	for name, mend := range map[string]func(){
		"client":  func() { s.ensure() },
		"restart": func() { r.done(r.Restart(r.ctx, "embedded-journal.service")) },
	} {
		must(t, os.Rename(s.state, s.state+name))
		must(t, exec.Command("find", s.state+name, "-type", "f", "-delete").Run())
		mend()
		harness.Eventually(t, "a "+name+" to replace the deleted journal", func() bool {
			// journald takes a few seconds to notice that its file is gone.
			r.done(r.Create(r.ctx, r.service(harness.Unique(""), "echo after-deletion", oneshot)))
			return holds("after-deletion")
		})
	}
}

func testInsideAUnit(t *testing.T, s *site) {
	hostBooted := !missing("/run/systemd/system")
	r := s.ensure()
	equal(t, "the host looks booted", !missing("/run/systemd/system"), hostBooted)

	self, err := os.Executable()
	must(t, err)
	unit := r.service("", `env -i INSIDE_A_UNIT=1 "$SELF" >out 2>&1`, oneshot, prop("Environment", []string{"SELF=" + self}))
	r.result(r.Create(r.ctx, unit))
	equal(t, "the unit's view", r.read("out"), fmt.Sprint(r.manager))

	entries, _ := filepath.Glob("/run/systemd/[a-z]*")
	for _, entry := range entries {
		equal(t, entry+" is hidden", missing(fmt.Sprintf("/proc/%d/root%s", r.systemdPID(), entry)), missing(entry))
	}
}

func TestMain(m *testing.M) {
	if os.Getenv("INSIDE_A_UNIT") == "" {
		os.Exit(m.Run())
	}
	if err := reportFromInside(); err != nil {
		fmt.Println(err)
	}
}

// reportFromInside prints the manager that a unit finds, if all of it works.
func reportFromInside() error {
	m, err := dbusclient.Locate()
	if err != nil {
		return err
	}
	conn, err := m.Dial(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	var cgroup string
	if err := conn.Property(context.Background(), "-.slice", "Slice", "ControlGroup", &cgroup); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(m.CgroupRoot, cgroup, "cgroup.procs")); err != nil {
		return err
	}
	if _, err := net.Dial("unixgram", m.JournalSocket); err != nil {
		return err
	}
	_, err = fmt.Println(m)
	return err
}

func testHoldsNothing(t *testing.T, s *site) {
	// Unlike Go's own files, this one is inherited, as one from a shell is.
	inherited, err := unix.Open(filepath.Join(filepath.Dir(s.dir), "inherited"), unix.O_CREAT|unix.O_WRONLY, 0o600)
	must(t, err)
	r := s.ensure()
	must(t, unix.Close(inherited))
	stdout, err := os.Readlink("/proc/self/fd/1")
	must(t, err)
	cwd, err := os.Getwd()
	must(t, err)

	for _, pid := range []int{r.systemdPID(), r.mainPID("embedded-keeper.service"), r.mainPID("embedded-journal.service")} {
		links, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		must(t, err)
		equal(t, "files are visible", len(links) > 0, true)
		for _, link := range append(links, fmt.Sprintf("/proc/%d/cwd", pid)) {
			if target, _ := os.Readlink(link); strings.HasSuffix(target, "/inherited") || target == cwd || target == stdout && target != os.DevNull {
				t.Errorf("%s is %s", link, target)
			}
		}
	}
	if os.Geteuid() != 0 {
		r.done(r.Create(r.ctx, r.service("", "grep CapEff /proc/self/status >out", oneshot)))
		equal(t, "a unit's capabilities", r.read("out"), "CapEff: 0000000000000000")
	}
}

func testFailedBoot(t *testing.T, s *site) {
	must(t, os.WriteFile(s.state, nil, 0o600))
	if _, _, err := dbusclient.EnsureAt(t.Context(), s.dir, s.state); !strings.Contains(fmt.Sprint(err), "journal's directory") {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(s.state))
	s.ensure()
}
