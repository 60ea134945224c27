package e2e_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"kranz/contrib/harness"
	"kranz/translate"
)

// These are the cases from contrib/faults that can be brought about on purpose.

func (s *stack) unitProperty(unit, name string) string {
	return strings.TrimSpace(s.env.Systemctl("show", "--value", "--property="+name, unit).Stdout)
}

// awaitMainProcess returns the main process of a unit, which may be a glob.
func (s *stack) awaitMainProcess(unit string) int {
	s.t.Helper()
	var pid string
	harness.Eventually(s.t, "a process of "+unit, func() bool {
		pid = s.unitProperty(unit, "MainPID")
		return pid != "" && pid != "0"
	})
	return number(s.t, pid)
}

// createRuntime returns the monitor of a new runtime with nothing started.
func (s *stack) createRuntime() (monitor int) {
	var up struct{ PID int }
	s.JSON(&up, "up", "-d", "--no-start")
	return up.PID
}

func TestNothingDependsOnTheLastHook(t *testing.T) {
	s := newStack(t, `
services:
  job: {command: "true"}
  app:
    command: sleep 600
    dependency_conditions: {job: {condition: process_completed_successfully}}
    availability: {restart: on_failure, backoff: 100ms}
`)
	s.createRuntime()
	hook := filepath.Join(s.env.Manager().RuntimeDir, "kranz", "runtimes", s.Name, "hook")
	script, err := os.ReadFile(hook)
	mustDo(t, err)
	mustDo(t, os.WriteFile(hook, append([]byte("[ $1 = exit ] && kill -9 $$\n"), script...), 0o600))

	s.OK("up", "-d")
	s.wantPhases("job", "completed", "app", "ready")
	s.OK("restart", "app")
	s.OK("stop", "--no-deps", "job")
	signalProcess(t, s.service("app").PID, syscall.SIGKILL)
	wantEqual(t, "the restarts", s.awaitRun("app", 3).Restarts, 1)
}

func TestAKilledLauncherIsRevivedEvenAfterResetFailed(t *testing.T) {
	s := newStack(t, `
services:
  gate: {command: "until [ -e open ]; do sleep 0.1; done"}
  waiter: {command: sleep 600, dependency_conditions: {gate: {condition: process_completed}}}
`)
	monitor, unit := s.createRuntime(), s.unit("waiter")
	s.OK("up", "-d", "--no-wait")
	s.OK("wait", "gate", "--for", "running")
	launcher := s.awaitMainProcess(unit)
	signalProcess(t, monitor, syscall.SIGSTOP)
	signalProcess(t, launcher, syscall.SIGKILL)
	harness.Eventually(t, "the unit to fail", func() bool { return s.unitProperty(unit, "ActiveState") == "failed" })
	s.env.Systemctl("reset-failed", unit)
	signalProcess(t, monitor, syscall.SIGCONT)
	s.Write("open", "")
	s.awaitPhase("waiter", "ready")
}

func TestAKilledLauncherIsRevivedThoughItsHookCannotWrite(t *testing.T) {
	s := newStack(t, `
services:
  gate: {command: "until [ -e open ]; do sleep 0.1; done"}
  waiter: {command: "echo >ran; sleep 600", dependency_conditions: {gate: {condition: process_completed}}}
`)
	s.OK("up", "-d", "--no-wait")
	s.OK("wait", "gate", "--for", "running")
	launcher := s.awaitMainProcess(s.unit("waiter"))
	// The hook's write then fails, as it does on a full file system.
	s.Exec("mkdir", filepath.Join(s.targetDir(translate.ServiceKey("waiter")), "ending"))
	signalProcess(t, launcher, syscall.SIGKILL)
	s.Write("open", "")
	// No command of kranz's looks meanwhile, since that would mend it.
	s.awaitFile("ran")
}

func TestARestartKilledBeforeItMakesItsUnitsIsFinished(t *testing.T) {
	s := newStack(t, `
services:
  web: {command: sleep 600, depends_on: [cache]}
  cache: {command: sleep 600}
`)
	s.OK("up", "-d")
	s.OK("stop", "--no-deps", "cache")
	// The restart writes the request of web, and then waits for the lock of cache.
	lock := flock.New(filepath.Join(s.env.Manager().RuntimeDir, "kranz", "runtimes", s.Name, "targets", translate.ServiceKey("cache"), "lock"))
	mustDo(t, lock.Lock())
	t.Cleanup(func() { mustDo(t, lock.Close()) })
	restart := s.Command("restart", "web")
	mustDo(t, restart.Start())
	s.awaitPhase("web", "waiting")
	signalProcess(t, s.awaitMainProcess("kranz-"+s.Name+":operation@*"), syscall.SIGKILL)
	mustDo(t, lock.Unlock())
	mustDo(t, restart.Wait())
	s.wantPhases("web", "ready", "cache", "ready")
}

func TestAPrerequisiteWhoseLauncherIsKilledIsRunAgain(t *testing.T) {
	s := newStack(t, `
services:
  app: {command: sleep 600, before_start: [{action: prepare}], actions: {prepare: {command: echo once >>prepared}}}
`)
	// No launcher goes ahead until the monitor holds its output.
	monitor := s.createRuntime()
	signalProcess(t, monitor, syscall.SIGSTOP)
	s.OK("up", "-d", "--no-wait")
	signalProcess(t, s.awaitMainProcess("kranz-"+s.Name+":action@*"), syscall.SIGKILL)
	signalProcess(t, monitor, syscall.SIGCONT)
	s.OK("wait", "app")
	wantEqual(t, "what the prerequisite wrote", s.Read("prepared"), "once\n")
}

// lastWords is a service that kills the monitor when it is stopped, and then prints.
// It forks nothing for that, since a stop signals processes that are new too.
const lastWords = `
services:
  app:
    command: monitor=$(cat monitor); trap 'kill -9 $monitor; printf "%s\n" {1..500}; exit' TERM; echo >&2 trapped; while :; do read -t 1; done
    ready_log_line: trapped
`

func TestLastWordsOutlastAMonitorKilledDuringDown(t *testing.T) {
	s := newStack(t, lastWords)
	s.Write("monitor", fmt.Sprint(s.createRuntime()))
	s.OK("up", "-d")
	s.OK("down")
	wantCount(t, s.stdout(), 500)
}

func TestOutputLostWithTheMonitorIsAnnounced(t *testing.T) {
	s := newStack(t, lastWords)
	s.Write("monitor", fmt.Sprint(s.createRuntime()))
	s.OK("up", "-d")
	s.env.Systemctl("stop", "kranz-"+s.Name+".slice")
	s.createRuntime()
	wantText(t, s.OK("logs", "--all"), "missing")
}

func TestRunNumbersAndLogsOutlastDamageToEveryStateFile(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: echo $KRANZ_RUN; sleep 600}\n")
	emptyAll := func() {
		mustDo(t, filepath.WalkDir(filepath.Join(s.env.StateHome, "kranz", "checkouts"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				err = os.Truncate(path, 0)
			}
			return err
		}))
	}
	s.OK("up", "-d")
	s.awaitLine("1")
	emptyAll()
	s.OK("down")
	wantLines(t, s.stdout(), "1")
	emptyAll()
	s.OK("up", "-d")
	wantEqual(t, "the run number", s.service("app").Run, 2)
}
