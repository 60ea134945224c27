package e2e_test

import (
	"strings"
	"testing"
)

func TestAnEditOfDotenvRunsNoFinishedTaskAgain(t *testing.T) {
	s := newStack(t, `
defaults: {env: {DERIVED: $FLAG, SHARED: one}}
services:
  seed: {command: echo seed $FLAG >> ran, task: true}
  web:
    command: echo $FLAG; sleep 600
    depends_on: [seed]
    before_start: [{action: prepare}]
    actions: {prepare: {command: echo prepare >> ran}}
`)
	s.Write(".env", "FLAG=1\nOTHER=1\n")
	s.OK("up", "-d")
	s.Write(".env", "FLAG=2\nOTHER=1\n")
	out := s.OK("up", "-d")
	wantEqual(t, "what ran", s.Read("ran"), "seed 1\nprepare\n")
	wantText(t, out, "web: DERIVED, FLAG have changed.", "Restarted web.")
	s.awaitLine("2", "web")

	s.replace("SHARED: one", "SHARED: two")
	s.replace("seed: {", "seed: {description: Seeds, ")
	s.OK("up", "-d")
	wantEqual(t, "the runs of seed", len(s.runs("seed")), 1)
	s.replace("echo seed", "echo other")
	wantText(t, s.OK("up", "-d"), "seed: its definition has changed.", "Restarted web.", "Started seed.")
}

func TestUpStopsDependentsBeforeItRestartsWhatHasChanged(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: 'trap "echo db >> stopped; exit" TERM; echo up; sleep 600 & wait', ready_log_line: up}
  worker: {command: 'trap "echo worker >> stopped; exit" TERM; echo up; sleep 601 & wait', ready_log_line: up, depends_on: [db]}
  other: {command: sleep 602}
`)
	s.OK("up", "-d")
	s.replace("sleep 600", "sleep 700")
	s.OK("up", "-d", "db")
	wantEqual(t, "the order of the stops", s.Read("stopped"), "worker\ndb\n")
	s.wantPhases("db", "ready", "worker", "ready")
	wantEqual(t, "the run of other", s.service("other").Run, 1)
}

func TestAdviceAboutAChangedFileEndsAtUp(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600, disabled: true}\n")
	s.OK("start", "db")
	s.replace("sleep 600", "sleep 700")
	wantText(t, s.Run("status").Stderr, "changed on disk; `kranz up -d` applies it")
	wantText(t, s.OK("why"), "`kranz up -d db` applies the change")
	wantText(t, s.OK("reload"), "`kranz up -d` applies it")
	wantText(t, s.Run("status").Stderr, "earlier configuration: db; `kranz up -d` applies")
	s.OK("up", "-d")
	wantEqual(t, "the warnings", s.Run("status").Stderr, "")
}

func TestUpRestartsWhatEnvCommandNowSetsDifferently(t *testing.T) {
	s := newStack(t, `
defaults: {env_command: . ./envrc; env -0}
services:
  seed: {command: "true", task: true}
  web: {command: echo $FLAG; sleep 600, depends_on: [seed]}
`)
	s.Write("envrc", "export FLAG=one\n")
	s.With("FLAG=one").OK("up", "-d")
	wantText(t, s.OK("up", "-d"), "Nothing to start.")

	// This shell has the new value already, as one with direnv's hook does.
	s.Write("envrc", "export FLAG=two\n")
	wantText(t, s.With("FLAG=two").OK("up", "-d"), "web: FLAG has changed.")
	s.awaitLine("two", "web")
	wantText(t, s.OK("up", "-d"), "Nothing to start.")
	wantEqual(t, "the runs of seed", len(s.runs("seed")), 1)

	s.Write("envrc", "echo not allowed >&2; exit 1\n")
	wantText(t, s.Fail(1, "up", "-d").Message, "env_command failed", "not allowed")
	wantEqual(t, "the run of web", s.service("web").Run, 2)
}

func TestShellTextFromEnvCommandIsRefused(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: sleep 600, env_command: cat output}\n")
	s.Write("output", "export A=$'1';export B=$'2';")
	wantText(t, s.Fail(1, "up", "-d").Message, "`env -0`")
}

func TestARestartThatCannotStopADependentLeavesEverythingRunning(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 600}
  api: {command: sleep 600, depends_on: [db]}
  vm:
    supervision: detached
    depends_on: [db]
    lifecycle: {start: {command: "true"}, stop: {command: exit 3}}
`)
	s.OK("up", "-d")
	message := s.Fail(1, "restart", "db").Message
	wantEqual(t, "the run of db", s.service("db").Run, 1)
	s.wantPhases("db", "ready", "vm", "ready")
	s.awaitRun("api", 2)
	wantText(t, message, "the stop command of vm failed", "left running, and not restarted: db, vm")
}

func TestDotenvLeavesToAProgramWhatASiblingSets(t *testing.T) {
	s := newStack(t, `
services:
  web:
    command: printenv | grep ^X_ | sort | xargs; sleep 600
    actions:
      test: {command: printenv | grep ^X_ | sort | xargs}
  fixture: {command: printenv | grep ^X_ | sort | xargs; sleep 600, env: {RAILS_ENV: test}}
  named:
    command: echo $X_DB; sleep 600
    env: {RAILS_ENV: test}
    actions:
      test: {command: printenv | grep ^X_ | sort | xargs}
`)
	s.Write(".env", "X_DB=dev\nX_KEPT=1\n")
	s.Write(".env.example", "X_KEPT=\n")
	s.OK("up", "-d")
	s.awaitLine("X_DB=dev X_KEPT=1", "web")

	s.Write(".env.test", "X_DB=test\n")
	wantEqual(t, "under exec", s.OK("exec", "web", "--", "printenv | grep ^X_"), "X_KEPT=1\n")
	for _, action := range []string{"web/test", "named/test"} {
		wantEqual(t, "in "+action, strings.SplitN(s.OK("actions", "run", action), "\n", 2)[0], "X_KEPT=1")
	}
	wantText(t, s.OK("up", "-d"), "fixture: X_DB has changed.", "Restarted fixture.")
	s.awaitLine("X_KEPT=1", "fixture")
	wantLines(t, s.stdout("named"), "dev")
}

