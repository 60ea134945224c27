package faults_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// An outage takes from kranz something that it needs. While that lasts, no view may say that all is well.

func (w *world) outages() menu {
	m := menu{{"take the monitor's descriptors", takeDescriptors}}
	if w.env.Embedded {
		m = append(m, kind{"take the journal's socket", takeJournalSocket})
	}
	if w.runtimeDisk != "" {
		m = append(m, kind{fullRuntime, fillRuntime})
	}
	return m
}

// views are the commands that say how services are doing.
var views = [][]string{{"why"}, {"status"}, {"doctor"}, {"health"}, {"check", "solo", "--wait", "200ms"}, {"logs", "solo"}, {"wait", "solo", "--timeout", "200ms"}}

// saysAllIsWell reports whether a view succeeds, and has no word of the trouble.
func (w *world) saysAllIsWell(view []string, trouble string) bool {
	result := w.Run(view...)
	return result.Code == 0 && !strings.Contains(result.Stdout+result.Stderr, trouble)
}

// wantTold asks each view during an outage. The step's other faults and commands may end that early.
func (w *world) wantTold(rt *live.Runtime, trouble string, lasts func() bool) {
	inForce := func() bool { return lasts() && !rt.Closing() && !rt.Gone() && rt.MonitorPID() != 0 }
	for _, view := range views {
		// It is asked twice, since an outage can lift for a moment, as when a deleted file makes room.
		silent := func() bool { return inForce() && w.saysAllIsWell(view, trouble) && inForce() }
		if !silent() {
			continue
		}
		if silent() {
			w.t.Errorf("kranz %q says nothing of %q", view, trouble)
		}
	}
}

// takeDescriptors first leaves the monitor a few, so that some steps fail halfway, and then none.
func takeDescriptors(_ context.Context, w *world, _ *step, f *fault) bool {
	rt, err := live.Open(w.runtimeDir())
	if err != nil {
		return false
	}
	pid := w.monitorPID()
	var before unix.Rlimit
	if pid == 0 || unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &before) != nil {
		return false
	}
	alive := func() bool { argv := arguments(pid); return len(argv) > 3 && argv[3] == rt.Dir }
	limit := func(count uint64) bool {
		return alive() && unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: count, Max: before.Max}, nil) == nil
	}
	defer limit(before.Cur)
	if !limit(uint64(openDescriptors(pid) + f.choice%8)) {
		return false
	}
	f.last()
	limit(3)
	// The monitor finds out within a tick.
	for alive() && !rt.Closing() && w.saysAllIsWell(views[0], "the monitor ") {
		time.Sleep(100 * time.Millisecond)
	}
	w.wantTold(rt, "the monitor ", alive)
	return true
}

func openDescriptors(pid int) int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // a process that has ended has none
	return len(open)
}

// takeJournalSocket moves the socket aside, where it goes on listening.
func takeJournalSocket(_ context.Context, w *world, _ *step, f *fault) bool {
	socket := w.manager.JournalSocket
	aside := socket + ".aside"
	if os.Rename(socket, aside) != nil {
		return false
	}
	f.last()
	if rt, err := live.Open(w.runtimeDir()); err == nil {
		w.wantTold(rt, "the journal has no socket", func() bool { return unix.Access(socket, unix.F_OK) != nil })
	}
	err := unix.Renameat2(unix.AT_FDCWD, aside, unix.AT_FDCWD, socket, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EEXIST) {
		err = os.Remove(aside) // journald was restarted, and has made a new one
	}
	if err != nil {
		w.t.Error(err)
	}
	return true
}

func fillRuntime(_ context.Context, w *world, _ *step, f *fault) bool {
	return w.fill(w.runtimeDisk, func() {
		f.last()
		if rt, err := live.Open(w.runtimeDir()); err == nil {
			w.wantTold(rt, "the runtime directory is full", func() bool { return rt.CheckRoom() != nil })
		}
	})
}

