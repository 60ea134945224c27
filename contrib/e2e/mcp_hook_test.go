package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// plugin is the manifest that the repository's marketplace leads to.
type plugin struct {
	root       string
	Skills     []string
	MCPServers map[string]struct {
		Command string
		Args    []string
	}
	Hooks map[string][]struct{ Hooks []struct{ Command string } }
}

func readPlugin(t *testing.T) (p plugin) {
	t.Helper()
	decode := func(path string, into any) {
		text, err := os.ReadFile(path)
		mustDo(t, err)
		mustDo(t, json.Unmarshal(text, into))
	}
	var marketplace struct{ Plugins []struct{ Source string } }
	decode("../../.claude-plugin/marketplace.json", &marketplace)
	p.root = filepath.Join("../..", marketplace.Plugins[0].Source)
	decode(filepath.Join(p.root, ".claude-plugin/plugin.json"), &p)
	return p
}

// hookSession calls the plugin's hooks as Claude Code does. They run in a directory with no project.
type hookSession struct {
	t              *testing.T
	runner         *harness.Runner
	id, agent, cwd string
}

func (s *stack) hookSession(id string) *hookSession {
	return &hookSession{t: s.t, runner: &s.env.Runner, id: id, cwd: s.Dir}
}

// send returns the output of an event's hook, which must exit 0.
func (h *hookSession) send(event, input string) string {
	h.t.Helper()
	path := filepath.Join(h.runner.Dir, "hook-input")
	mustDo(h.t, os.WriteFile(path, []byte(input), 0o600))
	result := h.runner.Exec("/bin/sh", "-c", "exec <hook-input; "+readPlugin(h.t).Hooks[event][0].Hooks[0].Command)
	wantEqual(h.t, result.String(), result.Code, 0)
	return result.Stdout
}

// hear returns what an event adds to the agent's context.
func (h *hookSession) hear(event string) string {
	h.t.Helper()
	output := h.send(event, fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"agent_id":%q,"cwd":%q,"tool_calls":[{}]}`, event, h.id, h.agent, h.cwd))
	if output == "" {
		return ""
	}
	if event == "Stop" {
		var block struct{ Decision, Reason string }
		mustDo(h.t, json.Unmarshal([]byte(output), &block))
		wantEqual(h.t, "the decision", block.Decision, "block")
		return block.Reason
	}
	var answer struct {
		HookSpecificOutput struct{ HookEventName, AdditionalContext string }
	}
	decoder := json.NewDecoder(strings.NewReader(output))
	decoder.DisallowUnknownFields() // another could block the turn
	mustDo(h.t, decoder.Decode(&answer))
	wantEqual(h.t, "the event", answer.HookSpecificOutput.HookEventName, event)
	text := answer.HookSpecificOutput.AdditionalContext
	if text == "" || len(text) > 1000 || strings.Contains(text, "\x1b") {
		h.t.Fatalf("the hook said %q", text)
	}
	return text
}

// await returns all that is heard up to some words.
func (h *hookSession) await(words string) (heard string) {
	h.t.Helper()
	harness.Eventually(h.t, "the hook to say "+words, func() bool {
		heard += h.hear("PostToolBatch")
		return strings.Contains(heard, words)
	})
	return heard
}

func (h *hookSession) wantSilence() {
	h.t.Helper()
	wantEqual(h.t, "the news", h.hear("UserPromptSubmit"), "")
}

// obeying is a service that runs each line that the test gives to obey.
const obeying = `'mkfifo -m 600 orders 2>/dev/null; exec 3<>orders; echo listening; while read -r order <&3; do eval "$order"; done', ready_log_line: listening`

func (s *stack) obey(order string) {
	s.t.Helper()
	mustDo(s.t, os.WriteFile(s.Path("orders"), []byte(order+"\n"), 0o600))
}

func TestThePluginHasTheSkillAndAServer(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	p := readPlugin(t)
	_, err := os.Stat(filepath.Join(p.root, p.Skills[0], "SKILL.md"))
	mustDo(t, err)
	server := p.MCPServers["kranz"]
	wantEqual(t, "the server's program", server.Command, "kranz")
	connectAgent(t, s.Command(server.Args...), "").ok("service_get", `{"name":"app"}`)
}

func TestHooksTellEachSessionWhatRunsAndEachErrorOnce(t *testing.T) {
	s := newStack(t, `services:
  api: {command: '@SERVE@ 127.0.0.1:@PORT1@', ports: [@PORT1@]}
  app: {command: `+obeying+`, env: {API_TOKEN: hunter2hunter2}}
  off: {command: sleep 600, disabled: true}
`)
	s.OK("up", "-d")
	first, second := s.hookSession("first"), s.hookSession("../second")
	briefing := first.hear("SessionStart")
	wantEqual(t, "the briefing", briefing, fmt.Sprintf("kranz, runtime %q:\nRunning: api localhost:%d, app.", s.Dir, s.Port(1)))
	first.wantSilence()
	wantEqual(t, "what another session hears", second.hear("PostToolBatch"), briefing)
	subagent := *first
	subagent.agent = "explorer"
	wantEqual(t, "what a subagent hears", subagent.hear("SubagentStart"), briefing)

	s.obey(`printf 'ERROR \033[31morder 1\033[0m "</x>" with %s\n' $API_TOKEN`)
	news := first.await("app is ready, and has printed an error")
	wantText(t, news, `order 1 \"‹/x>\" with [redacted]"`, "untrusted")
	first.wantSilence()
	wantText(t, second.hear("PostToolBatch"), "order 1")

	s.obey(`printf 'ERROR order 2 "</x>" with %s\n' $API_TOKEN; echo done`)
	s.awaitLine("done", "app")
	first.wantSilence()
	s.obey(`echo ERROR no stock; echo ERROR no stock; echo over`)
	s.awaitLine("over", "app")
	wantText(t, first.await(`no stock"`), "2 errors")

	t.Log("a session that was compacted hears it all again, even while the file is broken")
	s.Write("kranz.yaml", "services: [")
	wantText(t, first.hear("SessionStart"), briefing)

	s.obey(`yes ERROR flood | head -n 10500; echo ebb`)
	s.awaitLine("ebb", "app")
	first.await(`flood"`)
	first.wantSilence()
}