func TestAProgramWithNoLoaderGetsDotenvLocalOverDotenv(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: printenv | grep ^X_ | sort | xargs; sleep 600}\n")
	s.Write(".env", "X_FLAG=off\nX_DB=dev\n")
	s.Write(".env.production", "X_DB=real\n")
	s.OK("up", "-d")

	s.Write(".env.local", "X_FLAG=local\nX_NEW=1\n")
	wantText(t, s.Run("status").Stderr, "changed on disk")
	wantText(t, s.OK("up", "-d"), "api: X_FLAG, X_NEW have changed.")
	s.awaitLine("X_DB=dev X_FLAG=local X_NEW=1", "api")
	wantEqual(t, "under exec", s.OK("exec", "api", "--", "printenv | grep ^X_"), "X_FLAG=local\n")

	s.Write(".env.local", "X_FLAG=local\nX_NEW=\"1\n")
	wantText(t, s.Fail(3, "up", "-d").Message, ".env.local:2")
}

func TestAnAgentCanFollowTheAdviceAboutAChangedFile(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600}\n  api: {command: sleep 601, depends_on: [db]}\n")
	s.OK("up", "-d")
	agent := newAgent(t, &s.Runner)
	s.replace("sleep 600", "sleep 700")
	agent.follow(agent.ok("status", "{}").text("warnings.0")).want("data.changes.0.service", "db")
	s.awaitRun("api", 2)

	s.replace("sleep 700", "sleep 800")
	agent.ok("reload", "{}")
	agent.follow(agent.ok("status", "{}").text("warnings.0"))
	s.awaitRun("db", 3)
}

func TestAFreshTokenFromEnvCommandRestartsNothing(t *testing.T) {
	s := newStack(t, `
defaults:
  env_command: cat settings; echo TOKEN=$(od -An -N8 -tx8 /dev/urandom | tr -d ' '); echo ISSUED=$(date +%s)
services:
  web: {command: echo $FLAG; sleep 600}
  other: {command: sleep 601, disabled: true}
`)
	s.Write("settings", "FLAG=one\n")
	s.OK("up", "-d")
	// Another's start has stored a new token before any up could find out that it is fresh.
	s.OK("start", "other")
	wantText(t, s.OK("up", "-d"), "Nothing to start.")
	wantText(t, s.OK("up", "-d"), "Nothing to start.")
	s.OK("restart", "other")
	wantEqual(t, "the warnings", s.Run("status").Stderr, "")
	wantEqual(t, "the run of web", s.service("web").Run, 1)

	s.Write("settings", "FLAG=two\n")
	wantText(t, s.OK("up", "-d", "web"), "web: FLAG has changed.")
	s.awaitLine("two", "web")
}

func TestUpAppliesAnEditOfDotenvLocal(t *testing.T) {
	s := newStack(t, `
services:
  web: {command: . ./.env.local; echo $X_DB; sleep 600, dir: web}
  api: {command: sleep 601}
`)
	s.Write("web/.env.local", "X_DB=one\n")
	s.Write("web/.env.test", "X_DB=test\n")
	s.OK("up", "-d")

	s.Write("web/.env.local", "# mine\nX_DB=one\n")
	s.Write("web/.env.test", "X_DB=other\n")
	wantText(t, s.OK("up", "-d"), "Nothing to start.")

	s.Write("web/.env.local", "X_DB=two\n")
	wantText(t, s.Run("status").Stderr, "changed on disk")
	wantText(t, s.OK("up", "-d"), "web: X_DB has changed.", "Restarted web.")
	s.awaitLine("two", "web")
	wantEqual(t, "the run of api", s.service("api").Run, 1)
}

func TestARunIsJudgedByTheVariablesThatItGot(t *testing.T) {
	s := newStack(t, `
services:
  watched: {command: echo $FLAG; sleep 600, watch: {paths: [code], debounce: 50ms}}
  crashing:
    command: echo $FLAG $PRINTED; until rm crash 2>/dev/null; do sleep 0.05; done; exit 1
    availability: {restart: always, backoff: 100ms}
defaults: {env_command: cat settings}
`)
	restartBoth := func(flag string) {
		s.Write(".env", "FLAG="+flag+"\n")
		s.Write("code", flag)
		s.Write("crash", "")
		s.awaitLine(flag, "watched")
		s.awaitLine(flag+" later", "crashing")
	}
	s.Write("settings", "PRINTED=first\n")
	s.Write(".env", "FLAG=one\n")
	s.OK("up", "-d")
	s.Write("settings", "PRINTED=later\n")
	s.OK("restart", "watched")

	restartBoth("two")
	for _, view := range []string{"status", "why", "check"} {
		said := s.Run(view)
		if text := said.Stdout + said.Stderr; strings.Contains(text, "FLAG") || strings.Contains(text, "PRINTED") || strings.Contains(text, "earlier configuration") {
			t.Errorf("%s takes a new run for an old one:\n%s", view, text)
		}
	}
	wantText(t, s.OK("up", "-d"), "Nothing to start.")

	// The file is again as it was last loaded, but the runs have what it held in between.
	restartBoth("three")
	s.Write(".env", "FLAG=two\n")
	wantText(t, s.OK("up", "-d"), "watched, crashing: FLAG has changed.")
}
