package e2e_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kranz/contrib/harness"
)

// otherAgent has the same name as any agent of the tests, and a process of its own that launches its server.
func (s *stack) otherAgent() *mcpAgent {
	server := s.Command("mcp")
	launcher := exec.CommandContext(s.t.Context(), "/bin/sh", "-c", `"$0" mcp; exit`, server.Path)
	launcher.Dir = server.Dir
	launcher.Env = server.Env
	return connectAgent(s.t, launcher, "")
}

const sharedStack = `services:
  db:
    command: sleep 600
    actions:
      migrate: {command: 'until test -e go; do sleep 0.05; done; echo migrated'}
      count: {command: echo 3 rows}
      reset:
        run: [touch, was-reset]
        params: {wipe: {type: checkbox, flag: --no-create, confirm: drops every table}}
  api: {command: sleep 600, depends_on: [db]}
  worker: {command: sleep 600, disabled: true, watch: {paths: [worker.txt]}, availability: {restart: always, backoff: 50ms}}
`

func TestMCPAnAgentWaitsForTheUsersActionAndDoesNotEndIt(t *testing.T) {
	s := newStack(t, sharedStack)
	s.OK("up", "-d")
	migration := s.Command("actions", "run", "db/migrate")
	mustDo(t, migration.Start())
	agent := newAgent(t, &s.Runner)
	harness.Eventually(t, "the migration", func() bool { return agent.ok("action_info", `{"action":"db/migrate"}`).has("data.state") })

	busy := agent.fails("action_busy", "action_run", `{"action":"db/count","wait":"50ms"}`).mentions("error.message", "started by cli")
	agent.fails("confirmation_required", "action_cancel", `{"action":"db/migrate"}`).mentions("error.message", "db/migrate#1 was started by the user")
	counted := make(chan *sdk.CallToolResult, 1)
	go func() {
		params := &sdk.CallToolParams{Name: "action_run", Arguments: json.RawMessage(`{"action":"db/count"}`)}
		params.SetProgressToken("count")
		result, _ := agent.CallTool(t.Context(), params) // with no result, the test fails below
		counted <- result
	}()
	wantText(t, (<-agent.progress).Message, "waiting for db/migrate")
	s.Write("go", "")
	parseReply(t, (<-counted).Content[0].(*sdk.TextContent).Text).want("data.action_result.stdout", `["3 rows"]`)
	mustDo(t, migration.Wait())
	agent.follow(busy.text("error.hint")).want("data.action_result.stdout", `["migrated"]`)

	mustDo(t, os.Remove(s.Path("go")))
	agent.fails("wait_timeout", "action_run", `{"action":"db/migrate","wait":"50ms"}`)
	s.otherAgent().confirm("action_cancel", `{"action":"db/migrate"}`).want("data.cancelled", "true")
	agent.fails("wait_timeout", "action_run", `{"action":"db/migrate","wait":"50ms"}`)
	agent.ok("action_cancel", `{"action":"db/migrate"}`)
	agent.fails("wait_timeout", "action_run", `{"action":"db/migrate","wait":"50ms"}`)
	s.OK("actions", "cancel", "db/migrate")
	agent.fails("action_cancelled", "wait", `{"action":"db/migrate"}`).mentions("error.message", "cancelled by cli")
	agent.ok("changes", `{"kinds":["action_state"]}`).mentions("data.changes.*.summary", "db/migrate: cancelled by mcp test")
}

func TestMCPWhatTheUserStartedOrStoppedIsTheirs(t *testing.T) {
	s := newStack(t, sharedStack)
	agent := newAgent(t, &s.Runner)
	agent.ok("up", `{"confirm":true}`)
	s.OK("up", "-d")
	s.OK("run", "docs", "--", "sleep 600")
	const theirs = "was started by the user (cli)"
	agent.fails("not_owned", "down", `{"runtime":%q,"confirm":true}`, s.Dir).mentions("error.message", "db "+theirs)
	agent.ok("run", `{"name":"docs","command":"sleep 600"}`).want("data.services.0.state.run", "1")
	agent.fails("confirmation_required", "run", `{"name":"docs","command":"sleep 601"}`).mentions("error.message", theirs)
	agent.fails("confirmation_required", "service_delete", `{"name":"docs","confirm":true}`).mentions("error.message", theirs)
	agent.fails("confirmation_required", "service_delete", `{"name":"api","confirm":true}`).mentions("error.message", theirs)
	wantText(t, s.Read("kranz.yaml"), "api:")

	t.Log("a restart needs no approval, and gives no rights")
	agent.ok("restart", `{"selectors":["api"],"expect":["api"],"wait":"1m"}`)
	agent.fails("confirmation_required", "stop", `{"selectors":["api"],"expect":["api"]}`).mentions("error.message", theirs)

	t.Log("what replaces the user's server is the agent's")
	agent.confirm("run", `{"name":"docs","command":"sleep 601"}`)
	agent.ok("run", `{"name":"docs","command":"sleep 602"}`)
	agent.ok("service_delete", `{"name":"docs","confirm":true}`)

	t.Log("a deliberate stop")
	s.OK("stop", "api")
	wantText(t, s.OK("status"), "by cli")
	agent.ok("status", `{"selectors":["api"]}`).want("data.0.state.stopped_by", "cli")
	agent.ok("why", `{}`).mentions("warnings", "api is stopped by cli")
	agent.ok("why", `{"selectors":["api"]}`).want("data.0.chain.0.summary", "is stopped by cli")
	agent.ok("changes", `{}`).mentions("data.changes.*.summary", "api: stopped by cli")
	agent.ok("stop", `{"selectors":["api"]}`)
	agent.fails("confirmation_required", "start", `{"all":true}`).mentions("error.message", "api was stopped by the user (cli)")

	t.Log("an empty runtime that the user has open")
	s.OK("stop", "db")
	follower := s.Command("logs", "--follow")
	mustDo(t, follower.Start())
	harness.Eventually(t, "the follower", func() bool { return parseReply(t, s.OK("clients", "--json", "-p", s.Name)).text("data.#") == "2" })
	agent.fails("not_owned", "down", `{"runtime":%q,"confirm":true}`, s.Dir).mentions("error.message", "has it open")
	mustDo(t, follower.Process.Kill())
	_ = follower.Wait() // it was killed
	agent.ok("down", `{"runtime":%q,"confirm":true}`, s.Dir)
}

