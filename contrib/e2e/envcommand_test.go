package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

func (s *stack) wantCalls(n int) {
	s.t.Helper()
	wantEqual(s.t, "the runs of the command", strings.Count(s.Read("calls"), "\n"), n)
}

// projectOf begins a parallel test on any files.
func projectOf(t *testing.T, files map[string]string) *stack {
	t.Parallel()
	env := harness.New(t)
	return &stack{Project: env.Project(files), t: t, env: env}
}

func TestEnvCommandRunsOnceForAStartAndServesEverything(t *testing.T) {
	s := newStack(t, `
defaults:
  env: {BELOW: defaults, SEEN: seen}
  env_command: echo >>calls; cat values; echo "SAW=$SEEN"
services:
  api:
    command: echo "$VALUE $BELOW $ABOVE $SAW $COPY"; sleep 600
    dir: api
    offered_port: auto
    env_files: [api.env]
    env: {COPY: "${VALUE:?}"}
    healthcheck: {readiness: {type: command, command: test -n "$VALUE"}}
    availability: {restart: always, backoff: 100ms}
    before_start: [{action: show}]
    actions:
      show: {command: echo $VALUE}
  worker: {command: echo "$VALUE"; sleep 600, offered_port: auto}
  observed: {supervision: detached, lifecycle: {status: {type: command, command: test -n "$VALUE"}}}
  own: {command: 'echo "[$VALUE] $MINE"; sleep 600', env_command: echo MINE=$KRANZ_SERVICE}
`)
	s.Write("values", "VALUE='one $x'\nBELOW=command\nABOVE=command\n")
	s.Write("api/api.env", "ABOVE=file\n")
	for _, line := range []string{"status", "config check", "doctor", "plan", "env", "why"} {
		wantEqual(t, "the warnings of "+line, s.Run(strings.Fields(line)...).Stderr, "")
	}
	wantText(t, s.OK("config", "show"), "env_command: echo MINE")
	s.wantCalls(0)

	s.OK("up", "-d")
	const first = "one $x command file seen one $x"
	s.awaitLine(first, "api")
	s.awaitLine("one $x", "worker")
	s.awaitLine("[] own", "own")
	s.Write("values", "VALUE=two\n")
	signalProcess(t, s.service("api").PID, syscall.SIGKILL)
	s.awaitRun("api", 2)
	s.awaitLine(first, "api", "--run", "2")
	wantEqual(t, "an action's value", s.OK("actions", "run", "show"), "one $x\n")
	wantEqual(t, "exec's value", s.OK("exec", "worker", "--", "printenv", "VALUE"), "one $x\n")
	s.OK("up", "-d", "--no-restart")
	s.OK("status")
	s.wantCalls(1)

	s.OK("restart", "api", "worker")
	s.awaitLine("two", "worker")
	s.wantCalls(2)
	s.OK("down")
	s.Write("values", "VALUE=three\n")
	wantEqual(t, "exec's value with no runtime", s.OK("exec", "--", "printenv", "VALUE"), "three\n")
	s.OK("export", "units")
	wantText(t, s.Read("units/"+s.Name+"-worker.service.env"), "VALUE=", "three")
	s.wantCalls(4)
}

func TestAnActionRunsEnvCommandAnewWhenNoServiceHasItsValues(t *testing.T) {
	s := newStack(t, "action_groups:\n  dev:\n    env_command: cat values\n    actions:\n      show: {command: echo $VALUE}\n")
	wantText(t, s.Run("actions", "run", "show").Stderr, "env_command failed", "values")
	for _, value := range []string{"one\n", "two\n"} {
		s.Write("values", "VALUE="+value)
		wantEqual(t, "the value", s.OK("actions", "run", "show"), value)
	}
}

