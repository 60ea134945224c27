package e2e_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/translate"
)

func (s *stack) awaitWhy(words string) {
	s.t.Helper()
	harness.Eventually(s.t, "why to say "+words, func() bool { return strings.Contains(s.OK("why"), words) })
}

func TestAStreamThatCannotBeAttachedIsToldOfAndTriedAgain(t *testing.T) {
	s := newStack(t, "services: {api: {command: 'echo hello; sleep 600'}}")
	monitor := s.createRuntime()
	signalProcess(t, monitor, syscall.SIGSTOP)
	s.OK("up", "-d", "--no-wait")
	progress := filepath.Join(s.runtimeDir(), "streams", translate.ServiceKey("api")+".1", "progress")
	harness.Eventually(t, "the stream to be made", func() bool { return os.Rename(progress, progress+".aside") == nil })
	signalProcess(t, monitor, syscall.SIGCONT)

	const trouble = "cannot take the output of a new run"
	s.awaitWhy(trouble)
	s.wantMonitorReported(trouble)
	wantText(t, s.Run("logs").Stderr, trouble)
	wantText(t, s.Run("wait", "--timeout", "100ms").Stderr, trouble)
	wantText(t, newAgent(t, &s.Runner).call("status", "{}").source, trouble)
	s.hookSession("a").await(trouble)

	mustDo(t, os.Rename(progress+".aside", progress))
	s.awaitLine("hello", "api")
	s.awaitWhy("Nothing is wrong")
}

func TestAFollowerSaysWhyOutputHasStopped(t *testing.T) {
	s := newStack(t, "services: {api: {command: 'echo hello; sleep 600'}}")
	s.OK("up", "-d")
	s.Write("followed", "")
	s.Background("sh", "-c", "exec kranz logs --follow >> followed 2>&1")
	shows := func(words string) func() bool {
		return func() bool { return strings.Contains(s.Read("followed"), words) }
	}
	harness.Eventually(t, "the follower to begin", shows("hello"))
	s.env.Systemctl("stop", s.monitorUnit())
	harness.Eventually(t, "the follower to tell", shows("monitor is stopped"))
}

func TestUpDoesNotAnswerFromWhatAStoppedMonitorLeft(t *testing.T) {
	s := newStack(t, "services: {api: {command: '@SERVE@ 127.0.0.1:$PORT & echo $! > pid; wait; echo > closed; sleep 600', ports: [auto]}}")
	s.OK("up", "-d")
	s.env.Systemctl("stop", s.monitorUnit())
	signalProcess(t, number(t, s.awaitFile("pid")), syscall.SIGKILL)
	s.awaitFile("closed")
	up := s.Run("up", "-d", "--wait", "2s")
	if up.Code == 0 {
		t.Fatalf("the port is closed, and up says %s", up)
	}
	wantText(t, up.Stderr, "no longer listens")
}

func TestAFrozenServiceIsNotReady(t *testing.T) {
	s := newStack(t, "services: {api: {command: sleep 600}}")
	s.OK("up", "-d")
	wantEqual(t, "freeze's exit code", s.env.Systemctl("freeze", s.unit("api")).Code, 0)
	s.wantPhases("api", "unhealthy")
	wantText(t, s.OK("why"), "is frozen")
	s.env.Systemctl("thaw", s.unit("api"))
	s.wantPhases("api", "ready")
}

func TestTheMonitorRetriesADownThatFails(t *testing.T) {
	s := newStack(t, `services:
  job: {command: 'until [ -e go ]; do sleep 0.05; done', availability: {exit_on_end: true}}
  db: {supervision: detached, stop_on_exit: true, lifecycle: {start: {command: "true"}, stop: {command: test -e mended}}}
`)
	s.OK("up", "-d", "--no-wait")
	s.awaitPhase("db", "ready")
	dir := s.runtimeDir()
	s.Write("go", "")
	s.awaitWhy("cannot take the runtime down")
	s.Write("mended", "")
	harness.Eventually(t, "the runtime to end", func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	})
}

