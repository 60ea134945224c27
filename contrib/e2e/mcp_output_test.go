package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestMCPTwoCallsReadTheLatestFailedRun(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack+`    actions:
      test: {command: 'echo >> count; n=$(wc -l < count); echo "attempt $n"; test $n -gt 2 || { echo broken >&2; exit 7; }'}
`)
	shop.OK("up", "-d", "db")
	agent := newAgent(t, &shop.Runner)
	shop.Run("actions", "run", "docs/test")
	agent.fails("action_failed", "action_run", `{"action":"docs/test"}`).want("error.details.exit_code", "7", "data.action_result.stderr", `["broken"]`)
	agent.ok("action_run", `{"action":"docs/test"}`).want("data.action_result.run", "3", "data.action_result.status", "succeeded")

	run := agent.ok("runs", `{"targets":["docs/test"],"statuses":["failed"],"limit":1}`).want("data.runs.#", "1").text("data.runs.0.run")
	agent.ok("action_result", `{"action":"docs/test","run":%s}`, run).
		want("data.run", "2", "data.exit_code", "7", "data.stdout", `["attempt 2"]`, "data.stderr", `["broken"]`)

	agent.ok("action_result", `{"action":"docs/test","run":-3}`).want("data.stdout", `["attempt 1"]`)
	agent.ok("logs", `{"selectors":["docs/test"],"sources":["stdout"]}`).want("data.events.*.text", `["attempt 3"]`)
	agent.ok("run_delete", `{"target":"docs/test","run":2,"confirm":true}`).want("data.deleted.run", "2")
	agent.fails("action_run_not_found", "action_result", `{"action":"docs/test","run":2}`)
	if count := shop.Read("count"); len(count) != 3 {
		t.Errorf("the action ran %d times", len(count))
	}
}

func TestMCPActionsTakeParametersAndConsent(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack+mcpSlowAction+`      seed:
        argv: [echo, "{{rows}}", "{{target}}"]
        params:
          rows: {type: number, default: 1, max: 10}
          target: {type: select, default: dev, options: [dev, {value: live, confirm: touches real data}]}
`)
	shop.OK("up", "-d", "db")
	agent := newAgent(t, &shop.Runner)
	agent.ok("action_info", `{"action":"docs/seed"}`).want("data.params_schema.properties.rows.maximum", "10")
	agent.ok("action_run", `{"action":"docs/seed","params":{"rows":5}}`).want("data.action_result.stdout", `["5 dev"]`)
	agent.fails("invalid_arguments", "action_run", `{"action":"docs/seed","params":{"rows":11}}`).mentions("error.hint", "action_info")
	agent.confirm("action_run", `{"action":"docs/seed","params":{"target":"live"}}`).want("data.action_result.stdout", `["1 live"]`)
	token := agent.ok("plan", `{"operation":"action","action":"docs/seed","params":{"target":"live"}}`).text("data.confirmation_token")
	agent.fails("confirmation_plan_changed", "action_run", `{"action":"docs/seed","params":{"target":"live","rows":9},"confirmation_token":%q}`, token)

	w := newWire(t, &shop.Runner)
	w.begin(1, "action_run", `{"action":"docs/slow"}`)
	harness.Eventually(t, "the action to begin", func() bool { return shop.Read("began") != "" })
	agent.fails("action_busy", "action_run", `{"action":"docs/seed","wait":"50ms"}`).want("error.details.running", "docs/slow")
	agent.confirm("action_cancel", `{"action":"docs/slow"}`).want("data.cancelled", "true")
	w.receive().want("result.structuredContent.error.code", "action_cancelled")
	agent.ok("action_list", `{"owner":"docs"}`).want("data.*.state.status", `["cancelled","succeeded"]`)
}

func TestMCPLogCursorFetchesOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), "services:\n  api: {command: 'seq 250; until test -e go; do sleep 0.1; done; echo later; exec sleep 1000'}\n")
	shop.OK("up", "-d")
	agent := newAgent(t, &shop.Runner)
	var page mcpReply
	harness.Eventually(t, "the first lines", func() bool {
		page = agent.ok("logs", `{"sources":["stdout"]}`)
		return page.text("data.events.49.text") == "250"
	})
	cursor := page.want("data.truncated", "true", "data.window.count", "50", "data.runs", `["api#1"]`).text("data.next_cursor")
	const next = `{"sources":["stdout"],"cursor":%q}`
	cursor = agent.ok("logs", next, cursor).want("data.events", "[]", "data.truncated", "false").text("data.next_cursor")
	shop.Write("go", "")
	harness.Eventually(t, "the later line", func() bool { return agent.ok("logs", next, cursor).text("data.events.*.text") == `["later"]` })
	agent.fails("invalid_cursor", "logs", `{"cursor":%q}`, cursor)
	agent.ok("logs", `{"sources":["stdout"],"tail":1000,"run":-1,"since":"1h"}`).want("data.events.#", "251", "data.retention.0.run", "1")
	cleared := agent.ok("logs_clear", `{"selectors":["api"]}`).want("data.cleared", `["api"]`).mentions("warnings", "journal")
	wantEqual(t, "how often that is said", strings.Count(cleared.text("warnings"), "the journal cannot delete"), 1)
	agent.ok("logs", `{}`).want("data.events", "[]")
}

