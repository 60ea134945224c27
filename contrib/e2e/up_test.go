package e2e_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"kranz/contrib/harness"
)

const shopYAML = `
services:
  db:
    command: sleep 0.2; exec @SERVE@ 127.0.0.1:@PORT1@
    ports: [@PORT1@]
  migrate:
    command: echo migrated
    dependency_conditions: {db: {condition: process_healthy}}
  api:
    command: if [ -e broken ]; then echo loading; echo "no such table" >&2; exit 3; fi; sleep 0.2; exec @SERVE@ 127.0.0.1:@PORT2@ api
    dependency_conditions: {migrate: {condition: process_completed_successfully}}
    healthcheck: {readiness: {type: http, url: "http://localhost:@PORT2@/"}}
  worker:
    command: echo "worker is up"; sleep 600
    ready_log_line: is up$
    depends_on: [api]
`

func TestUpReturnsOnceTheStackIsReady(t *testing.T) {
	s := newStack(t, shopYAML)
	s.OK("up", "-d")
	wantEqual(t, "the API's answer", fetch(t, s.Port(2)), "api")
	s.wantPhases("db", "ready", "migrate", "completed", "api", "ready", "worker", "ready")

	pid := s.service("api").PID
	s.OK("up", "-d")
	wantEqual(t, "the API's PID after a second up", s.service("api").PID, pid)
	wantEqual(t, "the migration's runs", len(s.runs("migrate")), 1)
}

func TestUpFailsWithTheLastLinesAndLeavesTheHealthyRunning(t *testing.T) {
	s := newStack(t, shopYAML)
	s.Write("broken", "")
	result := s.Run("up", "-d")
	wantEqual(t, "the exit code", result.Code, 1)
	wantText(t, result.Stderr, "api exited with code 3", "loading", "no such table")
	s.awaitPhase("worker", "blocked")
	s.wantPhases("db", "ready", "api", "failed")

	db := s.service("db").PID
	if err := os.Remove(s.Path("broken")); err != nil {
		t.Fatal(err)
	}
	s.OK("up", "-d")
	s.wantPhases("api", "ready", "worker", "ready")
	wantEqual(t, "the database's PID", s.service("db").PID, db)
}

func TestSystemdsToolsShowTheServicesAndDownLeavesNothing(t *testing.T) {
	s := newStack(t, shopYAML)
	s.OK("up", "-d")
	harness.Eventually(t, "journalctl to have the output", func() bool {
		text := s.env.Journalctl("-u", "kranz-"+s.Name+"@*").Stdout
		return strings.Contains(text, "migrated") && strings.Contains(text, "worker is up")
	})
	status := s.env.Systemctl("status", s.unit("worker")).Stdout
	wantText(t, status, "active (running)", "sleep 600")
	if !s.env.Embedded {
		wantText(t, status, "worker is up")
	}
	cgroup := s.env.Manager().CgroupRoot + strings.TrimSpace(s.env.Systemctl("show", "-P", "ControlGroup", "kranz-"+s.Name+".slice").Stdout)
	if _, err := os.Stat(cgroup); err != nil {
		t.Fatal(err)
	}

	s.OK("down")
	s.wantNothingLeft()
	if _, err := os.Stat(cgroup); !os.IsNotExist(err) {
		t.Errorf("%s is left: %v", cgroup, err)
	}
	if s.env.Embedded { // otherwise other runtimes share it
		harness.Eventually(t, "the parent slice to go", func() bool { return s.env.Systemctl("is-active", "kranz.slice").Code != 0 })
	}
	wantLines(t, s.stdout("migrate"), "migrated")
	s.wantPhases("api", "stopped")
	s.OK("down")
}

