package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestMCPExecRunsACommandWithTheStacksPorts(t *testing.T) {
	s := newStack(t, `services:
  db: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto], dir: data, env: {DB_PASSWORD: hunter2hunter2}}
  app: {command: `+obeying+`}
`)
	s.Write("data/keep", "")
	agent := newAgent(t, &s.Runner)
	agent.ok("exec", `{"command":"cat; pwd"}`).want("data.exit_code", "0", "data.output.0", s.Dir, "session", "null")
	s.OK("up", "-d")
	agent.ok("exec", `{"service":"db","command":"echo $PORT $DB_PASSWORD ${PWD##*/} >&2"}`).want("data.output.0", fmt.Sprint(s.port("db"), " [redacted] data"))
	agent.ok("exec", `{"command":"echo 'echo ERROR no stock; touch said' > orders; until test -e said; do sleep 0.05; done; exit 3"}`).
		want("data.exit_code", "3", "data.printed.0.service", "app").mentions("data.printed.0.errors", "no stock")
	agent.ok("exec", `{"command":"seq 200000"}`).within(24_000).want("data.truncated", "true").mentions("data.output", `"200000"`)
	agent.fails("wait_timeout", "exec", `{"command":"sleep 600","timeout":"100ms"}`).want("data.exit_code", "137")
	agent.fails("invalid_arguments", "exec", `{"command":"true","timeout":"1h"}`)
	agent.fails("service_not_found", "exec", `{"command":"true","service":"dv"}`)
	newAgent(t, &s.Runner, "--read-only").resource("kranz://capabilities").mentions("data.unavailable", `"exec"`)
}

func TestMCPAFailedActionGivesItsFailuresFirst(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: sleep 600, actions: {test: {command: 'cat report; exit 1'}}}\n")
	report := func(failures int) {
		var text strings.Builder
		for i := range failures {
			name := string([]rune{'A' + rune(i/26), 'a' + rune(i%26)})
			fmt.Fprintf(&text, "--- FAIL: Test%s (0.00s)\n    shop_test.go:9: %s is wrong\n--- PASS: TestGood%s (0.00s)\n", name, name, name)
		}
		s.Write("report", text.String()+"ran in 2s\nsome passed\nsome did not\n")
	}
	agent := newAgent(t, &s.Runner)
	agent.ok("up", `{"confirm":true}`)
	report(7)
	failed := agent.fails("action_failed", "action_run", `{"action":"api/test"}`).
		want("data.action_result.errors.#", "7", "data.action_result.omitted_errors", "null", "data.action_result.stdout.2", "some did not")
	wantEqual(t, "whether it has passing lines", strings.Contains(failed.source, "PASS"), false)
	agent.ok("action_result", `{"action":"api/test","detail":true}`).mentions("data.stdout", "PASS: TestGoodAa")
	agent.fails("action_failed", "wait", `{"action":"api/test"}`).want("data.action_result.errors.#", "7")
	report(60)
	agent.fails("action_failed", "action_run", `{"action":"api/test"}`).within(24_000).want("data.action_result.errors.#", "50", "data.action_result.omitted_errors", "10")
}

func TestMCPARuntimeThatAFailureEndedSaysSo(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: "+obeying+", availability: {restart: exit_on_failure}}\n")
	s.OK("up", "-d")
	agent := newAgent(t, &s.Runner)
	s.obey("echo the disk is full; exit 3")
	harness.Eventually(t, "the runtime's end", func() bool { return agent.call("status", `{}`).has("error") })
	gone := agent.fails("runtime_not_found", "check", `{}`).mentions("error.message", "app exited with code 3").mentions("error.details.why.0.last_lines", "the disk is full")
	agent.follow(gone.text("error.hint"))
	agent.ok("down", `{"runtime":%q,"confirm":true}`, s.Dir)
	agent.fails("runtime_not_found", "status", `{}`).want("error.details.why", "null")
}

func TestMCPHintsToRestartWorkAsGiven(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: '@SERVE@ 127.0.0.1:$PORT'
    ports: [auto]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/", interval: 100ms}}
  web: {command: sleep 600, depends_on: [api]}
`)
	s.OK("up", "-d")
	agent := newAgent(t, &s.Runner)
	s.replace("sleep 600", "sleep 601")
	agent.follow(agent.ok("why", `{"selectors":["web"]}`).text("data.0.hint")).want("data.plan.operation", "up")
	s.Write("sick", "")
	s.awaitPhase("api", "unhealthy")
	_, restart, _ := strings.Cut(agent.ok("why", `{"selectors":["api"]}`).text("data.0.hint"), "does not recover,")
	agent.follow(restart).want("data.plan.operation", "restart", "data.plan.targets", `["api"]`)
}
