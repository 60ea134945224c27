package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kranz/contrib/harness"
)

func TestMCPAnswersAPipedRequest(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	result := env.Exec("sh", "-c", `echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | kranz mcp`)
	if result.Code != 0 || result.Stderr != "" || len(result.Stdout) >= 30_000 {
		t.Fatalf("want a quiet answer under 30 KB, got %d bytes: %.2000s", len(result.Stdout), result)
	}
	parseReply(t, result.Stdout).want("id", "1", "result.tools.#", "35")

	shop := mcpProject(t, env, mcpStack)
	shop.OK("up", "-d", "db")
	result = shop.Exec("sh", "-c", `printf '{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"status"}}' | kranz mcp`)
	parseReply(t, result.Stdout).want("id", "a", "result.structuredContent.data.0.state.phase", "ready")
}

func TestMCPSurvivesBadMessages(t *testing.T) {
	t.Parallel()
	w := newWire(t, &harness.New(t).Runner)
	for _, c := range []struct{ message, code string }{
		{`{"jsonrpc":"2.0","id":1,"method":`, "-32700"},
		{"\xff\x00", "-32700"},
		{`[]`, "-32600"},
		{`42`, "-32600"},
		{`{"jsonrpc":"2.0","id":1}`, "-32600"},
		{`{"jsonrpc":"1.0","id":1,"method":"ping"}`, "-32600"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "-32600"},
		{`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"pad":"` + strings.Repeat("x", 4<<20) + `"}}`, "-32600"},
		{`{"jsonrpc":"2.0","id":1,"method":"nope"}`, "-32601"},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"nope"}}`, "-32602"},
		{`{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"kranz://nope"}}`, "-32002"},
	} {
		w.send(c.message)
		w.receive().want("error.code", c.code)
		w.send("\r\n" + `{"jsonrpc":"2.0","id":2,"method":"ping"}` + "\r")
		w.receive().want("id", "2", "result", "{}")
	}
	if rest := w.hangUp(); len(rest) > 0 {
		t.Errorf("the server also said %s", rest[0].source)
	}
}

func TestMCPSpeaksEveryProtocolVersion(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		agent := connectAgent(t, env.Command("mcp"), version)
		if got := agent.InitializeResult(); got.ProtocolVersion != version || got.ServerInfo.Name != "kranz" {
			t.Errorf("asked for %s, got %s from %s", version, got.ProtocolVersion, got.ServerInfo.Name)
		}
		agent.ok("runtimes", `{}`)
	}
}

func TestMCPPendingWaitsBlockNothing(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack)
	shop.OK("up", "-d", "db")
	agent := newAgent(t, &shop.Runner)

	const waits = 50
	var pending sync.WaitGroup
	for i := range waits {
		pending.Go(func() {
			params := &sdk.CallToolParams{Name: "wait", Arguments: json.RawMessage(`{"selectors":["docs"],"condition":"ready","timeout":"2m"}`)}
			params.SetProgressToken(fmt.Sprint("wait ", i))
			if result, err := agent.CallTool(t.Context(), params); err != nil || result.IsError {
				t.Errorf("wait %d: %v, %+v", i, err, result)
			}
		})
	}
	defer pending.Wait()
	// A wait's first progress shows that it is pending.
	waiting := map[any]bool{}
	harness.Eventually(t, "progress from every wait", func() bool {
		for len(agent.progress) > 0 {
			p := <-agent.progress
			waiting[p.ProgressToken] = true
			if p.Message != "docs stopped" || p.Progress < 1 {
				t.Errorf("progress is %+v", p)
			}
		}
		return len(waiting) == waits
	})
	agent.ok("status", `{}`)
	agent.ok("start", `{"selectors":["docs"]}`)
}

const mcpSlowAction = `    actions:
      slow:
        command: echo > began; until test -e go; do sleep 0.1; done; echo done