func TestEachDependencyConditionHoldsItsDependentBack(t *testing.T) {
	s := newStack(t, `
services:
  slow:
    command: until [ -e ready ]; do sleep 0.1; done; echo go; until [ -e end ]; do sleep 0.1; done; exit 4
    ready_log_line: ^go$
  started: {command: sleep 600, dependency_conditions: {slow: {condition: process_started}}}
  healthy: {command: sleep 600, depends_on: [slow]}
  logged: {command: sleep 600, dependency_conditions: {slow: {condition: process_log_ready}}}
  ended: {command: sleep 600, dependency_conditions: {slow: {condition: process_completed}}}
  passed: {command: sleep 600, dependency_conditions: {slow: {condition: process_completed_successfully}}}
`)
	s.OK("up", "-d", "--no-wait")
	s.awaitPhase("started", "ready")
	s.wantPhases("slow", "starting", "healthy", "waiting", "logged", "waiting", "ended", "waiting", "passed", "waiting")

	s.Write("ready", "")
	s.awaitPhase("healthy", "ready")
	s.awaitPhase("logged", "ready")
	s.wantPhases("ended", "waiting", "passed", "waiting")

	s.Write("end", "")
	s.awaitPhase("ended", "ready")
	cause := s.awaitPhase("passed", "blocked").Cause
	wantEqual(t, "the cause", causeJSON{Type: cause.Type, Dependency: cause.Dependency, ExitCode: cause.ExitCode},
		causeJSON{Type: "dependency_failed", Dependency: "slow", ExitCode: 4})
	s.wantPhases("healthy", "ready", "slow", "failed")
}

func TestAGateWaitsThroughAutomaticRestarts(t *testing.T) {
	s := newStack(t, `
services:
  flaky:
    command: '[ "$KRANZ_RUN" -ge 3 ] || exit 1; echo up; sleep 600'
    ready_log_line: up
    availability: {restart: on_failure, backoff: 100ms}
  app: {command: sleep 600, depends_on: [flaky]}
`)
	s.OK("up", "-d")
	wantEqual(t, "the restarts", s.service("flaky").Restarts, 2)
	s.wantPhases("app", "ready")
}

func TestUpGivesUpOnACrashLoop(t *testing.T) {
	s := newStack(t, `
services:
  api: {command: echo boom; exit 1, ready_log_line: never, availability: {restart: always, backoff: 300ms}}
  web: {command: sleep 600, depends_on: [api]}
`)
	wantText(t, s.Fail(1, "start", "web").Message, "api is in a crash loop")
}

func TestAReadyLineCountsEvenIfItsServiceHasEnded(t *testing.T) {
	s := newStack(t, `
services:
  build: {command: echo built, ready_log_line: built}
  app: {command: sleep 600, dependency_conditions: {build: {condition: process_log_ready}}}
`)
	s.OK("up", "-d")
	s.wantPhases("build", "completed", "app", "ready")
}

func TestAWaitThatTimesOutLeavesTheStartGoing(t *testing.T) {
	s := newStack(t, `
services:
  api:
    command: sleep 600
    healthcheck: {readiness: {type: command, command: test -e ready, interval: 100ms}}
`)
	wantEqual(t, "the code", s.Fail(1, "up", "-d", "--wait", "300ms").Code, "wait_timeout")
	s.Write("ready", "")
	s.OK("wait", "api")
}

func TestDisabledServicesStartOnlyByNameOrAsDependencies(t *testing.T) {
	s := newStack(t, `
services:
  extra: {command: sleep 600, disabled: true}
  cache: {command: sleep 600, disabled: true}
  app: {command: sleep 600, depends_on: [cache]}
`)
	s.OK("up", "-d")
	s.wantPhases("extra", "stopped", "cache", "ready", "app", "ready")
	s.OK("start", "extra")
	s.wantPhases("extra", "ready")
}

func TestNoDepsSkipsTheGates(t *testing.T) {
	s := newStack(t, shopYAML)
	s.OK("start", "worker", "--no-deps")
	s.wantPhases("worker", "ready", "api", "stopped", "db", "stopped")
}

