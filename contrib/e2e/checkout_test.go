package e2e_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

type sessionJSON struct{ ID, Name, Directory string }

func (s *stack) session() sessionJSON {
	s.t.Helper()
	var status struct{ Session sessionJSON }
	s.JSON(&status, "status")
	return status.Session
}

func TestTwoWorktreesRunSideBySide(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	yaml := "project: " + env.Name("shop") + "\nservices:\n  api: {command: pwd; sleep 600}\n"
	main, feature := stackIn(t, env, yaml), stackIn(t, env, yaml)
	main.OK("up", "-d")
	wantText(t, feature.Run("up", "-d").Stderr, "another checkout has the name")
	wantEqual(t, "the first name", main.session().Name, env.Name("shop"))
	name := feature.session().Name
	wantEqual(t, "the second name", name, env.Name("shop")+"-"+feature.Name)

	pid := main.service("api").PID
	feature.OK("restart", "api")
	wantEqual(t, "the code", feature.Fail(5, "up", "-d", "-p", env.Name("shop")).Code, "runtime_conflict")
	feature.OK("down")
	wantEqual(t, "the other checkout's PID", main.service("api").PID, pid)
	wantLines(t, main.stdout(), main.Dir)
	wantLines(t, feature.stdout(), feature.Dir, feature.Dir)

	main.OK("down")
	feature.OK("up", "-d")
	wantEqual(t, "the name once the other is down", feature.session().Name, name)
}

func TestANestedProjectThatLostItsFileNeverReachesItsParent(t *testing.T) {
	s := newStack(t, "services:\n  outer: {command: sleep 600}\n")
	s.Write("inner/kranz.yaml", "project: @NAME@-inner\nservices:\n  inner: {command: sleep 600}\n")
	s.OK("up", "-d")
	inner := s.In(s.Path("inner"))
	inner.OK("up", "-d")
	if err := os.Remove(s.Path("inner/kranz.yaml")); err != nil {
		t.Fatal(err)
	}
	inner.OK("down")
	s.wantPhases("outer", "ready")
}

func TestRestartAppliesAnEditAndLeavesDependentsAlone(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: echo old; sleep 600}
  api: {command: sleep 600, depends_on: [db]}
`)
	s.OK("up", "-d")
	api := s.service("api").PID
	s.replace("echo old; sleep 600", "echo new; sleep 600, availability: {restart: always, backoff: 100ms}")
	s.OK("reload")
	wantEqual(t, "pending_restart", s.service("db").PendingRestart, true)
	if warning := s.Run("status").Stderr; !strings.Contains(warning, "earlier configuration: db;") {
		t.Errorf("status does not name the service to restart: %q", warning)
	}

	s.OK("restart", "db", "--no-deps")
	db := s.service("db")
	wantEqual(t, "pending_restart", db.PendingRestart, false)
	signalProcess(t, db.PID, syscall.SIGKILL)
	s.awaitRun("db", 3)
	s.awaitLine("new", "db", "--run", "3")
	wantEqual(t, "the dependent's PID", s.service("api").PID, api)
}

func TestAServiceWaitsForWhatACompletedDependencyNeeds(t *testing.T) {
	s := newStack(t, `
services:
  db:
    command: until [ -e open ]; do sleep 0.1; done; echo listening; sleep 600
    ready_log_line: listening
  migrate: {command: "true", depends_on: [db]}
  api:
    command: sleep 600
    dependency_conditions: {migrate: {condition: process_completed_successfully}}
