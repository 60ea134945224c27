package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// takeRuns returns the words that the project's commands have added to the file ran since the last call.
func (s *stack) takeRuns() string {
	words := strings.Fields(s.Read("ran"))
	s.Write("ran", "")
	return strings.Join(words, " ")
}

func TestATaskRunsWhenItsInputsOrOutputsSaySo(t *testing.T) {
	s := newStack(t, `
services:
  install:
    command: echo install >> ran; test ! -e broken && mkdir -p modules
    task: true
    inputs: [lock, "patches/*.diff"]
    outputs: [modules]
  seed: {command: echo seed >> ran, task: true, inputs: [], depends_on: [install]}
  web: {command: echo web >> ran; echo up; sleep 600, ready_log_line: up, depends_on: [seed]}
  other: {command: sleep 600}
`)
	up := func(want string) string {
		t.Helper()
		out := s.OK("up", "-d")
		wantEqual(t, "what ran", s.takeRuns(), want)
		return out
	}
	s.Write("lock", "one")
	up("install seed web")
	s.Write("lock", "one")
	s.Write("patches/notes.txt", "")
	up("")

	s.Write("lock", "two")
	wantText(t, s.OK("status"), "is out of date: lock has changed")
	wantText(t, s.Run("check").Stdout, "is out of date: lock has changed", "`kranz up -d install`")
	wantText(t, up("install web"), "install: lock has changed.", "Restarted web.")
	wantEqual(t, "the run of other", s.service("other").Run, 1)
	wantEqual(t, "the answer", s.OK("why"), "Nothing is wrong.\n")

	s.OK("down")
	up("web")
	s.wantPhases("install", "completed", "seed", "completed")
	s.Write("patches/a.diff", "")
	wantText(t, up("install web"), "patches/a.diff has changed")
	s.OK("down")
	mustDo(t, os.Remove(s.Path("modules")))
	wantText(t, s.OK("status"), "its output modules is missing")
	up("install web")
	s.replace("echo seed", "echo  seed")
	up("seed web")

	s.OK("start", "install")
	wantEqual(t, "what a start ran", s.takeRuns(), "install web")
	s.OK("start", "install", "--no-deps")
	wantText(t, up("install web"), "web: install has run since it started.")

	s.Write("broken", "")
	s.Write("lock", "three")
	s.Fail(1, "up", "-d")
	s.OK("down")
	mustDo(t, os.Remove(s.Path("broken")))
	up("install install web")
}

func TestOneUpRunsAChainOfTasksAndSeesAnEditDuringARun(t *testing.T) {
	s := newStack(t, `
services:
  generate: {command: echo generate >> ran; mkdir -p gen; cp schema gen/code, task: true, inputs: [schema], outputs: [gen]}
  build: {command: echo build >> ran; cp next main, task: true, inputs: [gen, main], depends_on: [generate]}
`)
	s.Write("schema", "1")
	s.Write("main", "1")
	s.Write("next", "2")
	for _, want := range []string{"generate build", "build", ""} {
		s.OK("up", "-d")
		wantEqual(t, "what ran", s.takeRuns(), want)
	}
	s.Write("schema", "2")
	for _, want := range []string{"generate build", ""} {
		s.OK("up", "-d")
		wantEqual(t, "what ran after an edit", s.takeRuns(), want)
	}
}

func TestAnActionStartsWhatItDependsOn(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: test ! -e broken || exit 3; sleep 0.2; echo db >> ran; echo up; sleep 600, ready_log_line: up}
  other: {command: sleep 600}
action_groups:
  dev: {actions: {test: {command: echo test >> ran, depends_on: [db]}}}
`)
	s.Write("broken", "")
	wantText(t, s.Fail(1, "actions", "run", "test").Message, "db exited with code 3")
	mustDo(t, os.Remove(s.Path("broken")))
	s.OK("down")
	s.OK("actions", "run", "test")
	s.OK("actions", "run", "test")
	wantEqual(t, "what ran", s.takeRuns(), "db test test")
	s.wantPhases("db", "ready", "other", "stopped")
}

func TestWhatIsBehindATaskThatIsUpToDateIsWaitedFor(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 0.5; echo db >> ran; echo up; sleep 600, ready_log_line: up}
  migrate: {command: "true", task: true, inputs: [], depends_on: [db]}
action_groups:
  dev: {actions: {count: {command: echo count >> ran, depends_on: [migrate]}}}
`)
	s.OK("up", "-d")
	s.OK("down")
	s.takeRuns()
	s.OK("exec", "--up", "migrate", "--", "echo exec >> ran")
	wantText(t, s.Run("actions", "run", "count").Stderr, "starting db for the action; `kranz stop db` ends that")
	wantEqual(t, "what ran", s.takeRuns(), "db exec db count")
	s.OK("stop", "db")
	s.wantPhases("db", "stopped")
}