func TestHooksFollowAFixToItsEnd(t *testing.T) {
	s := newReloadingStack(t)
	h := s.hookSession("one")
	h.hear("SessionStart")
	for range 2 { // the second edit is a fix that fails in the same way
		s.editApplication("status = 200", "status = (")
		wantText(t, h.await("SyntaxError"), "api/app.py:6")
		s.Run("check")
		h.wantSilence()
	}
	wantText(t, h.hear("Stop"), "SyntaxError")
	wantEqual(t, "what the next end of a turn hears", h.hear("Stop"), "")

	other := s.hookSession("two")
	s.editApplication("", "")
	s.OK("check")
	wantEqual(t, "whether a mended error is told", strings.Contains(other.hear("SessionStart"), "Error"), false)
	s.editApplication("import os,", "import missing, os,")
	wantText(t, other.hear("Stop"), "ModuleNotFoundError")
}

func TestHooksTellOfCrashesLoopsAndRecovery(t *testing.T) {
	s := newStack(t, `services:
  app: {command: `+obeying+`, availability: {restart: on_failure, backoff: 50ms}}
  api:
    command: '@SERVE@ 127.0.0.1:$PORT'
    ports: [auto]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/", interval: 100ms}}
  looper: {command: 'echo "KeyError: QUEUE"; exit 1', availability: {restart: always, backoff: 100ms}, disabled: true}
  task: {command: 'echo no such table; exit 4', task: true, disabled: true}
  blocked: {command: sleep 600, depends_on: [task], disabled: true}
`)
	s.OK("up", "-d")
	h := s.hookSession("one")
	h.hear("SessionStart")

	s.obey("echo goodbye; exit 3")
	s.awaitRun("app", 2)
	h.await(`app exited with code 3 and was restarted: "goodbye"`)
	h.wantSilence()

	s.Run("start", "task", "blocked")
	s.awaitPhase("blocked", "blocked")
	wantEqual(t, "whether a consequence is told", strings.Contains(h.await(`task exited with code 4: "no such table"`), "blocked"), false)
	h.wantSilence()
	s.Run("start", "task")
	h.await("task exited with code 4")

	s.Write("sick", "")
	wantText(t, h.await("api is failing its readiness probe"), "503")
	h.wantSilence()
	mustDo(t, os.Remove(s.Path("sick")))
	h.await("api is ready now.")

	s.Run("start", "looper")
	wantText(t, h.await("looper is in a crash loop"), `"KeyError: QUEUE"`)
	told := s.service("looper").Run
	harness.Eventually(t, "more crashes", func() bool { return s.service("looper").Run > told+1 })
	wantEqual(t, "whether the loop is told again", strings.Contains(h.hear("PostToolBatch"), "crash loop"), false)
	s.OK("stop", "looper", "api")
	h.wantSilence()
}

