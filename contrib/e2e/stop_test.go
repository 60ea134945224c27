package e2e_test

import (
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestStopEndsChildrenThatDetachOrIgnoreTheSignal(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: |
      setsid sh -c 'echo $$ >detached; exec sleep 600' &
      sh -c 'trap "" TERM; echo $$ >stubborn; while :; do sleep 1; done' &
      wait
    shutdown: {timeout: 500ms}
`)
	s.OK("up", "-d")
	pids := []int{number(t, s.awaitFile("detached")), number(t, s.awaitFile("stubborn")), s.service("app").PID}
	s.OK("stop", "app")
	for _, pid := range pids {
		if processAlive(pid) {
			t.Errorf("process %d survived the stop", pid)
		}
	}
	s.wantPhases("app", "stopped")
	wantText(t, s.OK("logs"), "SIGKILL")
}

// drainingServer takes a while to shut down, and dies of a second signal.
const drainingServer = "trap 'trap - TERM; sleep 0.5; echo flushed | tee flushed; exit' TERM; echo up; while :; do sleep 0.05 & wait; done"

func TestAServerBehindAShellGetsOneSignalAndTimeToFinish(t *testing.T) {
	for name, stop := range map[string]func(*stack){
		"stop":      func(s *stack) { s.OK("stop", "app") },
		"systemctl": func(s *stack) { s.env.Systemctl("stop", s.unit("app")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  app: {command: 'sh server; true', ready_log_line: up, shutdown: {timeout: 10m}}\n")
			s.Write("server", drainingServer)
			s.OK("up", "-d")
			stop(s)
			s.awaitPhase("app", "stopped")
			wantText(t, s.OK("logs", "--plain"), "up\nflushed\n[Kranz] stopped\n")
		})
	}
}

// worker lets its job finish, as RQ and Celery do. The job dies of a signal, and ends once the worker has had one.
const worker = `
import os, signal, time
told, tell = os.pipe()
signal.signal(signal.SIGTERM, lambda *_: os.write(tell, b"x"))
if os.fork() == 0:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    print("up", flush=True)
    os.read(told, 1)
    time.sleep(0.1)
    print("job done", flush=True)
    os._exit(0)
os.wait()
`

func TestAWorkersJobIsLeftToTheWorker(t *testing.T) {
	for name, stop := range map[string]func(*stack){
		"stop":      func(s *stack) { s.OK("stop", "plain", "piped") },
		"systemctl": func(s *stack) { s.env.Systemctl("stop", "kranz-"+s.Name+".slice"); s.wantNothingLeft() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, `
services:
  plain: {command: exec python3 worker.py, ready_log_line: up, shutdown: {timeout: 10m}}
  piped: {command: python3 worker.py | tee copy, ready_log_line: up, shutdown: {timeout: 10m}}
`)
			s.Write("worker.py", worker)
			s.OK("up", "-d")
			stop(s)
			wantLines(t, s.stdout("plain"), "up", "job done")
			wantEqual(t, "what tee wrote", s.Read("copy"), "up\njob done\n")
		})
	}
}

func TestAChildThatItsParentDoesNotStopIsSignalledBeforeTheTimeout(t *testing.T) {
	s := newStack(t, `
services:
  app: {command: exec python3 parent.py, ready_log_line: up, shutdown: {timeout: 2s}}
`)
	s.Write("parent.py", `
import signal, subprocess
signal.signal(signal.SIGTERM, lambda *_: None)
child = subprocess.Popen(["sleep", "600"])
print("up", flush=True)
print("child ended by", -child.wait())
`)
	s.OK("up", "-d")
	wantText(t, s.Run("stop", "app").Stderr, "any job in flight was cut short")
	wantText(t, s.OK("logs"), "child ended by 15", "shutdown.signal")
}

func TestWhatATrapStartsIsNotSignalled(t *testing.T) {
	s := newStack(t, `
services:
  app: {command: "trap 'sleep 0.05 && echo >>cleaned; exit' TERM; sleep 600 & echo up; wait", ready_log_line: up}
`)
	for range 12 {
		s.OK("restart", "app")
	}
	wantEqual(t, "the clean-ups", len(s.Read("cleaned")), 11)
}

const orderedYAML = `
x-service: &service
  command: trap 'sleep 0.1; echo $KRANZ_SERVICE >>order; exit 143' TERM; echo up; while :; do sleep 0.05 & wait; done
  ready_log_line: up
services:
  db: *service
  migrate: {command: "true", depends_on: [db]}
  api: {<<: *service, depends_on: [migrate]}
  web: {<<: *service, depends_on: [api]}
`

func TestDependentsStopFirst(t *testing.T) {
	for name, stop := range map[string]func(*stack){
		"stop":      func(s *stack) { s.OK("stop", "db") },
		"restart":   func(s *stack) { s.OK("restart", "db") },
		"down":      func(s *stack) { s.OK("down") },
		"systemctl": func(s *stack) { s.env.Systemctl("stop", "kranz-"+s.Name+".slice"); s.wantNothingLeft() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, orderedYAML)
			s.OK("up", "-d")
			stop(s)
			wantLines(t, strings.Fields(s.Read("order")), "web", "api", "db")
			wantEqual(t, "the cause of a plain stop", s.runs("db")[0].Cause, causeJSON{})
			wantEqual(t, "the migration's runs", len(s.runs("migrate")), 1)
		})
	}
}

func TestShutdownSettings(t *testing.T) {
	s := newStack(t, `
services:
  signalled:
    command: trap 'echo got INT; exit 0' INT; echo up; while :; do sleep 0.05; done
    ready_log_line: up
    shutdown: {signal: SIGINT}
  commanded:
    command: trap 'echo got TERM' TERM; echo up; until [ -e quit ]; do sleep 0.1; done; echo left
    ready_log_line: up
    env: {WORD: bye}
    shutdown: {command: echo $WORD; touch quit, timeout: 30s}
  failing:
    command: trap '' TERM; sleep 600
    shutdown: {command: "false", timeout: 10m}
  parent:
    command: trap exit TERM; (trap 'echo child got TERM' TERM; echo up; tail --pid=$$ -s 0.1 -f /dev/null; echo followed) & wait
    ready_log_line: up
    shutdown: {parent_only: true, timeout: 10m}
`)
	s.OK("up", "-d")
	s.OK("down")
	wantLines(t, s.stdout("signalled"), "up", "got INT")
	wantLines(t, s.stdout("commanded"), "up", "bye", "left")
	wantLines(t, s.stdout("parent"), "up", "followed")
	wantText(t, s.OK("logs", "failing"), "shutdown.command failed")
	s.wantNothingLeft()
}

func TestWhatAServiceLeavesBehindIsEndedAndNoted(t *testing.T) {
	s := newStack(t, "services:\n  daemon: {command: 'sleep 600 & echo $! >pid'}\n  server: {command: 'sleep 600 &', ports: [auto]}\n")
	wantText(t, s.Run("up", "-d", "daemon").Stderr, "daemon has exited", "supervision: detached")
	wantText(t, s.Fail(1, "start", "server").Hint, "supervision: detached")
	s.awaitPhase("daemon", "completed")
	wantEqual(t, "whether the child lives", processAlive(number(t, s.Read("pid"))), false)
	wantText(t, s.OK("logs"), "supervision: detached")
}

func TestStopCancelsAWaitingStartAndAPendingRestart(t *testing.T) {
	s := newStack(t, `
services:
  never: {command: sleep 600, ready_log_line: never}
  waiter: {command: sleep 600, depends_on: [never]}
  crasher: {command: exit 1, availability: {restart: always, backoff: 10m}}
`)
	s.OK("up", "-d", "--no-wait")
	s.awaitPhase("crasher", "restarting")
	s.awaitPhase("never", "starting")
	s.OK("stop", "waiter", "crasher")
	s.wantPhases("waiter", "stopped", "crasher", "stopped", "never", "starting")
	wantEqual(t, "the unit's state", strings.TrimSpace(s.env.Systemctl("is-active", s.unit("crasher")).Stdout), "inactive")
}

func TestKranzStaysRightWhenSystemctlIsUsed(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 600}
  api: {command: sleep 600, depends_on: [db], availability: {restart: always}}
  crasher: {command: exit 1, disabled: true, availability: {restart: always, backoff: 10m}}
`)
	s.OK("up", "-d")
	api := s.service("api").PID
	s.env.Systemctl("restart", s.unit("db"))
	s.awaitRun("db", 2)
	wantEqual(t, "the reason", s.runs("db")[1].Reason, "external")
	wantEqual(t, "the dependent's PID", s.service("api").PID, api)

	s.env.Systemctl("stop", s.unit("api"))
	s.wantPhases("api", "stopped")
	s.OK("start", "api")

	s.OK("start", "crasher", "--no-wait")
	s.awaitPhase("crasher", "restarting")
	s.env.Systemctl("stop", s.unit("crasher"))
	s.wantPhases("crasher", "stopped")
}

func TestARestartGoesOnWhenItsClientIsKilled(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: trap 'echo stopping >mark; until [ -e go ]; do sleep 0.1; done; exit' TERM; echo up; while :; do sleep 0.05; done
    ready_log_line: up
    shutdown: {timeout: 1m}
`)
	s.OK("up", "-d")
	client := s.Command("restart", "app")
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	s.awaitFile("mark")
	s.killKranz()
	_ = client.Wait()
	s.Write("go", "")
	s.awaitRun("app", 2)
	harness.Eventually(t, "the operation's unit to go", func() bool {
		return s.env.Systemctl("list-units", "--all", "--no-legend", "kranz-"+s.Name+":operation*").Stdout == ""
	})
}

func TestAStopWhoseOutcomeIsLostIsNoSuccess(t *testing.T) {
	s := newStack(t, `
services:
  box:
    supervision: detached
    lifecycle: {start: {command: "true"}, stop: {command: rm "$(cat runtime-dir)"/operations/*}}
`)
	s.OK("up", "-d")
	s.Write("runtime-dir", s.runtimeDir())
	wantText(t, s.Fail(1, "stop", "box").Message, "no such file")
}
