package tui

import (
	"fmt"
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
	d, _ := openOnFirst(t, long)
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
	d, _ := openOnFirst(t, long)
	d.see("line 20000.")
	d.write("/ (")
	d.see("bad regexp")
	d.write(`1|2)?234\.`)
	d.see("│ line 234. │ │ line 1234. │ │ line 2234. │")
	d.press("Tab", "Enter")
	d.see("line 2233. │ │▌line 2234. │ │ line 2235.")
	d.press("n")
	d.see("line 1235.")
	d.press("N")
	d.see("line 2235.")
	d.press("N")
	d.see("No newer match")
	d.press("Esc")
	d.see("▌line 2234.", "PAUSED")
	d.press("f")
	d.see("line 20000.")
}

func TestClearingAFilterKeepsThePlace(t *testing.T) {
	d, _ := openOnFirst(t, long)
	filter := func(pattern, line string) {
		d.write("/" + pattern)
		d.see(line)
		d.miss("searching")
	}
	d.see("line 20000.")
	filter(`e [12]234\.`, "line 1234. │ │ line 2234.")
	d.press("Enter", "n", "n", "Esc")
	d.see("line 1233. │ │▌line 1234. │ │ line 1235.", "PAUSED")
	d.unbroken()

	// One that was never kept leaves the view where it was.
	filter(`e 777\.`, "line 777.")
	d.press("Esc")
	d.see("line 1233. │ │▌line 1234. │ │ line 1235.")

	// With no match chosen, the place is the last one in view. If that is on the last screen, the view follows on.
	filter(`e 777\.`, "line 777.")
	d.press("Enter", "Esc")
	d.see("line 776. │ │▌line 777. │ │ line 778.")
	filter(`e 19998`, "line 19998.")
	d.press("Enter", "Esc")
	d.see("line 19997.", "line 20000.")
	d.miss("PAUSED")
}

const traceback = "Traceback (most recent call last):\n  File \"app.py\", line 4, in order\nKeyError: 'order %d'\n"

func TestErrorsAreCountedExplainedAndJumpedTo(t *testing.T) {
	var output string
	for i := range 3 {
		output += fmt.Sprintf(traceback, i) + strings.Repeat("GET /health 200\n", 1500)
	}
	p := newEnv(t).Project(map[string]string{"output": output, "kranz.yaml": `
project: "@NAME@"
services:
  calm: {command: sleep 600}
  api: {command: "until [ -e go ]; do sleep .05; done; cat output; echo done; sleep 600", ready_log_line: done}
`})
	d := openIn(t, p.Dir)
	d.see("api ○ stopped")
	d.press("a", "s", "a")
	d.see("api ◐ starting")
	p.Write("go", "")
	d.see("api ● ready 3 errors")
	d.press("!")
	d.see("│ done")
	for _, step := range [][2]string{{"<", "2"}, {"<", "1"}, {"<", "0"}, {">", "1"}} {
		d.press(step[0])
		d.see("▌KeyError: 'order "+step[1]+"'", "3 lines selected")
	}
	if got := d.copied("y"); got != fmt.Sprintf(traceback, 1) {
		t.Errorf("copied %q", got)
	}
	d.press(">")
	d.see("▌KeyError: 'order 2'")
	d.press(">")
	d.see("No newer error", "▌KeyError: 'order 2'")

	d.press("W")
	d.see("api is ready, but has printed errors", "KeyError: 'order 2' (3 times", `│ File "app.py"`)
	d.press("Esc", "2")
	d.see("Errors KeyError: 'order 2' ×3")
}

func TestMergedLogs(t *testing.T) {
	d, p := openOnFirst(t, chain+`  job: {command: "echo a job; sleep 600"}`)
	d.resize(80, 40)
	d.press("m")
	d.see("Logs ─ all services", "db │ db is up", "api │ api run 1", "job │ a job")
	p.OK("run", "extra", "--", "echo one more; sleep 600")
	d.see("extra │ one more")
	d.press("Space", "j", "Space")
	d.see("Logs ─ db, api")
	d.miss("a job")
	p.OK("restart", "api")
	d.see("db │ db is up", "api │ api run 2")
	d.write("/up|run 2$")
	d.press("Enter")
	if got := d.copied("e"); got != "db | db is up\napi | api run 2\n" {
		t.Errorf("copied %q", got)
	}
	d.press("Esc", "m")
	d.see("Logs ─ api ALL RUNS")
}

func TestSelectingCopiesWhatIsShown(t *testing.T) {
	d, _ := openOnFirst(t, long)
	d.see("line 20000.")
	d.write(`/000\.`)
	d.press("Enter")
	d.see("line 19000. │ │ line 20000.")
	d.press("V", "k", "Space", "k", "k")
	d.see("3 lines selected")
	if got := d.copied("y"); got != "line 17000.\nline 18000.\nline 19000.\n" {
		t.Errorf("the keys copied %q", got)
	}
	d.drag("line 15000.", "line 14000.")
	d.see("2 lines selected")
	if got := d.copied("e"); got != "line 14000.\nline 15000.\n" {
		t.Errorf("the mouse copied %q", got)
	}
	if got := d.copied("e"); strings.Count(got, "\n") != 20 || strings.Count(got, "000.\n") != 20 {
		t.Errorf("with no selection it copied %q", got)
	}
}