// crashLoops runs a second project beside the stack, with which it shares the manager and the journal's budget.
func crashLoops(_ context.Context, w *world, _ *step, f *fault) bool {
	if w.loops == nil {
		yaml := "project: @NAME@\nservices:\n"
		for i := range 4 {
			yaml += fmt.Sprintf("  loop%d: {command: 'seq 20; exit 1', availability: {restart: always, backoff: 50ms}}\n", i)
		}
		w.loops = w.env.Project(map[string]string{"kranz.yaml": yaml})
	}
	// Another fault may keep it from starting, or for a while from going down.
	started := w.loops.Run("up", "-d", "--no-wait").Code == 0
	f.last()
	if why := w.loops.Run("why"); started && strings.Contains(why.Stdout, "Nothing is wrong") && why.Stderr == "" {
		w.t.Errorf("in crash loops, why says %s", why)
	}
	for deadline := time.Now().Add(*patience); ; time.Sleep(100 * time.Millisecond) {
		const notFound = 4
		down := w.loops.Run("down")
		if down.Code == 0 || down.Code == notFound {
			return started
		}
		if time.Now().After(deadline) {
			w.t.Errorf("the crash loops do not go down: %s", down)
			return started
		}
	}
}

func TestEachOutageIsToldAndPasses(t *testing.T) {
	w := newWorld(t)
	w.install()
	up := &step{commands: []*command{{verb: "up"}}}
	w.run(up)
	w.check(up)
	for _, outage := range w.outages() {
		s := &step{commands: []*command{{verb: "status"}}, faults: []*fault{{kind: outage}}}
		w.run(s)
		if !s.faults[0].struck {
			t.Errorf("cannot %s", outage.name)
		}
		w.check(s)
		w.eventually(func() string { return strings.TrimPrefix(w.OK("why"), "Nothing is wrong.\n") })
	}
	if w.runtimeDisk != "" {
		w.checkDeathWithNoRoom()
		w.checkStopWithNoRoom()
	}
}

// checkDeathWithNoRoom kills a service with a restart policy, and one with none, when nobody can write that down.
func (w *world) checkDeathWithNoRoom() {
	dead := []string{"db", "solo"}
	w.fill(w.runtimeDisk, func() {
		for _, name := range dead {
			w.must(syscall.Kill(w.running[name], syscall.SIGKILL))
			for !proc.Ended(w.running[name]) {
				time.Sleep(time.Millisecond)
			}
		}
		// By then the monitor has tried to record it.
		time.Sleep(1500 * time.Millisecond)
		if status := w.OK(append([]string{"status"}, dead...)...); strings.Contains(status, "ready") {
			w.t.Errorf("dead services are ready:\n%s", status)
		}
		if start := w.Run("start", "solo", "--wait", "3s"); !strings.Contains(start.Stderr, "no space left") {
			w.t.Errorf("start does not name the cause: %s", start)
		}
	})
	w.OK("start", "db", "solo")
}

// checkStopWithNoRoom stops a service that has dependents, when neither kranz nor systemd can write a file.
func (w *world) checkStopWithNoRoom() {
	w.OK("up", "-d")
	rt, err := live.Open(w.runtimeDir())
	w.must(err)
	db := translate.ServiceKey("db")
	pid := rt.Record(db).Run.PID
	w.fill(w.runtimeDisk, func() {
		w.OK("stop", "db")
		if status := w.OK("status", "db"); !proc.Ended(pid) || !strings.Contains(status, "stopped") {
			w.t.Errorf("db has not stopped:\n%s", status)
		}
	})
	w.eventually(func() string {
		if r := rt.Record(db); r.State != record.Stopped || r.Run.StoppedBy != "cli" {
			return fmt.Sprintf("db is on record as %s, by %q", r.State, r.Run.StoppedBy)
		}
		return ""
	})
	w.OK("up", "-d")
}
