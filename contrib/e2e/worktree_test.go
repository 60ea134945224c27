package e2e_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

const serverYAML = `
services:
  web:
    command: "@SERVE@ 127.0.0.1:$PORT $KRANZ_RUNTIME"
    ports: [auto(@PORT1@)]
`

func (s *stack) git(args ...string) {
	s.t.Helper()
	result := s.Exec("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	wantEqual(s.t, "the exit code of git: "+result.String(), result.Code, 0)
}

// newRepository is newStack in the main checkout of a repository.
func newRepository(t *testing.T, yaml string) *stack {
	s := newStack(t, yaml)
	s.git("init", "-q", "-b", "trunk")
	s.git("add", ".")
	s.git("commit", "-qm", "first")
	return s
}

// at returns the stack as it is seen from another directory.
func (s *stack) at(dir string) *stack {
	return &stack{Project: &harness.Project{Runner: *s.In(dir), Name: s.Name}, t: s.t, env: s.env}
}

func (s *stack) addWorktree(branch string) *stack {
	s.t.Helper()
	dir := filepath.Join(s.env.Dir, branch)
	s.git("worktree", "add", "-q", "-B", branch, dir)
	return s.at(dir)
}

func (s *stack) rename(name string) *stack {
	s.t.Helper()
	dir := filepath.Join(s.env.Dir, name)
	mustDo(s.t, os.Rename(s.Dir, dir))
	return s.at(dir)
}

func (s *stack) port(service string) int {
	s.t.Helper()
	var values map[string]string
	s.JSON(&values, "env")
	return number(s.t, values["KRANZ_PORT_"+strings.ToUpper(service)])
}

type runtimeJSON struct {
	Name, Directory, Branch, State string
	Gone                           bool `json:"directory_gone"`
	Addresses                      []struct {
		Service string
		Port    int
	}
}

// listed returns the zero value for a runtime that is not live.
func (s *stack) listed(name string) runtimeJSON {
	s.t.Helper()
	var all []runtimeJSON
	s.env.JSON(&all, "ps")
	if at := slices.IndexFunc(all, func(r runtimeJSON) bool { return r.Name == name }); at >= 0 {
		return all[at]
	}
	return runtimeJSON{}
}

// awaitMonitor waits until a runtime's monitor has itself noticed a move, with no help from a command.
func (s *stack) awaitMonitor(name, key, path string) {
	s.t.Helper()
	header := filepath.Join(s.env.Manager().RuntimeDir, "kranz", "runtimes", name, "runtime.json")
	harness.Eventually(s.t, "the monitor to follow", func() bool {
		data, _ := os.ReadFile(header)
		return strings.Contains(string(data), fmt.Sprintf("%q:%q", key, path))
	})
}

func TestTheMainCheckoutKeepsItsNameAndPortWhoeverStartsFirst(t *testing.T) {
	main := newRepository(t, serverYAML)
	fix := main.addWorktree("fix")
	fix.OK("up", "-d")
	main.OK("up", "-d")
	wantEqual(t, "the main checkout's answer", fetch(t, main.Port(1)), main.Name)
	wantEqual(t, "the worktree's answer", fetch(t, fix.port("web")), main.Name+"-fix")

	got := main.listed(main.Name + "-fix")
	wantEqual(t, "the listing", fmt.Sprint(got.Directory, " ", got.Branch, got.Addresses), fmt.Sprintf("%s fix[{web %d}]", fix.Dir, fix.port("web")))
	wantText(t, main.OK("ps", "-p", main.Name), "ADDRESSES", main.Expand("web:@PORT1@"), "trunk", main.Dir)

	// On a manager that others share, this would take down their runtimes.
	if main.env.Embedded {
		wantEqual(t, "the code", main.Fail(2, "down", "--all", "-p", main.Name).Code, "invalid_arguments")
		var down struct{ Runtimes []string }
		main.env.JSON(&down, "down", "--all")
		wantLines(t, down.Runtimes, main.Name, main.Name+"-fix")
		main.wantNothingLeft()
		wantText(t, main.env.OK("down", "--all"), "Nothing is running")
	}
}

func TestAPreferredPortIsTakenWheneverItIsFree(t *testing.T) {
	s := newStack(t, serverYAML)
	stranger, err := net.Listen("tcp", s.Expand("127.0.0.1:@PORT1@"))
	mustDo(t, err)
	s.OK("up", "-d")
	automatic := s.port("web")
	wantEqual(t, "the answer", fetch(t, automatic), s.Name)
	mustDo(t, stranger.Close())
	s.OK("restart", "web")
	wantEqual(t, "the port while the runtime lasts", s.port("web"), automatic)
	s.OK("down")
	s.OK("up", "-d")
	wantEqual(t, "the answer", fetch(t, s.Port(1)), s.Name)

	other := stackIn(t, s.env, "project: @NAME@\n"+s.Expand(serverYAML))
	other.OK("up", "-d")
	wantEqual(t, "the second project's answer", fetch(t, other.port("web")), other.Name)
	s.OK("down")
	other.OK("down")
	other.OK("up", "-d")
	s.OK("up", "-d")
	wantEqual(t, "the answer once the second was first", fetch(t, s.Port(1)), other.Name)
	wantEqual(t, "the first project's answer", fetch(t, s.port("web")), s.Name)
}

func TestAnOfferedPortMovesWhenAStrangerHasIt(t *testing.T) {
	s := newStack(t, strings.Replace(serverYAML, "ports: [auto(@PORT1@)]", "offered_port: auto(@PORT1@)", 1))
	wantEqual(t, "the port", s.port("web"), s.Port(1))
	stranger, err := net.Listen("tcp", s.Expand("127.0.0.1:@PORT1@"))
	mustDo(t, err)
	defer stranger.Close() //nolint:errcheck // it only listens
	wantText(t, s.Run("up", "-d").Stderr, s.Expand("web moves from port @PORT1@"))
	s.awaitLine(fmt.Sprint("listening on 127.0.0.1:", s.port("web")), "web")
}

func TestAConflictWithAnotherCheckoutSuggestsAnAutomaticPort(t *testing.T) {
	main := newRepository(t, `
services:
  web: {command: "@SERVE@ 127.0.0.1:$KRANZ_PORT_WEB $KRANZ_RUNTIME", ports: [@PORT1@]}
`)
	fix := main.addWorktree("fix")
	main.OK("up", "-d")
	advice := main.Expand("auto(@PORT1@)")
	wantText(t, fix.Fail(1, "up", "-d").Hint, advice)
	wantText(t, fix.OK("doctor"), advice)

	for _, s := range []*stack{main, fix} {
		s.replace(main.Expand("[@PORT1@]"), "["+advice+"]")
		s.OK("restart", "web")
	}
	wantEqual(t, "the main checkout's answer", fetch(t, main.Port(1)), main.Name)
	wantEqual(t, "the worktree's answer", fetch(t, fix.port("web")), main.Name+"-fix")
}

func TestARuntimeGoesDownWhenGitRemovesItsWorktree(t *testing.T) {
	main := newRepository(t, `
services:
  web: {command: sleep 600}
  db:
    supervision: detached
    stop_on_exit: true
    lifecycle: {start: {command: "true"}, stop: {command: echo $KRANZ_RUNTIME >>$HOME/stopped}}
  stubborn:
    supervision: detached
    stop_on_exit: true
    lifecycle: {start: {command: "true"}, stop: {command: ./gone-with-the-worktree}}
`)
	fix := main.addWorktree("fix")
	fix.OK("up", "-d")
	pid := fix.service("web").PID

	moved := main.at(filepath.Join(main.env.Dir, "moved"))
	main.git("worktree", "move", fix.Dir, moved.Dir)
	main.awaitMonitor(main.Name+"-fix", "directory", moved.Dir)
	wantEqual(t, "the PID after a move", moved.service("web").PID, pid)

	main.git("worktree", "remove", moved.Dir)
	harness.Eventually(t, "the service to end", func() bool { return !processAlive(pid) })
	main.wantNothingLeft()
	wantEqual(t, "what the stop command wrote", main.Exec("cat", main.env.Home+"/stopped").Stdout, main.Name+"-fix\n")
}

func TestANewWorktreeInThePlaceOfARemovedOneGetsItsOwnRuntime(t *testing.T) {
	main := newRepository(t, "services:\n  web: {command: sleep 600}\n")
	fix := main.addWorktree("fix")
	fix.OK("up", "-d")
	old := fix.service("web").PID
	main.git("worktree", "remove", fix.Dir)
	main.addWorktree("fix").OK("up", "-d")
	wantEqual(t, "whether the old service lives", processAlive(old), false)
	fix.wantPhases("web", "ready")
}

func TestAWorktreeOutlastsTheRenameOfItsRepositoryUntilItIsRemoved(t *testing.T) {
	main := newRepository(t, "services:\n  web: {command: sleep 600}\n")
	main.git("worktree", "add", "-q", "trees/fix")
	fix := main.at(main.Path("trees/fix"))
	fix.OK("up", "-d")
	pid := fix.service("web").PID
	main = main.rename("renamed")
	fix = main.at(main.Path("trees/fix"))
	main.awaitMonitor(main.Name+"-fix", "directory", fix.Dir)
	wantEqual(t, "the PID", fix.service("web").PID, pid)

	// Debian 11's git repairs a link only if the one in the other direction is whole.
	fix.Write(".git", "gitdir: "+main.Path(".git/worktrees/fix")+"\n")
	main.git("worktree", "repair", fix.Dir)
	main.awaitMonitor(main.Name+"-fix", "common_dir", main.Path(".git"))
	main.git("worktree", "remove", fix.Dir)
	main.wantNothingLeft()
}

func TestARuntimeWhoseDirectoryIsGoneIsMarkedAndPruned(t *testing.T) {
	main := newRepository(t, "services:\n  web: {command: sleep 600}\n")
	deleted := main.addWorktree("deleted")
	deleted.OK("up", "-d")
	main.OK("up", "-d")
	pid := deleted.service("web").PID
	mustDo(t, os.RemoveAll(deleted.Dir))
	wantEqual(t, "directory_gone", main.listed(main.Name+"-deleted").Gone, true)
	wantText(t, main.OK("ps"), deleted.Dir+" (gone)")

	renamed := main.rename("renamed")
	var pruned struct{ Stopped, Pruned []string }
	main.env.JSON(&pruned, "prune")
	wantLines(t, slices.Concat(pruned.Stopped, pruned.Pruned), main.Name+"-deleted", deleted.Dir)
	wantEqual(t, "whether its service lives", processAlive(pid), false)
	renamed.wantPhases("web", "ready")
}

func TestARenamedCheckoutKeepsItsRuntime(t *testing.T) {
	s := newStack(t, `
services:
  web:
    command: pwd; exec @SERVE@ 127.0.0.1:$PORT
    ports: [auto]
    availability: {restart: always, backoff: 100ms}
    healthcheck: {readiness: {type: command, command: test -e kranz.yaml, interval: 100ms}}
`)
	s.OK("up", "-d", "-f", "kranz.yaml")
	was, port, id := s.service("web"), s.port("web"), s.session().ID
	renamed := s.rename("renamed é")
	wantEqual(t, "the runtime", renamed.session(), sessionJSON{id, s.Name, renamed.Dir})
	wantEqual(t, "what up says", renamed.Run("up", "-d", "-f", "kranz.yaml"), harness.Result{Stdout: fmt.Sprintf("Nothing to start.\n  web  localhost:%d\n", was.DeclaredPorts[0])})
	wantEqual(t, "the PID", renamed.service("web").PID, was.PID)

	// Another checkout takes the old place before any command has seen the next move.
	again := renamed.rename("again")
	renamed.Write("kranz.yaml", "project: "+s.Name+"\nservices:\n  web: {command: sleep 600}\n")
	renamed.wantNoRuntime()
	wantEqual(t, "the newcomer's runs", len(renamed.runs("web")), 0)

	signalProcess(t, was.PID, syscall.SIGKILL)
	wantEqual(t, "pending_restart", again.awaitRun("web", 2).PendingRestart, false)
	again.awaitLine(again.Dir, "web")
	wantEqual(t, "the port", again.port("web"), port)
	wantText(t, again.OK("down"), "Runtime "+s.Name+" is down")
	wantEqual(t, "the runs", len(again.runs("web")), 2)
	s.wantNothingLeft()
}

func TestAStoppedCheckoutKeepsItsHistoryNameAndPortsWhenItIsMoved(t *testing.T) {
	s := projectOf(t, map[string]string{"Procfile": "web: echo hello; sleep 600\n", "extra.yaml": "services:\n  web: {offered_port: auto}\n"})
	s.Runner = *s.With("KRANZ_OVERRIDE=extra.yaml")
	s.OK("up", "-d")
	port := s.port("web")
	s.OK("down")

	copied := s.at(filepath.Join(s.env.Dir, "copy"))
	s.Exec("cp", "-a", s.Dir, copied.Dir)
	wantEqual(t, "the runs of a copy", len(copied.runs("web")), 0)

	renamed := s.rename("renamed")
	wantLines(t, renamed.stdout(), "hello")
	renamed.OK("up", "-d")
	wantEqual(t, "the name", renamed.session().Name, s.Name)
	wantEqual(t, "the port", renamed.port("web"), port)
	wantEqual(t, "the run", renamed.service("web").Run, 2)
	renamed.OK("down")
	wantEqual(t, "the checkouts", renamed.OK("ps", "--all", "--filter", "state=stopped", "--format", "{{.Directory}}"), renamed.Dir+"\n")
}

func TestAWorktreeDoesNotStartWithoutTheDotenvOfItsMainCheckout(t *testing.T) {
	main := newRepository(t, "services:\n  web: {actions: {a: {command: touch ran}}, command: touch ran; sleep 600}\n")
	main.Write(".env", "SETTING=main\n")
	fix := main.addWorktree("fix")
	advice := "this worktree has no .env, but the main checkout has " + main.Path(".env")
	wantText(t, fix.OK("doctor"), advice)
	for _, args := range [][]string{{"up", "-d"}, {"start", "web"}, {"actions", "run", "a"}, {"exec", "--", "touch", "ran"}} {
		wantText(t, fix.Run(args...).Stderr, advice[1:], "`cp "+main.Path(".env")+" "+fix.Path(".env")+"`", "`touch "+fix.Path(".env")+"`")
	}
	wantEqual(t, "whether anything ran", fix.Exec("test", "-e", "ran").Code == 0, false)
	fix.Write(".env", "")
	main.Write(".env.local", "SETTING=local\n")
	wantText(t, fix.Run("up", "-d").Stderr, "worktree has no .env.local")
	fix.Write(".env.local", "")
	fix.OK("up", "-d")

	fix.OK("down")
	mustDo(t, os.Remove(fix.Path(".env")))
	fix.replace("sleep 600}", `sleep 600, env: {A: "${SETTING:?}"}}`)
	wantText(t, fix.Run("up", "-d").Stderr, advice)
	fix.Write(".env", "SETTING=own\n")
	if result := fix.Run("doctor"); strings.Contains(result.Stdout, "no .env") {
		t.Errorf("doctor still says so: %s", result)
	}
}

func TestAWorktreeNeedsTheDotenvInAServicesDirectory(t *testing.T) {
	main := newRepository(t, "services:\n  web: {command: sleep 600, dir: api}\n")
	main.Write("api/.env", "SETTING=main\n")
	fix := main.addWorktree("fix")
	wantText(t, fix.Run("up", "-d").Stderr, "worktree has no api/.env")
	fix.Write("api/.env", "")
	fix.OK("up", "-d")
}

func TestAWorktreeStartsWithoutADotenvThatItsBranchLacks(t *testing.T) {
	main := newRepository(t, "services:\n  web: {command: sleep 600}\n")
	fix := main.addWorktree("fix")
	main.Write(".env", "SETTING=main\n")
	main.git("add", ".env")
	fix.OK("up", "-d")
}
