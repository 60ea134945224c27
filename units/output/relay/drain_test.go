package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/output/stream"
)

// recordEnds returns what OnEnd will be told, by target.
func (f *fixture) recordEnds() map[string]stream.Totals {
	var mu sync.Mutex
	ends := map[string]stream.Totals{}
	f.OnEnd = func(origin journalread.Origin, totals stream.Totals) {
		mu.Lock()
		defer mu.Unlock()
		ends[origin.Target] = totals
	}
	return ends
}

func pastDeadline() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// down closes a relay that has no time left, and moves its streams away.
func (f *fixture) down(r *Relay) (root string) {
	if err := r.Close(pastDeadline()); !errors.Is(err, context.Canceled) {
		f.t.Fatalf("closing with a backlog gave %v", err)
	}
	must(f.t, os.Rename(f.root, f.root+"-draining"))
	return f.root + "-draining"
}

// Tests that count on a FIFO having no writers do not run in parallel: a child that
// another test forks holds it open until that executes.

// awaitHangUp waits until no process has the run's FIFOs open for writing.
func (w *writer) awaitHangUp(r *Relay) {
	r.mu.Lock()
	spools := r.runs[w.dir].spools
	r.mu.Unlock()
	for _, s := range spools {
		harness.Eventually(w.t, "the last writer to leave", func() bool {
			fifo := []unix.PollFd{{Fd: int32(s.fifo)}}
			_, err := unix.Poll(fifo, 0)
			return err == nil && fifo[0].Revents&unix.POLLHUP != 0
		})
	}
}

func TestADrainKeepsTheBacklogOfARuntimeThatIsGone(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	f.withOverflow()
	ends := f.recordEnds()
	r := f.start()
	j.stop(syscall.SIGTERM)
	// With no slot to be had, the end of each backlog is still in its FIFO.
	for r.spoolQuota.take(spoolSlots) != noSlot {
	}
	r.shared.allowances.charge(f.origin("s0", 0), outputLimit)
	want := append(megabytes(1)[:minBacklog>>10+2], "last "+token)
	var writers []*writer
	for i := range 3 {
		w := f.attachWithSecrets(r, fmt.Sprint("s", i))
		w.print(joined(want))
		w.close()
		// The overflow journald is being forked meanwhile.
		w.awaitHangUp(r)
		writers = append(writers, w)
	}
	must(t, errors.Join(stream.Finish(writers[0].dir, "stopped"), stream.Finish(writers[1].dir, "stopped")))
	daemon := f.attach(r, "daemon")
	root := f.down(r)

	// A first drain is killed before it has sent anything.
	first, err := New(f.Options)
	must(t, err)
	first.draining = true
	must(t, first.finishAll(root))
	crash(first)

	done := make(chan error, 1)
	go func() { done <- Drain(t.Context(), f.Options, root) }()
	j.start()
	daemon.print("still here\n")
	daemon.close()
	must(t, <-done)

	want[len(want)-1] = "last [redacted]"
	writers[0].expect(append(want, "stopped")...)
	writers[1].expect(append(want, "stopped")...)
	writers[2].expect(want...)
	daemon.expect("still here")
	for _, w := range writers {
		if totals := ends[w.target]; totals.Lost || totals.Lines != int64(len(want)) {
			t.Errorf("%s ended with %+v", w.target, totals)
		}
	}
	if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the streams are still there: %v", err)
	}
}

func TestADrainThatIsStoppedKeepsTheLastLinesBehindANote(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	ends := f.recordEnds()
	r := f.start()
	w, small := f.attach(r, "api"), f.attach(r, "small")
	w.print("first\n")
	w.awaitLines(1)
	j.stop(syscall.SIGTERM)
	want := numbered(50_000)
	w.print(joined(want))
	small.print("all of it\n")
	w.close()
	small.close()
	must(t, stream.Finish(w.dir, "stopped"))
	root := f.down(r)
	j.start()
	must(t, Drain(pastDeadline(), f.Options, root))

	small.expect("all of it")
	lines := w.lines()
	// Some of the backlog may have gone out before the drain saw that it must stop.
	head := slices.IndexFunc(lines, func(l journalread.Line) bool { return l.Lost })
	note := slices.IndexFunc(lines, func(l journalread.Line) bool { return l.Text == lossText })
	last := len(lines) - note - 2
	if head < 1 || note < 0 || last < 1000 {
		t.Fatalf("of %d lines, %d is the first gap and %d the note", len(lines), head, note)
	}
	expectTexts(t, lines[:head], append([]string{"first"}, want[:head-1]...))
	expectTexts(t, lines[note+1:], append(want[len(want)-last:], "stopped"))
	if !ends["api"].Lost || ends["api"].Lines > int64(head+last) || ends["small"].Lost {
		t.Errorf("the runs ended with %+v", ends)
	}
}

func TestADrainThatReachesNoJournalReportsTheLoss(t *testing.T) {
	t.Parallel()
	f := newFixture(t, newJournald(t).Journal)
	ends := f.recordEnds()
	r := f.start()
	w := f.attach(r, "api")
	w.print("gone\n")
	w.close()
	if err := Drain(pastDeadline(), f.Options, f.down(r)); err == nil || !ends["api"].Lost {
		t.Errorf("got %v and %+v", err, ends)
	}
}

func TestALossIsAnnouncedAfterTheBacklogThatPrecedesIt(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	ends := f.recordEnds()
	r := f.start()
	w := f.attach(r, "api")
	j.stop(syscall.SIGTERM)
	want := numbered(20_000)
	w.print(joined(want[:10_000]))
	must(t, stream.Note(w.dir, "halfway"))
	w.print(joined(want[10_000:]))
	crash(r)
	w.print("gone with the FIFO\n")
	w.close()
	must(t, stream.Finish(w.dir, "exited"))
	j.start()
	must(t, Drain(t.Context(), f.Options, f.root))
	w.expect(slices.Concat(want[:10_000], []string{"halfway"}, want[10_000:], []string{lossText, "exited"})...)
	if !ends["api"].Lost {
		t.Error("the totals do not show the loss")
	}
}
