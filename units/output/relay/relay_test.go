package relay

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/output/stream"
)

func TestLinesComeBackAsWritten(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	full := strings.Repeat("x", journalread.MaxLine)
	odd := []string{"", "", "<3>not a priority", " padded \t", "crlf\r", "\xff\xfe", "a\x00b", "\x1b[31mred", "KRANZ_RUN=9", full}
	w.print(joined(odd) + full + full[1:] + "é, cut before the accent\nunterminated")
	w.finish(r)

	lines := w.lines()
	expectTexts(t, lines, append(odd, full, full[1:], "é, cut before the accent", "unterminated"))
	for i, line := range lines {
		if line.Split != (i == len(odd) || i == len(odd)+1) || line.Sequence != uint64(i+1) || line.Source != journalread.Stdout {
			t.Errorf("line %d has Split %v, sequence %d and source %s", i+1, line.Split, line.Sequence, line.Source)
		}
	}
	if got := w.entries(); got != len(lines) {
		t.Errorf("%d lines took %d entries", len(lines), got)
	}
}

func TestNotesKeepTheirPlaceHoweverLateTheRelayIs(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	ends := make(chan stream.Totals, 2)
	f.OnEnd = func(_ journalread.Origin, totals stream.Totals) { ends <- totals }
	w := f.create("api")
	must(t, stream.Note(w.dir, "starting"))
	w.print("one\nhal")
	must(t, stream.Note(w.dir, "ready"))
	w.print("ves\n")
	must(t, stream.Note(w.dir, "unwell"))
	_, err := w.stderr.WriteString("oops")
	must(t, errors.Join(err, stream.Finish(w.dir, "exited", "bye"), stream.Finish(w.dir, "again")))
	w.finish(f.start())

	w.expect("starting", "one", "ready", "halves", "unwell", "oops", "exited", "bye")
	var sources []string
	for _, line := range w.lines() {
		sources = append(sources, line.Source)
	}
	if got := strings.Join(sources, " "); got != "kranz stdout kranz stdout kranz stderr kranz kranz" {
		t.Errorf("the sources are %s", got)
	}
	if totals := <-ends; totals != (stream.Totals{Lines: 3, Bytes: 15}) || len(ends) > 0 {
		t.Errorf("the run ended with %+v, and %d times more", totals, len(ends))
	}
}

func TestAnUnterminatedLineShowsWhenIdle(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	seen := make(chan string, 10)
	f.OnLine = func(journalread.Origin) func(string) bool {
		return func(text string) bool { seen <- text; return text != "Starting... done" }
	}
	r := f.start()
	w := f.attach(r, "api")
	w.print("Starting...")
	w.awaitLines(1)
	w.print(" done")
	w.awaitLines(2)
	w.print("\nnext\n")
	w.finish(r)

	w.expect("Starting...", " done", "next")
	if got := []string{<-seen, <-seen}; !slices.Equal(got, []string{"Starting...", "Starting... done"}) || len(seen) > 0 {
		t.Errorf("the watcher saw %q and %d more", got, len(seen))
	}
}

func TestALineThatKeepsGrowingShowsToo(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	var seen atomic.Bool
	f.OnLine = func(journalread.Origin) func(string) bool {
		return func(string) bool { seen.Store(true); return false }
	}
	r := f.start()
	w := f.attach(r, "api")
	harness.Eventually(t, "the dots to be seen", func() bool {
		w.print(".")
		return seen.Load()
	})
	w.awaitLines(1)
	w.finish(r)
}

func TestALineCutByAFullBufferWaitsForItsRest(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	buffered, prompt := f.attach(r, "buffered"), f.attach(r, "prompt")
	block := strings.Repeat("x", stdioBlock)
	buffered.print(block)
	prompt.print("> ")
	prompt.awaitLines(1)
	buffered.print("rest\n")
	buffered.finish(r)
	buffered.expect(block + "rest")
	prompt.close()
}

func TestTheNextWatcherSeesTheMatchingLineAgain(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	matched := make(chan bool, 2)
	f.OnLine = func(journalread.Origin) func(string) bool {
		return func(text string) bool {
			if text == "listening" {
				matched <- true
			}
			return text != "listening"
		}
	}
	r := f.start()
	w := f.attach(r, "api")
	w.print("listening\n" + joined(numbered(500)))
	w.awaitLines(501)
	crash(r)
	w.finish(f.start())
	if len(matched) != 2 {
		t.Errorf("%d of 2 watchers saw the line", len(matched))
	}
}

func TestARunOutlastsItsWritersAndTheyOutlastItsEnd(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "db")
	w.print("start command")
	w.close()
	w.awaitLines(1)
	w.open()
	w.print("stop command\n")
	must(t, errors.Join(stream.Finish(w.dir, "stopped"), r.Sync(w.dir)))
	harness.Eventually(t, "the closing note", func() bool { return len(w.lines()) == 3 })
	w.print("leftover\n")
	w.close()
	w.awaitRemoval()
	w.expect("start command", "stop command", "stopped", "leftover")
	must(t, r.Sync(w.dir))
}

func TestCloseFlushesAndLeavesWhatAnotherRelayNeeds(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	live, done, between := f.attach(r, "live"), f.attach(r, "done"), f.attach(r, "between")
	want := numbered(20_000)
	live.print(joined(want) + "prompt")
	done.print(joined(want))
	done.close()
	between.close()
	must(t, errors.Join(stream.Finish(done.dir), r.Close(t.Context())))

	live.expect(append(want, "prompt")...)
	done.expect(want...)
	if left, err := os.ReadDir(f.root); err != nil || len(left) != 2 {
		t.Errorf("left %v, %v", left, err)
	}
	live.print("\nmore\n")
	r = f.start()
	live.finish(r)
	live.expect(append(want, "prompt", "more")...)
	between.open()
	between.finish(r)
	between.expect()
}

func TestOutputThatNothingHeldIsAnnouncedAsLost(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	w.print("kept\n")
	must(t, r.Close(t.Context()))
	w.print("gone\n")
	must(t, stream.Finish(w.dir, "exited"))
	w.close()
	f.start()
	w.awaitRemoval()
	w.expect("kept", lossText, "exited")
	if !w.lines()[1].Lost {
		t.Error("the announcement is not flagged")
	}
}
