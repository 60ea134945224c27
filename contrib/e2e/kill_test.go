package e2e_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
)

// stubborn is a command of one process that ignores SIGTERM.
const stubborn = `"trap '' TERM; echo up; exec sleep 600"`

const killedYAML = `
services:
  lone: {command: ` + stubborn + `, ready_log_line: up, shutdown: {timeout: 500ms}}
  child:
    command: (trap '' TERM; echo up; sleep 600) & wait
    ready_log_line: up
    shutdown: {timeout: 100ms}
  commanded: {command: sleep 600, shutdown: {command: "false"}}
  hanging: {command: sleep 600, shutdown: {command: sleep 600, timeout: 200ms}}
  polite: {command: sleep 600 & wait}
`

func TestAStopThatEndsInSIGKILLSaysSo(t *testing.T) {
	s := newStack(t, killedYAML)
	s.OK("up", "-d")
	stop := s.Run("stop", "lone", "polite")
	wantEqual(t, "the output", stop.Stdout, "Stopped polite.\nKilled lone.\n")
	wantText(t, stop.Stderr, "killed lone after the shutdown.timeout of 500ms")
	wantEqual(t, "what a second stop says", s.Run("stop", "lone").Stderr, "")
	wantText(t, s.OK("logs", "lone"), "by SIGKILL after the shutdown.timeout of 500ms")

	var restarted struct{ Killed []string }
	warnings := s.JSON(&restarted, "restart", "child", "commanded")
	wantLines(t, restarted.Killed, "child", "commanded")
	wantText(t, strings.Join(warnings, "\n"), "killed child after the shutdown.timeout of 100ms", "killed commanded because shutdown.command failed")

	agent := newAgent(t, &s.Runner)
	agent.confirm("stop", `{"selectors":["child"]}`).want("data.killed.0", "child").mentions("warnings", "shutdown.timeout of 100ms")
	mustDo(t, agent.Close())

	var down struct{}
	wantText(t, strings.Join(s.JSON(&down, "down"), "\n"), "killed hanging after the shutdown.timeout of 200ms")
	s.wantNothingLeft()
}

func TestTUISaysThatAStopEndedInSIGKILL(t *testing.T) {
	s := newStack(t, "services:\n  lone: {command: "+stubborn+", ready_log_line: up, shutdown: {timeout: 500ms}}\n")
	s.OK("up", "-d")
	u := openInterface(t, &s.Runner)
	u.on("ready", "s")
	u.on(`lone\?`, "y")
	u.on("raise", "")
	s.OK("start", "lone")
	u.on("ready", "D")
	u.on(`down\?`, "y")
	u.leaves()
	wantText(t, u.text(), "Warning: killed lone after the shutdown.timeout of 500ms")
}

const patientYAML = `
services:
  db: {command: ` + stubborn + `, ready_log_line: up, shutdown: {timeout: 1h}, availability: {restart: always, backoff: 50ms}}
  api: {command: sleep 600, depends_on: [db], shutdown: {command: sleep 600, timeout: 1h}}
`

func TestAForcedDownKillsNow(t *testing.T) {
	for _, joins := range []bool{false, true} {
		t.Run(map[bool]string{false: "alone", true: "joining a down"}[joins], func(t *testing.T) {
			s := newStack(t, patientYAML)
			s.OK("up", "-d")
			if joins {
				patient := s.Command("down")
				mustDo(t, patient.Start())
				defer func() { mustDo(t, patient.Wait()) }()
				s.awaitPhase("api", "stopping")
			}
			down := s.Run("down", "--force")
			wantEqual(t, "the exit code", down.Code, 0)
			wantEqual(t, "the warning", down.Stderr, "Warning: killed api, db on request, without waiting for shutdown.timeout.\n")
			wantEqual(t, "the runs of db", len(s.runs("db")), 1)
			wantEqual(t, "its cause", s.runs("db")[0].Cause, causeJSON{})
			wantLines(t, s.stdout("db"), "up")
		})
	}
}

func TestASecondCtrlCKillsNow(t *testing.T) {
	for _, command := range [][]string{{"down"}, {"down", "--all"}, {"stop", "db"}, {"up"}} {
		t.Run(strings.Join(command, " "), func(t *testing.T) {
			s := newStack(t, patientYAML)
			// On a manager that others share, --all would take down their runtimes.
			if command[0] == "down" && !s.env.Embedded {
				command = command[:1]
			}
			cue := "is ready."
			if command[0] != "up" {
				s.OK("up", "-d")
				cue = "stopping"
			}
			c := openConsole(t, &s.Runner, command...)
			c.answer(cue, "\x03")
			c.answer("Ctrl+C again", "")
			s.awaitPhase("api", "stopping")
			s.wantPhases("db", "ready")
			time.Sleep(300 * time.Millisecond) // any sooner, it would be taken for an echo of the first
			c.answer("", "\x03")
			wantInterrupted(t, c.end())
			wantText(t, c.text(), "killed api, db on request")
			if command[0] == "stop" {
				s.wantPhases("db", "stopped", "api", "stopped")
				s.OK("down")
			}
			s.wantNothingLeft()
		})
	}
}

