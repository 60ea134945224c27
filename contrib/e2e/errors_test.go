package e2e_test

import (
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// buried raises one error three times and prints 3,000 access lines on top, once the file "go" exists.
const buried = `services:
  api:
    command: |
      echo serving
      until [ -e go ]; do sleep 0.1; done
      for n in 11 12 13; do
        printf 'Traceback (most recent call last):\n  File "/srv/app/views.py", line 7, in order\n\n    find(n)\nKeyError: %s\n' $n
        echo "GET /orders/$n 500"
      done
      seq -f 'GET /api/error/%g 200' 3000
      exec sleep 600
    ready_log_line: serving
  calm: {command: "echo 12 passed, 0 failed >&2; exec sleep 600", ready_log_line: passed}
`

func (s *stack) bury() {
	s.t.Helper()
	s.OK("up", "-d")
	wantText(s.t, s.OK("why"), "Nothing is wrong")
	s.Write("go", "")
	s.OK("wait", "api", "--match", "error/3000 ")
}

func TestWhyFindsATracebackUnderAccessLines(t *testing.T) {
	s := newStack(t, buried)
	s.bury()

	why := s.OK("why")
	wantText(t, why, "api is ready, but has printed errors", "KeyError: 13 (GET /orders/13, 3 times", `views.py", line 7`)
	wantEqual(t, "the tracebacks shown", strings.Count(why, "Traceback"), 1)
	wantText(t, s.OK("why", "calm"), "Nothing is wrong")
	wantText(t, s.OK("why", "--since", "0s"), "Nothing is wrong")

	agent := newAgent(t, &s.Runner)
	reply := agent.ok("why", `{}`).want("data.0.service", "api", "data.0.errors.0.count", "3", "data.0.errors.0.lines.4", "KeyError: 13")
	wantText(t, reply.text("data.0.hint"), `check {"selectors":["api"],"get":["/orders/13"]}`)
	agent.follow(agent.ok("why", `{"since":"1h"}`).text("data.0.hint")).want("data.window.count", "18")
	wantEqual(t, "errors since now", agent.ok("why", `{"since":"0s"}`).has("data.0"), false)
	agent.ok("status", `{"selectors":["api"]}`).want("data.0.state.error_count", "3", "data.0.state.verdict", "broken")
	wantText(t, s.OK("status"), "ERRORS", "3 (")

	s.Exec("rm", "go")
	s.OK("restart", "api")
	wantText(t, s.OK("why"), "unconfirmed", "perhaps mended")
	s.OK("logs", "clear", "api")
	wantText(t, s.OK("why"), "Nothing is wrong")
	wantEqual(t, "a column of errors", strings.Contains(s.OK("status"), "ERRORS"), false)
}

func TestAStartThatSawErrorsSaysSo(t *testing.T) {
	s := newStack(t, `services:
  api: {command: "echo 'TypeError: no cache' >&2; echo serving; exec sleep 600", ready_log_line: serving}
`)
	for _, command := range [][]string{{"up", "-d"}, {"restart", "api"}} {
		result := s.Run(command...)
		wantEqual(t, "the exit code", result.Code, 0)
		wantText(t, result.Stderr, "printed 1 error", "TypeError: no cache", "`kranz why api`")
	}
	wantText(t, newAgent(t, &s.Runner).confirm("restart", `{"selectors":["api"],"wait":"1m"}`).source, "TypeError: no cache")
	s.OK("wait", "api")
}

func TestAProbeThatIsTurnedAwayIsNoError(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: echo 'GET /health 503'; echo 'Service Unavailable:' /health; exec @SERVE@ 127.0.0.1:@PORT1@
    ports: [@PORT1@]
    healthcheck: {readiness: {type: http, url: "http://127.0.0.1:@PORT1@/health"}}
`)
	wantEqual(t, "a word of errors", strings.Contains(s.Run("up", "-d").String(), "error"), false)
	s.wantPhases("api", "ready")
	s.awaitLine("GET /health 503")
	wantText(t, s.OK("why"), "Nothing is wrong")
	wantEqual(t, "a column of errors", strings.Contains(s.OK("status"), "ERRORS"), false)
}

func TestARealErrorOnTheProbedPathCounts(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: |
      echo 'GET / 500'
      @SERVE@ 127.0.0.1:@PORT1@ &
      until [ -e asked ]; do sleep 0.1; done
      sleep 0.2; echo 'GET / 503'; echo 'GET / 500'; echo 'GET /?q=1 500'; echo over; wait
    healthcheck: {readiness: {type: http, url: "http://127.0.0.1:@PORT1@/"}}
`)
	s.OK("up", "-d")
	s.Write("asked", "")
	s.awaitLine("over")
	wantText(t, s.OK("why"), "has printed errors", "GET /")
	wantEqual(t, "the count", s.OK("status", "--format", "{{.Errors}}")[:1], "2")
}

