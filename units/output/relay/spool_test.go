package relay

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/output/stream"
)

func (w *writer) spoolStat() (stat unix.Stat_t) {
	must(w.t, unix.Stat(filepath.Join(w.dir, journalread.Stdout+stream.SpoolSuffix), &stat))
	return stat
}

func TestTheSpoolIsBoundedAndFreedBehindTheSender(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	r := f.start()
	w := f.attach(r, "api")
	j.stop(syscall.SIGTERM)
	const lines = (maxBacklog + 4<<20) / 1024
	written := make(chan error, 1)
	go func() {
		line := append(make([]byte, 1023), '\n')
		var err error
		for i := 0; i < lines && err == nil; i++ {
			_, err = w.stdout.Write(line)
		}
		written <- err
	}()
	harness.Eventually(t, "the spool to be full", func() bool { return w.spoolStat().Size >= maxBacklog })
	if size := w.spoolStat().Size; size > maxBacklog+minBacklog+1 || len(written) > 0 {
		t.Errorf("the writer was not held back: the spool has %d bytes", size)
	}
	j.start()
	must(t, <-written)
	w.awaitLines(lines)
	harness.Eventually(t, "the spool to be freed", func() bool { return w.spoolStat().Blocks*512 < 1<<20 })
}

func TestAllSpoolsTogetherAreBoundedAndLeaveRoomForAQuietService(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	relays := []*Relay{f.start(), f.start()}
	j.stop(syscall.SIGTERM)
	want := megabytes(13)
	text := joined(want)
	var floods []*writer
	var done []<-chan struct{}
	for i := range 6 {
		floods = append(floods, f.attach(relays[i%2], fmt.Sprint("flood", i)))
		done = append(done, floods[i].flood(text))
	}
	spooled := func() (total int64) {
		for _, w := range floods {
			total += w.spoolStat().Size
		}
		return total
	}
	var before int64
	harness.Eventually(t, "the spools to be full", func() bool {
		now := spooled()
		// A flood that fits its slots leaves part of the last one empty.
		full := now == before && now >= spoolSlots*spoolSlotSize/2
		before = now
		return full
	})
	quiet := f.attach(relays[0], "quiet")
	quiet.print(joined(want[:200]))
	quiet.awaitSpooled(200 << 10)
	if total := spooled(); total > spoolSlots*spoolSlotSize+int64(len(floods))*(minBacklog+1) {
		t.Errorf("the floods hold %d bytes", total)
	}

	j.start()
	for i, w := range floods {
		<-done[i]
		w.finish(relays[i%2])
		w.expect(want...)
	}
	for range spoolSlots {
		if relays[0].spoolQuota.take(spoolSlots) == noSlot {
			t.Fatal("a slot was not given back")
		}
	}
}

// refuseSplice makes the spool's file take no data yet still grow, as on a full
// tmpfs, which only root could mount.
func refuseSplice(t *testing.T, r *Relay, w *writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := unix.FcntlInt(r.runs[w.dir].spools[kindStdout].file.Fd(), unix.F_SETFL, os.O_APPEND)
	must(t, err)
}

func TestOutputFlowsWhenTheSpoolTakesNoData(t *testing.T) {
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	want := numbered(50_000)
	w.print(joined(want[:10]))
	w.awaitLines(10)
	refuseSplice(t, r, w)
	w.print(joined(want[10:]))
	w.finish(r)
	w.expect(want...)
}

func TestACrashWithOutputInMemoryIsAnnounced(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	r := f.start()
	w := f.attach(r, "api")
	refuseSplice(t, r, w)
	j.stop(syscall.SIGTERM)
	w.print("gone\n")
	harness.Eventually(t, "the line to be in memory", func() bool { return w.spoolStat().Size > 0 })
	crash(r)
	j.start()
	w.print("kept\n")
	w.finish(f.start())
	lines := w.lines()
	if n := len(lines); n < 2 || !lines[0].Lost || !lines[n-2].Lost || lines[n-1].Text != "kept" {
		t.Errorf("got %+v", lines)
	}
}

func TestANoteThatCountsBytesTwiceIsNoLoss(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attach(r, "api")
	const text = "once\n"
	w.print(text)
	// So it counts while the bytes move to memory: the spool has grown, and the FIFO still has them.
	record, err := json.Marshal(stream.NoteEntry{After: [2]int64{2 * int64(len(text))}, Text: []byte("noted")})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(w.dir, stream.NotesFile), fmt.Appendf(nil, "\n%s\n", record), 0o600))
	w.finish(r)
	w.expect("once", "noted")
}
