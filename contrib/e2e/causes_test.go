package e2e_test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

func occupy(t *testing.T, address string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
}

func TestEachFailureHasItsOwnCause(t *testing.T) {
	s := newStack(t, `
services:
  prerequisite:
    command: sleep 600
    before_start: [{action: check}]
    actions: {check: {command: echo schema is stale; exit 2}}
  port: {command: sleep 600, ports: [@PORT1@]}
  exit: {command: echo last words; exit 9, ready_log_line: never}
  middle: {command: sleep 600, depends_on: [exit]}
  top: {command: sleep 600, depends_on: [middle]}
  signal: {command: sleep 600}
  limit: {command: exit 1, availability: {restart: on_failure, backoff: 100ms, max_restarts: 2}}
  nowhere: {command: sleep 600, dir: missing}
  tolerated: {command: exit 3, success_exit_codes: [3], availability: {restart: on_failure}}
`)
	occupy(t, fmt.Sprint(":", s.Port(1)))
	s.OK("up", "-d", "--no-wait")
	signalProcess(t, s.awaitPhase("signal", "ready").PID, syscall.SIGTERM)
	s.awaitPhase("tolerated", "completed")

	for name, want := range map[string]struct {
		phase string
		cause causeJSON
	}{
		"prerequisite": {"blocked", causeJSON{Type: "prerequisite_failed", Action: "prerequisite/check", ActionRun: 1, ExitCode: 2}},
		"port":         {"failed", causeJSON{Type: "port_conflict", Port: s.Port(1), PID: os.Getpid()}},
		"exit":         {"failed", causeJSON{Type: "exited", ExitCode: 9}},
		"middle":       {"blocked", causeJSON{Type: "dependency_failed", Dependency: "exit", ExitCode: 9}},
		"top":          {"blocked", causeJSON{Type: "dependency_failed", Dependency: "middle"}},
		"signal":       {"failed", causeJSON{Type: "exited", Signal: "SIGTERM", ExitCode: 143}},
		"limit":        {"failed", causeJSON{Type: "restart_limit", ExitCode: 1}},
		"nowhere":      {"failed", causeJSON{Type: "start_failed"}},
	} {
		got := s.awaitPhase(name, want.phase).Cause
		got.Message, got.Process = "", ""
		wantEqual(t, "the cause of "+name, got, want.cause)
	}

	var why []struct {
		Chain     []struct{ Service string }
		LastLines []string `json:"last_lines"`
	}
	s.JSON(&why, "why", "top")
	wantEqual(t, "the chain", fmt.Sprint(why[0].Chain), "[{top} {middle} {exit}]")
	wantLines(t, why[0].LastLines, "last words")
	s.JSON(&why, "why", "prerequisite")
	wantLines(t, why[0].LastLines, "schema is stale")

	harness.Eventually(t, "systemd to give up too", func() bool {
		return strings.TrimSpace(s.env.Systemctl("is-active", s.unit("limit")).Stdout) == "inactive"
	})
	wantEqual(t, "the runs under a limit of 2 restarts", len(s.runs("limit")), 3)
	wantEqual(t, "the code", s.Fail(1, "start", "port").Code, "port_conflict")
	wantEqual(t, "the code", s.Fail(1, "start", "prerequisite").Code, "prerequisite_failed")
	wantEqual(t, "the code", s.Fail(1, "wait", "top").Code, "dependency_blocked")

	s.OK("down")
	wantText(t, s.OK("why", "top"), "exited with code 9", "last words")
}

func TestAnOutsideSIGTERMIsAFailureThatOnFailureRestarts(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: exec sleep 600, availability: {restart: on_failure, backoff: 100ms}}\n")
	s.OK("up", "-d")
	signalProcess(t, s.service("app").PID, syscall.SIGTERM)
	wantEqual(t, "the restarts", s.awaitRun("app", 2).Restarts, 1)
	s.OK("restart", "app")
	wantEqual(t, "the restarts after a manual one", s.service("app").Restarts, 0)
}

