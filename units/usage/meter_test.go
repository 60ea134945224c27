package usage

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// newCgroup makes a cgroup below the test's own, which has to be writable: run
// as root, or under `systemd-run --user --scope`.
func newCgroup(t testing.TB) string {
	t.Helper()
	mount := "/sys/fs/cgroup"
	if _, err := os.Stat(mount + "/unified"); err == nil {
		mount += "/unified"
	}
	dir, err := os.MkdirTemp(filepath.Join(mount, must(OwnCgroup())), "kranz-usage-test-")
	if err != nil {
		t.Fatalf("this test needs a cgroup that it can write to: %v", err)
	}
	t.Cleanup(func() { _ = os.Remove(dir) })
	return dir
}

// shell is a process in a cgroup that does nothing until it is given a command.
type shell struct {
	pid  int
	run  func(command string)
	stop func()
}

func startShell(t testing.TB, cgroup string) shell {
	t.Helper()
	cmd := exec.Command("bash")
	stdin, stdout := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	s := shell{pid: cmd.Process.Pid, stop: func() { _ = stdin.Close(); _ = cmd.Wait() }}
	s.run = func(command string) {
		must(stdin.Write([]byte(command + "; echo\n")))
		must(stdout.ReadString('\n'))
	}
	t.Cleanup(s.stop)
	check(os.WriteFile(cgroup+"/cgroup.procs", []byte(strconv.Itoa(s.pid)), 0))
	s.run(":")
	return s
}

func TestProcessesCoversTheSubtree(t *testing.T) {
	dir := newCgroup(t)
	var want []int
	for _, child := range []string{"/a", "/b", "/b/c"} {
		check(os.Mkdir(dir+child, 0o700))
		t.Cleanup(func() { _ = os.Remove(dir + child) })
		want = append(want, startShell(t, dir+child).pid)
	}
	slices.Sort(want)
	if got := must(Processes(dir)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := Processes(dir + "/gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing cgroup: got %v", err)
	}
}

func TestMeterTellsWorkFromRest(t *testing.T) {
	dir := newCgroup(t)
	sh := startShell(t, dir)
	meter := NewMeter(dir)
	defer meter.Close()
	sample := func() (Sample, bool) {
		s, active, err := meter.Sample(time.Now())
		check(err)
		return s, active
	}

	before, active := sample()
	if !active || before.CPUPercent != 0 {
		t.Errorf("first sample: got %+v, active %v", before, active)
	}
	sh.run(`printf -v big %8000000s ""`)
	busy, active := sample()
	if !active || busy.CPUPercent <= 0 || busy.MemoryBytes < before.MemoryBytes+7e6 {
		t.Errorf("after work: got %+v, active %v; before: %+v", busy, active, before)
	}
	for deadline := time.Now().Add(10 * time.Second); active && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		busy, active = sample()
	}
	if active || busy.CPUPercent != 0 || busy.MemoryBytes < 7e6 {
		t.Errorf("at rest: got %+v, active %v", busy, active)
	}

	sh.stop()
	check(os.Remove(dir))
	check(os.Mkdir(dir, 0o700))
	if s, active := sample(); !active || s.CPUPercent != 0 || s.MemoryBytes > 1e6 {
		t.Errorf("in a cgroup made anew: got %+v, active %v", s, active)
	}
	check(os.Remove(dir))
	if _, _, err := meter.Sample(time.Now()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with the cgroup gone: got %v", err)
	}
}

func TestControllerMemoryLeavesOutCaches(t *testing.T) {
	dir := t.TempDir()
	check(os.WriteFile(dir+"/memory.current", []byte("1000\n"), 0o600))
	check(os.WriteFile(dir+"/memory.stat", []byte("anon 300\nfile 600\nshmem 100\ninactive_file 400\nactive_file 100\nslab_reclaimable 50\n"), 0o600))
	if got := must(memory(dir)); got != 450 {
		t.Errorf("got %d, want 450", got)
	}
}

func BenchmarkIdleSampleAndAppend(b *testing.B) {
	dir := newCgroup(b)
	startShell(b, dir)
	meter := NewMeter(dir)
	defer meter.Close()
	path := filepath.Join(b.TempDir(), "ring")
	for b.Loop() {
		s, _, err := meter.Sample(time.Now())
		check(errors.Join(err, Append(path, 1, s)))
	}
}

func BenchmarkProcessMemory(b *testing.B) {
	dir := newCgroup(b)
	startShell(b, dir)
	for b.Loop() {
		must(processMemory(dir))
	}
}