func TestMCPAnAgentsOwnWorkNeedsNoApproval(t *testing.T) {
	s := newStack(t, sharedStack)
	s.Write("worker.txt", "")
	first := newAgent(t, &s.Runner)
	first.ok("up", `{"confirm":true}`)
	pid := first.ok("start", `{"selectors":["worker"],"wait":"1m"}`).text("data.services.0.state.pid")
	s.Exec("sh", "-c", "kill -9 "+pid)
	s.awaitRun("worker", 2)
	s.Write("worker.txt", "edited")
	s.awaitRun("worker", 3)
	mustDo(t, first.Close())

	const stop = `{"selectors":[%q],"expect":[%[1]q]}`
	other := s.otherAgent()
	other.fails("confirmation_required", "stop", stop, "worker").mentions("error.message", "started by another agent (test)")
	other.ok("run", `{"name":"docs","command":"sleep 600"}`)
	reconnected := newAgent(t, &s.Runner)
	reconnected.ok("stop", stop, "worker")
	reconnected.ok("start", `{"selectors":["worker"]}`)
	reconnected.fails("not_owned", "down", `{"runtime":%q,"confirm":true}`, s.Dir).mentions("error.message", "docs was started by another agent")
	mustDo(t, other.Close())
	reconnected.ok("down", `{"runtime":%q,"confirm":true}`, s.Dir)
}

func TestMCPAsksTheUserWhereTheClientCan(t *testing.T) {
	s := newStack(t, sharedStack)
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		s.OK("up", "-d")
		answers := make(chan string, 1)
		questions := make(chan string, 10)
		agent := connectAgentWith(t, s.Command("mcp"), protocol, func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			questions <- r.Params.Message
			return &sdk.ElicitResult{Action: <-answers}, nil
		})
		wantEqual(t, "the protocol", agent.InitializeResult().ProtocolVersion, protocol)

		const reset = `{"action":"db/reset","args":["--no-create"]}`
		agent.ok("plan", `{"operation":"action","action":"db/reset","args":["x"]}`).want("data.requires_confirmation", "true", "data.confirmation_token", "null")
		for _, refusal := range []string{"decline", "cancel"} {
			answers <- refusal
			agent.fails("confirmation_declined", "action_run", reset)
			wantText(t, <-questions, "test asks", "db/reset", "wipe", "touch was-reset --no-create")
		}
		answers <- "accept"
		agent.ok("action_run", `{"action":"db/reset","params":{"wipe":true}}`).want("data.action_result.status", "succeeded")
		wantText(t, <-questions, "drops every table")

		t.Log("a plan that the model did not expect is not put to the user, and has no token")
		agent.fails("confirmation_required", "stop", `{"selectors":["db"],"expect":["db"]}`).
			want("error.details.confirmation_token", "null").mentions("error.hint", `"include_dependents":false`)
		answers <- "decline"
		agent.fails("confirmation_declined", "stop", `{"selectors":["api"],"confirmation_token":"made up"}`)
		wantText(t, <-questions, ".\n- api was started by the user (cli)")
		s.awaitPhase("api", "ready")
		answers <- "accept"
		agent.ok("stop", `{"selectors":["api"],"expect":["api"]}`).want("data.services.0.state.stopped_by", "mcp test")
		<-questions
		agent.ok("start", `{"selectors":["api"]}`)
		agent.ok("stop", `{"selectors":["api"],"expect":["api"]}`)
		wantEqual(t, "further questions", len(questions), 0)
	}
}

func TestMCPAnUpdateDropsNothingUnread(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600, ports: [auto], env: {PASSWORD: hunter2hunter2, A: a}}\n")
	agent := newAgent(t, &s.Runner)
	agent.ok("up", `{"confirm":true}`)
	s.Write(".env", "B=b\n")
	before := s.Read("kranz.yaml")
	const update = `{"name":"db","revision":%q,"definition":{"command":"sleep 601","env":{"A":"a","C":"c"}}}`
	refused := agent.fails("invalid_arguments", "service_update", update, "").mentions("error.message", "env.PASSWORD, ports")
	wantEqual(t, "the file", s.Read("kranz.yaml"), before)
	agent.ok("service_update", update, agent.follow(refused.text("error.hint")).text("data.revision")).
		want("data.added", `["env.C"]`, "data.changed", `["command"]`, "data.removed", `["env.PASSWORD","ports"]`)
	agent.ok("changes", `{"kinds":["config_edit"]}`).want("data.changes.*.summary", `[".env created","kranz.yaml edited by mcp test"]`)

	agent.ok("run", `{"name":"mail","command":"sleep 600"}`)
	agent.fails("invalid_config", "service_create", `{"name":"api","definition":{"command":"x","depends_on":["mail"]}}`).mentions("error.hint", "ends with the runtime")
	agent.fails("invalid_config", "service_create", `{"name":"api","definition":{"command":"x","port":80}}`).mentions("error.hint", `"ports"`)
	agent.ok("service_create", `{"name":"api","definition":{"command":"x","depends_on":["db"]}}`)
}