`)
	s.Write("open", "")
	s.OK("up", "-d")
	for _, commands := range [][]string{{"restart db"}, {"stop db", "start api"}, {"stop db", "start db", "start api"}} {
		if err := os.Remove(s.Path("open")); err != nil {
			t.Fatal(err)
		}
		for _, command := range commands {
			args := strings.Fields(command)
			if args[0] != "stop" {
				args = append(args, "--no-wait")
			}
			s.OK(args...)
		}
		s.awaitPhase("db", "starting")
		s.awaitPhase("api", "waiting")
		s.Write("open", "")
		s.OK("wait", "api")
		wantEqual(t, "the migration's runs", len(s.runs("migrate")), 1)
	}
}

func TestAMissingFileIsNotTakenForTheRuntimes(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	s.OK("up", "-d")
	wantEqual(t, "the code", s.Fail(3, "status", "-f", "none.yaml").Code, "config_not_found")
	if err := os.Remove(s.Path("kranz.yaml")); err != nil {
		t.Fatal(err)
	}
	s.OK("down", "-f", "kranz.yaml")
	s.wantNothingLeft()
}

func TestARemovedServiceRunsOnUntilItIsStopped(t *testing.T) {
	s := newStack(t, "services:\n  keep: {command: sleep 600}\n  drop: {command: echo hello; sleep 600}\n")
	s.OK("up", "-d")
	s.replace("  drop: {command: echo hello; sleep 600}\n", "")
	var reload struct {
		Removed []string
		Pending []struct{ Name, Kind string }
	}
	s.JSON(&reload, "reload")
	wantLines(t, reload.Removed, "drop")
	wantEqual(t, "the pending kind", reload.Pending[0].Kind, "remove")
	pid := s.service("drop").PID
	s.OK("stop", "drop")
	wantEqual(t, "whether it lives", processAlive(pid), false)
	s.Fail(4, "status", "drop")
	wantLines(t, s.stdout("drop"), "hello")
}

func TestARuntimeAnswersWithBrokenYAMLOrNoDirectory(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: echo hello; sleep 600}\n")
	s.OK("up", "-d")
	s.Write("kranz.yaml", "services: [")
	wantText(t, s.Run("status").Stderr, "last good configuration")
	s.OK("restart", "app")
	wantEqual(t, "the code", s.Fail(3, "reload").Code, "invalid_config")
	wantEqual(t, "the code", s.Fail(3, "up", "-d").Code, "invalid_config")

	result := s.Exec("sh", "-ec", `rm -r "$PWD"; kranz status; kranz logs; kranz down; kranz logs; kranz status; kranz down`)
	wantEqual(t, "the exit code of "+result.String(), result.Code, 0)
	wantText(t, result.Stdout, "ready", "hello", "stopped")
	s.wantNothingLeft()

	var pruned struct{ Pruned []string }
	s.env.JSON(&pruned, "prune")
	wantLines(t, pruned.Pruned, s.Dir)
}

func TestARestartOvertakenByAnotherLeavesTheServiceRunning(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 600}
  api:
    command: trap 'echo >stopping; until [ -e open ]; do read -t 0.05; done; exit' TERM; echo trapped; while :; do read -t 1; done
    ready_log_line: trapped
    depends_on: [db]
    shutdown: {timeout: 1m}
`)
	s.OK("up", "-d")
	slow := s.Command("restart", "db")
	mustDo(t, slow.Start())
	s.awaitFile("stopping")
	s.OK("restart", "db", "--no-deps")
	s.Write("open", "")
	mustDo(t, slow.Wait())
	s.wantPhases("db", "ready", "api", "ready")
}

func TestRacingCommandsNeverDoubleAServiceOrReuseANumber(t *testing.T) {
	s := newStack(t, `
x-service: &service
  command: exec 9>lock-$KRANZ_SERVICE; flock -n 9 || echo $KRANZ_SERVICE >>doubled; echo $KRANZ_SERVICE $KRANZ_RUN >>started; exec sleep 600
services:
  db: *service
  api: {<<: *service, depends_on: [db]}
`)
	race := func(commands ...string) {
		var wg sync.WaitGroup
		for _, command := range commands {
			wg.Go(func() {
				if result := s.Run(strings.Fields(command)...); result.Code != 0 {
					t.Errorf("kranz %s: %s", command, result)
				}
			})
		}
		wg.Wait()
	}
	race("up -d", "up -d", "up -d", "start api", "start db", "up -d")
	wantEqual(t, "the starts", len(strings.Split(strings.TrimSpace(s.Read("started")), "\n")), 2)
	for range 3 {
		race("restart db", "restart api", "restart db --no-deps", "up -d", "status")
		s.OK("wait")
		race("restart db --no-wait", "stop api", "up -d --no-wait", "down", "start api --no-wait")
		s.OK("up", "-d")
	}
	wantEqual(t, "the services that ran twice at once", s.Read("doubled"), "")
	started := strings.Split(strings.TrimSpace(s.Read("started")), "\n")
	slices.Sort(started)
	wantLines(t, slices.Compact(slices.Clone(started)), started...)
	s.OK("down")
	s.wantNothingLeft()
}
