package dbusclient_test

// These tests pin the behaviour of systemd that the design of our units rests on.

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	sdbus "github.com/coreos/go-systemd/v22/dbus"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

func TestTargetsCannotBeTransient(t *testing.T) {
	f := newFixture(t)
	if _, err := f.Create(f.ctx, dbusclient.Unit{Name: f.prefix + ".target"}); err == nil || !strings.Contains(err.Error(), "transient") {
		t.Errorf("got %v", err)
	}
}

// gate is the empty slice that other services order themselves after.
func (f *fixture) gate(name string) string { return f.prefix + "-" + name + ".slice" }

// member is a service of the runtime's slice that records its stop.
func (f *fixture) member(name string, after ...string) dbusclient.Unit {
	properties := []sdbus.Property{
		prop("Slice", f.prefix+".slice"),
		sdbus.PropWants(f.gate(name)),
		sdbus.PropBefore(f.gate(name)),
		// An unordered stop would record the deepest dependent last.
		f.exec("ExecStop", "sleep 0."+strconv.Itoa(len(after))+"; echo "+name+" >>stopped"),
	}
	for _, dependency := range after {
		properties = append(properties, sdbus.PropAfter(f.gate(dependency)))
	}
	return f.service("@"+name, forever, properties...)
}

// stack starts db, api and web in one call.
func (f *fixture) stack() (names []string) {
	members := []dbusclient.Unit{f.member("db"), f.member("api", "db"), f.member("web", "api", "db")}
	for _, member := range members {
		names = append(names, member.Name)
	}
	f.done(f.Create(f.ctx, f.service("plan", "true", oneshot, sdbus.PropWants(names...), sdbus.PropAfter(names...)), members...))
	f.await(f.prefix+"plan.service", "gone")
	return names
}

func TestStoppingASliceStopsDependentsFirstEvenAfterReload(t *testing.T) {
	f := newFixture(t)
	f.stack()
	must(t, f.Reload(f.ctx))
	f.done(f.Stop(f.ctx, f.prefix+".slice"))
	equal(t, "order", f.read("stopped"), "web api db")
}

func TestOneConflictingUnitStopsServicesInOrder(t *testing.T) {
	f := newFixture(t)
	names := f.stack()
	victims := []string{names[1], names[2], f.gate("api"), f.gate("web")}
	f.done(f.Create(f.ctx, f.service("stop", "true", oneshot, sdbus.PropConflicts(victims...), sdbus.PropAfter(names[1:]...))))
	equal(t, "order", f.read("stopped"), "web api")
	equal(t, "db", f.state(names[0]), "active")
}

func TestServiceBehindAGateCanBeRedefinedWhileDependentsRun(t *testing.T) {
	f := newFixture(t)
	names := f.stack()
	api := f.mainPID(names[1])
	f.done(f.Stop(f.ctx, names[0]))
	must(t, f.ResetFailed(f.ctx, names[0]))
	f.done(f.Create(f.ctx, f.member("db")))
	equal(t, "the dependent's PID", f.mainPID(names[1]), api)
}

func TestFailedUnitKeepsItsNameUntilReset(t *testing.T) {
	f := newFixture(t)
	unit := f.service("", "exit 1", oneshot)
	equal(t, "result", f.result(f.Create(f.ctx, unit)), dbusclient.JobFailed)
	_, err := f.Create(f.ctx, f.service("plan", "true", oneshot), unit)
	is(t, err, dbusclient.ErrUnitExists)
	must(t, f.ResetFailed(f.ctx, unit.Name))
	f.done(f.Create(f.ctx, f.service("", "true", oneshot)))
}

func TestSlicesNestAtHyphensUnlessEscaped(t *testing.T) {
	f := newFixture(t)
	nested := f.service("nested", forever, prop("Slice", f.prefix+"-dev.slice"))
	apart := f.service("apart", forever, prop("Slice", f.prefix+`\x2ddev.slice`))
	f.done(f.Create(f.ctx, nested))
	f.done(f.Create(f.ctx, apart))
	f.done(f.Stop(f.ctx, f.prefix+".slice"))
	f.await(nested.Name, "gone")
	equal(t, "the escaped slice's service", f.state(apart.Name), "active")
}

func TestStopEndsChildrenThatDetachAndIgnoreTheSignal(t *testing.T) {
	f := newFixture(t)
	unit := f.service("", `setsid sh -c 'trap "" TERM; echo yes >ready; exec sleep 600' & `+forever, prop("TimeoutStopUSec", uint64(100_000)))
	f.done(f.Create(f.ctx, unit))
	harness.Eventually(t, "the child", func() bool { return f.read("ready") != "" })
	procs := filepath.Join(f.cgroupDir(unit.Name), "cgroup.procs")
	equal(t, "the cgroup is missing", missing(procs), false)
	f.done(f.Stop(f.ctx, unit.Name))
	harness.Eventually(t, "the cgroup to go", func() bool { return missing(procs) })
}

func TestNoStartLimitAllowsManyRestarts(t *testing.T) {
	f := newFixture(t)
	unit := f.service("", forever, prop("StartLimitIntervalUSec", uint64(0)))
	f.done(f.Create(f.ctx, unit))
	for range 8 {
		f.done(f.Restart(f.ctx, unit.Name))
	}
}
