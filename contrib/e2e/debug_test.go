package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

const debugYAML = `
services:
  db: {command: exec sleep 1000, env: {VERSION: one}}
  api:
    command: '[ -t 0 ] && read -p "paused in $KRANZ_RUN> " typed; exec @SERVE@ 127.0.0.1:$PORT usual$typed'
    ports: [auto]
    depends_on: [db]
    env: {MODE: one}
    availability: {restart: always}
    healthcheck: {liveness: {type: command, command: '[ ! -e paused ]', interval: 100ms, failure_threshold: 1}}
  web: {command: exec sleep 1000, depends_on: [api]}
  seed: {command: "true", task: true}
`

// awaitUsual waits until api serves by its own definition, in a run after this one.
func (s *stack) awaitUsual(after int) {
	s.t.Helper()
	harness.Eventually(s.t, "the usual definition", func() bool {
		api := s.service("api")
		return api.Run > after && api.Phase == "ready" && !strings.Contains(s.OK("status"), "debugged")
	})
	wantEqual(s.t, "the answer", fetch(s.t, s.port("api")), "usual")
}

func TestAPausedServiceRaisesNoAlarmAndUpLeavesItAlone(t *testing.T) {
	s := newStack(t, debugYAML)
	s.OK("up", "-d")
	hooks := s.hookSession("agent")
	hooks.hear("SessionStart")
	web, port := s.service("web").PID, s.port("api")
	c := openConsole(t, &s.Runner, "debug", "api")
	c.answer("paused in 2> ", "")
	s.Write("paused", "")
	s.awaitPhase("api", "ready")
	wantText(t, s.OK("check"), "is being debugged")
	wantEqual(t, "why", s.OK("why"), "Nothing is wrong.\n")
	hooks.wantSilence()
	wantEqual(t, "the end of a turn", hooks.hear("Stop"), "")
	wantEqual(t, "the dependent", s.service("web").PID, web)
	second := openConsole(t, &s.Runner, "debug", "api")
	wantEqual(t, "the exit of a second session", second.end().ExitStatus(), 1)
	wantText(t, second.text(), "being debugged already")

	s.replace("VERSION: one", "VERSION: two")
	s.replace("MODE: one", "MODE: two")
	up := s.Run("up", "-d")
	wantEqual(t, "the exit of "+up.String(), up.Code, 0)
	wantText(t, up.Stdout+up.Stderr, "Restarted db", "api is being debugged")
	wantEqual(t, "the run", s.service("api").Run, 2)

	s.OK("restart", "api", "--no-deps")
	c.answer("paused in 3> ", "-typed\r")
	harness.Eventually(t, "the port", func() bool { return strings.Contains(s.OK("ports", "api"), "listening") })
	wantEqual(t, "the answer on the same port", fetch(t, port), "usual-typed")
	s.Exec("rm", "paused")
	c.answer("", "\x1d")
	wantEqual(t, "the exit", c.end().ExitStatus(), 0)
	wantText(t, c.text(), "api runs as usual again")
	s.awaitUsual(3)
}

func TestHoweverDebuggingEndsTheUsualDefinitionIsBack(t *testing.T) {
	s := newStack(t, debugYAML)
	for way, end := range map[string]func(*console){
		"the program's exit": func(c *console) { c.answer("", "\r") },
		"Ctrl+C":             func(c *console) { c.answer("", "\x03") },
		"a kill":             func(c *console) { signalProcess(t, c.cmd.Process.Pid, syscall.SIGKILL) },
		"a hang-up":          func(c *console) { signalProcess(t, c.cmd.Process.Pid, syscall.SIGHUP) },
	} {
		t.Log(way)
		c := openConsole(t, &s.Runner, "debug", "api", "--", "sh", "-c", `echo "$0" "$1"; read line`, "it's $HOME", "at:$PORT")
		c.answer("it's $HOME at:", "")
		c.answer(fmt.Sprint("at:", s.port("api")), "")
		run := s.service("api").Run
		end(c)
		c.end()
		s.awaitUsual(run)
		s.wantPhases("db", "ready", "web", "stopped")
	}
}

func TestDebuggingShowsAQuickEndAndRespectsAStop(t *testing.T) {
	s := newStack(t, debugYAML)
	s.OK("up", "-d")
	for command, want := range map[string]string{"echo soon over": "soon over", "no-such-debugger": "not found"} {
		run := s.service("api").Run
		c := openConsole(t, &s.Runner, "debug", "api", "--", command)
		c.end()
		wantText(t, c.text(), want)
		s.awaitUsual(run + 1)
	}
	c := openConsole(t, &s.Runner, "debug", "seed")
	wantEqual(t, "the exit for a task", c.end().ExitStatus(), 1)
	wantText(t, c.text(), "kranz exec seed --")

	for _, stop := range [][]string{{"stop", "api"}, {"down"}} {
		c = openConsole(t, &s.Runner, "debug", "api")
		c.answer("paused in", "")
		s.OK(stop...)
		status := c.end().ExitStatus()
		wantEqual(t, "the exit after "+c.text(), status, 0)
		s.wantPhases("api", "stopped")
	}
}
