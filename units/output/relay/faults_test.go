package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/output/stream"
)

const unitArgument = "relay-unit"

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == unitArgument {
		fmt.Fprintln(os.Stderr, serveAsUnit(os.Args[2], os.Args[3]))
		os.Exit(1)
	}
	m.Run()
}

// serveAsUnit is the least that a monitor does.
func serveAsUnit(root, socket string) error {
	r, err := New(Options{Journal: journalread.Journal{Socket: socket}, BudgetFile: root + ".budget"})
	if err == nil {
		err = os.WriteFile(root+".pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	if err == nil {
		_, err = daemon.SdNotify(false, daemon.SdNotifyReady)
	}
	for ; err == nil; time.Sleep(10 * time.Millisecond) {
		err = syncAll(r, root)
	}
	return err
}

// trickle writes numbered lines, in pieces that ignore their ends, until the
// returned function is called. That returns the lines.
func trickle(w *writer) func() []string {
	stop, done := make(chan bool), make(chan []string)
	go func() {
		var lines []string
		for pending := ""; ; time.Sleep(500 * time.Microsecond) {
			for range 20 {
				lines = append(lines, fmt.Sprint("line ", len(lines)+1))
				pending += lines[len(lines)-1] + "\n"
			}
			select {
			case <-stop:
				_, _ = w.stdout.WriteString(pending)
				done <- lines
				return
			default:
				// A pause in mid-line would rightly split it, so none is taken there.
				_, _ = w.stdout.WriteString(pending[:3])
				_, _ = w.stdout.WriteString(pending[3:])
				pending = ""
			}
		}
	}()
	return func() []string { close(stop); return <-done }
}

func TestKillingTheRelayLosesAndRepeatsNothing(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	w := f.create("api")
	env := append(os.Environ(), harness.Manager(t).Environ()...)
	systemd := func(tool string, args ...string) string {
		cmd := exec.Command(tool, append([]string{"--user"}, args...)...)
		cmd.Env = env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	self, err := os.Executable()
	must(t, err)
	unit := "relay-" + f.checkout
	systemd("systemd-run", "--unit="+unit, "--collect", "-pType=notify", "-pRestart=always", "-pRestartSec=0",
		"-pStartLimitIntervalSec=0", "-pFileDescriptorStoreMax=10", self, unitArgument, f.root, j.Socket)
	defer systemd("systemctl", "stop", unit)
	must(t, stream.AwaitHeld(t.Context(), w.dir))

	pid := 0
	nextRelay := func() int {
		harness.Eventually(t, "the relay to be restarted", func() bool {
			text, _ := os.ReadFile(f.root + ".pid")
			next, _ := strconv.Atoi(string(text))
			if next == 0 || next == pid {
				return false
			}
			pid = next
			return true
		})
		return pid
	}
	stop := trickle(w)
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		nextRelay()
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	want := stop()

	// The run ends while no relay reads, so only the store keeps its last words.
	must(t, syscall.Kill(nextRelay(), syscall.SIGSTOP))
	w.print("last words\n")
	w.close()
	must(t, errors.Join(stream.Finish(w.dir, "exited"), syscall.Kill(pid, syscall.SIGKILL)))
	w.awaitRemoval()
	w.expect(append(want, "last words", "exited")...)
	harness.Eventually(t, "the store to be empty", func() bool {
		return systemd("systemctl", "show", "--value", "--property=NFileDescriptorStore", unit) == "0"
	})
}

func TestJournaldMayStartLateRestartAndRotateUnderAFollower(t *testing.T) {
	j := newJournald(t)
	f := newFixture(t, j.Journal)
	r := f.start()
	w := f.attach(r, "api")
	var followed []journalread.Line
	done, last := make(chan error, 1), errors.New("saw the last line")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		done <- j.Follow(ctx, w.query(), func(lines []journalread.Line) error {
			if followed = append(followed, lines...); len(lines) > 0 && lines[len(lines)-1].Text == "exited" {
				return last
			}
			return nil
		})
	}()

	stop := trickle(w)
	harness.Eventually(t, "output to be spooled", func() bool { return w.spoolStat().Size > 10_000 })
	j.start()
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR2, syscall.SIGKILL, syscall.SIGUSR2, syscall.SIGKILL} {
		totals, _ := stream.ReadTotals(w.dir)
		w.awaitLines(totals.Lines + 500)
		if sig == syscall.SIGUSR2 {
			must(t, j.cmd.Process.Signal(sig))
		} else {
			j.stop(sig)
			j.start()
		}
	}
	want := append(stop(), "exited")
	w.finish(r, "exited")
	w.expect(want...)
	if err := <-done; !errors.Is(err, last) {
		t.Fatal(err)
	}
	expectTexts(t, followed, want)
}

func TestOutputThatWasVacuumedIsAnnounced(t *testing.T) {
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	r := f.start()
	w := f.attach(r, "api")
	w.print("old\nold\n")
	w.awaitLines(2)
	j.stop(syscall.SIGTERM)
	files, err := filepath.Glob(filepath.Join(j.Dir, "*"))
	must(t, err)
	for _, file := range files {
		must(t, os.RemoveAll(file))
	}
	j.start()
	w.print("new\n")
	w.finish(r)
	if lines := w.lines(); len(lines) != 2 || !lines[0].Lost || !strings.HasPrefix(lines[0].Text, "2 lines") || lines[1].Text != "new" {
		t.Errorf("got %+v", lines)
	}
}

func TestRunsDoNotPileUpWhileTheJournalIsAway(t *testing.T) {
	t.Parallel()
	j := newJournald(t)
	f := newFixture(t, j.Journal)
	var failing sync.Map
	f.OnAttempt = func(dir string, err error) { failing.Store(dir, err != nil) }
	r := f.start()
	var first *writer
	for range 1 + maxBehind {
		w := f.attach(r, "api")
		first = cmp.Or(first, w)
		w.print("crashed\n")
		w.close()
		must(t, errors.Join(stream.Finish(w.dir), r.Sync(w.dir)))
	}
	next := f.create("api")
	if r.Sync(next.dir) == nil || stream.Held(next.dir) {
		t.Fatal("one more run may begin")
	}
	f.attach(r, "other") // it has no output waiting
	told := func(want bool) func() bool {
		return func() bool { got, _ := failing.Load(first.dir); return got == want }
	}
	harness.Eventually(t, "the failure to be told", told(true))

	j.start()
	harness.Eventually(t, "the run to be let in", func() bool { return r.Sync(next.dir) == nil })
	harness.Eventually(t, "the failure to be taken back", told(false))
	first.expect("crashed")
}

func TestALineThatAWatcherCouldNotDealWithIsShownToTheNext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	seen := make(chan string, 2)
	var first *Relay
	f.OnLine = func(journalread.Origin) func(string) bool {
		return func(text string) bool {
			seen <- text
			<-first.Context().Done()
			return true
		}
	}
	first = f.start()
	f.attach(first, "api").print("ready\n")
	<-seen
	crash(first)
	f.start()
	harness.Eventually(t, "the line to be shown again", func() bool { return len(seen) == 1 })
}
