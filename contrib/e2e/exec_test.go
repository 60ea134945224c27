package e2e_test

import (
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

const worldYAML = `
defaults:
  env: {SHARED: everyone}
services:
  db: {command: "@SERVE@ 127.0.0.1:$PORT db", ports: [auto]}
  api:
    command: echo "$PORT $URL $FROM_SHELL"; sleep 600
    dir: api
    offered_port: auto
    depends_on: [db]
    env: {URL: "db://localhost:$KRANZ_PORT_DB", API_TOKEN: hunter2hunter2, ODD: "it's a $$(line)\nand more"}
    tags: [backend]
  other: {command: sleep 600}
`

func newWorld(t *testing.T) *stack {
	s := newStack(t, worldYAML)
	s.Write("api/marker", "")
	return s
}

func (s *stack) wantNoRuntime() {
	s.t.Helper()
	wantEqual(s.t, "the runtime", s.session().Name, "")
}

func TestExecHasTheWorldOfTheService(t *testing.T) {
	s := newWorld(t)
	const show = `echo "$PORT $URL $FROM_SHELL"`
	before := s.With("FROM_SHELL=first").OK("exec", "api", "--", show)
	s.wantNoRuntime()
	s.With("FROM_SHELL=first", "TERM=old").OK("up", "-d")
	s.awaitLine(strings.TrimSpace(before), "api")

	later := s.With("FROM_SHELL=second", "EXTRA=added", "TERM=new")
	wantEqual(t, "the world from another shell", later.OK("exec", "api", "--", "sh", "-c", show), before)
	wantEqual(t, "the rest", later.OK("exec", "api", "--", `echo $EXTRA $TERM $KRANZ_SERVICE $KRANZ_RUNTIME; pwd`), "added new api "+s.Name+"\n"+s.Path("api")+"\n")
	wantEqual(t, "the words", s.OK("exec", "api", "--", "printf", "<%s>", "a b", "$PORT", "--json"), "<a b><$PORT><--json>")

	db := strings.TrimSpace(s.OK("exec", "db", "--", "printenv", "PORT"))
	wantEqual(t, "the project's world", s.In(s.Path("api")).OK("exec", "--", `echo "$SHARED $KRANZ_PORT_DB [$URL$PORT$KRANZ_SERVICE] $PWD"`), "everyone "+db+" [] "+s.Dir+"\n")

	s.replace("SHARED: everyone", "SHARED: edited")
	wantEqual(t, "an edited value", s.OK("exec", "api", "--", "printenv", "SHARED"), "edited\n")
}

func TestExecIsTheCommandItself(t *testing.T) {
	s := newWorld(t)
	for _, up := range [][]string{{"exec"}, {"exec", "--up"}} {
		wantEqual(t, "the exit code", s.Run(append(up, "db", "--", "exit 42")...).Code, 42)
		cmd := s.Command(append(up, "db", "--", "cat")...)
		cmd.Stdin = strings.NewReader("piped")
		out, err := cmd.Output()
		mustDo(t, err)
		wantEqual(t, "stdout", string(out), "piped")
		missing := s.Run(append(up, "db", "--", "no-such-program", "x")...)
		wantEqual(t, "the exit code of "+missing.String(), missing.Code, 127)
		wantText(t, missing.Stderr, "no-such-program was not found")
		s.wantNoRuntime()
	}
	const plain = "./plain $(touch ran)"
	s.Write(plain, "")
	for _, words := range [][]string{{plain}, {plain, "x"}, {"./api", "x"}} {
		result := s.Run(append([]string{"exec", "--"}, words...)...)
		wantEqual(t, "the exit code of "+result.String(), result.Code, 126)
		wantText(t, result.Stderr, "is not an executable file")
	}
	wantEqual(t, "death by a signal", s.Run("exec", "--", "kill -KILL $$").Code, -1)
	wantEqual(t, "death by a signal with --up", s.Run("exec", "--up", "db", "--", "kill -KILL $$").Code, 137)
}

func TestExecRefusesBadInputAndChangesNothing(t *testing.T) {
	s := newWorld(t)
	for _, tc := range []struct {
		line string
		code int
		text string
	}{
		{"exec", 2, "needs a command"},
		{"exec api --", 2, "needs a command"},
		{"exec api ls", 2, "kranz exec api -- ls"},
		{"exec api db -- ls", 2, "one service"},
		{"exec --wait 1s -- ls", 2, "need --up"},
		{"exec apu -- ls", 4, `Did you mean "api"`},
		{"exec --up apu -- ls", 4, `Did you mean "api"`},
		{"exec --up backend -- ls", 4, "no service"},
		{"env apu", 4, `Did you mean "api"`},
	} {
		result := s.Run(strings.Fields(tc.line)...)
		wantEqual(t, "the exit code of "+tc.line, result.Code, tc.code)
		wantText(t, result.Stderr, tc.text)
	}
	wantEqual(t, "the code", s.Fail(2, "exec", "--", "ls").Code, "invalid_output")
	wantEqual(t, "the stored files", s.Exec("find", s.env.StateHome, "-type", "f").Stdout, "")
}

func TestExecUpStopsOnlyWhatItStarted(t *testing.T) {
	s := newWorld(t)
	wantEqual(t, "the answer", s.OK("exec", "--up", "api", "--", "curl -s 127.0.0.1:$KRANZ_PORT_DB"), "db")
	s.wantNothingLeft()

	s.OK("start", "db")
	pid := s.service("db").PID
	s.replace("SHARED: everyone", "SHARED: edited")
	wantEqual(t, "the phases", s.OK("exec", "--up", "--", "kranz", "status", "--format", "{{.Phase}}"), "ready\nready\nready\n")
	s.wantPhases("api", "stopped", "other", "stopped")
	wantEqual(t, "the PID of what ran before", s.service("db").PID, pid)
}

func TestExecUpRunsNothingOverAFailedStart(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600}\n  api: {command: echo broken; exit 3, ports: [auto], depends_on: [db]}\n")
	result := s.Run("exec", "--up", "--", "echo", "ran")
	wantEqual(t, "the result", strconv.Itoa(result.Code)+result.Stdout, "1")
	wantText(t, result.Stderr, "broken")
	s.wantNothingLeft()
}

