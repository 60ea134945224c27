package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

func TestMCPOneBareServerReachesTwoRuntimes(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	shop := mcpProject(t, env, mcpStack)
	blog := mcpProject(t, env, "services:\n  ghost: {command: exec sleep 1000}\n")
	shop.OK("up", "-d", "db")
	blog.OK("up", "-d")

	server := env.Command("mcp")
	// The third variable is there only where each test has a manager of its own.
	server.Env = slices.DeleteFunc(server.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name != "HOME" && name != "PATH" && name != dbusclient.DirVariable
	})
	agent := connectAgent(t, server, "")

	agent.ok("runtimes", `{}`).want("session", "null", "generation", "null").
		mentions("data.runtimes.*.directory", shop.Dir).mentions("data.runtimes.*.directory", blog.Dir)
	agent.fails("runtime_required", "status", `{}`).want("session", "null").mentions("error.hint", `"runtime":"`).
		mentions("error.details.candidates.*.runtime", shop.Name).mentions("error.details.candidates.*.runtime", blog.Name)
	agent.fails("runtime_not_found", "status", `{"runtime":"%sx"}`, shop.Name).
		mentions("error.hint", fmt.Sprintf("Did you mean %q", shop.Name)).mentions("error.details.candidates.*.runtime", shop.Name)
	agent.fails("selector_not_found", "logs", `{"runtime":%q,"selectors":["ghost"]}`, shop.Name).
		want("session.name", shop.Name).mentions("error.details.available_in.*.runtime", blog.Name).mentions("error.hint", `"runtime":"`)

	id := agent.ok("status", `{"runtime":%q}`, blog.Name).want("data.*.name", `["ghost"]`, "session.directory", blog.Dir, "session.pinned", "null").text("session.id")
	agent.ok("status", `{"runtime":%q}`, id).want("session.name", blog.Name)
	agent.ok("start", `{"runtime":%q,"selectors":["docs"],"wait":"1m"}`, shop.Name).want("data.services.0.state.phase", "ready")
	harness.Eventually(t, "db's output", func() bool {
		return strings.Contains(agent.ok("logs", `{"runtime":%q}`, shop.Name).text("data.events.*.text"), "db is up")
	})
	for _, p := range []*harness.Project{shop, blog} {
		parseReply(t, env.OK("clients", "--json", "-p", p.Name)).want("data.*.label", `["test"]`, "data.0.surface", "mcp")
	}

	blog.OK("down")
	down := agent.fails("runtime_not_found", "status", `{"runtime":%q}`, blog.Name)
	agent.follow(down.text("error.hint")).want("data.created", "true", "session.directory", blog.Dir)
}

func TestMCPConnectingAndReadingCreateNothing(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	shop := mcpProject(t, env, mcpStack)
	shop.Write("src/deep/file", "")
	agent := newAgent(t, shop.In(shop.Path("src/deep")))
	for _, tool := range strings.Fields("status why health changes graph metrics ports logs runs action_list reload") {
		agent.fails("runtime_not_found", tool, `{}`).mentions("error.hint", `up {"directory":"`+shop.Dir).mentions("error.details.candidates", "[")
	}
	agent.fails("runtime_not_found", "start", `{"selectors":["db"]}`)
	agent.fails("runtime_not_found", "plan", `{"operation":"start"}`)
	agent.fails("confirmation_required", "up", `{}`)
	agent.ok("runtimes", `{}`)
	agent.ok("doctor", `{}`).want("data.services_checked", "4")
	agent.ok("service_get", `{"name":"db"}`).want("session", "null", "data.file", shop.Path("kranz.yaml"))
	agent.ok("port_inspect", `{"ports":[%d]}`, shop.Port(1)).want("data.ports.0.in_use", "false")
	newAgent(t, &env.Runner).ok("doctor", `{}`).want("data.services_checked", "0")

	if kept, err := os.ReadDir(env.StateHome); err != nil || len(kept) > 0 {
		t.Errorf("the state directory holds %v, %v", kept, err)
	}
	if env.Embedded && env.ManagerRunning() || strings.Contains(env.OK("ps"), shop.Name) {
		t.Error("reading started something")
	}
}

