package relay

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/stream"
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
	if size := w.spoolStat().Size; size > maxBacklog || len(written) > 0 {
		t.Errorf("the writer was not held back: the spool has %d bytes", size)
	}
	j.start()
	must(t, <-written)
	w.awaitLines(lines)
	harness.Eventually(t, "the spool to be freed", func() bool { return w.spoolStat().Blocks*512 < 1<<20 })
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