func TestExecUpCleansUpWhenItIsInterrupted(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600}\n  never: {command: sleep 600, ready_log_line: never}\n")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		s.Write("began", "")
		cmd := s.Command("exec", "--up", "db", "--", `trap 'exit 7' TERM HUP; echo >began; while :; do sleep 0.05; done`)
		mustDo(t, cmd.Start())
		s.awaitFile("began")
		signalProcess(t, cmd.Process.Pid, signal)
		_ = cmd.Wait()
		wantEqual(t, "the exit code after "+signal.String(), cmd.ProcessState.ExitCode(), 7)
		s.wantNoRuntime()
	}

	waiting := s.Command("exec", "--up", "never", "--", "echo >ran")
	mustDo(t, waiting.Start())
	s.awaitPhase("never", "starting")
	signalProcess(t, waiting.Process.Pid, syscall.SIGTERM)
	_ = waiting.Wait()
	wantEqual(t, "the signal", waiting.ProcessState.Sys().(syscall.WaitStatus).Signal(), syscall.SIGTERM)
	wantEqual(t, "what ran", s.Read("ran"), "")
	s.wantNothingLeft()
}

func TestCtrlCReachesTheCommandOfExecUpOnce(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600}\n")
	cmd := s.Command("exec", "--up", "--", `trap 'echo int >>signals' INT; test -t 0 && echo >began; until [ -e open ]; do sleep 0.1; done`)
	keys := harness.StartOnTerminal(t, cmd, 24)
	go func() { _, _ = io.Copy(io.Discard, keys) }()
	s.awaitFile("began")
	_, err := keys.WriteString("\x03")
	mustDo(t, err)
	s.awaitFile("signals")
	s.wantPhases("db", "ready")
	s.Write("open", "")
	_ = cmd.Wait()
	wantEqual(t, "the signals", s.Read("signals"), "int\n")
	s.wantNothingLeft()
}

func TestOverlappingExecUpsShareTheStack(t *testing.T) {
	s := newWorld(t)
	hold := func(name, service string) *exec.Cmd {
		cmd := s.Command("exec", "--up", service, "--", "cd "+s.Dir+"; echo >"+name+"; until [ -e "+name+"-open ]; do sleep 0.1; done; curl -sf 127.0.0.1:$KRANZ_PORT_DB")
		mustDo(t, cmd.Start())
		s.awaitFile(name)
		return cmd
	}
	first, second := hold("first", "db"), hold("second", "api")
	s.Write("first-open", "")
	mustDo(t, first.Wait())
	s.Write("second-open", "")
	mustDo(t, second.Wait())
	s.wantNothingLeft()
}

