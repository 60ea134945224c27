package e2e_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// within holds an answer to a number of bytes.
func (r mcpReply) within(bytes int) mcpReply {
	r.t.Helper()
	if len(r.source) > bytes {
		r.t.Fatalf("the answer has %d bytes, want at most %d: %.2000s", len(r.source), bytes, r.source)
	}
	return r
}

const sixServices = `services:
  db: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto]}
  cache: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto]}
  migrate: {command: 'true', task: true, depends_on: [db]}
  api:
    command: '@SERVE@ 127.0.0.1:$PORT'
    ports: [auto]
    depends_on: [migrate, cache]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/", interval: 100ms}}
    actions:
      test: {command: 'sh -c "echo $KRANZ_RUN; exit \$0"'}
      slow: {command: 'until test -e go; do sleep 0.1; done; echo done'}
  web: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto], depends_on: [api]}
  worker: {command: 'for i in {1..80}; do printf "%070d\n" $i >&$((1 + i % 2)); done; sleep 600', ready_log_line: "80$"}
`

func TestMCPAnswersAreSmallAndNeverMislead(t *testing.T) {
	s := newStack(t, sixServices)
	s.OK("up", "-d", "--no-start")
	agent := newAgent(t, &s.Runner)
	tools, err := agent.ListTools(t.Context(), nil)
	mustDo(t, err)
	listing, err := json.Marshal(tools)
	mustDo(t, err)
	mcpReply{t: t, source: string(listing)}.within(30 << 10)
	for _, tool := range tools.Tools {
		wantEqual(t, "the title and hints of "+tool.Name, tool.Title != "" && tool.Annotations.OpenWorldHint != nil, true)
	}

	agent.ok("start", `{"all":true,"wait":"1m"}`).want("data.services.#", "6")
	agent.ok("status", `{}`).within(2500).want("data.*.state.exit_code", "[null,null,0,null,null,null]").mentions("data.3.url", "http://localhost:2")
	agent.ok("status", `{"detail":true}`).want("data.0.state.exit_code", "0", "data.0.reload_state", "current")
	agent.ok("restart", `{"selectors":["web"],"expect":["web"],"wait":"1m"}`).within(1000).want("data.services.0.state.run", "2")
	agent.ok("start", `{"selectors":["worker"],"wait":"1m"}`).within(1000)
	s.awaitLine(strings.Repeat("0", 68)+"80", "worker")
	agent.ok("logs", `{"selectors":["worker"]}`).within(8000).want("data.events.#", "50", "data.events.0.stream", "null")
	agent.ok("logs", `{}`).within(8000).want("data.events.49.stream", "web")
	agent.ok("logs", `{"tail":1,"detail":true}`).want("data.events.0.kind", "service")

	agent.ok("health", `{"selectors":["api","migrate"]}`).want("data.*.health.ready", "[null,true]", "data.*.health.alive", "[null,null]")
	agent.ok("action_list", `{}`).want("data.0.state", "null")
	wantEqual(t, "a never-run action's state in the graph", strings.Contains(agent.ok("graph", `{}`).text("data.nodes.6"), "state"), false)
}

func TestMCPEachQuestionTakesFewCalls(t *testing.T) {
	s := newStack(t, sixServices)
	s.OK("up", "-d")
	agent := newAgent(t, &s.Runner)

	t.Log("what is not ready and why")
	s.Write("sick", "")
	s.awaitPhase("api", "unhealthy")
	agent.ok("why", `{}`).within(2500).want("data.0.service", "api").mentions("data.0.probe_error", "503")
	mustDo(t, os.Remove(s.Path("sick")))

	t.Log("restart one service and wait")
	agent.fails("confirmation_required", "restart", `{"selectors":["api"],"expect":["api"]}`).want("error.details.plan.targets", `["api","web"]`)
	agent.ok("restart", `{"selectors":["api"],"expect":["api"],"include_dependents":false,"wait":"1m"}`).within(1000).want("data.services.0.state.phase", "ready")

	t.Log("the latest failed run of an action")
	agent.fails("action_failed", "action_run", `{"action":"api/test","args":["3"]}`).want("data.action_result.exit_code", "3")
	agent.ok("action_run", `{"action":"test","args":["0"]}`)
	run := agent.ok("runs", `{"targets":["api/test"],"statuses":["failed"],"limit":1}`).within(1500).text("data.runs.0.run")
	agent.ok("action_result", `{"action":"api/test","run":%s}`, run).within(1000).want("data.stdout", `["1"]`)

	t.Log("an action that outlasts its call")
	hint := agent.fails("wait_timeout", "action_run", `{"action":"api/slow","wait":"50ms"}`).want("data.continues", "true").text("error.hint")
	s.Write("go", "")
	agent.follow(hint).want("data.action_result.stdout", `["done"]`)

	t.Log("what changed in the last five minutes")
	s.Write(".env", "A=1\n")
	s.replace("services:\n", "services:\n  crasher: {command: 'echo boom; exit 3', availability: {restart: always, backoff: 100ms}}\n")
	agent.ok("changes", `{"within":"5m"}`).within(8000).mentions("data.changes.*.summary", `".env created","kranz.yaml edited"`).mentions("data.changes.*.summary", "api/test: failed")
	agent.ok("changes", `{"kinds":["config_edit"]}`).want("data.changes.#", "2")
	agent.ok("changes", `{"within":"1ns"}`).want("data.changes", "[]")

	t.Log("reload and start")
	agent.ok("reload", `{}`).within(1500).want("data.added", `["crasher"]`)
	agent.ok("start", `{"all":true}`).mentions("data.plan.targets", "crasher")

	t.Log("a crash loop")
	harness.Eventually(t, "the loop", func() bool { return s.service("crasher").Loop == "crash" })
	agent.ok("why", `{"selectors":["crasher"]}`).within(8000).mentions("data.0.chain.0.summary", "crash loop").mentions("data.0", "boom").
		want("data.0.crashes.0.run", "1", "data.0.crashes.1.last_lines", "null")
	agent.ok("why", `{"selectors":["crasher"],"detail":true}`).want("data.0.crashes.0.last_lines", `["boom"]`)
}

