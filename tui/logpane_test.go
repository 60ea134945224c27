package tui

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"kranz/tui/model"
)

const long = `
  long: {command: "seq -f 'line %.0f.' 20000; sleep 600"}
  other: {command: "echo the other; sleep 600"}
`

// unbroken fails unless the lines at hand count up by one.
func (d *driver) unbroken() {
	d.t.Helper()
	d.do(func() {
		last := 0
		for _, e := range d.app.session.logs.lines.Lines {
			n, err := strconv.Atoi(strings.Trim(e.Text, "line ."))
			if err == nil && last != 0 && n != last+1 {
				d.t.Errorf("line %d follows line %d", n, last)
			}
			last = n
		}
	})
}

// scrollPast presses a key until a line that passes a test is on the screen.
func (d *driver) scrollPast(key string, reached func(line int) bool) {
	d.t.Helper()
	number := regexp.MustCompile(`line (\d+)\.`)
	d.await("scrolling by "+key, func(screen string) bool {
		d.press(key)
		n, _ := strconv.Atoi(number.FindStringSubmatch(screen)[1])
		return reached(n)
	})
}

func TestScrollingPagesThroughTheJournal(t *testing.T) {
	d, _ := openOn(t, long)
	d.resize(80, 100)
	d.see("line 20000.")
	d.press("3")
	d.scrollPast("PgUp", func(line int) bool { return line < 20000-3*model.Page })
	d.unbroken()
	d.press("Home")
	d.see("line 1.", "PAUSED")
	d.scrollPast("PgDn", func(line int) bool { return line > 2*model.Page })
	d.unbroken()
	d.press("End")
	d.see("line 20000.")
	d.miss("PAUSED")
}

func TestSearchReachesTheWholeJournal(t *testing.T) {
	d, _ := openOn(t, long)
	d.see("line 20000.")
	d.write("/ (")
	d.see("bad regexp")
	d.write(`1|2)?234\.`)
	d.see("│ line 234. │ │ line 1234. │ │ line 2234. │")
	d.press("Tab", "Enter")
	d.see("line 2233. │ │ line 2234. │ │ line 2235.")
	d.press("n")
	d.see("line 1235.")
	d.press("N")
	d.see("line 2235.")
	d.press("N")
	d.see("No newer match")
	d.press("Esc")
	d.see("line 20000.")
}

func TestPauseHoldsTheViewAndAFloodIsBounded(t *testing.T) {
	d, p := openOn(t, `
  api: {command: "echo before; until [ -e go ]; do sleep .05; done; seq -f 'line %.0f.' 30000; sleep 600"}
`)
	d.see("before")
	d.press("f")
	p.Write("go", "")
	d.see("PAUSED +30k", "before")
	d.miss("line 1.")
	d.do(func() {
		if n := len(d.app.session.logs.lines.Lines); n > model.MaxLines {
			t.Errorf("%d lines are held", n)
		}
	})
	d.press("f")
	d.see("line 30000.")
}

func TestPinZoomAndClear(t *testing.T) {
	d, _ := openOn(t, long)
	d.press("#", "j")
	d.see("Pinned ─ long", "line 20000.", "the other")
	d.press("z")
	d.await("the logs alone", func(screen string) bool {
		return strings.Contains(screen, "\nthe other") && !strings.Contains(screen, "│")
	})
	d.press("z", "c")
	d.see("all output so far of other")
	d.press("y")
	d.see("No output.", "line 20000.")
}

func TestRuns(t *testing.T) {
	d, p := openOn(t, "\n  job: {command: 'echo output $KRANZ_RUN; test $KRANZ_RUN != 2'}")
	for range 2 {
		p.Run("wait", "job", "--for", "stopped")
		p.Run("start", "job")
	}
	d.see("ALL RUNS", "output 1", "output 3")
	for _, step := range [][2]string{{"x", "3"}, {"F", "2"}, {"[", "1"}, {"]", "2"}, {"l", "3"}, {"[", "2"}} {
		d.press(step[0])
		d.see("RUN #"+step[1]+"/3", "output "+step[1])
		d.await("one run", func(screen string) bool { return strings.Count(screen, "output") == 1 })
	}
	d.press("e")
	d.see("clipboard")
	d.do(func() {
		if copied := string(d.screen.GetClipboardData()); !strings.Contains(copied, "output 2\n") || strings.Contains(copied, "output 3") {
			t.Errorf("copied %q", copied)
		}
	})

	d.press("v")
	d.see("#2 ✗ failed", "#1 ✓ completed")
	d.press("j", "d")
	d.see("Delete job#2?")
	d.press("y")
	d.see("Deleted job#2")
	d.miss("#2 ✗")
	d.press("Esc")
	d.see("ALL RUNS", "output 1")
	d.miss("output 2")
}
