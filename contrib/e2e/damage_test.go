package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/translate"
)

func (s *stack) targetDir(key string) string { return filepath.Join(s.runtimeDir(), "targets", key) }

func TestSystemdIsBelievedOverADamagedRecord(t *testing.T) {
	for name, damage := range map[string]func(dir string) error{
		"emptied": func(dir string) error { return os.Truncate(filepath.Join(dir, "record.json"), 0) },
		"removed": func(dir string) error { return os.Remove(filepath.Join(dir, "record.json")) },
		"wrong": func(dir string) error {
			return os.WriteFile(filepath.Join(dir, "record.json"), []byte(`{"state":"stopped"}`), 0o600)
		},
		// In one step, since kranz may write there while RemoveAll is at work.
		"all files": func(dir string) error { return os.Rename(dir, filepath.Join(dir, "../../lost-"+filepath.Base(dir))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, `services:
  web:
    command: "@SERVE@ 127.0.0.1:$PORT"
    ports: [auto]
    actions: {wait: {command: sleep 600}}
  logged: {command: echo up; sleep 600, ready_log_line: up}
  slow: {command: sleep 600, ready_log_line: never}
  queued: {command: sleep 600, depends_on: [slow]}
`)
			s.OK("up", "-d", "--no-wait")
			web := s.awaitPhase("web", "ready")
			logged := s.awaitPhase("logged", "ready")
			s.awaitPhase("queued", "waiting")
			action := s.Command("actions", "run", "web/wait")
			mustDo(t, action.Start())
			harness.Eventually(t, "the action to run", func() bool { return len(s.runs("web/wait")) == 1 })
			harness.Eventually(t, "its unit", func() bool {
				return strings.Contains(s.env.Systemctl("list-units", "--plain", "--state=active", "kranz-"+s.Name+":action*").Stdout, "wait")
			})

			for _, key := range []string{translate.ServiceKey("web"), translate.ServiceKey("logged"), translate.ServiceKey("queued"), translate.ActionKey("web/wait")} {
				mustDo(t, damage(s.targetDir(key)))
			}
			wantEqual(t, "the process of web", s.awaitPhase("web", "ready").PID, web.PID)
			wantEqual(t, "the process of logged", s.awaitPhase("logged", "ready").PID, logged.PID)
			wantText(t, s.OK("actions", "cancel", "web/wait"), "web/wait")
			_ = action.Wait() // it was cancelled

			wantText(t, s.OK("stop", "web", "logged", "queued"), "Stopped web, logged, queued.")
			if processAlive(web.PID) || processAlive(logged.PID) {
				t.Fatal("a service has survived its stop")
			}
			wantEqual(t, "the units", s.env.Systemctl("is-active", s.unit("queued")).Stdout, "inactive\n")
			s.OK("start", "web")
			if run := s.service("web").Run; run <= web.Run {
				t.Fatalf("run %d follows run %d", run, web.Run)
			}
		})
	}
}

func TestAUnitOfWhichNothingIsKnownShowsAndCanBeStopped(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n  é b: {command: echo up; sleep 600, ready_log_line: up}\n")
	s.OK("up", "-d")
	pid := s.service("é b").PID
	s.replace("é b", "other")
	s.OK("reload")
	mustDo(t, os.RemoveAll(filepath.Join(s.env.StateHome, "kranz", "checkouts")))
	mustDo(t, os.RemoveAll(s.targetDir(translate.ServiceKey("é b"))))
	if got := s.service("é b"); got.PID != pid || got.Phase != "unknown" {
		t.Fatalf("it is %+v", got)
	}
	wantText(t, s.OK("why"), "record was damaged")
	s.OK("stop", "é b")
	wantEqual(t, "whether it still runs", processAlive(pid), false)
}

func TestADetachedServiceWithADamagedRecordIsStillStopped(t *testing.T) {
	s := newStack(t, `services:
  box:
    supervision: detached
    lifecycle: {start: {command: touch up}, stop: {command: rm up}}
`)
	s.OK("up", "-d")
	mustDo(t, os.Truncate(filepath.Join(s.targetDir(translate.ServiceKey("box")), "record.json"), 0))
	wantText(t, s.OK("stop", "box"), "Stopped box.")
	if _, err := os.Stat(s.Path("up")); err == nil {
		t.Fatal("the stop command has not run")
	}
}

func (s *stack) monitorUnit() string { return translate.MonitorUnit(s.Name) }

func (s *stack) monitorPID() int {
	return number(s.t, s.env.Systemctl("show", "--property=MainPID", "--value", s.monitorUnit()).Stdout)
}

func (s *stack) wantMonitorReported(words string) {
	s.t.Helper()
	wantText(s.t, s.Run("status").Stderr, "the monitor "+words)
	wantText(s.t, s.OK("why"), words)
	doctor := s.Run("doctor")
	wantText(s.t, doctor.Stdout, "the monitor "+words)
	wantEqual(s.t, "doctor's exit code", doctor.Code, 3)
}

func TestAMissingMonitorIsReportedAndAFrozenOneReplaced(t *testing.T) {
	s := newStack(t, "services: {app: {command: 'until [ -e go ]; do sleep 0.1; done; seq 300000; sleep 600'}}")
	s.OK("up", "-d")
	s.env.Systemctl("stop", s.monitorUnit())
	s.wantMonitorReported("is stopped")
	s.OK("up", "-d")
	wantText(t, s.OK("why"), "Nothing is wrong")

	frozen := s.monitorPID()
	signalProcess(t, frozen, syscall.SIGSTOP)
	harness.Eventually(t, "the frozen monitor to be reported", func() bool {
		return strings.Contains(s.OK("why"), "does not answer") || !processAlive(frozen)
	})
	s.Write("go", "")
	s.awaitLine("300000", "app")
	wantCount(t, s.stdout("app"), 300000)
	if processAlive(frozen) {
		t.Fatal("the frozen monitor is still there")
	}
}

func TestAMonitorThatFreezesAsItStartsIsReplaced(t *testing.T) {
	s := newStack(t, "services: {app: {command: 'echo hello; sleep 600'}}")
	s.OK("up", "-d", "--no-start")
	s.env.Systemctl("stop", s.monitorUnit())
	s.Write("freeze-once", "[ -e $0.done ] || { touch $0.done; kill -STOP $$; }\n")
	s.dropIn(s.monitorUnit(), "ExecStartPre=/bin/sh "+filepath.Join(s.Dir, "freeze-once"))

	s.OK("up", "-d")
	s.awaitLine("hello", "app")
	wantText(t, s.env.Systemctl("show", "--property=NRestarts", s.monitorUnit()).Stdout, "NRestarts=1")
}

// The monitor's store has two descriptors for each run, and systemd hands them back under the unit's soft limit.
func TestTheMonitorMayHaveTheDescriptorsOfTheLargestProject(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	s.OK("up", "-d")
	show := func(property string) int {
		return number(t, s.env.Systemctl("show", "--property="+property, "--value", s.monitorUnit()).Stdout)
	}
	if soft, store := show("LimitNOFILESoft"), show("FileDescriptorStoreMax"); soft < 2*store {
		t.Fatalf("the soft limit is %d, and the store may hold %d", soft, store)
	}
}