func TestACrashBetweenTwoLooksShowsInChangesAndLogs(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: echo run $KRANZ_RUN; [ $KRANZ_RUN != 1 ] && exec sleep 600; until [ -e crash ]; do sleep 0.1; done; exit 6
    availability: {restart: always, backoff: 100ms}
`)
	s.OK("up", "-d")
	var changes struct {
		Cursor    int
		Truncated bool
		Changes   []struct {
			To    string
			Run   int
			Cause causeJSON
		}
	}
	s.JSON(&changes, "changes")
	s.Write("crash", "")
	s.awaitRun("app", 2)
	s.JSON(&changes, "changes", "--since", fmt.Sprint(changes.Cursor))
	var seen []string
	for _, c := range changes.Changes {
		seen = append(seen, fmt.Sprint(c.To, " ", c.Run, " ", c.Cause.ExitCode))
	}
	wantLines(t, seen, "stopped 1 6", "starting 0 0", "running 2 0", "running 2 0")
	wantEqual(t, "truncated", changes.Truncated, false)
	wantLines(t, s.stdout("app", "--run", "-2"), "run 1")
	wantEqual(t, "the reason", s.runs("app")[1].Reason, "automatic")
}

func TestProbesFollowAServiceThroughItsRun(t *testing.T) {
	s := newStack(t, `
services:
  api:
    command: exec @SERVE@ 127.0.0.1:0
    healthcheck:
      readiness: {type: tcp}
      liveness: {type: http, url: "http://localhost/", interval: 50ms, failure_threshold: 2}
`)
	s.OK("up", "-d")
	api := s.awaitPhase("api", "ready")
	wantEqual(t, "the detected ports", len(api.DetectedPorts), 1)
	var holder struct {
		PID              int
		Runtime, Service string
	}
	s.JSON(&holder, "ports", "inspect", fmt.Sprint(api.DetectedPorts[0]))
	wantEqual(t, "the holder", fmt.Sprint(holder), fmt.Sprintf("{%d %s api}", api.PID, s.Name))

	s.Write("sick", "")
	s.OK("wait", "api", "--for", "unhealthy")
	wantText(t, s.OK("why", "api"), "503")
	if err := os.Remove(s.Path("sick")); err != nil {
		t.Fatal(err)
	}
	s.OK("wait", "api", "--for", "healthy")
	wantEqual(t, "the PID", s.service("api").PID, api.PID)
}

func TestAStrangersListenerNeverPassesAProbe(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: sleep 600, healthcheck: {readiness: {type: tcp, port: @PORT1@}}}\n")
	occupy(t, fmt.Sprint("127.0.0.1:", s.Port(1)))
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the probe to see the stranger", func() bool { return strings.Contains(s.OK("health", "--json"), "foreign_listener") })
	s.wantPhases("api", "starting")
}

func TestMetricsCoverTheWholeProcessTree(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: '(x=$(head -c 30000000 /dev/zero | tr \"\\0\" x); echo full; sleep 600; echo $x) & wait', ready_log_line: full}\n")
	s.OK("up", "-d")
	harness.Eventually(t, "a sample of the child's memory", func() bool {
		var metrics struct {
			Services []struct {
				Memory int `json:"memory_bytes"`
			}
		}
		s.JSON(&metrics, "metrics")
		return metrics.Services[0].Memory > 25e6
	})
}

func TestClearedAndDeletedOutputStaysHiddenAndNumbersAreNeverReused(t *testing.T) {
	s := newStack(t, "services:\n  job: {command: echo run $KRANZ_RUN}\n")
	for range 3 {
		s.OK("start", "job")
		s.awaitPhase("job", "completed")
	}
	s.OK("runs", "delete", "job#3", "--confirm")
	wantLines(t, s.stdout(), "run 1", "run 2")
	wantText(t, s.Fail(4, "logs", "job", "--run", "3").Hint, "1-2")
	s.OK("logs", "clear", "job")
	s.OK("down")
	s.OK("up", "-d")
	s.awaitPhase("job", "completed")
	wantLines(t, s.stdout(), "run 4")
	if !slices.EqualFunc(s.runs("job"), []int{1, 2, 4}, func(r runJSON, n int) bool { return r.Run == n }) {
		t.Errorf("runs are %+v", s.runs("job"))
	}
}

func TestAClearHidesALiveRunUpToItsLatestLine(t *testing.T) {
	s := newStack(t, "services:\n  api:\n    command: 'echo ERROR: old; until [ -e go ]; do sleep 0.05; done; echo new; sleep 600'\n")
	s.OK("up", "-d", "--no-wait")
	s.awaitLine("ERROR: old", "api")
	s.OK("logs", "clear", "api")
	wantEqual(t, "the errors", s.Run("logs", "api", "--level", "error"), harness.Result{})
	s.Write("go", "")
	s.awaitLine("new", "api")
	wantLines(t, s.stdout(), "new")
	wantEqual(t, "the warnings", s.Run("logs", "api").Stderr, "")
}

func TestWhyAdvisesAStartOnceTheDependencyHasRecovered(t *testing.T) {
	s := newStack(t, chainYAML)
	s.Fail(1, "up", "-d", "a")
	s.Write("ok", "")
	s.OK("start", "db")
	wantText(t, s.Run("why", "a").Stdout, "is ready now", "`kranz up -d a`")
}
