package e2e_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

func TestAStopsTimeoutIsNoAbortOnFedora(t *testing.T) {
	s := newSnapStack(t, `services:
  lone: {command: ./stubborn, ready_log_line: up, shutdown: {timeout: 500ms}}
  child: {command: './stubborn; exit', ready_log_line: up, shutdown: {timeout: 500ms}}
  snap: {command: '@SNAP@ ./stubborn; exit', ready_log_line: up, shutdown: {timeout: 500ms}}
  parent: {command: './stubborn & wait', ready_log_line: up, shutdown: {timeout: 500ms, parent_only: true}}
`)
	s.pythonScript("stubborn", `#!%s
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
signal.signal(signal.SIGABRT, lambda *_: open("aborted", "w").write(os.environ["KRANZ_SERVICE"]))
open(os.environ["KRANZ_SERVICE"] + ".pid", "w").write(str(os.getpid()))
print("up", flush=True)
time.sleep(600)
`)
	s.OK("up", "-d", "--no-start")
	// Fedora has this in service.d, for every service.
	s.dropIn("kranz-"+s.Name+"@.service", "TimeoutStopFailureMode=abort")
	s.OK("up", "-d")
	wantText(t, s.env.Systemctl("show", s.unit("lone")).Stdout, "TimeoutStopFailureMode=abort")

	// The hook's kranz is in the service's unit, and so gets the same signal. The monitor has a unit of its own.
	shown := s.env.Systemctl("show", "--property=WatchdogSignal", "--value", "kranz-"+s.Name+"*.service").Stdout
	wantLines(t, strings.Fields(shown), "9", "9", "9", "9", "9")

	var stopped struct{ Killed []string }
	s.JSON(&stopped, "stop", "lone", "child", "snap", "parent")
	wantEqual(t, "how many were killed", len(stopped.Killed), 4)
	wantEqual(t, "who got SIGABRT", s.Read("aborted"), "")
	for _, name := range stopped.Killed {
		s.wantEnded(name + ".pid")
		wantText(t, s.OK("logs", name), "by SIGKILL after the shutdown.timeout")
	}
}

func TestAKillBySystemdOomdIsOutOfMemory(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600, availability: {restart: always, backoff: 100ms}}\n")
	s.OK("up", "-d")
	pid := s.service("app").PID
	mustDo(t, unix.Setxattr(filepath.Join(s.env.Manager().CgroupRoot, proc.Cgroup(pid)), "user.oomd_ooms", []byte("1"), 0))
	signalProcess(t, pid, syscall.SIGKILL)
	signalProcess(t, s.awaitRun("app", 2).PID, syscall.SIGKILL)
	s.awaitRun("app", 3)
	causes := map[int]string{}
	for _, run := range s.runs("app") {
		causes[run.Run] = run.Cause.Type
	}
	wantEqual(t, "the cause of oomd's kill", causes[1], "out_of_memory")
	wantEqual(t, "the cause of the next kill", causes[2], "exited")
}