func TestExitRulesEndTheRuntimeWithTheirCode(t *testing.T) {
	for name, tc := range map[string]struct {
		service string
		code    int
	}{
		"end":     {`{command: "true", availability: {exit_on_end: true}}`, 0},
		"failure": {`{command: exit 7, availability: {restart: exit_on_failure}}`, 7},
		"skipped": {`{command: "true", depends_on: [bad], ready_log_line: x, availability: {exit_on_skipped: true}}`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  db: {command: sleep 600}\n  bad: {command: exit 1, ready_log_line: x, disabled: true}\n  job: "+tc.service+"\n")
			if result := s.Run("up"); result.Code != tc.code {
				t.Fatalf("want exit code %d: %s", tc.code, result)
			}
			s.wantNothingLeft()
		})
	}
}

func TestNamesThatSystemdWouldMangleStayApart(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: echo one; sleep 600}
  db-init: {command: echo two; sleep 600, depends_on: [db]}
  "café $HOME %n": {command: echo three; sleep 600, depends_on: [db-init], description: "100%; two\nlines \\"}
`)
	s.OK("up", "-d")
	wantEqual(t, "daemon-reload", s.env.Systemctl("daemon-reload").Code, 0)
	s.OK("restart", "db")
	s.awaitLine("three", "café $HOME %n", "--run", "2")
	s.OK("down")
	s.wantNothingLeft()
}

const chainYAML = `
services:
  db: {command: test -e ok || exit 1; echo up; sleep 600, ready_log_line: up}
  a: {command: sleep 600, depends_on: [db]}
  b: {command: sleep 600, depends_on: [a]}
  c: {command: sleep 600, depends_on: [b]}
  d: {command: sleep 600, depends_on: [c]}
`

func TestAnUpRightAfterAFailedOneTriesEverythingAgain(t *testing.T) {
	s := newStack(t, chainYAML)
	for range 8 {
		s.Fail(1, "up", "-d")
		s.Write("ok", "")
		s.OK("up", "-d")
		s.OK("stop", "db")
		if err := os.Remove(s.Path("ok")); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAStartAwaitsTheDependenciesOfWhatRunsAlready(t *testing.T) {
	s := newStack(t, chainYAML)
	s.OK("start", "a", "--no-deps")
	wantText(t, s.Fail(1, "start", "a").Message, "db exited with code 1")
}

func TestAPortConflictNamesTheServiceThatHoldsThePort(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: exec @SERVE@ 127.0.0.1:@PORT1@, ports: [@PORT1@]}\n")
	s.OK("up", "-d")
	s.replace("api:", "backend:")
	wantText(t, s.Fail(1, "up", "-d").Message, s.unit("api"))
}

func TestARestartThatCouldNotStartStopsNothing(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	s.OK("up", "-d")
	pid := s.service("app").PID
	s.Write(".env", "Q=\"unterminated\n")
	wantText(t, s.Fail(3, "restart", "app").Message, ".env:1")
	wantEqual(t, "the process", s.service("app").PID, pid)
}

func TestARestartWarnsOfADependencyThatRunsByAnOlderDefinition(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600}\n  app: {command: sleep 601, depends_on: [db]}\n")
	s.OK("up", "-d")
	s.replace("sleep 600", "sleep 700")
	wantText(t, s.Run("restart", "app").Stderr, "earlier configuration: db")
}

func TestAWaitFailsWhenItsServiceIsDeleted(t *testing.T) {
	s := newStack(t, "services:\n  never: {command: sleep 600}\n  other: {command: sleep 600}\n")
	s.OK("up", "-d", "other")
	wait := s.Command("wait", "never")
	if err := wait.Start(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(300 * time.Millisecond) // a wait that has not begun by then fails too, as an unknown name
	s.OK("services", "delete", "never", "--confirm")
	wantEqual(t, "whether the wait failed", endOf(wait).ExitStatus() != 0, true)
}