func TestMCPWhatAnAgentStartedOutlivesIt(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	shop := mcpProject(t, env, mcpStack)
	first := newAgent(t, env.With("KRANZ_MCP_CLIENT=codex"))
	first.fails("invalid_arguments", "up", `{"directory":"shop","confirm":true}`)
	first.ok("up", `{"directory":%q,"confirm":true}`, shop.Dir).
		want("data.created", "true", "data.runtime", shop.Name, "data.services_started", "0", "session.created_by", "mcp")
	pids := first.ok("start", `{"runtime":%q,"selectors":["api"],"wait":"1m"}`, shop.Name).want("data.plan.targets", `["db","api"]`).text("data.services.*.state.pid")
	if clients := shop.OK("clients"); !strings.Contains(clients, "MCP: codex") {
		t.Errorf("the clients are:\n%s", clients)
	}

	second := newAgent(t, &shop.Runner)
	second.ok("up", `{"confirm":true}`).want("data.created", "false")
	second.fails("not_owned", "down", `{"runtime":%q}`, shop.Name)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	second.fails("not_owned", "down", `{"runtime":%q,"confirm":true}`, shop.Name)
	second.ok("status", `{"selectors":["backend"]}`).want("data.*.state.pid", pids, "data.*.state.phase", `["ready","ready"]`)
	second.ok("runs", `{"targets":["api"]}`).want("data.runs.0.surface", "mcp", "data.runs.0.client_label", "codex")

	shop.OK("down")
	id := second.ok("up", `{"confirm":true}`).want("data.created", "true").text("data.id")
	second.ok("start", `{"selectors":["db"]}`)
	second.fails("confirmation_required", "down", `{"runtime":%q}`, id)
	second.ok("down", `{"runtime":%q,"confirm":true}`, id).want("data.stopped", shop.Name, "data.id", id)
	second.fails("runtime_not_found", "status", `{}`)
}

func TestMCPAPinnedServerReachesNoOtherRuntime(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	shop, blog := mcpProject(t, env, mcpStack), mcpProject(t, env, mcpStack)
	blog.OK("up", "-d", "db")
	byDirectory := newAgent(t, &blog.Runner, "-C", shop.Dir)
	byDirectory.fails("runtime_not_found", "status", `{}`).want("error.details.candidates", "[]")
	byDirectory.fails("runtime_not_found", "status", `{"runtime":%q}`, shop.Name)
	byDirectory.ok("up", `{"confirm":true}`).want("session.directory", shop.Dir, "session.pinned", "true")

	byName := newAgent(t, &env.Runner, "-p", shop.Name)
	for _, agent := range []*mcpAgent{byDirectory, byName, newAgent(t, &env.Runner, "-f", shop.Path("kranz.yaml"))} {
		id := agent.ok("status", `{}`).want("session.name", shop.Name, "session.pinned", "true").text("session.id")
		agent.ok("status", `{"runtime":%q}`, id)
		agent.ok("up", `{"directory":%q,"confirm":true}`, shop.Dir).want("data.created", "false")
		agent.fails("runtime_pinned", "status", `{"runtime":%q}`, blog.Name).mentions("error.hint", "Leave out runtime")
		agent.ok("runtimes", `{}`).want("data.runtimes.#", "1", "data.runtimes.0.name", shop.Name)
		agent.fails("runtime_pinned", "run", `{"name":"x","command":"true","dir":%q}`, blog.Dir)
		agent.fails("runtime_pinned", "down", `{"runtime":%q,"confirm":true}`, blog.Name)
		agent.fails("runtime_pinned", "up", `{"directory":%q,"confirm":true}`, blog.Dir)
		agent.fails("runtime_pinned", "service_create", `{"directory":%q,"name":"x","definition":{"command":"true"}}`, blog.Dir)
	}

	byID := newAgent(t, &env.Runner, "-p", byName.ok("status", `{}`).text("session.id"))
	shop.OK("down")
	byID.ok("up", `{"confirm":true}`).want("data.runtime", shop.Name, "session.directory", shop.Dir)

	// Another checkout takes the name while the pinned one is down.
	shop.OK("down")
	blog.OK("down")
	blog.OK("-p", shop.Name, "up", "-d", "db")
	byDirectory.fails("runtime_pinned", "status", `{"runtime":%q}`, shop.Name)
	byName.fails("runtime_pinned", "status", `{}`)
	newAgent(t, &env.Runner, "-C", shop.Dir, "-p", shop.Name).fails("runtime_pinned", "status", `{"runtime":%q}`, shop.Name)
}
