package e2e_test

import (
	"strings"
	"testing"

	"kranz/contrib/harness"
)

const (
	// deepThrow dies with its message above so many long frames that no tail of an answer holds it.
	deepThrow = `echo 'java.lang.IllegalStateException: no database url' >&2
seq -f "	at com.example.$(printf 'deep.%.0s' $(seq 50))Shop.f(Shop.java:%g)" 300 >&2
`
	deepSummary = "java.lang.IllegalStateException: no database url"
)

func TestAFailureShowsTheErrorAboveItsLastLines(t *testing.T) {
	s := newStack(t, `services:
  db: {command: sh throw; echo goodbye >&2; exit 1, ports: [auto]}
  api: {command: exec sleep 600, depends_on: [db]}
  web:
    command: exec sleep 600
    actions: {migrate: {command: sh throw; exit 1}}
    before_start: [{action: migrate}]
`)
	s.Write("throw", deepThrow)
	started := s.Run("start", "api").Stderr
	wantText(t, started, deepSummary+" (", "Last lines of db#1:\n  │ goodbye\n")
	wantEqual(t, "the last frames shown", strings.Count(started, "Shop.java:300)"), 1)
	wantText(t, s.OK("why", "db"), deepSummary+" (")
	wantText(t, s.OK("why", "api"), "Errors of db#1:\n  "+deepSummary)
	parseReply(t, s.OK("why", "db", "--json")).want("data.0.errors.0.summary", deepSummary, "data.0.errors.0.target", "db", "data.0.errors.0.run", "1")
	wantText(t, s.Run("start", "web").Stderr, "Errors of web/migrate#1:\n  "+deepSummary)

	agent := newAgent(t, &s.Runner)
	agent.ok("why", `{}`).within(24_000).want("data.#", "3", "data.0.errors.0.summary", deepSummary,
		"data.1.errors.0.summary", deepSummary, "data.2.errors.0.summary", deepSummary)
	agent.fails("terminal_failure", "wait", `{"selectors":["db"]}`).within(24_000).want("error.details.why.0.errors.0.summary", deepSummary)
	agent.fails("action_failed", "action_run", `{"action":"web/migrate"}`).within(24_000).want("data.action_result.errors.0.summary", deepSummary)

	s.OK("down")
	wantText(t, s.OK("why", "db"), deepSummary+" (")
}

func TestEachCrashOfALoopHasItsError(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: |
      [ $KRANZ_RUN -gt 7 ] && exec sleep 600
      [ $KRANZ_RUN = 1 ] && echo 'TypeError: at first' >&2 && seq 20 >&2 && exit 1
      sh throw
      echo "run $KRANZ_RUN ends" >&2
      exit 1
    availability: {restart: always, backoff: 10ms}
`)
	s.Write("throw", deepThrow)
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the run that stays up", func() bool {
		return len(s.runs("api")) == 8 && strings.HasPrefix(s.OK("why"), "api is running")
	})
	wantText(t, s.OK("why"), "Errors of api#7:\n  "+deepSummary, "TypeError: at first")
	parseReply(t, s.OK("why", "--json")).want("data.0.crashes.0.error", "TypeError: at first", "data.0.crashes.6.error", deepSummary)
	newAgent(t, &s.Runner).ok("why", `{}`).within(24_000).want("data.0.errors.0.summary", deepSummary, "data.0.crashes.0.error", deepSummary)
}

func TestAServiceThatAwaitsItsRestartShowsItsError(t *testing.T) {
	s := newStack(t, `services:
  api: {command: sh throw; exit 1, availability: {restart: always, backoff: 1m}}
`)
	s.Write("throw", deepThrow)
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the crash", func() bool { return strings.Contains(s.OK("why"), "exited with code 1") })
	parseReply(t, s.OK("why", "--json")).want("data.0.errors.#", "1", "data.0.errors.0.summary", deepSummary)
}

func TestAStartThatTimesOutShowsTheErrorOfTheLiveRun(t *testing.T) {
	s := newStack(t, `services:
  api: {command: sh throw; exec sleep 600, ready_log_line: serving}
`)
	s.Write("throw", strings.Replace(deepThrow, "\n", "; sleep 0.4\n", 1)) // it pauses midway, as under load
	s.OK("up", "-d", "--no-wait")
	s.OK("wait", "api", "--match", "java:300", "--timeout", "20s")
	wantText(t, s.Run("wait", "api", "--timeout", "100ms").Stderr, deepSummary+" (")
	parseReply(t, s.OK("why", "--json")).want("data.0.errors.#", "1")
}

func TestAnErrorLongBeforeAFailureIsNotGivenAsItsCause(t *testing.T) {
	s := newStack(t, `services:
  api: {command: "echo 'ERROR: no sentry'; seq 20; echo the port is missing; exit 1", ports: [auto]}
`)
	wantText(t, s.Run("start", "api").Stderr, "Earlier errors of api#1, which may be unrelated:\n  no sentry", "the port is missing")
}
