package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/stream"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// journald is a real journald that the test may signal.
type journald struct {
	journalread.Journal
	t   *testing.T
	cmd *exec.Cmd
}

func startJournald(t *testing.T) *journald {
	j := newJournald(t)
	j.start()
	return j
}

func newJournald(t *testing.T) *journald {
	dir := harness.TempDir(t)
	j := &journald{Journal: journalread.Journal{Dir: filepath.Join(dir, "log"), Socket: filepath.Join(dir, "socket")}, t: t}
	t.Cleanup(func() { j.stop(syscall.SIGKILL) })
	return j
}

func (j *journald) start() {
	must(j.t, os.MkdirAll(j.Dir, 0o700))
	j.cmd = exec.Command("/lib/systemd/systemd-journald", "kranz-test")
	j.cmd.Env = []string{"RUNTIME_DIRECTORY=" + filepath.Dir(j.Socket), "LOGS_DIRECTORY=" + j.Dir}
	must(j.t, j.cmd.Start())
	harness.Eventually(j.t, "journald to answer", func() bool { return j.Readable(j.t.Context()) })
}

func (j *journald) stop(sig syscall.Signal) {
	_ = j.cmd.Process.Signal(sig)
	_ = j.cmd.Wait()
}

// fixture is a checkout with its streams.
type fixture struct {
	Options
	t              *testing.T
	checkout, root string
}

func newFixture(t *testing.T, journal journalread.Journal) *fixture {
	root := t.TempDir()
	return &fixture{
		Options: Options{Journal: journal, BudgetFile: filepath.Join(root, "budget")},
		t:       t, checkout: rand.Text(), root: filepath.Join(root, "streams"),
	}
}

// start starts a relay and has it take up the streams that exist.
func (f *fixture) start() *Relay {
	r, err := New(f.Options)
	must(f.t, err)
	f.t.Cleanup(func() { crash(r) })
	must(f.t, syncAll(r, f.root))
	return r
}

// crash stops a relay without letting it send more.
func crash(r *Relay) {
	r.abort()
	_ = r.Close(context.Background())
}

func syncAll(r *Relay, root string) (err error) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		err = errors.Join(err, r.Sync(filepath.Join(root, entry.Name())))
	}
	return err
}

// writer is a run as its processes see it.
type writer struct {
	*fixture
	target, dir    string
	stdout, stderr *os.File
}

func (f *fixture) create(target string) *writer {
	w := &writer{fixture: f, target: target, dir: filepath.Join(f.root, target)}
	must(f.t, stream.Create(w.dir, journalread.Origin{Checkout: f.checkout, Runtime: "shop", Target: target, Name: target, Run: 1}))
	w.open()
	return w
}

func (f *fixture) attach(r *Relay, target string) *writer {
	w := f.create(target)
	must(f.t, errors.Join(r.Sync(w.dir), stream.AwaitHeld(f.t.Context(), w.dir)))
	return w
}

func (w *writer) open() {
	var err error
	w.stdout, w.stderr, err = stream.Open(w.dir)
	must(w.t, err)
}

func (w *writer) print(text string) {
	_, err := w.stdout.WriteString(text)
	must(w.t, err)
}

func (w *writer) close() { must(w.t, errors.Join(w.stdout.Close(), w.stderr.Close())) }

// finish ends the run and waits for the relay to remove it.
func (w *writer) finish(r *Relay, notes ...string) {
	w.close()
	must(w.t, errors.Join(stream.Finish(w.dir, notes...), r.Sync(w.dir)))
	w.awaitRemoval()
}

func (w *writer) awaitRemoval() {
	harness.Eventually(w.t, "the stream to be removed", func() bool { _, ok := stream.ReadTotals(w.dir); return !ok })
}

func (w *writer) awaitLines(n int64) {
	harness.Eventually(w.t, fmt.Sprint(n, " lines to be sent"), func() bool { totals, _ := stream.ReadTotals(w.dir); return totals.Lines >= n })
}

func (w *writer) query() journalread.Query {
	return journalread.Query{Checkout: w.checkout, Targets: []journalread.Selection{{Target: w.target}}}
}

func (w *writer) lines() (lines []journalread.Line) {
	_, err := w.Journal.Read(w.t.Context(), w.query(), func(line journalread.Line) error {
		lines = append(lines, line)
		return nil
	})
	must(w.t, err)
	return lines
}

func (w *writer) expect(want ...string) {
	w.t.Helper()
	expectTexts(w.t, w.lines(), want)
}

func expectTexts(t *testing.T, got []journalread.Line, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i].Text != want[i] {
			t.Fatalf("line %d is %.80q, want %.80q", i+1, got[i].Text, want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// entries counts the run's journal entries.
func (w *writer) entries() int {
	args := append(w.Journal.Arguments(w.checkout, []string{w.target}, 1), "--output=json", "--output-fields=PRIORITY")
	out, err := exec.Command("journalctl", args...).Output()
	must(w.t, err)
	return strings.Count(string(out), "\n")
}

func numbered(n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d of a service that has a lot to say", i+1)
	}
	return lines
}

func joined(lines []string) string { return strings.Join(lines, "\n") + "\n" }