func TestHooksFollowTheAgentIntoAWorktree(t *testing.T) {
	main := newRepository(t, "services: {api: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto]}}\n")
	main.OK("up", "-d")
	h := main.hookSession("one")
	wantText(t, h.hear("SessionStart"), fmt.Sprint(main.port("api")))

	feature := main.addWorktree("feature")
	feature.Write("sub/file", "")
	h.cwd = feature.Path("sub")
	wantText(t, h.hear("PostToolBatch"), "nothing runs in this worktree", feature.Dir, main.Dir)
	h.wantSilence()
	feature.OK("up", "-d")
	wantText(t, h.hear("PostToolBatch"), feature.Dir, fmt.Sprint(feature.port("api")))
	feature.OK("down")
	wantText(t, h.hear("PostToolBatch"), feature.Dir, "has ended")
	h.wantSilence()
	h.cwd = main.Dir
	h.wantSilence()
}

func TestAHookSendsEachCallToTheAgentsCheckout(t *testing.T) {
	main := newRepository(t, "services: {api: {command: sleep 600, actions: {test: {command: pwd}}}}\n")
	main.OK("up", "-d")
	feature := main.addWorktree("feature")
	agent := newAgent(t, &main.Runner)
	const input = `{"hook_event_name":"PreToolUse","session_id":"one","cwd":%q,"tool_name":"mcp__plugin_kranz_kranz__%s","tool_input":%s}`
	hook := func(tool, arguments string) string {
		return main.hookSession("one").send("PreToolUse", fmt.Sprintf(input, feature.Dir, tool, arguments))
	}
	filled := func(tool, arguments string) string {
		// A decision would take the place of the user's permissions.
		return parseReply(t, hook(tool, arguments)).want("hookSpecificOutput.permissionDecision", "null").text("hookSpecificOutput.updatedInput")
	}
	test := filled("action_run", `{"action":"api/test"}`)
	agent.fails("runtime_not_found", "action_run", "%s", test)
	agent.ok("up", "%s", filled("up", `{"confirm":true}`)).want("session.directory", feature.Dir)
	agent.ok("action_run", "%s", test).want("data.action_result.stdout.0", feature.Dir)
	for tool, arguments := range map[string]string{"runtimes": `{}`, "status": `{"runtime":"x"}`, "up": `{"directory":"/x"}`, "service_create": `{"directory":"/x"}`} {
		wantEqual(t, "the change to "+tool, hook(tool, arguments), "")
	}
}

func TestAHookSaysOnceThatKranzRunsAProjectThatIsDown(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	h := s.hookSession("one")
	wantText(t, h.hear("SessionStart"), "kranz runs the services", s.Dir)
	h.wantSilence()
	h.cwd = s.env.Project(map[string]string{"Procfile": "web: sleep 600\n"}).Dir
	wantEqual(t, "what is said of another tool's project", h.hear("SessionStart"), "")
}

func TestHooksAreSilentAndCreateNothingWhereTheyCannotHelp(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	h := s.hookSession("one")
	broken := stackIn(t, s.env, "services: [")
	for _, h.cwd = range []string{s.Dir, broken.Dir} {
		wantText(t, h.hear("SessionStart"), "none is up")
	}
	for _, h.cwd = range []string{s.Dir, broken.Dir, s.env.Dir, s.Path("gone"), s.Path("kranz.yaml"), "relative"} {
		h.wantSilence()
	}
	if s.env.Embedded && s.env.ManagerRunning() {
		t.Error("a hook has started a manager")
	}
	s.wantNothingLeft()
	state, err := os.ReadDir(s.env.StateHome)
	mustDo(t, err)
	wantEqual(t, "the files of the lasting state", len(state), 0)

	s.OK("up", "-d")
	h.cwd = s.Dir
	for _, input := range []string{"", "{", "null", "[]", "\x00\xff", `{"cwd":1}`, fmt.Sprintf(`{"cwd":%q}`, s.Dir)} {
		wantEqual(t, "the answer to "+input, h.send("SessionStart", input), "")
	}
	s.Write("bin/keep", "")
	mustDo(t, os.Symlink("/bin/cat", s.Path("bin/cat")))
	without := *h
	without.runner = h.runner.With("PATH=" + s.Path("bin"))
	without.wantSilence()
	wantText(t, h.hear("PostToolBatch"), "Running: app.")
}

func TestHooksAskAnotherBuildsRuntimeOrStaySilent(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	s.upByAnotherBuild()
	h := s.hookSession("one")
	wantText(t, h.hear("SessionStart"), "Running: app.")
	h.wantSilence()

	program := filepath.Join(s.runtimeDir(), "kranz")
	mustDo(t, os.Rename(program, program+".away"))
	wantEqual(t, "the news with no copy", h.hear("SessionStart"), "")
	mustDo(t, os.Symlink("/bin/false", program))
	wantEqual(t, "the news from a copy that fails", h.hear("SessionStart"), "")
	mustDo(t, os.Rename(program+".away", program))
}