func TestMCPLogCursorLosesNothingWhenItsQueryIsRelative(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), "services:\n  api: {command: 'trap \"echo bye $KRANZ_RUN; exit\" TERM; echo up $KRANZ_RUN; sleep 1000 & wait', ready_log_line: up}\n")
	shop.OK("up", "-d")
	agent := newAgent(t, &shop.Runner)
	const query = `{"sources":["stdout"],"run":-1,"since":%q,"cursor":%q}`
	var cursor string
	harness.Eventually(t, "the first line", func() bool {
		page := agent.ok("logs", query, "1h", "")
		cursor = page.text("data.next_cursor")
		return page.text("data.events.#") == "1"
	})
	shop.OK("restart", "api")
	harness.Eventually(t, "the end of one run and the start of the next", func() bool {
		return agent.ok("logs", query, "1ms", cursor).text("data.events.*.text") == `["bye 1","up 2"]`
	})
}

func TestMCPALongStdoutDoesNotHideStderr(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), "action_groups:\n  g: {actions: {x: {command: 'echo why >&2; sleep 0.1; seq 500'}}}\n")
	shop.OK("actions", "run", "g/x")
	newAgent(t, &shop.Runner).ok("action_result", `{"action":"g/x"}`).want("data.stderr", `["why"]`, "data.stdout.199", "500")
}

func TestMCPOneLongTextEmptiesNoAnswer(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), "action_groups:\n  g: {actions: {say: {command: echo}}}\n")
	agent := newAgent(t, &shop.Runner)
	agent.ok("up", `{"confirm":true}`)
	escaped := strings.Repeat(`"a",`, 12_000)
	agent.ok("action_run", `{"action":"g/say","args":[%q]}`, escaped).within(24_000).want("data.action_result.exit_code", "0")
	agent.ok("action_result", `{"action":"g/say"}`).within(24_000).want("data.stdout.#", "1").mentions("data.command_preview", "more bytes]")
	agent.ok("runs", `{}`).want("data.runs.#", "1")
	agent.ok("action_list", `{}`).mentions("data", "g/say")
	agent.ok("plan", `{"operation":"action","action":"g/say","args":[%q]}`, escaped).want("data.action", "g/say")
	agent.ok("logs", `{"selectors":["g/say"],"grep":"a.,","tail":1}`).within(24_000).mentions("data.events.0.text", "more bytes]")
}

func TestMCPLargeAnswersAreCutAndSaySo(t *testing.T) {
	t.Parallel()
	var config strings.Builder
	config.WriteString("services:\n")
	for i := range 100 {
		fmt.Fprintf(&config, "  service-%d: {command: exec sleep 1000, tags: [%s]}\n", i, strings.Repeat(fmt.Sprint("tag-", i), 150))
	}
	fmt.Fprintf(&config, "  large: {command: exec sleep 1000, ports: [auto], description: %s}\n", strings.Repeat("x", 70_000))
	config.WriteString("action_groups:\n  noise:\n    actions:\n      dump: {command: cat lines}\n")
	shop := mcpProject(t, harness.New(t), config.String())
	shop.Write("lines", strings.Repeat(strings.Repeat("é", 30_000)+"\n", 40)+"the end\n")
	agent := newAgent(t, &shop.Runner)
	agent.ok("up", `{"confirm":true}`)

	for _, reply := range []mcpReply{
		agent.ok("status", `{}`).want("data.#", "101", "data.99.state.phase", "stopped"),
		agent.ok("status", `{"detail":true}`).want("data.100.declared_ports.#", "1").mentions("warnings", "select fewer"),
		agent.ok("graph", `{}`).mentions("warnings", "of 103 nodes"),
		agent.fails("invalid_arguments", "service_get", `{"name":"large"}`).mentions("error.hint", "detail"),
		agent.resource("kranz://config").mentions("data.effective.services.service-0", "sleep 1000").mentions("warnings", "of 101 services"),
		agent.resource("kranz://tags").mentions("warnings", "of 100 tags"),
		agent.ok("action_run", `{"action":"noise/dump"}`).want("data.action_result.truncated", "true").mentions("data.action_result.stdout", "the end").mentions("warnings", "logs {"),
		agent.ok("logs", `{"selectors":["noise/dump"]}`).want("data.truncated", "true").mentions("data.events.*.text", "more bytes]").mentions("data.events.*.text", "the end"),
	} {
		if len(reply.source) > 24_000 {
			t.Errorf("an answer has %d bytes: %.300s", len(reply.source), reply.source)
		}
	}
	agent.ok("status", `{"selectors":["service-7"],"detail":true}`).want("warnings", "null").mentions("data.0.definition", "sleep 1000")
	agent.ok("service_get", `{"name":"large","detail":true}`).want("data.definition.description", strings.Repeat("x", 70_000))
}
