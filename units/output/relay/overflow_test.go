package relay

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/output/stream"
)

// withOverflow gives the fixture an overflow journald, which starts on first need.
func (f *fixture) withOverflow() *journald {
	j := newJournald(f.t)
	f.Journal.OverflowDir, f.Journal.OverflowSocket = j.Dir, j.Socket
	launch := sync.OnceValue(j.launch)
	f.StartOverflow = func(context.Context) error { return launch() }
	return j
}

// inMainJournal returns what journalctl shows of the run without the overflow journal.
func (w *writer) inMainJournal() []string {
	out, err := exec.Command("journalctl", append(w.Journal.Arguments(w.checkout, []string{w.target}, w.run), "--output=cat", "--all", "--quiet")...).Output()
	must(w.t, err)
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func (w *writer) retained(lines int) journalread.Retention {
	run := journalread.Run{Target: w.target, Number: w.run, Lines: int64(lines), Ended: time.Now()}
	retained, err := w.Journal.Retained(w.t.Context(), w.checkout, []journalread.Run{run})
	must(w.t, err)
	return retained[0]
}

func TestAFloodOverflowsAndAQuietServiceStays(t *testing.T) {
	m := harness.Manager(t)
	f := newFixture(t, journalread.Journal{Dir: m.JournalDir, Socket: m.JournalSocket})
	overflow := f.withOverflow()
	r := f.start()
	quiet, w := f.attach(r, "quiet"), f.attach(r, "flood")
	quiet.print("before\n")
	quiet.awaitLines(1)
	if _, err := os.Stat(overflow.Dir); err == nil {
		t.Error("the overflow journal was started before it was needed")
	}

	var followed []journalread.Line
	done, last := make(chan error, 1), errors.New("saw the last line")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		done <- f.Journal.Follow(ctx, w.query(), func(lines []journalread.Line) error {
			followed = append(followed, lines...)
			if len(lines) > 0 && lines[len(lines)-1].Text == "exited" {
				return last
			}
			return nil
		})
	}()
	want := megabytes(36)
	w.print(joined(want))
	w.finish(r, "exited")
	quiet.print("after\n")
	quiet.finish(r)

	notice := string(r.overflowNotice())
	main := w.inMainJournal()
	if n := len(main) - 2; n < 26<<10 || n > 32<<10 || !slices.Equal(main, append(want[:n:n], notice, "exited")) {
		t.Errorf("the main journal has %d lines, ending in %.60q", len(main), main[max(n, 0):])
	}
	if got := quiet.inMainJournal(); !slices.Equal(got, []string{"before", "after"}) {
		t.Errorf("of the quiet service the main journal has %q", got)
	}
	want = append(want, "exited")
	w.expect(want...)
	if err := <-done; !errors.Is(err, last) {
		t.Fatal(err)
	}
	expectTexts(t, followed, want)

	// Neither a new run nor a new relay brings a new allowance.
	crash(r)
	r = f.start()
	again := f.attach(r, "flood")
	must(t, stream.Note(again.dir, "started"))
	again.print("one\n")
	must(t, stream.Note(again.dir, "ready"))
	again.print("two\n")
	again.finish(r)
	again.expect("started", "one", "ready", "two")
	if got := again.inMainJournal(); !slices.Equal(got, []string{"started", notice, "ready"}) {
		t.Errorf("of the second run the main journal has %q", got)
	}

	if w.retained(len(want)) != journalread.Whole || again.retained(2) != journalread.Whole {
		t.Error("runs that overflowed are not found whole")
	}
	overflow.stop(syscall.SIGTERM)
	must(t, os.RemoveAll(overflow.Dir))
	if w.retained(len(want)) != journalread.Partial || again.retained(2) != journalread.Partial {
		t.Error("runs whose overflow is gone are not found partial")
	}
}

func TestAnOverflowJournalThatFailsHoldsUpNoOtherService(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	overflow := f.withOverflow()
	var refusals atomic.Int32
	start := f.StartOverflow
	f.StartOverflow = func(ctx context.Context) error {
		if refusals.Add(1) < 5 {
			return errors.New("not yet")
		}
		return start(ctx)
	}
	r := f.start()
	var floods []*writer
	for _, name := range []string{"a", "b", "c"} {
		r.shared.allowances.charge(f.origin(name, 0), outputLimit)
		w := f.attach(r, name)
		w.print("late\n")
		w.awaitLines(1)
		floods = append(floods, w)
	}

	must(t, overflow.cmd.Process.Signal(syscall.SIGSTOP))
	for _, w := range floods {
		w.print("stuck\n")
	}
	harness.Eventually(t, "the floods to wait for journald", func() bool { return len(r.overflowWindows) == 0 })
	quiet := f.attach(r, "quiet")
	quiet.print("on time\n")
	quiet.finish(r)
	must(t, overflow.cmd.Process.Signal(syscall.SIGCONT))
	for _, w := range floods {
		w.finish(r)
		w.expect("late", "stuck")
	}
}

func TestTheRelayKeepsTheOverflowJournalToItsLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	overflow := f.withOverflow()
	f.OverflowLimit = 1
	r := f.start()
	r.shared.allowances.charge(f.origin("api", 0), outputLimit)
	w := f.attach(r, "api")
	for i, text := range []string{"old\n", "recent\n"} {
		w.print(text)
		w.awaitLines(int64(i + 1))
		must(t, overflow.cmd.Process.Signal(syscall.SIGUSR2))
		harness.Eventually(t, "the journal to be rotated", func() bool {
			// An unprivileged user's entries have files of their own.
			system, _ := filepath.Glob(filepath.Join(overflow.Dir, "system@*"))
			user, _ := filepath.Glob(filepath.Join(overflow.Dir, "user-*@*"))
			return max(len(system), len(user)) > i
		})
	}
	w.print(joined(megabytes(trimInterval>>20 + 1)))
	w.finish(r)
	must(t, r.Close(t.Context()))
	if lines := w.lines(); !lines[0].Lost || lines[1].Text != "recent" || w.retained(len(lines)) != journalread.Partial {
		t.Errorf("the run begins with %.40q and %.40q", lines[0].Text, lines[1].Text)
	}
}

func TestCostIsNearWhatEntriesTakeOnDisk(t *testing.T) {
	t.Parallel()
	j := startJournald(t)
	used := func() (total int64) {
		files, err := filepath.Glob(filepath.Join(j.Dir, "*.journal"))
		must(t, err)
		for _, file := range files {
			data, err := os.ReadFile(file)
			must(t, err)
			// The header gives the offsets of the last object and of the hash table that comes first.
			total += int64(binary.LittleEndian.Uint64(data[136:]) - binary.LittleEndian.Uint64(data[104:]) - binary.LittleEndian.Uint64(data[112:]))
		}
		return total
	}
	var lines []string
	for range 2000 {
		lines = append(lines, rand.Text())
	}
	batch := journalread.Batch{Source: journalread.Stdout, Sequence: 1, Text: []byte(strings.Join(lines, "\n"))}
	sender, err := j.Dial()
	must(t, err)
	before := used()
	must(t, errors.Join(sender.Send(t.Context(), newFixture(t, j.Journal).origin("api", 1), batch), sender.Close()))
	taken := used() - before
	t.Logf("an entry takes %d bytes and costs %d", taken/2000, batch.Cost()/2000)
	if 2*taken > 3*batch.Cost() || 3*taken < batch.Cost() {
		t.Errorf("entries that cost %d bytes take %d", batch.Cost(), taken)
	}
}