func TestASecondCtrlCKillsWhatExecUpStarted(t *testing.T) {
	s := newStack(t, patientYAML)
	c := openConsole(t, &s.Runner, "exec", "--up", "--", "echo >ran")
	s.awaitFile("ran")
	s.awaitPhase("api", "stopping")
	c.answer("", "\x03")
	c.answer("Ctrl+C again", "")
	s.wantPhases("db", "ready")
	time.Sleep(300 * time.Millisecond) // any sooner, it would be taken for an echo of the first
	c.answer("", "\x03")
	c.end()
	wantText(t, c.text(), "killed api, db on request")
	s.wantNothingLeft()
}

const leavingYAML = `
action_groups:
  tools:
    actions:
      spawn: {command: "setsid sh -c 'trap \"echo bye; exit\" TERM; echo $$ >action; while :; do sleep 0.05; done' &"}
services:
  stays:
    supervision: detached
    lifecycle:
      start: {command: "setsid sh -c 'echo $$ >stays; until [ -e more ]; do sleep 0.1; done; seq 100000; exec sleep 600' &"}
`

func TestDownEndsWhatAnActionLeftAndNamesWhatStays(t *testing.T) {
	s := newStack(t, leavingYAML)
	s.OK("up", "-d")
	s.runAction("tools/spawn")
	action, stays := number(t, s.awaitFile("action")), number(t, s.awaitFile("stays"))
	t.Cleanup(func() { _ = syscall.Kill(stays, syscall.SIGKILL) })

	wantText(t, s.Run("down").Stderr, "ended what tools/spawn had left running", "has left running stays")
	wantEqual(t, "whether the action's process lives", processAlive(action), false)
	wantLines(t, s.stdout("tools/spawn"), "bye")

	// The next runtime knows nothing of the service but its processes.
	s.OK("up", "-d", "--no-start")
	wantText(t, s.Run("down", "--force").Stderr, "has left running stays")
	s.Write("more", "")
	harness.Eventually(t, "what it prints after the down", func() bool { return len(s.stdout("stays")) == 100000 })
	signalProcess(t, stays, syscall.SIGKILL)
	s.wantNothingLeft()
}

func TestDownEndsAProcessComposeDaemonWithNoStopCommand(t *testing.T) {
	for _, command := range [][]string{{"down"}, {"down", "--force"}} {
		t.Run(strings.Join(command, " "), func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			onTerm := "echo $1 >>order; exit"
			if len(command) > 1 {
				onTerm = "" // or it may end on systemd's SIGTERM, just before it would be killed
			}
			s := &stack{t: t, env: env, Project: env.Project(map[string]string{
				"serve": "trap '" + onTerm + "' TERM; echo >$1; while :; do sleep 0.05 & wait; done",
				"process-compose.yaml": `processes:
  base: {command: sh serve base}
  daemon: {command: "setsid sh serve daemon &", is_daemon: true, depends_on: {base: {condition: process_started}}}
  app: {command: sh serve app, depends_on: {daemon: {condition: process_started}}}
`})}
			s.OK("up", "-d")
			for _, name := range []string{"base", "daemon", "app"} {
				s.awaitFile(name)
			}
			down := s.Run(command...)
			if len(command) == 1 {
				wantEqual(t, "what down says", down.Stderr, "")
				wantLines(t, strings.Fields(s.Read("order")), "app", "daemon", "base")
			} else {
				wantEqual(t, "what down says", down.Stderr, "Warning: killed app, base, daemon on request, without waiting for shutdown.timeout.\n")
			}
			s.wantNothingLeft()
		})
	}
}

func TestDownGivesADaemonItsSignalAndTimeoutAndClaimsNoMoreThanItSaw(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	s := &stack{t: t, env: env, Project: env.Project(map[string]string{
		"serve": "trap 'echo >signalled' USR1; echo >serving; while :; do sleep 0.05 & wait; done",
		"process-compose.yaml": `processes:
  gone: {command: "true", is_daemon: true}
  deaf: {command: "sh serve &", is_daemon: true, shutdown: {signal: 10, timeout_seconds: 1}}
`})}
	if up := s.Run("up", "-d"); strings.Contains(up.Stderr, "ignored") {
		t.Errorf("up says %s", up.Stderr)
	}
	s.awaitFile("serving")
	wantText(t, s.Run("stop", "deaf").Stderr, "give it a shutdown.command")
	wantEqual(t, "what down says", s.Run("down").Stderr, "Warning: killed deaf after the shutdown.timeout of 1s; raise that if its log shows that it was still at work.\n"+
		"Warning: found no process of gone to stop; anything started elsewhere, such as a container, may still run.\n")
	s.awaitFile("signalled")
	s.wantNothingLeft()
}
