package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

const handedOver = "was started by another build of kranz"

// upByAnotherBuild starts the stack with a binary that differs from the one under test in the padding of its ELF header.
func (s *stack) upByAnotherBuild() {
	s.t.Helper()
	image, err := os.ReadFile(harness.Binary())
	mustDo(s.t, err)
	image[15] = 1
	mustDo(s.t, os.WriteFile(s.Path("image"), image, 0o600))
	// A copy that this process has had open for writing could still be so in another test's child.
	result := s.Exec("sh", "-c", "install -m 700 image earlier && ./earlier up -d && rm image earlier")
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