func TestHomeAndEndTakeASelectionToTheEndsOrToItsBound(t *testing.T) {
	d, _ := openOnFirst(t, `
  short: {command: "seq -f 'line %.0f.' 2000; sleep 600"}`+long)
	wantCopied := func(first, last int) {
		t.Helper()
		var want strings.Builder
		for n := first; n <= last; n++ {
			fmt.Fprintf(&want, "line %d.\n", n)
		}
		// Line 0 is the one that says that the run has started.
		got := regexp.MustCompile(`^\[Kranz\] started.*`).ReplaceAllString(d.copied("y"), "line 0.")
		if got != want.String() {
			t.Fatalf("copied %d lines from %.12q, not lines %d to %d", strings.Count(got, "\n"), got, first, last)
		}
	}
	d.see("line 2000.")
	d.press("3", "V", "Space", "Home")
	wantCopied(0, 2000)

	d.press("1", "j")
	d.see("line 20000.")
	d.press("V", "Space", "Home")
	d.see(selectionIsFull, "▌line 15001.", "5000 lines selected")
	d.press("PgUp")
	d.see(selectionIsFull)
	wantCopied(15001, 20000)

	d.press("V", "Home")
	d.see("▌[Kranz] started", "1 line selected")
	d.press("Space", "End")
	d.see(selectionIsFull)
	wantCopied(0, 4999)

	d.press("V", "End")
	d.see("▌line 20000.", "1 line selected")
	d.press("Esc")
	d.write(`/e 18000\.`)
	d.see("line 18000.")
	d.miss("searching")
	d.press("Enter", "Esc")
	d.see("line 17999. │ │▌line 18000.")
	d.press("V", "Space", "End")
	wantCopied(18000, 20000)
}

func TestJSONReadsAsLevelMessageAndFields(t *testing.T) {
	const printed = `{"level":50,"msg":"no \u001b[2Jluck","status":500}`
	p := newEnv(t).Project(map[string]string{
		"output":     printed + "\nplain\n",
		"kranz.yaml": "project: @NAME@\nservices: {api: {command: cat output; sleep 600}}",
	})
	p.OK("up", "-d", "--no-wait") // a child that ends after an error may keep it from being ready
	d := openIn(t, p.Dir)
	d.see("ERROR no luck status=500", "plain")
	d.write("/status=500")
	d.press("Enter")
	if got := d.copied("e"); got != printed+"\n" {
		t.Errorf("copied %q", got)
	}
	d.miss("plain")
	d.press("J")
	d.see(printed)
}

func TestAFloodLeavesNoLineLostOrDoubled(t *testing.T) {
	d, p := openOn(t, `
  api:
    command: |
      echo before; until [ -e go ]; do sleep .05; done
      for i in 0 1 2 3 4 5 6 7; do seq -f 'line %.0f.' $((i * 20000 + 1)) $((i * 20000 + 20000)); sleep .1; done
      until [ -e more ]; do sleep .05; done
      for i in $(seq 160001 160020); do echo "line $i."; sleep .01; done; sleep 600
`)
	d.see("before")
	p.Write("go", "")
	d.await("the end of the flood", func(screen string) bool {
		d.unbroken()
		return strings.Contains(screen, "line 160000.")
	})
	p.Write("more", "")
	d.see("line 160020.")
	d.resize(80, 100)
	d.press("3")
	d.scrollPast("PgUp", func(line int) bool { return line < 160000-2*model.Page })
	d.unbroken()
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
	d, _ := openOnFirst(t, long)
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

func TestAPinnedViewKeepsItsPlace(t *testing.T) {
	filler := func(lines int) string { return strings.Repeat("GET /health 200\n", lines) }
	p := newEnv(t).Project(map[string]string{
		"output": "the first\n" + filler(1000) + fmt.Sprintf(traceback, 1) + filler(7000) + "the last\n",
		"kranz.yaml": `
project: "@NAME@"
services:
  api: {command: exec tail -n +1 -f output}
  other: {command: echo the other; sleep 600}
`})
	p.OK("up", "-d")
	d := openIn(t, p.Dir)
	d.resize(80, 40)
	d.see("the last")
	d.press("<")
	d.see("▌KeyError")
	d.press("#")
	d.miss("searching")
	d.see("│ Traceback", "│ KeyError", "▌Traceback", "▌KeyError")
	d.press("j")
	d.see("the other", "│ Traceback", "│ KeyError", "PAUSED")

	t.Log("with no mark, the place is the last line in view")
	d.press("#", "k", "x")
	d.see("RUN #1/1", "the last")
	d.press("3", "Home")
	d.see("the first")
	d.press("#", "1", "j")
	d.miss("searching")
	d.see("the other", "Pinned ─ api RUN #1/1", "PAUSED")
	d.miss("the last")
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
	if copied := d.copied("e"); !strings.Contains(copied, "output 2\n") || strings.Contains(copied, "output 3") {
		t.Errorf("copied %q", copied)
	}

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