func TestJournalctlFindsErrorsAndCrashesByPriority(t *testing.T) {
	s := newStack(t, `services:
  api: {command: "echo WARN slow; echo calm >&2; echo 'TypeError: x'; echo '    at f (/a.js:1:2)'; echo bye; exit 3"}
  job: {command: echo done}
`)
	s.OK("up", "-d", "--no-wait")
	s.awaitPhase("api", "failed")
	s.awaitPhase("job", "completed")
	s.OK("logs")
	atPriority := func(priority string) string {
		return s.OK("journal", "--", "--output=cat", "--priority="+priority)
	}
	wantEqual(t, "the errors", atPriority("err"), "TypeError: x\n    at f (/a.js:1:2)\n[Kranz] exited with code 3\n")
	wantEqual(t, "the grey lines", atPriority("debug..debug"), "")
	if !needsPrivateJournal(t, s.env) {
		wantText(t, s.env.Journalctl("--user", "-u", "kranz-"+s.Name+"@*", "-p", "err").Stdout, "TypeError: x", "exited with code 3")
	}
}

func TestWaitForALine(t *testing.T) {
	s := newStack(t, `services:
  web: {command: "echo built $KRANZ_RUN; until [ -e go ]; do sleep 0.1; done; echo rebuilt; exec sleep 600", ready_log_line: built}
  job: {command: "echo begun; until [ -e end ]; do sleep 0.1; done; echo last words; exit 1", ready_log_line: begun}
`)
	s.OK("up", "-d")
	wantText(t, s.OK("wait", "web", "--match", "^built"), "built 1")
	s.OK("restart", "web")
	for _, args := range [][]string{{"--match", "built 1"}, {"--match", "built 2", "--since", "0s"}, {"--match", "started run"}} {
		wantEqual(t, "the failure", s.Fail(1, append([]string{"wait", "web", "--timeout", "200ms"}, args...)...).Code, "wait_timeout")
	}
	s.Fail(2, "wait", "--match", "x")
	s.Fail(2, "wait", "web", "--match", "(")
	s.Fail(2, "wait", "web", "--match", "x", "--for", "ready")

	later, last, never := s.Command("wait", "web", "--match", "rebuilt"), s.Command("wait", "job", "--match", "last words"), s.Command("wait", "job", "--match", "never")
	mustDo(t, later.Start())
	mustDo(t, last.Start())
	mustDo(t, never.Start())
	harness.Eventually(t, "the three waits", func() bool {
		var clients []struct{ PID int }
		s.JSON(&clients, "clients", "-p", s.Name)
		return len(clients) >= 3
	})
	s.Write("go", "")
	s.Write("end", "")
	mustDo(t, later.Wait())
	mustDo(t, last.Wait())
	wantEqual(t, "the exit code of a wait in vain", endOf(never).ExitStatus(), 1)
	wantEqual(t, "the failure", s.Fail(1, "wait", "job", "--match", "never").Code, "terminal_failure")

	agent := newAgent(t, &s.Runner)
	agent.ok("wait", `{"selectors":["web"],"match":"^rebuilt$"}`).want("data.matches.0.text", "rebuilt")
	agent.ok("wait", `{"selectors":["web"]}`).want("data.condition", "ready")
}

func TestAWaitForALineCountsARunThatBeginsAsItLooks(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: echo hello; exec sleep 600}\n")
	for range 10 {
		s.OK("start", "api", "--no-wait")
		s.OK("wait", "api", "--match", "hello", "--timeout", "30s")
		s.OK("stop", "api")
	}
}