func TestExecUpLeavesWhatAnotherHasAskedForMeanwhile(t *testing.T) {
	s := newWorld(t)
	s.OK("exec", "--up", "db", "--", "kranz", "start", "api")
	s.wantPhases("db", "ready", "api", "ready")
	s.OK("down")

	s.OK("exec", "--up", "--", "kranz up -d api && kranz restart other")
	s.wantPhases("db", "ready", "api", "ready", "other", "stopped")
	s.OK("exec", "--up", "--", "true")
	s.wantPhases("db", "ready", "api", "ready", "other", "stopped")
}

func TestExecUpStopsNothingOfOneThatWasKilled(t *testing.T) {
	s := newWorld(t)
	s.Run("exec", "--up", "api", "--", "kill -KILL $PPID")
	s.OK("exec", "--up", "--", "true")
	s.wantPhases("db", "ready", "api", "ready", "other", "stopped")
}

func TestExecUpThatTimesOutSaysThatItStops(t *testing.T) {
	s := newStack(t, "services:\n  never: {command: sleep 600, ready_log_line: never}\n")
	wantText(t, s.Run("exec", "--up", "--wait", "300ms", "--", "true").Stderr, "not ready", "what was started for it is stopped")
	s.wantNothingLeft()
}

func TestExecUpReleasesAPortThatItArmed(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 600}
  docs: {command: "@SERVE@ 127.0.0.1:$PORT docs", ports: [auto], on_demand: {port: @PORT1@}, depends_on: [db]}
`)
	wantEqual(t, "the answer", s.OK("exec", "--up", "docs", "--", "curl", "-s", s.Expand("127.0.0.1:@PORT1@")), "docs")
	s.wantNothingLeft()
}

func TestEnvGivesAShellWhatExecHas(t *testing.T) {
	s := newWorld(t)
	s.With("FROM_SHELL=first", "a-b=unassignable").OK("up", "-d")
	const show = `printf '%s|' "$PORT" "$URL" "$ODD" "$API_TOKEN" "$SHARED" "$FROM_SHELL" "$KRANZ_SERVICE"`
	evaluated := s.Exec("sh", "-ec", `eval "$(kranz env api)"; `+show)
	wantEqual(t, "the variables of "+evaluated.String(), evaluated.Stdout, s.OK("exec", "api", "--", show))
	wantText(t, evaluated.Stdout, "it's a $(line)\nand more|hunter2hunter2|everyone|first|api|")

	var values map[string]string
	s.With("UNRELATED=mine").JSON(&values, "env", "api")
	wantEqual(t, "what is not the project's", values["UNRELATED"]+values["HOME"]+values["PWD"], "")

	cmd := s.Command("env", "api")
	screen, _ := io.ReadAll(harness.StartOnTerminal(t, cmd, 24)) // a terminal ends with an error
	mustDo(t, cmd.Wait())
	wantText(t, string(screen), "API_TOKEN='[redacted]'", "SHARED=everyone")
}

func TestAnActionTakesArgumentsAsWords(t *testing.T) {
	s := newStack(t, `
action_groups:
  dev:
    actions:
      text: {command: "echo first; printf '<%s>\\n' fixed # a comment\n"}
      list: {argv: [printf, '<%s>\n', fixed]}
      placed: {command: 'printf "<%s>\n" "$@" | sort -r'}
      open: {command: "true;"}
      twice: {command: "true"}
  ops:
    actions:
      twice: {command: "true"}
      dev: {command: echo action}
`)
	const words = "<fixed>\n<a b>\n<$(touch hit); *>\n<>\n<--json>\n"
	args := []string{"--", "a b", "$(touch hit); *", "", "--json"}
	wantEqual(t, "shell text", s.OK(append([]string{"actions", "run", "text"}, args...)...), "first\n"+words)
	wantEqual(t, "an argv", s.OK(append([]string{"actions", "run", "dev/list"}, args...)...), words)
	wantEqual(t, "placed arguments", s.OK("actions", "run", "placed", "--", "1", "2"), "<2>\n<1>\n")
	wantEqual(t, "the preview", s.runs("dev/placed")[0].CommandString, `set -- 1 2; printf "<%s>\n" "$@" | sort -r`)
	wantText(t, s.Fail(2, "actions", "run", "open", "--", "touch", "hit").Message, `write "$@"`)
	wantText(t, s.Fail(2, "actions", "run", "text", "extra").Hint, "after --")
	wantEqual(t, "what the words ran", s.Exec("ls").Stdout, "kranz.yaml\n")

	wantText(t, s.Fail(5, "actions", "run", "twice").Message, "dev/twice, ops/twice")
	wantText(t, s.OK("actions", "result", "placed"), "dev/placed#1")
	wantEqual(t, "a group before an action's bare name", s.Fail(2, "logs", "dev").Code, "group_has_no_stream")
}