func TestMCPRunsAServerInABareDirectoryInTwoCalls(t *testing.T) {
	s := newStack(t, "services: {}")
	mustDo(t, os.Remove(s.Path("kranz.yaml")))
	agent := newAgent(t, &s.Runner)
	const run = `{"name":"web","argv":[%q,"serve","127.0.0.1:$PORT",%q],"port":%d,"env":{"N":1}}`
	agent.follow(agent.fails("runtime_required", "run", run, os.Args[0], "one", s.Port(1)).text("error.hint")).mentions("warnings", "reduced environment")
	agent.ok("run", run, os.Args[0], "one", s.Port(1)).within(1000).want("data.services.0.state.phase", "ready").mentions("data.services.0.started_by", "mcp")
	agent.ok("run", run, os.Args[0], "two", s.Port(1)).want("data.services.0.state.run", "2")
	wantEqual(t, "the answer", fetch(t, s.Port(1)), "two")
	agent.fails("invalid_arguments", "run", `{"name":"web"}`)
	agent.fails("invalid_arguments", "run", `{"name":"web","command":"x","port":"eighty"}`)
	agent.ok("service_delete", `{"name":"web","confirm":true}`).want("data.stopped", "true")
	mustDo(t, agent.Close())
	s.wantNothingLeft()
}

func TestMCPARefusedRunChangesNothing(t *testing.T) {
	s := newStack(t, "services: {}")
	s.OK("run", "db", "--", "echo old; sleep 600")
	s.OK("run", "api", "--depends-on", "db", "--", "sleep 600")
	agent := newAgent(t, &s.Runner)
	const run = `{"name":"db","command":"echo %s; sleep 600","confirmation_token":%q}`
	token := agent.fails("confirmation_required", "run", run, "new", "").text("error.details.confirmation_token")
	wantEqual(t, "pending_restart", s.service("db").PendingRestart, false)
	agent.fails("confirmation_plan_changed", "run", run, "another", token)
	wantText(t, s.OK("services", "info", "db"), "echo old")

	token = agent.fails("confirmation_required", "run", run, "new", "").text("error.details.confirmation_token")
	agent.ok("run", run, "new", token).want("data.plan.targets", `["db","api"]`)
	s.awaitLine("new", "db")
}

func TestMCPChangesFollowAServicesOwnFiles(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: sleep 600, env_files: [api.env]}\n  web: {command: sleep 600}\n")
	s.OK("up", "-d", "--no-start")
	agent := newAgent(t, &s.Runner)
	s.Write("api.env", "A=1\n")
	agent.ok("changes", `{"selectors":["api"]}`).want("data.changes.*.summary", `["api.env created"]`)
	mustDo(t, os.Remove(s.Path("api.env")))
	agent.ok("changes", `{"selectors":["api"]}`).want("data.changes.*.summary", `["api.env created","api.env deleted"]`)
	agent.ok("changes", `{"selectors":["web"]}`).want("data.changes", "[]")
}

func TestMCPDeletesTheLastService(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: sleep 600}\n")
	s.OK("up", "-d")
	agent := newAgent(t, &s.Runner)
	agent.confirm("service_delete", `{"name":"web","confirm":true}`).want("data.stopped", "true")
	agent.ok("status", `{}`).want("data", "[]", "warnings", "null")
	agent.ok("service_create", `{"name":"api","definition":{"command":"sleep 600"}}`)
}

func TestMCPARestartWarnsOnceOfWhatItsServiceNeeds(t *testing.T) {
	s := newStack(t, "services: {db: {command: sleep 600}, api: {command: sleep 600, depends_on: [db]}, docs: {command: sleep 600}}")
	s.OK("up", "-d")
	s.Write(".env", "A=1\n")
	newAgent(t, &s.Runner).ok("restart", `{"selectors":["api"],"expect":["api"]}`).want("warnings.#", "1").mentions("warnings.0", "configuration: db;")
}
