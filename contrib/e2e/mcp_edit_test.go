package e2e_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kranz/contrib/harness"
)

const mcpHandwritten = `
# The stack.   Keep it tidy!
services:
    db:   # odd spacing
        command: "exec sleep 1000"
        env: &shared {DB_PASSWORD: 'hunter2hunter2'}

    api: {command: exec sleep 1000, depends_on: [ db ], env: *shared}

# The end.
`

func TestMCPStartsAServiceThatWasAddedByHand(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack)
	shop.OK("up", "-d", "db")
	agent := newAgent(t, &shop.Runner)
	good := shop.Read("kranz.yaml") + "  mail:\n    command: exec sleep 1000\n"

	shop.Write("kranz.yaml", good+"    depends_on: [nope]\n")
	agent.fails("invalid_config", "reload", `{}`).want("generation", "1").mentions("error.message", "nope")
	shop.Write("kranz.yaml", good)
	agent.ok("reload", `{}`).want("data.added", `["mail"]`, "data.generation", "2", "generation", "2")
	agent.ok("start", `{"selectors":["mail"],"wait":"1m"}`).want("data.services.0.state.phase", "ready")
	agent.ok("changes", `{"since_generation":2,"detail":true}`).want("data.changes.0.kind", "config_reload")
	agent.ok("status", `{"selectors":["db"]}`).want("data.0.state.run", "1", "data.0.state.phase", "ready")
}

func TestMCPEditsLeaveEveryOtherByteAlone(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpHandwritten)
	original := shop.Read("kranz.yaml")
	shop.OK("up", "-d", "db")
	agent := newAgent(t, &shop.Runner)

	agent.fails("service_exists", "service_create", `{"name":"db","definition":{"command":"true"}}`).mentions("error.hint", "service_update")
	agent.fails("invalid_config", "service_create", `{"name":"mail","definition":{"comand":"true"}}`).
		want("error.details.faults.0.line", "null").mentions("error.hint", `Nothing was written. Did you mean "command"?`)
	agent.fails("invalid_config", "service_delete", `{"name":"db","confirm":true}`).mentions("error.message", "api")
	agent.ok("service_create", `{"name":"mail","definition":{"command":"exec sleep 1000","env":{"SMTP_PASSWORD":"swordfish99"}}}`).want("generation", "2")
	before, after, _ := strings.Cut(original, "\n# The end.")
	if now := shop.Read("kranz.yaml"); !strings.HasPrefix(now, before) || !strings.HasSuffix(now, "\n# The end."+after) {
		t.Fatalf("the file is now:\n%s", now)
	}
	agent.ok("status", `{"selectors":["mail"]}`).want("data.0.state.phase", "stopped")
	agent.ok("start", `{"selectors":["mail"],"wait":"1m"}`)

	revision := agent.ok("service_get", `{"name":"mail"}`).want("data.definition.env.SMTP_PASSWORD", "[redacted]").text("data.revision")
	const update = `{"name":"mail","revision":%q,"definition":{"command":"exec sleep 2000","env":{"SMTP_PASSWORD":"[redacted]"}}}`
	agent.ok("service_update", update, revision)
	agent.fails("config_changed", "service_update", update, revision).mentions("error.hint", "service_get")
	if now := shop.Read("kranz.yaml"); !strings.Contains(now, "swordfish99") || !strings.Contains(now, "sleep 2000") {
		t.Fatalf("the file is now:\n%s", now)
	}
	agent.ok("status", `{"selectors":["mail"]}`).want("data.0.reload_state", "pending_restart")

	agent.fails("confirmation_required", "service_delete", `{"name":"mail"}`)
	agent.ok("service_delete", `{"name":"mail","confirm":true}`).want("data.stopped", "true")
	if now := shop.Read("kranz.yaml"); now != original {
		t.Errorf("the file is now:\n%s", now)
	}
}

func TestMCPSaysWhenAPatchWinsOverAnEdit(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), `
overrides: [local.yaml]
services:
  a: {command: sleep 1}
  b: {command: sleep 1}
  own: {command: sleep 1}
protected:
  services:
    b: {env: {MODE: safe}}
`)
	shop.Write("local.yaml", "services:\n  a: {command: sleep 88}\n")
	agent := newAgent(t, &shop.Runner)
	agent.ok("service_update", `{"name":"a","definition":{"command":"sleep 2"}}`).mentions("warnings.0", "command in local.yaml")
	agent.ok("service_get", `{"name":"b"}`).mentions("warnings.0", "env.MODE in kranz.yaml")
	agent.fails("invalid_config", "service_delete", `{"name":"a","confirm":true}`).mentions("error.message", "local.yaml")
	agent.ok("service_get", `{"name":"own"}`).want("warnings", "null")
	agent.ok("service_delete", `{"name":"own","confirm":true}`)
}

func TestAnEditKeepsTheOwnerOfTheFile(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpHandwritten)
	owner := func() [2]uint32 {
		var stat syscall.Stat_t
		if err := syscall.Stat(shop.Path("kranz.yaml"), &stat); err != nil {
			t.Fatal(err)
		}
		return [2]uint32{stat.Uid, stat.Gid}
	}
	if os.Geteuid() == 0 { // as in a container with the developer's checkout mounted
		if err := os.Chown(shop.Path("kranz.yaml"), 1234, 1235); err != nil {
			t.Fatal(err)
		}
	}
	before := owner()
	shop.OK("services", "create", "mail", "--command", "true")
	wantEqual(t, "the owner", owner(), before)
}