func TestAFailingEnvCommandIsTheCause(t *testing.T) {
	s := newStack(t, `
services:
  api:
    command: echo $VALUE; sleep 600
    availability: {restart: always, backoff: 100ms}
    env_command: echo VALUE=good; echo DB_PASSWORD=printed-hunter2; test -e open || { echo "vault is sealed for printed-hunter2 and $MY_TOKEN" >&2; exit 9; }
  free: {command: sleep 600}
`)
	s.Runner = *s.With("MY_TOKEN=inherited-hunter2")
	const cause = "env_command failed: exit status 9: vault is sealed for [redacted] and [redacted]"
	wantText(t, s.Fail(1, "up", "-d").Message, cause)
	wantText(t, s.service("api").Cause.Message, cause)
	wantText(t, s.OK("why"), cause)
	wantText(t, s.Run("exec", "api", "--", "true").Stderr, cause)
	wantText(t, s.Fail(1, "export", "units").Message, cause)
	s.awaitPhase("free", "ready")

	s.Write("open", "")
	s.OK("up", "-d")
	pid := s.service("api").PID
	mustDo(t, os.Remove(s.Path("open")))
	wantText(t, s.Fail(3, "restart", "api").Message, cause)
	wantEqual(t, "the PID after a refused restart", s.service("api").PID, pid)
	run := s.service("api").Run
	signalProcess(t, pid, syscall.SIGKILL)
	s.awaitRun("api", run+1)
	wantEqual(t, "the stored secrets", s.Exec("grep", "-rl", "hunter2", s.env.StateHome).Stdout, "")
}

func TestWhatTheRuntimeStartsByItselfGetsEnvCommandToo(t *testing.T) {
	s := newStack(t, `
defaults: {env_command: "echo >>calls; echo VALUE=set"}
action_groups:
  chores:
    actions:
      tick: {command: echo $VALUE >>ticks, schedule: 1s}
`)
	s.OK("up", "-d", "--no-start")
	harness.Eventually(t, "two ticks", func() bool { return strings.HasPrefix(s.Read("ticks"), "set\nset\n") })
	s.wantCalls(1)
}

func TestEnvCmdsRunAtAStartAndOnlyWarn(t *testing.T) {
	s := projectOf(t, map[string]string{"process-compose.yaml": `
env_cmds:
  STAMP: echo >>calls; echo now
  BROKEN: echo no such key >&2; exit 3
processes:
  a: {command: 'echo "$$STAMP[$$BROKEN]"; sleep 600'}
  b: {command: 'echo "$$STAMP"; sleep 600'}
`})
	s.OK("status")
	s.wantCalls(0)
	var ignored any
	wantText(t, strings.Join(s.JSON(&ignored, "up", "-d"), "\n"), "env_cmds does not set BROKEN: exit status 3: no such key")
	s.awaitLine("now[]", "a")
	s.awaitLine("now", "b")
	s.wantCalls(1)
}

// The line for mise, which Debian lacks, is tried by contrib/recipes.
func TestTheManualsLineForDirenv(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	mustDo(t, err)
	line := regexp.MustCompile("env_command: direnv[^`\n]*").Find(page)
	s := projectOf(t, map[string]string{
		".envrc":     "export VALUE='it is $5\nor so'\nPATH_add bin\n",
		"bin/show":   "#!/bin/sh\necho \"$VALUE $OWN\"\n",
		"kranz.yaml": "project: @NAME@\ndefaults:\n  env: {OWN: $KRANZ_SERVICE}\n  " + string(line) + "\nservices:\n  api: {command: show; sleep 600, dir: api}\n",
		"api/marker": "",
	})

	wantText(t, s.Fail(1, "up", "-d").Message, "env_command failed", "direnv allow")
	wantEqual(t, "the approval's exit code", s.Exec("direnv", "allow").Code, 0)
	s.OK("up", "-d")
	s.awaitLine("or so api", "api")
	wantEqual(t, "the value", s.OK("exec", "api", "--", "printenv", "VALUE"), "it is $5\nor so\n")
	wantEqual(t, "the program", s.OK("exec", "api", "--", "command -v show"), filepath.Join(s.Dir, "bin/show")+"\n")
}

