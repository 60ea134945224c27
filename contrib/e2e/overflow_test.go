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

var floodYAML = fmt.Sprintf(`
services:
  quiet: {command: "echo hello; sleep 600"}
  flood: {command: "seq -f %%01000.0f %d; echo >first; until [ -e more ]; do sleep 0.02; done; seq -f %%01000.0f %d %d; echo >second; sleep 600"}
`, floodLines, floodLines+1, floodLines+200)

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

func TestAFloodOverflowsAndIsReadAsOne(t *testing.T) {
	s := newStack(t, floodYAML)
	overflow := s.overflowUnit()
	s.OK("up", "-d", "quiet")
	wantText(t, s.Run("journal", "--overflow").Stderr, "no output has gone to the overflow journal")
	s.OK("up", "-d")
	s.awaitFloodLine(floodLines)

	// It exits by itself when it is idle, and must then come back.
	s.env.Systemctl("stop", overflow)
	s.Write("more", "")
	s.awaitFloodLine(floodLines + 200)
	s.OK("down")
	s.wantFlood(floodLines + 200)

	main := s.OK("journal", "--", "--output=cat", "--all")
	if len(main) > 32<<20 || strings.Count(main, "share of the journal") != 1 {
		t.Errorf("the main journal has %d bytes, and %d notices", len(main), strings.Count(main, "share of the journal"))
	}
	wantText(t, s.OK("journal", "quiet", "--", "--output=cat"), "\nhello\n")
	wantText(t, s.OK("journal", "flood", "--overflow", "--", "--output=cat", "--all"), fmt.Sprintf("0%d\n", floodLines))
	if s.env.Embedded {
		harness.Eventually(t, "the manager to end", func() bool { return !s.env.ManagerRunning() })
	}
}

func TestABacklogOutlastsDownAndAKilledDrain(t *testing.T) {
	s := newStack(t, floodYAML)
	overflow := s.overflowUnit()
	s.OK("up", "-d")
	s.awaitFloodLine(floodLines)
	journald := s.mainPID(overflow)
	signalProcess(t, journald, syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(journald, syscall.SIGCONT) })
	s.Write("more", "")
	s.awaitFile("second")

	s.OK("down")
	wantEqual(t, "the run's output while it drains", s.runs("flood")[0].Output.State, "partial")
	drain := strings.Fields(s.env.Systemctl("list-units", "--plain", "--no-legend", "kranz:drain@"+s.Name+"*").Stdout)[0]
	killed := s.mainPID(drain)
	signalProcess(t, killed, syscall.SIGKILL)
	wantText(t, s.Run("logs", "flood").Stderr, "the last output of flood is still on its way")
	signalProcess(t, s.mainPID(drain), syscall.SIGTERM) // not a stop, so nothing is given up

	signalProcess(t, journald, syscall.SIGCONT)
	harness.Eventually(t, "the drain to end", func() bool { return s.mainPID(drain) == 0 })
	s.wantFlood(floodLines + 200)
	wantEqual(t, "the run's output", s.runs("flood")[0].Output.State, "complete")
	left, _ := filepath.Glob(filepath.Join(s.env.Manager().RuntimeDir, "kranz", "drains", s.Name+"*"))
	wantLines(t, left)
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
	left, _ := filepath.Glob(filepath.Join(s.env.Manager().RuntimeDir, "kranz", "drains", s.Name+"*"))
	wantLines(t, left)
}