func TestMCPHidesTheSecretThatAServiceStillRunsWith(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), `
services:
  db: {command: exec sleep 1000, env: {CONN: "password=${DB_PASSWORD}"}}
`)
	shop.Write(".env", "DB_PASSWORD=hunter2hunter2\n")
	shop.OK("up", "-d")
	shop.Write(".env", "DB_PASSWORD=swordfish99\n")
	agent := newAgent(t, &shop.Runner)
	agent.ok("reload", `{}`)
	agent.ok("status", `{"detail":true}`).want("data.0.reload_state", "pending_restart", "data.0.definition.env.CONN", "password=[redacted]")
}

func TestMCPWhatIsWrittenReadsBackAndDeleteRestoresTheFile(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpHandwritten)
	plain := shop.Read("kranz.yaml")
	agent := newAgent(t, &shop.Runner)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", ": ", " #", "'", `"`, `\`, "\n", "\t", "- ", "*x", "&y", "{", "]", "null", "true", "010", "é", "日本", "|", "%"}
	text := func() string {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	files := []string{plain, strings.ReplaceAll(plain, "\n", "\r\n"), "\ufeff" + plain, strings.TrimSuffix(plain, "\n\n# The end.\n")}
	for i := range 60 {
		original := files[i%len(files)]
		shop.Write("kranz.yaml", original)
		definition, err := json.Marshal(map[string]any{
			"command": "echo " + text(), "description": text(), "env": map[string]string{"A": text(), "B": text()}, "disabled": random.IntN(2) == 0,
		})
		if err != nil {
			t.Fatal(err)
		}
		agent.ok("service_create", `{"name":"new","definition":%s}`, definition)
		agent.ok("service_get", `{"name":"new"}`).want("data.definition", string(definition))
		agent.ok("service_delete", `{"name":"new","confirm":true}`)
		if now := shop.Read("kranz.yaml"); now != original {
			t.Fatalf("after %s the file is\n%q, not\n%q", definition, now, original)
		}
	}
}

func TestMCPConcurrentEditsAllLand(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack)
	agents := []*mcpAgent{newAgent(t, &shop.Runner), newAgent(t, &shop.Runner)}
	agents[0].ok("up", `{"confirm":true}`)
	var edits sync.WaitGroup
	for i := range 10 {
		edits.Go(func() {
			arguments := fmt.Appendf(nil, `{"name":"new-%d","definition":{"command":"true"}}`, i)
			if result, err := agents[i%2].CallTool(t.Context(), &sdk.CallToolParams{Name: "service_create", Arguments: json.RawMessage(arguments)}); err != nil || result.IsError {
				t.Errorf("edit %d: %v, %+v", i, err, result)
			}
		})
	}
	edits.Wait()
	agents[1].ok("status", `{}`).want("data.#", "14")
}

func TestMCPBeginsAProjectAndAddsAnother(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	empty, procfile := env.Project(nil), env.Project(map[string]string{"Procfile": "web: sleep 1000\n"})
	blog := mcpProject(t, env, "services:\n  ghost: {command: exec sleep 1000}\n")
	agent := newAgent(t, &empty.Runner)

	agent.fails("runtime_required", "service_create", `{"name":"api","definition":{"command":"exec sleep 1000"}}`).mentions("error.hint", "directory")
	const create = `{"name":"api","definition":{"command":"exec sleep 1000"},"directory":%q}`
	agent.fails("invalid_config", "service_create", create, procfile.Dir).mentions("error.hint", "kranz init --from")
	agent.ok("service_create", create, empty.Dir).want("data.file", empty.Path("kranz.yaml"), "warnings", "null")
	agent.ok("up", `{"confirm":true}`)
	agent.ok("project_add", `{"directory":%q}`, blog.Dir).want("data.added", `["ghost"]`)
	agent.ok("status", `{}`).want("data.*.state.phase", `["stopped","stopped"]`)
	agent.ok("start", `{"selectors":["ghost"],"wait":"1m"}`).want("session.directory", empty.Dir)

	blog.Write("site/index.html", "")
	agent.ok("service_create", create, blog.Path("site")).mentions("warnings", "a separate project inside the one in "+blog.Dir)
}

func TestMCPSaysWhichAutomaticPortANewServiceGot(t *testing.T) {
	t.Parallel()
	shop := mcpProject(t, harness.New(t), mcpStack)
	agent := newAgent(t, &shop.Runner)
	agent.ok("up", `{"confirm":true}`)
	agent.ok("service_create", `{"name":"mail","definition":{"command":"echo $PORT > port; exec sleep 1000","ports":["auto"]}}`)
	port := agent.ok("start", `{"selectors":["mail"]}`).text("data.services.0.declared_ports.0")
	harness.Eventually(t, "the service to get port "+port, func() bool { return shop.Read("port") == port+"\n" })
}
