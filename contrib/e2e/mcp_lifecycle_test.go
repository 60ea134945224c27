package e2e_test

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"testing"

	"kranz/contrib/harness"
)

func TestMCPOneCallSaysWhatIsUnreadyAndWhy(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), `services:
  db: {command: 'echo disk is full >&2; exit 3', ready_log_line: accepting}
  api: {command: exec sleep 1000, depends_on: [db]}
  web:
    command: exec sleep 1000
    healthcheck: {readiness: {type: tcp, port: @PORT1@}}
  docs: {command: exec sleep 1000}
`)
	shop.OK("up", "-d", "docs")
	agent := newAgent(t, &shop.Runner)
	agent.fails("dependency_blocked", "start", `{"selectors":["api"],"wait":"1m"}`).
		want("error.details.why.0.last_lines", `["disk is full"]`, "data.services.*.state.phase", `["failed","blocked"]`)
	agent.fails("wait_timeout", "wait", `{"selectors":["docs"],"condition":"stopped","timeout":"10ms"}`).mentions("error.hint", "stops nothing")
	agent.fails("terminal_failure", "wait", `{"selectors":["db"],"condition":"ready"}`).want("error.details.services.0.state.exit_code", "3")
	agent.follow(agent.fails("wait_timeout", "wait", `{"selectors":["web"],"condition":"ready","timeout":"3s"}`).
		mentions("error.hint", "start {").text("error.hint"))
	harness.Eventually(t, "a failed probe", func() bool {
		return agent.ok("health", `{"selectors":["web"]}`).has("data.0.health.readiness.last_error")
	})
	agent.fails("wait_timeout", "wait", `{"selectors":["web"],"condition":"ready","timeout":"300ms"}`).mentions("error.hint", "why {}")

	why := agent.ok("why", `{}`).want("data.*.service", `["db","api","web"]`, "data.1.chain.*.service", `["api","db"]`,
		"data.1.chain.1.cause.exit_code", "3", "data.1.last_lines", `["disk is full"]`).mentions("data.2.probe_error", "refused")
	agent.follow(why.text("data.1.hint")).mentions("data.events.*.text", "disk is full")
	agent.ok("status", `{}`).want("data.*.state.phase", `["failed","blocked","starting","ready"]`, "data.1.state.cause.dependency", "db").
		mentions("data.2.probe_error", "refused")
}

func TestMCPRestartsOneServiceWhileTheOthersStayUp(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack)
	shop.OK("up", "-d")
	agent := newAgent(t, &shop.Runner)
	const others = `{"selectors":["db","web","docs"]}`
	pids := agent.ok("status", others).text("data.*.state.pid")
	cursor := agent.ok("changes", `{}`).text("data.cursor")

	agent.ok("plan", `{"operation":"restart","selectors":["api"]}`).want("data.targets", `["api","web"]`)
	token := agent.ok("plan", `{"operation":"restart","selectors":["api"],"include_dependents":false}`).
		want("data.targets", `["api"]`, "data.requires_confirmation", "true").text("data.confirmation_token")
	const restart = `{"selectors":["api"],"include_dependents":false,"confirmation_token":%q}`
	agent.ok("restart", restart, token).want("data.plan.targets", `["api"]`, "data.cursor", cursor)
	after := agent.ok("wait", `{"selectors":["api"],"condition":"ready"}`).want("data.services.0.state.run", "2").text("data.cursor")
	agent.ok("status", others).want("data.*.state.pid", pids)

	replay := agent.ok("changes", `{"since":%s,"kinds":["service_state"],"detail":true}`, cursor).want("data.truncated", "false").mentions("data.changes.*.to", `"stopped"`)
	n, _ := strconv.Atoi(replay.text("data.changes.#"))
	for i := range n {
		replay.want(fmt.Sprintf("data.changes.%d.service", i), "api")
	}
	replay.want(fmt.Sprintf("data.changes.%d.to", n-1), "running", fmt.Sprintf("data.changes.%d.run", n-1), "2")
	agent.ok("changes", `{"since":%s,"kinds":["service_state"]}`, after).want("data.changes", "[]")

	fresh := agent.fails("confirmation_expired", "restart", restart, token).text("error.details.confirmation_token")
	agent.fails("confirmation_plan_changed", "restart", `{"selectors":["api"],"confirmation_token":%q}`, fresh)
	outdated := agent.fails("confirmation_required", "restart", restart, "").text("error.details.confirmation_token")
	agent.ok("reload", `{"force":true}`).want("generation", "2")
	agent.fails("confirmation_expired", "restart", restart, outdated)
	agent.fails("confirmation_expired", "start", `{"selectors":["db"],"confirmation_token":"made up"}`)
	agent.ok("status", `{}`).want("data.*.state.run", "[1,2,1,1]")

	agent.confirm("stop", `{"selectors":["api"]}`).want("data.services.*.name", `["api","web"]`, "data.services.*.state.phase", `["stopped","stopped"]`)
	agent.confirm("stop", `{"selectors":["db"]}`)
	agent.ok("start", `{"selectors":["web"],"include_dependencies":false,"wait":"1m"}`).want("data.plan.targets", `["web"]`)
}

