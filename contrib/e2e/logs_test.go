package e2e_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
)

type eventJSON struct {
	Text, Level string
	Timestamp   time.Time
}

func TestLogFiltersApplyBeforeTheTailAndCutsAreAnnounced(t *testing.T) {
	s := newStack(t, buried)
	s.bury()
	plain := func(args ...string) string { return s.OK(append([]string{"logs", "api", "--plain"}, args...)...) }
	wantEqual(t, "the last errors", plain("--level", "error", "--tail", "2"), "KeyError: 13\nGET /orders/13 500\n")
	wantEqual(t, "a match in its context", plain("--grep", "error/1500 ", "--context", "1"),
		"GET /api/error/1499 200\nGET /api/error/1500 200\nGET /api/error/1501 200\n")

	var events []eventJSON
	wantEqual(t, "the warnings of a whole answer", len(s.JSON(&events, "logs", "--level", "error")), 0)
	wantEqual(t, "the error lines, empty ones too", len(events), 18)
	before := events[0].Timestamp.Add(-time.Microsecond).Format(time.RFC3339Nano)
	wantEqual(t, "the lines until then", plain("--until", before, "--source", "stdout"), "serving\n")

	for _, filter := range [][]string{nil, {"--grep", "200"}, {"--since", "1h"}, {"--level", "info"}} {
		args := append([]string{"logs"}, filter...)
		wantText(t, s.Run(args...).Stderr, "last 50 lines", "--all")
		wantText(t, strings.Join(s.JSON(&events, args...), "\n"), "last 50 lines", "--all")
	}
	wantEqual(t, "the warnings of all", len(s.JSON(&events, "logs", "api", "--all", "--source", "stdout")), 0)
	wantEqual(t, "the lines of all", len(events), 3019)
	for _, bad := range [][]string{{"--level", "loud"}, {"--context", "1"}, {"--until", "5m", "--since", "1m"}, {"--until", "1m", "--follow"}} {
		s.Fail(2, append([]string{"logs"}, bad...)...)
	}
}

func TestMCPSearchesAndPagesBackwards(t *testing.T) {
	s := newStack(t, buried)
	s.bury()
	agent := newAgent(t, &s.Runner)
	agent.ok("logs", `{"grep":"(?i)keyerror: 12","context":1}`).
		want("data.window.count", "3", "data.events.0.context", "true", "data.events.1.text", "KeyError: 12", "data.truncated", "false")
	agent.ok("logs", `{"until":"1h"}`).want("data.window.count", "0")
	agent.fails("invalid_arguments", "logs", `{"grep":"("}`)
	wantText(t, agent.ok("logs", `{}`).text("warnings.0"), "before")

	for query, want := range map[string]int{`"level":"error","tail":5`: 18, `"grep":"GET","tail":1000`: 3003} {
		count, before := 0, ""
		for more := true; more; {
			page := agent.ok("logs", `{%s,"before":%q}`, query, before)
			count += number(t, page.text("data.window.count"))
			more, before = page.has("data.before"), page.text("data.before")
			page.want("data.truncated", strconv.FormatBool(more))
		}
		wantEqual(t, "the lines of all pages of "+query, count, want)
	}
}

func TestOnlyATerminalGetsJSONLinesTakenApart(t *testing.T) {
	const line = `{"level":50,"msg":"no such order","id":7}`
	s := newStack(t, "services: {api: {command: 'cat line; exec sleep 600', ready_log_line: order}}")
	s.Write("line", line+"\n")
	s.OK("up", "-d")
	s.awaitLine(line)
	openConsole(t, &s.Runner, "logs").answer("ERROR no such order id=7", "")
	openConsole(t, &s.Runner, "logs", "--raw").answer(line, "")
}

func TestAFollowerLosesNothingWhenItOrTheMonitorIsHeldUp(t *testing.T) {
	s := newStack(t, `services:
  api: {command: "seq 10; until [ -e go ]; do sleep 0.1; done; seq 11 100000; echo > flooded; for n in {100001..100100}; do echo $n; sleep 0.002; done; exec sleep 600", ready_log_line: '^10$'}
`)
	s.OK("up", "-d")
	follower := s.Command("logs", "--follow", "--plain", "--source", "stdout")
	out, err := follower.StdoutPipe()
	mustDo(t, err)
	mustDo(t, follower.Start())
	var got []string
	lines := bufio.NewScanner(out)
	readUpTo := func(last string) {
		for lines.Scan() {
			got = append(got, lines.Text())
			if lines.Text() == last {
				return
			}
		}
	}
	readUpTo("10")

	signalProcess(t, follower.Process.Pid, syscall.SIGSTOP)
	s.Write("go", "")
	s.awaitFile("flooded")
	signalProcess(t, s.monitorPID(), syscall.SIGKILL)
	signalProcess(t, follower.Process.Pid, syscall.SIGCONT)
	readUpTo("100100")
	s.OK("down")
	readUpTo("")
	mustDo(t, follower.Wait())
	wantCount(t, got, 100100)
}

func TestOutputThatTheJournalDroppedIsAnnounced(t *testing.T) {
	s := newStack(t, "services: {api: {command: 'echo TypeError: x; exec sleep 600', ready_log_line: x}}")
	s.OK("up", "-d")
	s.OK("down")
	wantEqual(t, "the output", s.runs("api")[0].Output.State, "complete")
	s.forgetJournal()

	for _, args := range [][]string{{"logs"}, {"logs", "--all"}, {"logs", "--grep", "x"}, {"logs", "--level", "error"}} {
		wantText(t, s.OK(args...), "All of run 1 is missing")
		wantText(t, strings.Join(s.JSON(new([]eventJSON), args...), "\n"), "some output of api is missing")
	}
	wantEqual(t, "the output", s.runs("api")[0].Output.State, "unavailable")
	s.OK("up", "-d", "--no-start")
	newAgent(t, &s.Runner).ok("logs", `{"run":1}`).want("data.truncated", "true", "data.retention.0.output.state", "unavailable")
}

// forgetJournal leaves a stack that is down with no entries in the journal. That may
// be the developer's and cannot be emptied, so the checkout gets another id.
func (s *stack) forgetJournal() {
	s.t.Helper()
	pattern := filepath.Join(s.env.StateHome, "kranz", "*", "*", "journal-id")
	ids, err := filepath.Glob(pattern)
	mustDo(s.t, err)
	wantEqual(s.t, "the files that match "+pattern, len(ids), 1)
	mustDo(s.t, os.Remove(ids[0]))
	mustDo(s.t, os.Symlink(harness.Unique("id"), ids[0]))
}

func TestASearchCanBeInterrupted(t *testing.T) {
	s := newStack(t, "services: {api: {command: 'echo hello; exec sleep 600', ready_log_line: hello}}")
	s.OK("up", "-d")
	s.awaitLine("hello")
	// This journalctl takes as long as one does behind a flood.
	s.Write("bin/journalctl", fmt.Sprintf("#!/bin/sh\nsleep 1.1\nPATH='%s' journalctl \"$@\"\nexec sleep 600\n", os.Getenv("PATH")))
	slow := s.With("PATH=" + s.Path("bin") + ":" + os.Getenv("PATH"))
	console := openConsole(t, slow, "logs", "--grep", "nowhere")
	console.answer("Searching the output of", "\x03")
	wantInterrupted(t, console.end())
}