func TestAWatchRetriesARestartThatFailsAfterTheStop(t *testing.T) {
	s := newStack(t, "services: {api: {command: sleep 600, watch: {paths: [src]}}}")
	s.Write("src/a", "")
	s.OK("up", "-d")
	// A start writes the spec under this name first, and a stop does not write it.
	obstacle := filepath.Join(s.targetDir(translate.ServiceKey("api")), "spec.json.new")
	mustDo(t, os.Mkdir(obstacle, 0o700))
	s.Write("src/a", "changed")
	s.awaitWhy("cannot restart a service whose files have changed")
	mustDo(t, os.Remove(obstacle))
	s.awaitPhase("api", "ready")
}

func TestAKilledServiceIsNotReadyWhileTheMonitorIsStopped(t *testing.T) {
	s := newStack(t, `
services:
  lone: {command: echo $BASHPID > lone; exec sleep 600}
  parent:
    command: pid=$BASHPID; (trap '' TERM; echo $pid > parent; until [ -e go ]; do sleep 0.1; done) & wait
    shutdown: {timeout: 1m}
`)
	s.OK("up", "-d")
	s.env.Systemctl("stop", s.monitorUnit())
	defer s.Write("go", "")
	for _, name := range []string{"lone", "parent"} {
		pid := number(t, s.awaitFile(name))
		signalProcess(t, pid, syscall.SIGKILL)
		harness.Eventually(t, "its end", func() bool { return !processAlive(pid) })
		if status := s.OK("status", name); strings.Contains(status, "ready") {
			t.Errorf("its process is dead, and status says:\n%s", status)
		}
	}
}

func TestHistoryThatCannotBeWrittenIsToldOfAndWrittenLater(t *testing.T) {
	s := newStack(t, "services: {api: {command: sleep 600}}")
	s.OK("up", "-d")
	ledger := filepath.Join(s.env.StateHome, "kranz/checkouts", translate.Digest(s.Dir), "changes.jsonl")
	block := func() { mustDo(t, errors.Join(os.Rename(ledger, ledger+".aside"), os.Mkdir(ledger, 0o700))) }
	block()
	s.OK("restart", "api")
	s.OK("stop", "api")
	s.awaitWhy("cannot write the history")

	mustDo(t, unix.Renameat2(unix.AT_FDCWD, ledger+".aside", unix.AT_FDCWD, ledger, unix.RENAME_EXCHANGE))
	harness.Eventually(t, "the finding to pass", func() bool { return !strings.Contains(s.OK("why"), "the history") })
	changes := s.Run("--json", "changes").Stdout
	wantText(t, changes, "api: stopped by cli", `"truncated":false`)
	runs := s.runs("api")
	wantEqual(t, "the runs that have ended", len(runs) == 2 && !runs[0].Live && !runs[1].Live, true)

	mustDo(t, os.Remove(ledger+".aside"))
	block()
	s.OK("start", "api")
	wantText(t, s.Run("down").Stderr, "missing from the history")
}

func TestARunNumberThatCannotBeStoredIsNotUsedAgain(t *testing.T) {
	s := newStack(t, "services: {api: {command: 'echo run-$KRANZ_RUN; exec sleep 600'}}")
	s.OK("up", "-d")
	s.OK("down")
	// Unlike permissions, this keeps root from writing too.
	counter := filepath.Join(s.env.StateHome, "kranz/checkouts", translate.Digest(s.Dir), "runs", translate.ServiceKey("api")+".count")
	mustDo(t, errors.Join(os.Rename(counter, counter+".aside"), os.Mkdir(counter, 0o700)))
	s.OK("up", "-d")
	wantText(t, s.OK("logs", "api", "--run", "-1"), "run-2")
	s.OK("down")

	mustDo(t, errors.Join(os.Remove(counter), os.Rename(counter+".aside", counter)))
	s.OK("up", "-d")
	wantText(t, s.OK("logs", "api", "--run", "-1"), "run-3")
}
