package e2e_test

import (
	"os"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// awaitGo is shell text that is idle until the file "go" appears.
const awaitGo = "mkfifo go.$$; echo go.$$ > fifo; read line < go.$$"

func (s *stack) letGo() {
	s.t.Helper()
	fifo := s.awaitFile("fifo")
	mustDo(s.t, os.Remove(s.Path("fifo")))
	mustDo(s.t, os.WriteFile(s.Path(fifo), []byte("\n"), 0o600))
}

func TestATaskIsReadyOnlyOnceItHasEndedWell(t *testing.T) {
	s := newStack(t, `services:
  migrate: {command: 'sleep 0.6; test -e good && touch migrated', task: true}
  api: {command: 'test -e migrated && sleep 600', depends_on: [migrate]}
  implied: {command: 'cat; sleep 0.6; exit 3'}
  waiter: {command: sleep 600, dependency_conditions: {implied: {condition: process_completed}}, disabled: true}
`)
	wantEqual(t, "the failure", s.Fail(1, "start", "migrate").Message, "migrate exited with code 1")
	wantEqual(t, "the failure", s.Fail(1, "start", "implied").Message, "implied exited with code 3")
	wantEqual(t, "the run's status", s.runs("migrate")[0].Status, "failed")
	wantEqual(t, "the code", s.Fail(1, "wait", "migrate", "--for", "completed").Code, "terminal_failure")

	s.Write("good", "")
	s.OK("start", "api", "--no-wait")
	s.OK("wait", "migrate", "--for", "completed")
	s.OK("wait", "api")
	wantEqual(t, "what shows it ready", s.service("migrate").ReadyBy, "exit")
	wantEqual(t, "the run's status", s.runs("migrate")[1].Status, "succeeded")
	wantText(t, s.OK("ps", "-p", s.Name), " 1/3 ")
}

func TestAServiceThatDeclaresNothingIsStartingWhileItBoots(t *testing.T) {
	s := newStack(t, `services:
  imports: {command: 'timeout 1.5 sh -c "while :; do :; done"; exit 7'}
  dependent: {command: sleep 600, depends_on: [imports]}
  worker: {command: 'while :; do date | cat; sleep 0.2; done'}
  listener: {command: '@SERVE@ 127.0.0.1:0 & while [ ! -e enough ]; do :; done; wait'}
`)
	wantText(t, s.Fail(1, "up", "-d", "dependent").Message, "imports exited with code 7")
	s.wantPhases("dependent", "blocked")
	s.OK("start", "worker")
	wantEqual(t, "what shows the worker ready", s.service("worker").ReadyBy, "quiet")
	s.OK("start", "listener")
	s.Write("enough", "")
	wantEqual(t, "what shows the listener ready", s.service("listener").ReadyBy, "port")
}

func TestAServiceThatEndsAfterItsDependentBeganDrawsAWarning(t *testing.T) {
	s := newStack(t, "services:\n  migrate: {command: '"+awaitGo+"'}\n  api: {command: sleep 600, depends_on: [migrate]}\n")
	s.OK("up", "-d")
	s.letGo()
	s.awaitPhase("migrate", "completed")
	wantEqual(t, "the warnings", strings.Count(s.Run("status").Stderr, "give migrate `task: true`"), 1)
}

func TestConditionsHoldTogetherAtTheMomentOfTheStart(t *testing.T) {
	for name, slow := range map[string]string{
		"a dependency":   "depends_on: [db, build]}\n  build: {task: true, command: '" + awaitGo + "'}",
		"a prerequisite": "depends_on: [db], before_start: [{action: build}], actions: {build: {command: '" + awaitGo + "'}}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  db: {command: sleep 600}\n  api: {command: sleep 600, "+slow+"\n")
			s.OK("up", "-d", "--no-wait")
			s.awaitFile("fifo")
			s.OK("wait", "db")
			s.env.Systemctl("kill", "--signal=KILL", s.unit("db"))
			s.awaitPhase("db", "failed")
			s.letGo()
			wantEqual(t, "the cause", s.awaitPhase("api", "blocked").Cause.Dependency, "db")
		})
	}
}

