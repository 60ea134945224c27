package dbusclient_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

func TestLifeOfAService(t *testing.T) {
	f := newFixture(t)
	unit := f.service(`-a\x2db@api`, forever)
	f.done(f.Create(f.ctx, unit))
	units, err := f.List(f.ctx, f.prefix+"-*@*")
	must(t, err)
	if len(units) != 1 {
		t.Fatalf("got %+v, want one unit", units)
	}
	if u := units[0]; u.Name != unit.Name || u.LoadState != "loaded" || u.ActiveState != "active" || u.SubState != "running" || u.JobType != "" {
		t.Fatalf("got %+v, want %s running", u, unit.Name)
	}
	_, err = f.Create(f.ctx, unit)
	is(t, err, dbusclient.ErrUnitExists)

	first := f.mainPID(unit.Name)
	f.done(f.Restart(f.ctx, unit.Name))
	if again := f.mainPID(unit.Name); again == first || again == 0 {
		t.Fatalf("PID %d after restarting %d", again, first)
	}

	must(t, f.Kill(f.ctx, unit.Name, syscall.SIGKILL))
	f.await(unit.Name, "failed")
	must(t, f.Kill(f.ctx, unit.Name, syscall.SIGKILL))
	f.done(f.Start(f.ctx, unit.Name))
	f.done(f.Stop(f.ctx, unit.Name))
	f.await(unit.Name, "gone")
}

func TestUnknownUnit(t *testing.T) {
	f := newFixture(t)
	name := f.prefix + ".service"
	_, err := f.Start(f.ctx, name)
	is(t, err, dbusclient.ErrNoSuchUnit)
	_, err = f.Stop(f.ctx, name)
	is(t, err, dbusclient.ErrNoSuchUnit)
	_, err = f.Restart(f.ctx, name)
	is(t, err, dbusclient.ErrNoSuchUnit)
	must(t, f.ResetFailed(f.ctx, name))
	must(t, f.Kill(f.ctx, name, syscall.SIGTERM))
	must(t, f.DisableFile(f.ctx, name))

	var result, load string
	must(t, f.Property(f.ctx, name, "Service", "Result", &result))
	must(t, f.Property(f.ctx, name, "Unit", "LoadState", &load))
	equal(t, "result and load state", result+" "+load, "success not-found")
}

func TestBackslashInAPatternIsLiteral(t *testing.T) {
	f := newFixture(t)
	unit := f.service(`a\x2db`, forever)
	f.done(f.Create(f.ctx, unit))
	for pattern, want := range map[string]string{`a\x2db.service`: "active", `a\x2d*`: "active", `a\\x2d*`: "gone", `a-*`: "gone"} {
		equal(t, pattern, f.state(f.prefix+pattern), want)
	}
}

func TestCreateDuringAStopConflicts(t *testing.T) {
	f := newFixture(t)
	slice := prop("Slice", f.prefix+".slice")
	f.done(f.Create(f.ctx, f.service("slow", forever, slice, f.exec("ExecStop", gated))))
	stop, err := f.Stop(f.ctx, f.prefix+".slice")
	must(t, err)
	units, err := f.List(f.ctx, f.prefix+".slice")
	must(t, err)
	equal(t, "job", units[0].JobType, "stop")
	_, err = f.Create(f.ctx, f.service("late", forever, slice))
	is(t, err, dbusclient.ErrConflict)
	f.open()
	f.done(stop, nil)
}

func TestKillReachesEveryProcess(t *testing.T) {
	f := newFixture(t)
	unit := f.service("", `(trap 'echo child >got' HUP; echo yes >ready; while :; do sleep 0.02; done) &
		trap '' HUP; echo yes >main; exec sleep 600`)
	f.done(f.Create(f.ctx, unit))
	harness.Eventually(t, "the child", func() bool { return f.read("ready") != "" && f.read("main") != "" })
	must(t, f.Kill(f.ctx, unit.Name, syscall.SIGHUP))
	harness.Eventually(t, "the signal", func() bool { return f.read("got") == "child" })
}

func TestVersionAgreesWithSystemctl(t *testing.T) {
	f := newFixture(t)
	version, err := f.Version(f.ctx)
	must(t, err)
	if shown := f.systemctl("show", "--property=Version", "--value"); version < 247 || !strings.Contains(shown, strconv.Itoa(version)) {
		t.Errorf("got %d, systemctl says %s", version, shown)
	}
}

func TestControllersAreThoseThatEnforceLimits(t *testing.T) {
	f := newFixture(t)
	controllers, err := f.Controllers(f.ctx)
	must(t, err)
	unit := f.service("", forever, prop("MemoryMax", uint64(64<<20)))
	f.done(f.Create(f.ctx, unit))
	limit, _ := os.ReadFile(filepath.Join(f.cgroupDir(unit.Name), "memory.max"))
	equal(t, "memory is listed", slices.Contains(controllers, "memory"), string(limit) == "67108864\n")
}

func TestEnableAndDisableAFile(t *testing.T) {
	f := newFixture(t)
	name := f.prefix + ".service"
	path := filepath.Join(f.dir, name)
	must(t, os.WriteFile(path, []byte("[Service]\nType=oneshot\nExecStart=/bin/true\n[Install]\nWantedBy=default.target\n"), 0o600))
	wanted := func() bool {
		must(t, f.Reload(f.ctx))
		var wants []string
		must(t, f.Property(f.ctx, "default.target", "Unit", "Wants", &wants))
		return slices.Contains(wants, name)
	}
	must(t, f.EnableFile(f.ctx, path))
	enabled := wanted()
	must(t, f.DisableFile(f.ctx, name))
	equal(t, "wanted once enabled", enabled, true)
	equal(t, "wanted once disabled", wanted(), false)
}