func TestALaterUpGivesAProcfileItsPortAndLeavesWhatRuns(t *testing.T) {
	s := projectOf(t, map[string]string{"Procfile": "web: echo $PORT; sleep 600\nworker: echo $PORT; sleep 600\n"})
	s.OK("up", "-d", "worker")
	worker := s.service("worker")
	s.With("PORT=13000").OK("up", "-d")
	s.awaitLine("13000", "web")
	s.OK("stop", "web")
	s.With("PORT=14000").OK("up", "-d")
	s.awaitLine("14000", "web")
	web := s.service("web")
	s.OK("up", "-d")
	for _, was := range []serviceJSON{web, worker} {
		now := s.service(was.Name)
		wantEqual(t, "the PID of "+was.Name, now.PID, was.PID)
		wantEqual(t, "pending_restart of "+was.Name, now.PendingRestart, false)
	}
}

func TestALaterUpHonoursTheSettingsOfItsShellAndRedefinesNothing(t *testing.T) {
	s := projectOf(t, map[string]string{"process-compose.yaml": "processes:\n  a: {command: sleep 600}\n  b: {command: sleep 600}\n  c: {command: sleep 600}\n"})
	s.OK("up", "-d", "a")
	pid := s.service("a").PID
	s.With("PC_DISABLED_PROCESSES=a,b").OK("up", "-d")
	s.wantPhases("b", "stopped", "c", "ready")
	s.OK("up", "-d")
	s.wantPhases("b", "ready")

	wantText(t, s.With("PC_DISABLE_DOTENV=1").Run("up", "-d").Stderr, "would redefine a, b, c")
	wantEqual(t, "the PID", s.service("a").PID, pid)
	wantEqual(t, "pending_restart", s.service("a").PendingRestart, false)
}

func TestThePasswordRecipeMakesOnePassword(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	mustDo(t, err)
	recipe := regexp.MustCompile(`(?s)env_command: \|\n(.*?)` + "```").FindSubmatch(page)[1]
	s := newStack(t, "defaults:\n  env_command: |\n    echo run >>ran\n"+string(recipe)+`services:
  a: {command: echo $PGPASSWORD >>seen; ls $KRANZ_DATA, task: true}
  b: {command: echo $PGPASSWORD >>seen; ls $KRANZ_DATA, task: true}
  c: {command: echo $PGPASSWORD >>seen, task: true}
`)
	s.OK("up", "-d")
	wantEqual(t, "the runs of the command", s.takeRuns(), "run")
	wantEqual(t, "the passwords", s.Read("seen"), strings.Repeat(s.Read(".kranz/password")+"\n", 3))

	s.Write("recipe", string(recipe))
	printed := s.Exec("sh", "-c", "rm .kranz/password; for i in 1 2 3 4 5 6 7 8; do sh recipe & done | grep PGPASSWORD").Stdout
	wantEqual(t, "what runs at once print", printed, strings.Repeat("PGPASSWORD="+s.Read(".kranz/password")+"\n", 8))
}

func TestDoctorListsTheSecretsOfEnvCommandAndNeverRunsIt(t *testing.T) {
	s := newStack(t, `
defaults: {env_command: echo >> calls; echo PGPASSWORD=S3cprinted9}
services:
  api: {command: sleep 600}
`)
	s.Write("calls", "")
	wantText(t, s.Run("doctor").Stdout, "not listed until a start has run it for: api")
	s.wantCalls(0)

	s.OK("up", "-d")
	report := s.Run("doctor").Stdout
	if !regexp.MustCompile(`masked in output: .*PGPASSWORD`).MatchString(report) || strings.Contains(report, "not listed") || strings.Contains(report, "S3cprinted9") {
		t.Errorf("doctor says:\n%s", report)
	}
	s.wantCalls(1)
}