func TestNoWaitSucceedsInACrashLoop(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: 'echo up $KRANZ_RUN; [ -e fixed ] && exec sleep 600; sleep 0.5; echo boom $KRANZ_RUN; exit 3'
    ready_log_line: up
    availability: {restart: always, backoff: 100ms}
`)
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the loop", func() bool { return s.service("api").Loop == "crash" })
	wantText(t, s.OK("status"), "crash loop")
	for _, command := range [][]string{{"wait"}, {"wait", "--for", "running"}, {"up", "-d"}} {
		wantText(t, s.Fail(1, command...).Message, "api is in a crash loop")
	}
	wantText(t, s.OK("why"), "Run 1 exited with code 3", "boom 1", "Run 2 exited with code 3", "boom 2")

	s.Write("fixed", "")
	harness.Eventually(t, "a run to outlast the crashes", func() bool { return s.service("api").Loop == "" })
	s.OK("wait")
	wantText(t, s.OK("why"), "api is running, but crashed", "boom 2")
	s.OK("restart", "api")
	wantText(t, s.OK("why"), "Nothing is wrong")
}

func TestAWatchLoopIsReportedWithItsFile(t *testing.T) {
	s := newStack(t, `services:
  api: {command: 'sleep 0.1; date > src/cache; sleep 600', watch: {paths: [src/**], debounce: 50ms}}
`)
	s.Write("src/main", "")
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the loop", func() bool { return s.service("api").Loop == "watch" })
	wantText(t, s.Fail(1, "wait").Message, "api is in a watch loop", "src/cache")
	wantText(t, s.OK("why"), "watch.ignore")
}

func TestAWatchFollowsASymlinkAndIsNotStarved(t *testing.T) {
	s := newStack(t, `services:
  api: {command: 'cat version; sleep 600', dir: current, watch: {paths: ["**"], debounce: 1s}}
  noise: {command: 'while :; do echo >> two/log; sleep 0.05; done', ready_log_line: never}
`)
	s.Write("one/version", "1\n")
	s.Write("two/version", "2\n")
	mustDo(t, os.Symlink("one", s.Path("current")))
	s.OK("up", "-d", "api")
	s.OK("start", "noise", "--no-wait")
	s.Exec("ln", "-sfn", "two", "current")
	s.awaitLine("2", "api")
	s.Write("two/version", "3\n")
	s.awaitLine("3", "api")
}

func TestWhyLooksAtWhatIsStillRunning(t *testing.T) {
	s := newStack(t, `services:
  db: {command: 'test ! -e broken && sleep 600'}
  api:
    command: 'echo booted; @SERVE@ 127.0.0.1:$PORT the disk is full, $API_TOKEN'
    env: {API_TOKEN: s3cret-t0ken-value}
    ports: [auto]
    depends_on: [db]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/logged", interval: 50ms}}
  web: {command: sleep 600, depends_on: [api]}
  worker: {command: sleep 600, depends_on: [db], disabled: true}
`)
	s.OK("up", "-d")
	s.Write("sick", "")
	s.awaitPhase("api", "unhealthy")
	why := s.OK("why", "web")
	wantText(t, why, "web is running, but needs api, which is unhealthy", "got 503, want 2xx: the disk is full, [redacted]", "booted")
	if strings.Contains(why, "GET /logged") {
		t.Fatal(why)
	}
	mustDo(t, os.Remove(s.Path("sick")))
	s.OK("wait", "api")

	s.Write("broken", "")
	s.env.Systemctl("kill", "--signal=KILL", s.unit("db"))
	s.awaitPhase("db", "failed")
	s.Fail(1, "start", "worker")
	s.awaitPhase("worker", "blocked")
	wantText(t, s.OK("why", "web"), "web is running, but needs db, which is failed", "`kranz start worker`")
	mustDo(t, os.Remove(s.Path("broken")))
	s.OK("start", "worker")
	wantEqual(t, "the answer", s.OK("why"), "Nothing is wrong.\n")

	s.replace("web: {command: sleep 600", "web: {command: sleep 601")
	wantText(t, s.OK("why", "web"), "web is running, but runs by an old definition")
	s.replace("web: {command", "web: {comand")
	wantText(t, s.OK("why", "web"), "the configuration does not load", "comand")
	s.replace("comand", "command")
	s.OK("down")
	wantEqual(t, "the answer", s.OK("why"), "Nothing is running.\n")
}

func TestUpRestartsOnlyWhatHasChanged(t *testing.T) {
	s := newStack(t, `services:
  db: {command: '@SERVE@ 127.0.0.1:$KRANZ_PORT_DB', ports: [@PORT1@], is_dotenv_disabled: true}
  api: {command: 'echo $KRANZ_PORT_DB; sleep 600', depends_on: [db], is_dotenv_disabled: true}
  web: {command: 'echo $SECRET_KEY; sleep 600', depends_on: [db], env: {FROM: $FROM_SHELL}, redact_output: false}
  idle: {command: sleep 600, depends_on: [db], is_dotenv_disabled: true}
`)
	restarted := func(args ...string) string {
		var up struct{ Restarted []string }
		s.With("FROM_SHELL="+harness.Unique("")).JSON(&up, append([]string{"up", "-d"}, args...)...)
		return strings.Join(up.Restarted, " ")
	}
	s.Write(".env", "SECRET_KEY=first\n")
	restarted()
	s.Write(".env", "# a comment\nSECRET_KEY=first\n")
	s.replace("idle: {", "idle: {tags: [new], ")
	wantEqual(t, "after no real change", restarted(), "")

	s.Write(".env", "SECRET_KEY=second\n")
	wantEqual(t, "with --no-restart", restarted("--no-restart"), "")
	wantEqual(t, "after a change of .env", restarted(), "web")
	s.awaitLine("second", "web")
	wantEqual(t, "once more", restarted(), "")

	s.replace(s.Expand("@PORT1@"), s.Expand("@PORT2@"))
	wantText(t, s.OK("up", "-d"), "db, api: its definition has changed.", "Restarted db, api, web, idle.")
}

func TestAForegroundUpEndsWhenItsLastServiceCannotRun(t *testing.T) {
	for name, db := range map[string]string{
		"failed":  "{command: exit 3, ports: [auto]}",
		"looping": "{command: exit 3, ports: [auto], availability: {restart: always, backoff: 100ms}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  db: "+db+"\n  tests: {command: 'true', depends_on: [db], availability: {exit_on_end: true}}\n")
			result := s.Run("up")
			wantEqual(t, result.String(), result.Code, 1)
			wantText(t, result.Stderr, "tests was to end the runtime, and can no longer run")
			s.wantNothingLeft()
		})
	}
}