func TestMCPNamesWhoHoldsAPort(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), `services:
  api: {command: 'exec $SERVE serve 127.0.0.1:@PORT1@', ports: [@PORT1@]}
  web: {command: exec sleep 1000, ports: [@PORT2@]}
`)
	foreign, err := net.Listen("tcp", shop.Expand("127.0.0.1:@PORT2@"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = foreign.Close() })
	shop.OK("up", "-d", "api")
	agent, self := newAgent(t, &shop.Runner), strconv.Itoa(os.Getpid())

	conflict := agent.fails("port_conflict", "start", `{"selectors":["web"],"wait":"1m"}`).want("error.details.pid", self, "error.details.external", "true")
	agent.follow(conflict.text("error.hint")).want("data.ports.0.listener.pid", self, "data.ports.0.external", "true")
	agent.ok("port_inspect", `{"ports":[%d]}`, shop.Port(1)).want("data.ports.0.service", "api")
	ports := agent.ok("ports", `{"selectors":["api"]}`)
	ports.want(shop.Expand("data.owners.@PORT1@.pid"), ports.text("data.services.0.state.pid"))
	harness.Eventually(t, "a sample", func() bool {
		return agent.ok("metrics", `{"selectors":["api"],"since":"1m","detail":true}`).has("data.services.0.samples.0.memory_bytes")
	})
	agent.ok("metrics", `{}`).within(1500).want("data.services.0.samples", "null")
}

func TestMCPBadArgumentsGetTheirOwnCodes(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack+"action_groups:\n  tools:\n    actions:\n      shell: {command: sh, interactive: true}\n")
	shop.OK("up", "-d", "db")
	agent := newAgent(t, &shop.Runner)
	for _, c := range []struct{ code, tool, arguments, hint string }{
		{"invalid_arguments", "status", `{"selector":["db"]}`, `Did you mean "selectors"`},
		{"invalid_arguments", "status", `{"selectors":"db"}`, "array of strings"},
		{"invalid_arguments", "wait", `{"selectors":["db"],"condition":"ready","timeout":30}`, `"30s"`},
		{"invalid_arguments", "port_inspect", `{"ports":[65536]}`, "65535"},
		{"invalid_arguments", "run_delete", `{"target":"db","run":-1,"confirm":true}`, "runs"},
		{"invalid_arguments", "runs", `{"statuses":["broken"]}`, "failed"},
		{"selector_required", "stop", `{"selectors":[]}`, "selectors"},
		{"selector_not_found", "status", `{"selectors":["wep"]}`, `"web"`},
		{"selector_not_found", "status", `{"selectors":["nothing like it"]}`, "graph {}"},
		{"selector_not_found", "action_list", `{"owner":"nothing like it"}`, "action_list {}"},
		{"service_not_found", "service_get", `{"name":"nothing like it"}`, "graph {}"},
		{"action_not_found", "action_info", `{"action":"tools/shel"}`, "tools/shell"},
		{"action_run_not_found", "action_result", `{"action":"tools/shell"}`, ""},
		{"interactive_action", "action_run", `{"action":"tools/shell"}`, "kranz actions run tools/shell"},
		{"invalid_condition", "wait", `{"selectors":["db"],"condition":"up"}`, "ready"},
		{"invalid_operation", "plan", `{"operation":"up"}`, "start"},
		{"invalid_change_kind", "changes", `{"kinds":["crash"]}`, "service_state"},
		{"invalid_change_query", "changes", `{"limit":501}`, ""},
		{"invalid_log_query", "logs", `{"tail":1001}`, "tail"},
		{"invalid_log_query", "logs", `{"since":"yesterday"}`, "since"},
		{"invalid_source", "logs", `{"sources":["stdin"]}`, "stdout"},
		{"invalid_cursor", "logs", `{"cursor":"x"}`, "cursor"},
		{"group_has_no_stream", "logs", `{"selectors":["tools"]}`, "with_actions"},
		{"no_run_streams", "logs", `{"selectors":["web"],"run":-1}`, "runs {}"},
		{"run_not_retained", "logs", `{"selectors":["db"],"run":9}`, ""},
		{"confirmation_required", "run_delete", `{"target":"db","run":1}`, `"confirm":true`},
		{"run_active", "run_delete", `{"target":"db","run":1,"confirm":true}`, ""},
		{"run_not_found", "run_delete", `{"target":"db","run":9,"confirm":true}`, ""},
	} {
		agent.fails(c.code, c.tool, "%s", c.arguments).mentions("error.hint", c.hint)
	}
}
