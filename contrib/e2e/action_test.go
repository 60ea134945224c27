package e2e_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

type resultJSON struct {
	Run            int
	Status         string
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr []string
}

// runAction returns the result of a run that may end badly.
func (s *stack) runAction(args ...string) resultJSON {
	s.t.Helper()
	var envelope struct{ Data resultJSON }
	result := s.Run(append([]string{"--json", "actions", "run"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &envelope); err != nil || (result.Code == 0) != (envelope.Data.Status == "succeeded") {
		s.t.Fatalf("%v: %s", err, result)
	}
	return envelope.Data
}

func TestAnActionOutlivesItsClient(t *testing.T) {
	s := newStack(t, `
action_groups:
  db:
    actions:
      seed: {command: 'echo begun >mark; until [ -e go ]; do sleep 0.1; done; echo seeded; echo careful >&2; exit 4'}
      other: {command: "true"}
`)
	client := s.Command("actions", "run", "db/seed")
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	s.awaitFile("mark")
	s.killKranz()
	_ = client.Wait()
	wantEqual(t, "the code", s.Fail(5, "actions", "run", "db/other").Code, "action_busy")
	s.Write("go", "")
	harness.Eventually(t, "the run to end", func() bool { return !s.runs("db/seed")[0].Live })

	s.OK("down")
	var envelope struct{ Data resultJSON }
	if err := json.Unmarshal([]byte(s.Run("actions", "result", "db/seed", "--json").Stdout), &envelope); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the status", envelope.Data.Status, "failed")
	wantEqual(t, "the exit code", envelope.Data.ExitCode, 4)
	wantLines(t, append(envelope.Data.Stdout, envelope.Data.Stderr...), "seeded", "careful")
	wantEqual(t, "the runs", len(s.runs("db/seed")), 1)
}

func TestTimeoutAndCancelEndEverythingAndANormalEndNothing(t *testing.T) {
	s := newStack(t, `
action_groups:
  a: {actions: {slow: {command: 'trap "" TERM; setsid sleep 600 & echo $! >slow; wait', timeout: 1s}}}
  b: {actions: {long: {command: 'setsid sleep 600 & echo $! >long; wait'}}}
  c: {actions: {spawn: {command: '(until [ -e flood ]; do sleep 0.1; done; seq 1000000; echo done >flooded) & echo $! >spawned'}}}
`)
	wantEqual(t, "the status", s.runAction("a/slow").Status, "timed_out")
	wantEqual(t, "whether the child lives", processAlive(number(t, s.Read("slow"))), false)

	ended := make(chan resultJSON)
	go func() { ended <- s.runAction("b/long") }()
	child := number(t, s.awaitFile("long"))
	s.OK("actions", "cancel", "b/long")
	wantEqual(t, "the status", (<-ended).Status, "cancelled")
	wantEqual(t, "whether the child lives", processAlive(child), false)

	wantEqual(t, "the status", s.runAction("c/spawn").Status, "succeeded")
	wantEqual(t, "whether what it left lives", processAlive(number(t, s.Read("spawned"))), true)
	s.Write("flood", "") // with the run over, its output must neither block it nor kill it
	s.awaitFile("flooded")
}

func TestTheTimeoutOfAnInteractiveActionEndsEverythingAndReturnsTheTerminal(t *testing.T) {
	s := newStack(t, `
action_groups:
  db:
    actions:
      shell: {command: exec bash --norc -i script, interactive: true, timeout: 3s}
`)
	s.Write("script", `
(setsid sleep 600 & echo $! >>pids)
env -i sh -c 'trap "" TERM; sleep 600' & echo $! >>pids
stty raw -echo
trap '' TERM
sleep 600
`)
	c := openConsole(t, &s.Runner, "actions", "run", "db/shell")
	wantEqual(t, "the exit code", c.end().ExitStatus(), 1)
	// A raw terminal would send no carriage return.
	if !regexp.MustCompile(`timed_out.*\r\n`).MatchString(c.text()) {
		t.Errorf("the terminal was sent %q", c.text())
	}
	pids, _ := os.ReadFile(s.Path("pids")) // on a slow machine the timeout may come first
	for pid := range strings.FieldsSeq(string(pids)) {
		harness.Eventually(t, "process "+pid+" to end", func() bool { return !processAlive(number(t, pid)) })
	}
}

func TestCancelAndDownEndAnInteractiveAction(t *testing.T) {
	for _, command := range [][]string{{"actions", "cancel", "db/shell"}, {"down"}} {
		t.Run(command[0], func(t *testing.T) {
			s := newStack(t, `
action_groups:
  db:
    actions:
      shell: {command: 'trap "" TERM; setsid sleep 600 & echo $$ $! >pids; echo open; sleep 600', interactive: true}
`)
			c := openConsole(t, &s.Runner, "actions", "run", "db/shell")
			c.answer("open", "")
			s.OK(command...)
			pids, err := os.ReadFile(s.Path("pids"))
			if err != nil {
				t.Fatal(err)
			}
			for pid := range strings.FieldsSeq(string(pids)) {
				wantEqual(t, "whether process "+pid+" lives", processAlive(number(t, pid)), false)
			}
			wantEqual(t, "the exit code", c.end().ExitStatus(), 1)
			if !strings.Contains(c.text(), "cancelled") {
				t.Errorf("the terminal was sent %q", c.text())
			}
		})
	}
}

func TestParametersReachTheProgramWithoutAShell(t *testing.T) {
	s := newStack(t, `
action_groups:
  tools:
    actions:
      say:
        argv: [printf, "%s\n", "{{text}}"]
        params: {text: {type: text, positional: true, required: true}}
      wipe: {command: echo wiped, confirm: true}
`)
	wantLines(t, s.runAction("tools/say", "--param", "text=$(id); a=b").Stdout, "$(id); a=b")
	wantEqual(t, "the code", s.Fail(2, "actions", "run", "tools/say").Code, "invalid_arguments")
	wantEqual(t, "the code", s.Fail(2, "actions", "run", "tools/wipe").Code, "confirmation_required")
	wantLines(t, s.runAction("tools/wipe", "--confirm").Stdout, "wiped")
}

func TestAPrerequisiteMarkedConfirmNeedsApprovalWheneverItWouldRun(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: sleep 600
    before_start: [{action: wipe}]
    actions: {wipe: {command: echo x >>wiped, confirm: true}}
`)
	wantText(t, s.Fail(2, "up", "-d").Message, "app first runs app/wipe")
	s.OK("up", "-d", "--confirm")
	s.OK("restart", "app")
	wantEqual(t, "its runs", s.Read("wiped"), "x\n")
}

func TestARemovedPrerequisiteDoesNotBlockAnAutomaticRestart(t *testing.T) {
	const prerequisite = "    before_start: [{action: p, run: always}]\n    actions: {p: {command: 'true'}}\n"
	s := newStack(t, "services:\n  app:\n    command: sleep 600\n    availability: {restart: always, backoff: 50ms}\n"+prerequisite)
	s.OK("up", "-d")
	s.replace(prerequisite, "")
	s.OK("reload")
	signalProcess(t, s.service("app").PID, syscall.SIGKILL)
	s.awaitRun("app", 2)
	s.wantPhases("app", "ready")
}

func TestASecretThatIsAParametersDefaultIsNotKept(t *testing.T) {
	s := newStack(t, "action_groups:\n  g: {actions: {x: {run: ['true'], params: {v: {type: text, default: $API_TOKEN}}}}}\n")
	s.Write(".env", "API_TOKEN=hunter2&hunter2\n")
	s.runAction("g/x")
	wantText(t, s.OK("runs", "--json"), `"params":{"v":"[redacted]"}`)
}

func TestARelativeAddressDoesNotReachNestedCommands(t *testing.T) {
	s := newStack(t, "action_groups:\n  g: {actions: {x: {command: 'echo \"[$KRANZ_CONFIG]\"'}}}\n")
	wantEqual(t, "the output", s.With("KRANZ_CONFIG=kranz.yaml").OK("actions", "run", "g/x"), "[]\n")
}

func TestPrerequisitesRunOnceOrAlwaysAndAreShared(t *testing.T) {
	s := newStack(t, `
action_groups:
  setup:
    actions:
      install: {command: sleep 0.3; echo x >>installs}
      check: {command: echo x >>checks}
services:
  a: {command: sleep 600, before_start: [{group: setup, action: install}, {group: setup, action: check, run: always}]}
  b: {command: sleep 600, before_start: [{group: setup, action: install}]}
`)
	s.OK("up", "-d")
	s.OK("restart", "a", "b")
	wantEqual(t, "the installs", s.Read("installs"), "x\n")
	wantEqual(t, "the checks", s.Read("checks"), "x\nx\n")
	wantEqual(t, "the reason", s.runs("setup/install")[0].Reason, "prerequisite")
}

const detachedYAML = `
services:
  box:
    supervision: detached
    lifecycle:
      start: {command: 'echo x >>starts; setsid sleep 600 >/dev/null 2>&1 & echo $! >pid'}
      stop: {command: 'test ! -e stuck && kill $(cat pid) && rm pid && echo stopped it'}
      logs: {command: echo from the logs command; sleep 600}
      status: {type: command, command: 'test ! -e unsure || exit 9; test -e pid', interval: 50ms, stopped_interval: 50ms, stopped_exit_codes: [1]}
  app: {command: sleep 600, depends_on: [box]}
`

func TestADetachedResourceOutlivesDownAndIsFoundAgain(t *testing.T) {
	s := newStack(t, detachedYAML)
	s.OK("up", "-d")
	pid := number(t, s.Read("pid"))
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	wantEqual(t, "a detached service's PID", s.service("box").PID, 0)
	s.awaitLine("from the logs command", "box")

	s.OK("down")
	wantEqual(t, "whether it lives after down", processAlive(pid), true)
	if s.env.Embedded {
		// The resource keeps the slice of all runtimes loaded, though that has stopped.
		harness.Eventually(t, "kranz.slice to stop", func() bool { return s.env.Systemctl("is-active", "kranz.slice").Code != 0 })
	}
	s.OK("up", "-d")
	wantEqual(t, "the starts", s.Read("starts"), "x\n")

	s.Write("unsure", "")
	s.awaitPhase("box", "unknown")
	if err := os.Rename(s.Path("unsure"), s.Path("stuck")); err != nil {
		t.Fatal(err)
	}
	s.awaitPhase("box", "ready")
	wantText(t, s.Fail(1, "stop", "box").Message, "stop command of box failed")
	s.wantPhases("box", "ready")
	if err := os.Remove(s.Path("stuck")); err != nil {
		t.Fatal(err)
	}
	s.OK("stop", "box")
	s.wantPhases("box", "stopped", "app", "stopped")
	s.awaitLine("stopped it", "box")
	s.OK("down")
	s.wantNothingLeft()
}

func TestDownAndStopSayWhatTheyLeaveRunning(t *testing.T) {
	s := newStack(t, detachedYAML)
	s.OK("up", "-d")
	wantText(t, s.Run("down").Stderr, "has not stopped box", "`kranz stop box`")
	wantText(t, s.Run("stop", "box").Stderr, "has not looked at the detached box")
	s.OK("up", "-d", "box")
	s.OK("stop", "box")
	wantEqual(t, "what down says", s.Run("down").Stderr, "")
}

func TestARestartWaitsForADetachedResourceThatIsSlowToGo(t *testing.T) {
	s := newStack(t, `
services:
  box:
    supervision: detached
    lifecycle:
      start: {command: 'echo x >>starts; touch up; setsid sh -c "until rm quit; do sleep 0.05; done; sleep 0.3; rm up" >/dev/null 2>&1 &'}
      stop: {command: touch quit}
      status: {type: command, command: test -e up}
`)
	s.OK("up", "-d")
	s.OK("restart", "box")
	wantEqual(t, "the starts", s.Read("starts"), "x\nx\n")
	s.OK("stop", "box")
	s.OK("down")
}

func TestStopOnExitHasDownStopADetachedService(t *testing.T) {
	s := newStack(t, strings.Replace(detachedYAML, "supervision: detached", "supervision: detached\n    stop_on_exit: true", 1))
	s.OK("up", "-d")
	s.OK("restart", "box")
	wantEqual(t, "the starts", s.Read("starts"), "x\nx\n")
	s.OK("down")
	s.wantNothingLeft()
}

func TestAnObservedServiceGatesItsDependents(t *testing.T) {
	s := newStack(t, `
services:
  vpn:
    supervision: detached
    lifecycle:
      status: {type: command, command: test -e connected, interval: 50ms, stopped_interval: 50ms}
  app: {command: sleep 600, depends_on: [vpn]}
`)
	s.OK("up", "-d", "--no-wait")
	s.awaitPhase("app", "waiting")
	wantEqual(t, "the code", s.Fail(1, "start", "vpn").Code, "service_unavailable")
	s.Write("connected", "")
	s.OK("wait", "vpn", "app")
	if err := os.Remove(s.Path("connected")); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the cause", s.awaitPhase("vpn", "failed").Cause.Type, "lost")
	s.wantPhases("app", "ready")
}

func TestADetachedStartThatBringsNothingUpFails(t *testing.T) {
	s := newStack(t, `
services:
  ghost:
    supervision: detached
    lifecycle:
      start: {command: "true"}
      status: {type: command, command: "false", interval: 50ms}
`)
	wantText(t, s.Fail(1, "up", "-d").Message, "did not come up")
}

func TestARefusedParameterShowsNoSecretAmongItsOptions(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: sleep 600
    actions:
      call:
        run: [echo]
        params:
          key: {type: select, options: ["${API_TOKEN}", none], arg: --key}
`)
	s.Write(".env", "API_TOKEN=tok-8f3a91c2d7e45b60\n")
	refusal := s.Run("actions", "run", "api/call", "--param", "key=other").Stderr
	wantText(t, refusal, "must be one of", "none")
	wantEqual(t, "whether it shows the secret", strings.Contains(refusal, "8f3a91c2"), false)
}
