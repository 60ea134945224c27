package relay

import (
	"errors"
	"strings"
	"testing"

	"kranz/journalread"
	"kranz/units/output/stream"
)

// levels gives a letter for each line: E begins an error, and e continues one.
func (w *writer) levels() (letters string) {
	for _, line := range w.lines() {
		if line.Begins {
			letters += "E"
		} else {
			letters += line.Level.String()[:1]
		}
	}
	return letters
}

func TestATraceStaysWholeAcrossACrashAndAnotherSource(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	w.print("DEBUG a\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\n")
	w.awaitLines(3)
	crash(r)
	r = f.start()
	_, err := w.stderr.WriteString("    indented and calm\n")
	must(t, err)
	w.awaitLines(4)
	w.print("\n    f()\nKeyError: 'a'\nserving\n")
	w.awaitLines(8)
	if progress, _ := stream.ReadProgress(w.dir); progress.Errors != 1 || progress.LastErrorAt == 0 {
		t.Errorf("the progress is %+v", progress)
	}
	w.close()
	must(t, errors.Join(stream.Fail(w.dir, "exited with code 1", "restarting"), r.Sync(w.dir)))
	w.awaitRemoval()
	if got := w.levels(); got != "dEeieeeiEi" {
		t.Errorf("the levels are %s", got)
	}
}

func TestOnlyTheStartOfASplitLineIsClassified(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	long := strings.Repeat("x", journalread.MaxLine)
	w.print(long + "ERROR not at the start\nERROR " + long + "\nserving\n")
	w.finish(r, "Error: a note is no error")
	if got := w.levels(); got != "iiEeii" {
		t.Errorf("the levels are %s", got)
	}
}

func TestAFloodOfErrorsAmongCalmLinesStaysPacked(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	w.print(strings.Repeat("GET / 200\nGET / 500\nGET / 500\n", 10_000))
	w.finish(r)
	if w.levels() != strings.Repeat("iEE", 10_000) || w.entries() > mainRate.burst {
		t.Errorf("the levels are %.60s…, in %d entries", w.levels(), w.entries())
	}
}
