package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/translate"
)

// floodLines of a kilobyte each are more than a service's budget in the main journal.
const floodLines = 36000

const floodYAML = `
services:
  quiet: {command: "echo hello; sleep 600"}
  flood:
    command: |
      lines() { seq -f %01000.0f $1 $2; }
      lines 1 36000
      until [ -e second ]; do sleep 0.1; done; lines 36001 36100
      until [ -e third ]; do sleep 0.1; done; lines 36101 36300
      echo >printed; sleep 600
`

// overflowUnit names the test's overflow journald, which is stopped when the test ends.
func (s *stack) overflowUnit() string {
	unit := translate.OverflowJournald("", "", filepath.Join(s.env.StateHome, "kranz", "overflow-journal"), false).Name
	s.t.Cleanup(func() { s.env.Systemctl("stop", unit) })
	return unit
}

func (s *stack) mainPID(unit string) int {
	return number(s.t, s.env.Systemctl("show", "--property=MainPID", "--value", unit).Stdout)
}

// wantFlood checks that the flood's lines are there, each once and in order.
func (s *stack) wantFlood(n int) {
	s.t.Helper()
	lines := s.stdout("flood")
	for i, line := range lines {
		lines[i] = strings.TrimLeft(line, "0")
	}
	wantCount(s.t, lines, n)
}

func (s *stack) awaitFloodLine(n int) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprint("line ", n), func() bool {
		return strings.HasSuffix(s.OK("logs", "flood", "--plain", "--source", "stdout", "--tail", "1"), fmt.Sprintf("0%d\n", n))
	})
}

// One flood serves both halves of this test, since it takes seconds.
func TestAFloodOverflowsAndItsBacklogOutlastsDown(t *testing.T) {
	env := harness.New(t)
	if !needsPrivateJournal(t, env) {
		t.Parallel()
	}
	s := stackIn(t, env, "project: @NAME@\n"+floodYAML)
	overflow := s.overflowUnit()
	s.OK("up", "-d", "quiet")
	wantText(t, s.Run("journal", "--overflow").Stderr, "no output has gone to the overflow journal")
	s.OK("up", "-d")
	s.awaitFloodLine(floodLines)

	// journald exits by itself when it is idle, and must then come back.
	env.Systemctl("stop", overflow)
	s.Write("second", "")
	s.awaitFloodLine(floodLines + 100)

	journald := s.mainPID(overflow)
	signalProcess(t, journald, syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(journald, syscall.SIGCONT) })
	s.Write("third", "")
	s.awaitFile("printed")
	s.OK("down")
	wantEqual(t, "the run's output while it drains", s.runs("flood")[0].Output.State, "partial")
	drain := strings.Fields(env.Systemctl("list-units", "--plain", "--no-legend", "kranz:drain@"+s.Name+"*").Stdout)[0]
	signalProcess(t, s.mainPID(drain), syscall.SIGKILL)
	wantText(t, s.Run("logs", "flood").Stderr, "the last output of flood is still on its way")
	signalProcess(t, s.mainPID(drain), syscall.SIGTERM) // not a stop, so nothing is given up
	signalProcess(t, journald, syscall.SIGCONT)
	harness.Eventually(t, "the drain to end", func() bool { return len(s.drains()) == 0 })

	s.wantFlood(floodLines + 300)
	wantEqual(t, "the run's output", s.runs("flood")[0].Output.State, "complete")
	main := s.OK("journal", "--", "--output=cat", "--all")
	if notices := strings.Count(main, "share of the journal"); len(main) > 32<<20 || notices != 1 {
		t.Errorf("the main journal has %d bytes, and %d notices", len(main), notices)
	}
	wantText(t, s.OK("journal", "quiet", "--", "--output=cat"), "\nhello\n")
	wantText(t, s.OK("journal", "flood", "--overflow", "--", "--output=cat", "--all"), fmt.Sprintf("0%d\n", floodLines))
	if env.Embedded {
		harness.Eventually(t, "the manager to end", func() bool { return !env.ManagerRunning() })
	}
}

func TestASearchByLevelAnnouncesALostOverflowJournal(t *testing.T) {
	env := harness.New(t)
	if !needsPrivateJournal(t, env) {
		t.Parallel()
	}
	s := stackIn(t, env, `project: @NAME@
services:
  flood: {command: "seq -f %01000.0f 36000; echo 'ERROR: boom'; sleep 600"}
`)
	overflow := s.overflowUnit()
	s.OK("up", "-d")
	harness.Eventually(t, "the error", func() bool { return strings.Contains(s.OK("logs", "--level", "error"), "boom") })
	env.Systemctl("stop", overflow)
	files, err := filepath.Glob(filepath.Join(env.StateHome, "kranz", "overflow-journal", "*.journal"))
	mustDo(t, err)
	for _, file := range files {
		mustDo(t, os.Remove(file))
	}

	wantText(t, s.Run("why", "flood", "--since", "1h").Stderr, "some output of flood is missing")
	agent := newAgent(t, &s.Runner)
	agent.ok("logs", `{"level":"error"}`).want("data.truncated", "true")
	mustDo(t, agent.Close())
	wantText(t, s.OK("logs", "--level", "error"), "missing here")
	s.OK("down")
	var lines any
	wantText(t, strings.Join(s.JSON(&lines, "logs", "flood", "--run", "-1", "--level", "error"), "\n"), "some output of flood is missing")
}

func (s *stack) drains() []string {
	dirs, err := filepath.Glob(filepath.Join(s.env.Manager().RuntimeDir, "kranz", "drains", s.Name+"*"))
	mustDo(s.t, err)
	return dirs
}

func TestAnOrdinaryDownNeedsNoDrain(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: 'seq 1000; exec sleep 600'}\n")
	s.OK("up", "-d")
	s.awaitLine("1000")
	s.OK("down")
	s.wantNothingLeft()
	if _, err := os.Stat(filepath.Join(s.env.StateHome, "kranz", "overflow-journal")); err == nil {
		t.Error("the overflow journal was started")
	}
	wantLines(t, s.drains())
}
