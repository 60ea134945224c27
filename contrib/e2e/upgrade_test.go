package e2e_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

const handedOver = "was started by another build of kranz"

// upByAnotherBuild starts the stack with a binary that differs from the one under test in the padding of its ELF header.
func (s *stack) upByAnotherBuild(options ...string) {
	s.t.Helper()
	image, err := os.ReadFile(harness.Binary())
	mustDo(s.t, err)
	// Runtimes of one build share their copy, which some tests replace, so each test has a build of its own.
	copy(image[9:16], harness.Unique(""))
	mustDo(s.t, os.WriteFile(s.Path("image"), image, 0o600))
	// A copy that this process has had open for writing could still be so in another test's child.
	result := s.Exec("sh", append([]string{"-c", `install -m 700 image earlier && ./earlier up -d "$@" && rm image earlier`, "sh"}, options...)...)
	wantEqual(s.t, result.String(), result.Code, 0)
}

func (s *stack) runtimeDir() string {
	return filepath.Join(s.env.Manager().RuntimeDir, "kranz", "runtimes", s.Name)
}

func TestARuntimeOutlivesAnUpgrade(t *testing.T) {
	s := newStack(t, `services:
  app:
    command: echo run $KRANZ_RUN; exec sleep 600
    ready_log_line: run
    shutdown: {command: "echo bye >> bye; kill $MAINPID"}
`)
	s.upByAnotherBuild()

	status := s.Run("status")
	wantText(t, status.Stdout, "app", "ready")
	wantText(t, status.Stderr, handedOver, "`kranz down` and `kranz up -d`")
	wantEqual(t, "the lines of the notice", strings.Count(status.Stderr, "\n"), 1)
	var services struct{ Services []serviceJSON }
	wantText(t, strings.Join(s.JSON(&services, "status"), "\n"), handedOver)
	wantEqual(t, "the exit code of a failure", s.Fail(4, "status", "nope").Code, "selector_not_found")

	s.OK("restart", "app")
	wantLines(t, s.stdout("app"), "run 1", "run 2")
	wantEqual(t, "what shutdown.command wrote", s.Read("bye"), "bye\n")

	agent := newAgent(t, &s.Runner)
	wantText(t, agent.confirm("restart", `{"selectors":["app"],"wait":"1m"}`).source, handedOver)
	wantText(t, agent.ok("logs", `{}`).source, "run 3", handedOver)
	wantText(t, agent.resource("kranz://session").source, s.Name, handedOver)
	wantText(t, agent.fails("selector_not_found", "status", `{"selectors":["nope"]}`).source, handedOver)

	// A listing reads the header alone.
	config, err := os.ReadFile(filepath.Join(s.runtimeDir(), "config.json"))
	mustDo(t, err)
	mustDo(t, os.WriteFile(filepath.Join(s.runtimeDir(), "config.json"), []byte("another layout"), 0o600))
	var runtimes []struct {
		Name       string
		Running    int
		OtherBuild bool `json:"other_build"`
	}
	s.JSON(&runtimes, "ps", "-p", s.Name)
	if len(runtimes) != 1 || runtimes[0].Running != 1 || !runtimes[0].OtherBuild {
		t.Fatalf("ps says %+v", runtimes)
	}
	mustDo(t, os.WriteFile(filepath.Join(s.runtimeDir(), "config.json"), config, 0o600))

	wantText(t, s.Run("down").Stderr, handedOver)
	if up := s.Run("up", "-d"); up.Code != 0 || strings.Contains(up.Stderr, handedOver) {
		t.Fatal(up)
	}
	wantEqual(t, "the run", s.service("app").Run, 4)
	if reply := agent.ok("status", `{}`); reply.has("warnings") {
		t.Fatal(reply.source)
	}
}

func TestAnotherBuildsRuntimeCanBeClearedWithoutItsCopy(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	s.upByAnotherBuild()
	mustDo(t, os.Remove(filepath.Join(s.runtimeDir(), "kranz")))
	wantText(t, s.Fail(6, "status").Hint, "down --force")
	s.OK("down", "--force")
	s.wantNothingLeft()
}