const dataYAML = `
defaults: {env: {DERIVED: $FLAG}}
services:
  db: {command: 'echo db >> ran; touch "$KRANZ_DATA/rows"; echo up $SIZE; sleep 600', ready_log_line: up}
  migrate: {command: echo migrate >> ran, task: true, depends_on: [db]}
  seed: {command: echo seed >> ran, task: true, inputs: [], depends_on: [migrate]}
  web: {command: echo web >> ran; echo up; sleep 600, ready_log_line: up, depends_on: [seed]}
`

func TestDataThatIsMadeAnewRunsItsTasksAgain(t *testing.T) {
	s := newRepository(t, dataYAML)
	up := func(want string) string {
		t.Helper()
		out := s.OK("up", "-d")
		wantEqual(t, "what ran", s.takeRuns(), want)
		return out
	}
	s.Write(".env", "FLAG=1\nSIZE=1\n")
	up("db migrate seed web")
	wantEqual(t, "the directories", s.Exec("ls", ".kranz/data").Stdout, "db\n")
	wantEqual(t, "what git sees", s.Exec("git", "status", "--porcelain").Stdout, "?? .env\n?? ran\n")
	s.Write(".env", "FLAG=2\nSIZE=1\n")
	up("web")
	s.Write(".env", "FLAG=2\nSIZE=2\n")
	wantText(t, up("db web"), "db, web: SIZE has changed.")

	s.git("clean", "-qfdx", "-e", ".env", "-e", "ran")
	wantText(t, s.OK("status"), "its data is gone", "the data of db is new")
	up("db migrate seed web")
	s.OK("stop", "db")
	mustDo(t, os.Remove(s.Path(".kranz/data/db/rows")))
	s.OK("start", "db")
	up("db migrate seed web")

	s.OK("down")
	s = s.rename("moved")
	up("db migrate web")
	wantEqual(t, "the code", s.Run("--json", "down", "-v").Code != 0, true)
	s.wantPhases("db", "ready")
	wantText(t, s.OK("down", "-v", "--confirm"), "is down", "Deleted the data of db.")
	wantEqual(t, "whether the data is left", s.Exec("test", "-e", ".kranz/data/db").Code == 0, false)
	up("db migrate seed web")
}

func TestDownDeletesNothingThroughALink(t *testing.T) {
	s := newStack(t, dataYAML)
	kept := s.Path("outside/data/db/rows")
	s.Write("outside/data/db/rows", "")
	for link, target := range map[string]string{".kranz": "outside", ".kranz/data": "outside/data", ".kranz/data/db": "outside/data/db", ".kranz/generations": "outside/data"} {
		mustDo(t, os.RemoveAll(s.Path(".kranz")))
		mustDo(t, os.MkdirAll(filepath.Dir(s.Path(link)), 0o700))
		mustDo(t, os.Symlink(s.Path(target), s.Path(link)))
		result := s.Run("down", "--volumes", "--confirm")
		wantEqual(t, "whether it refuses "+link, strings.Contains(result.Stderr, "is a symbolic link"), link == ".kranz" || link == ".kranz/data")
		_, err := os.Stat(kept)
		mustDo(t, err)
	}
}

// A change of branch brings a migration and code at once. Here the worker saves the code as it stops, so that both watches fire during the up.
func TestAWatchStartsNothingAheadOfATaskThatUpRuns(t *testing.T) {
	s := newStack(t, `
services:
  migrate: {command: 'test ! -e slow || sleep 1; echo migrated >> ran', task: true, inputs: [schema]}
  worker:
    command: echo began >> ran; trap 'test -e code || { touch code; sleep 1; }; exit' TERM; echo up; sleep 600 & wait
    ready_log_line: up
    watch: {paths: [code], debounce: 50ms}
    depends_on: [migrate]
  crashed:
    command: test -e code || exit 1; echo began >> ran; echo up; sleep 601
    ready_log_line: up
    watch: {paths: [code], debounce: 50ms}
    depends_on: [migrate]
`)
	s.Fail(1, "up", "-d")
	s.awaitPhase("worker", "ready")
	s.takeRuns()

	s.Write("slow", "")
	s.Write("schema", "new")
	s.OK("up", "-d")
	wantEqual(t, "what ran", s.takeRuns(), "migrated began began")
}

func TestARunThatBeganDuringItsTaskIsRestarted(t *testing.T) {
	s := newStack(t, `
services:
  migrate: {command: 'while test -e hold; do sleep 0.05; done', task: true, inputs: []}
  worker: {command: sleep 600, depends_on: [migrate]}
  eager: {command: sleep 601, dependency_conditions: {migrate: {condition: process_started}}}
`)
	s.Write("hold", "")
	s.OK("up", "-d", "--no-wait", "eager")
	s.awaitRun("eager", 1)
	s.OK("start", "worker", "--no-deps")
	mustDo(t, os.Remove(s.Path("hold")))
	s.awaitPhase("migrate", "completed")
	wantText(t, s.OK("up", "-d"), "worker: migrate has run since it started.", "Restarted worker.")
}