`

func TestMCPCancellingEndsOnlyTheRequest(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack+mcpSlowAction)
	shop.OK("up", "-d", "db")
	w := newWire(t, &shop.Runner)

	// Whether or not the wait has got going, the cancellation finds it.
	w.begin(1, "wait", `{"selectors":["db"],"condition":"stopped","timeout":"1h"}`)
	w.cancel(1)
	w.receive().want("id", "1").mentions("result.structuredContent.error.code", "cancelled")

	w.send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait","_meta":{"progressToken":7},"arguments":{"selectors":["db"],"condition":"stopped"}}}`)
	w.receive().want("method", "notifications/progress", "params.progressToken", "7", "params.message", "db ready")
	w.cancel(2)
	w.receive().want("result.structuredContent.error.code", "wait_cancelled", "result.structuredContent.error.details.services.0.state.phase", "ready")

	w.begin(3, "action_run", `{"action":"docs/slow"}`)
	harness.Eventually(t, "the action to begin", func() bool { return shop.Read("began") != "" })
	w.cancel(3)
	w.receive().want("result.structuredContent.data", `{"action":"docs/slow","continues":true}`)

	w.begin(4, "wait", `{"selectors":["db"],"condition":"stopped","timeout":"1h"}`)
	w.hangUp()[0].want("id", "4").mentions("result.structuredContent.error.code", "cancelled")

	agent := newAgent(t, &shop.Runner)
	agent.ok("action_result", `{"action":"docs/slow"}`).want("data.status", "running", "data.exit_code", "null")
	shop.Write("go", "")
	harness.Eventually(t, "the action to succeed", func() bool {
		return agent.ok("action_result", `{"action":"docs/slow"}`).text("data.status") == "succeeded"
	})
}

func TestMCPReadOnlyOffersNothingThatChanges(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack)
	names := func(agent *mcpAgent, readOnly bool) (all []string) {
		for tool, err := range agent.Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			if tool.Annotations.ReadOnlyHint == readOnly {
				all = append(all, tool.Name)
			}
		}
		return all
	}
	full, reader := newAgent(t, &shop.Runner), newAgent(t, &shop.Runner, "--read-only")
	mutating := strings.Fields("action_cancel action_run check down exec logs_clear project_add reload restart run run_delete service_create service_delete service_update start stop up")
	if got := names(full, false); !slices.Equal(got, mutating) {
		t.Errorf("the tools that change things are %v", got)
	}
	// There, check takes no command.
	if got := names(reader, true); !slices.Equal(got, slices.Sorted(slices.Values(append(names(full, true), "check")))) || names(reader, false) != nil {
		t.Errorf("--read-only offers %v and %v", got, names(reader, false))
	}
	if _, err := reader.CallTool(t.Context(), &sdk.CallToolParams{Name: "up", Arguments: json.RawMessage(`{"confirm":true}`)}); err == nil {
		t.Error("a read-only server took up")
	}
	reader.fails("runtime_not_found", "status", `{}`).mentions("error.hint", "read-only")
	reader.resource("kranz://capabilities").mentions("data.unavailable", `"restart"`)
}

func TestMCPResources(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	shop := mcpProject(t, env, mcpStack+mcpSlowAction)
	shop.OK("up", "-d", "db")
	inside, outside := newAgent(t, &shop.Runner), newAgent(t, &env.Runner)
	for name, want := range map[string][]string{
		"session":  {"data.identity.name", shop.Name, "data.generation", "1", "data.last_reload_error", ""},
		"config":   {"data.effective.services.api.env.API_TOKEN", "[redacted]", "data.provenance.config_paths.0", shop.Path("kranz.yaml"), "data.diagnostics", "[]"},
		"services": {"data.*.name", `["db","api","web","docs"]`},
		"actions":  {"data.*.id", `["docs/slow"]`},
		"tags":     {"data", `{"backend":["db","api"]}`},
		"runs":     {"data.runs.*.target.name", `["db"]`},
		"graph":    {"data.edges.*.from", `["db","api","docs"]`},
	} {
		inside.resource("kranz://"+name).want(want...).want("session.name", shop.Name)
		outside.resource("kranz://runtimes/" + shop.Name + "/" + name).want(want...)
		outside.resource("kranz://"+name).want("error.code", "runtime_required")
	}
	outside.resource("kranz://runtimes").want("session", "null").mentions("data.runtimes.*.name", shop.Name)
	outside.resource("kranz://capabilities").want("data.transport", "stdio", "data.tools.#", "35", "data.resources.#", "10", "data.addressing", "per_call")
	outside.resource("kranz://schema").want("data.title", "kranz.yaml").mentions("data.definitions.service", "depends_on")
	templates, err := outside.ListResourceTemplates(t.Context(), nil)
	if err != nil || len(templates.ResourceTemplates) != 7 {
		t.Errorf("the templates are %+v, %v", templates, err)
	}
}

func TestMCPExample(t *testing.T) {
	t.Parallel()
	demo, err := filepath.Abs("../examples/mcp/demo")
	if err != nil {
		t.Fatal(err)
	}
	result := harness.New(t).Exec(demo)
	ids := regexp.MustCompile(`runtime id: (\S+)`).FindAllStringSubmatch(result.Stdout, -1)
	if result.Code != 0 || len(ids) != 2 || ids[0][1] != ids[1][1] ||
		strings.Count(result.Stdout, "run 1 succeeded, stdout ['1']") != 2 || !strings.Contains(result.Stdout, "executions: 1") {
		t.Error(result)
	}
}