func TestEnableIsNotHandedToAnotherBuild(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	s.Write("patch.yaml", "services: {app: {env: {WORD: patched}}}")
	name := s.env.Name("chosen")
	s.upByAnotherBuild("-p", name, "--override", "patch.yaml")
	if s.env.Embedded {
		refused := s.Run("enable", "app")
		wantText(t, refused.Stderr, "nothing starts that at boot")
		wantEqual(t, "whether enable was handed over", strings.Contains(refused.Stderr, handedOver), false)
		return
	}
	t.Cleanup(func() { s.Run("disable") })

	var unit struct{ Path string }
	warnings := s.JSON(&unit, "enable", "app")
	wantEqual(t, "whether enable was handed over", strings.Contains(strings.Join(warnings, ""), handedOver), false)
	text, err := os.ReadFile(unit.Path)
	mustDo(t, err)
	wantText(t, string(text), "--project="+name, "--override="+s.Path("patch.yaml"))
	if !strings.Contains(string(text), harness.Binary()) {
		compared := s.Exec("cmp", harness.Binary(), filepath.Join(filepath.Dir(unit.Path), "kranz"))
		wantEqual(t, compared.String(), compared.Code, 0)
	}
	wantText(t, s.OK("enable", "-p", name, "-f", "kranz.yaml", "app"), "already enabled")

	t.Log("it refuses what contradicts the runtime, and a state that does not know it")
	wantText(t, s.Run("enable", "-p", s.Name).Stderr, "already runs as "+name)
	wantText(t, s.Run("enable", "--override", "kranz.yaml").Stderr, "other files")
	wantText(t, s.With("XDG_STATE_HOME="+s.Path("elsewhere")).Fail(6, "enable").Hint, "`kranz down` and `kranz up -d`")

	disabled := s.Run("disable")
	wantText(t, disabled.Stdout, "Removed")
	wantEqual(t, "what disable adds", disabled.Stderr, "")
}

func TestAnotherBuildCompletesItsNames(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600, actions: {sweep: {command: 'true'}}}}")
	s.upByAnotherBuild()
	s.Write("kranz.yaml", "services: [")
	wantLines(t, completions(&s.Runner, "restart", ""), "app")
	wantLines(t, completions(&s.Runner, "actions", "run", ""), "app/sweep")
	wantEqual(t, "whether there is a notice", strings.Contains(s.Run("__complete", "restart", "").Stderr, handedOver), false)
}

func TestAnotherBuildIsGivenItsRuntimesNameAndNotAPath(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	s.upByAnotherBuild()
	// The copy is this build's twin and would take a path, so a script notes what it is asked.
	s.Write("spy", `#!/bin/sh
[ "$1" = mcp ] || exec "$0.real" "$@"
read -r request
echo "$request" >>`+s.Path("asked")+`
{ echo "$request"; cat; } | "$0.real" "$@"
`)
	program := filepath.Join(s.runtimeDir(), "kranz")
	installed := s.Exec("sh", "-c", `mv "$0" "$0.real" && install -m 700 spy "$0"`, program)
	wantEqual(t, installed.String(), installed.Code, 0)
	defer func() { mustDo(t, os.Rename(program+".real", program)) }()

	agent := newAgent(t, &s.env.Runner)
	wantText(t, agent.ok("status", `{"runtime":%q,"selectors":["app"]}`, s.Dir).source, "ready", handedOver)
	wantText(t, agent.resource("kranz://runtimes/"+url.PathEscape(s.Dir)+"/session").source, s.Name, handedOver)
	wantText(t, s.Read("asked"), `{"runtime":"`+s.Name+`","selectors":["app"]}`, "kranz://runtimes/"+s.Name+"/session")
}

func TestTheTUIFollowsItsRuntimeToAnotherBuild(t *testing.T) {
	s := newStack(t, "services: {app: {command: echo run-$KRANZ_RUN; exec sleep 600}}")
	s.OK("up", "-d")
	u := openInterface(t, &s.Runner)
	u.on("run-1", "")
	s.OK("down")
	u.on("recreate", "")
	s.upByAnotherBuild()
	u.on(handedOver, "")
	u.on("run-2", "q")
	u.leaves()
}

func TestACopyOfTheWrongBuildDoesNotHandOverToItself(t *testing.T) {
	s := newStack(t, "services: {app: {command: sleep 600}}")
	s.upByAnotherBuild()
	installed := s.Exec("install", "-m", "700", harness.Binary(), filepath.Join(s.runtimeDir(), "kranz"))
	wantEqual(t, installed.String(), installed.Code, 0)
	wantText(t, s.Run("status").Stderr, "is damaged", "down --force")
	wantLines(t, completions(&s.Runner, "restart", ""), "app")
	s.OK("down", "--force")
	s.wantNothingLeft()
}
