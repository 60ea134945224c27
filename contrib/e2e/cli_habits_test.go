package e2e_test

import (
	"strings"
	"testing"
)

const habitsYAML = `
services:
  migrate: {command: "true", task: true}
  api: {command: echo hello $KRANZ_RUN; exec sleep 1000, depends_on: [migrate], actions: {test: {command: "true"}}}
  spare: {command: exec sleep 1000, disabled: true}
`

func TestLogsFollowWithDashFAndAreBriefOnATerminal(t *testing.T) {
	s := newStack(t, habitsYAML)
	s.OK("up", "-d")
	c := openConsole(t, &s.Runner, "logs", "-f")
	c.answer("\napi     | hello 1", "")
	s.OK("restart", "api")
	c.answer("| hello 2", "\x03")
	c.end()

	c = openConsole(t, &s.Runner, "-f", "kranz.yaml", "logs", "-t", "api", "--run", "1")
	c.end()
	wantText(t, c.text(), " stdout] hello 1")
	wantText(t, s.OK("logs", "api", "--run", "1"), " stdout] hello 1")
}

func TestRestartAllRestartsWhatRuns(t *testing.T) {
	s := newStack(t, habitsYAML)
	s.OK("up", "-d")
	wantEqual(t, "the answer", s.OK("restart", "--all"), "Restarted api.\n")
	s.wantPhases("api", "ready", "spare", "stopped")
	wantEqual(t, "the task's runs", len(s.runs("migrate")), 1)
	for _, command := range []string{"status", "health"} {
		wantText(t, strings.Join(strings.Fields(s.OK(command)), " "), "migrate completed", "api ready", "spare stopped")
	}
	s.OK("stop", "api")
	wantEqual(t, "the code", s.Fail(1, "restart", "--all").Code, "service_unavailable")
}

func TestAnUnknownCommandThatTheProjectHasSaysHowToRunIt(t *testing.T) {
	s := newStack(t, habitsYAML)
	for line, want := range map[string]string{
		"migrate":     "`kranz start migrate`",
		"test":        "`kranz actions run api/test`",
		"test --fast": "`kranz actions run api/test`",
		"api/test":    "`kranz actions run api/test`",
		"stauts":      `"status"`,
	} {
		wantText(t, s.Run(strings.Fields(line)...).Stderr, "unknown command", want)
	}
}
