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
	"kranz/units/output/stream"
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
	must(j.t, j.launch())
	harness.Eventually(j.t, "journald to answer", func() bool { return j.Readable(j.t.Context()) })
}

func (j *journald) launch() error {
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return err
	}
	j.cmd = exec.Command("/lib/systemd/systemd-journald", "kranz-test")
	j.cmd.Env = []string{"RUNTIME_DIRECTORY=" + filepath.Dir(j.Socket), "LOGS_DIRECTORY=" + j.Dir}
	return j.cmd.Start()
}

func (j *journald) stop(sig syscall.Signal) {
	if j.cmd != nil {
		_ = j.cmd.Process.Signal(sig)
		_ = j.cmd.Wait()
	}
}

// fixture is a checkout with its streams.
type fixture struct {
	Options
	t              *testing.T
	checkout, root string
	runs           map[string]int
}

func newFixture(t *testing.T, journal journalread.Journal) *fixture {
	root := t.TempDir()
	return &fixture{
		Options: Options{Journal: journal, BudgetFile: filepath.Join(root, "budget")},
		t:       t, checkout: rand.Text(), root: filepath.Join(root, "streams"), runs: map[string]int{},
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
	run            int
	stdout, stderr *os.File
}

func (f *fixture) origin(target string, run int) journalread.Origin {
	return journalread.Origin{Checkout: f.checkout, Runtime: "shop", Target: target, Name: target, Run: run}
}

// create makes the stream of a target's next run.
func (f *fixture) create(target string) *writer {
	f.runs[target]++
	w := &writer{fixture: f, target: target, run: f.runs[target], dir: filepath.Join(f.root, fmt.Sprint(target, ".", f.runs[target]))}
	must(f.t, stream.Create(w.dir, f.origin(target, w.run)))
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
	return journalread.Query{Checkout: w.checkout, Targets: []journalread.Selection{{Target: w.target, FirstRun: w.run, LastRun: w.run}}}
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
	if len(got) > len(want) {
		t.Fatalf("got %d lines, want %d; the next is %.80q", len(got), len(want), got[len(want)].Text)
	}
	if len(got) < len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// entries counts the run's journal entries.
func (w *writer) entries() int {
	args := append(w.Journal.Arguments(w.checkout, []string{w.target}, w.run), "--output=json", "--output-fields=PRIORITY")
	out, err := exec.Command("journalctl", args...).Output()
	must(w.t, err)
	return strings.Count(string(out), "\n")
}

// awaitSpooled waits until the relay has taken so many bytes from stdout.
func (w *writer) awaitSpooled(n int) {
	harness.Eventually(w.t, "output to be spooled", func() bool { return w.spoolStat().Size >= int64(n) })
}

// flood writes in the background, and closes the returned channel when it is done.
func (w *writer) flood(text string) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = w.stdout.WriteString(text) // the lines that arrive tell
	}()
	return done
}

// megabytes returns numbered lines of 1 KiB each.
func megabytes(n int) []string {
	lines := make([]string, n<<10)
	for i := range lines {
		lines[i] = fmt.Sprintf("%-1023d", i+1)
	}
	return lines
}

func numbered(n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d of a service that has a lot to say", i+1)
	}
	return lines
}

func joined(lines []string) string { return strings.Join(lines, "\n") + "\n" }
