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
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
	"kranz/units/linux/proc"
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

// shell is a process in a delegated unit that does nothing until it is given a
// command. The test may make cgroups below the unit's.
type shell struct {
	pid    int
	cgroup string
	in     *os.File
	out    *bufio.Reader
}

func startShell(t testing.TB) *shell {
	t.Helper()
	manager, dir := harness.Manager(t), harness.TempDir(t)
	fifo := func(name string) *os.File {
		check(syscall.Mkfifo(filepath.Join(dir, name), 0o600))
		file := must(os.OpenFile(filepath.Join(dir, name), os.O_RDWR, 0))
		_ = file.SetDeadline(time.Now().Add(time.Minute))
		// The shell exits at the end of its input.
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	s := &shell{in: fifo("in"), out: bufio.NewReader(fifo("out"))}
	cmd := exec.Command("systemd-run", "--user", "--collect", "-pDelegate=yes", "--working-directory="+dir, "bash", "-c", "exec bash <in >out")
	cmd.Env = append(os.Environ(), manager.Environ()...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.pid = must(strconv.Atoi(s.run("printf $$")))
	path, _ := proc.Field(must(proc.ReadText("/proc/"+strconv.Itoa(s.pid)+"/cgroup")), "0::")
	s.cgroup = filepath.Join(manager.CgroupRoot, path)
	return s
}

func (s *shell) run(command string) string {
	must(s.in.WriteString(command + "; echo\n"))
	return strings.TrimSpace(must(s.out.ReadString('\n')))
}

func move(pid int, cgroup string) {
	check(os.MkdirAll(cgroup, 0o700))
	check(os.WriteFile(cgroup+"/cgroup.procs", []byte(strconv.Itoa(pid)), 0))
}

func TestOwnCgroup(t *testing.T) {
	if got := must(proc.OwnCgroup()); !strings.Contains(string(must(os.ReadFile("/proc/self/cgroup"))), "0::"+got+"\n") {
		t.Errorf("got %q", got)
	}
}

func TestProcessesCoversTheSubtree(t *testing.T) {
	sh := startShell(t)
	dir, want := sh.cgroup, []int{sh.pid}
	for _, child := range []string{"/a", "/b", "/b/c"} {
		pid := must(strconv.Atoi(sh.run("sleep 600 & printf $!")))
		move(pid, dir+child)
		want = append(want, pid)
	}
	slices.Sort(want)
	if got := must(proc.Processes(dir)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := proc.Processes(dir + "/gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing cgroup: got %v", err)
	}
}

func TestMeterTellsWorkFromRest(t *testing.T) {
	sh := startShell(t)
	dir := sh.cgroup + "/service"
	move(sh.pid, dir)
	meter := NewMeter(&proc.Members{Cgroup: dir})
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

	move(sh.pid, sh.cgroup)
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
	dir := startShell(b).cgroup
	meter := NewMeter(&proc.Members{Cgroup: dir})
	path := filepath.Join(b.TempDir(), "ring")
	for b.Loop() {
		s, _, err := meter.Sample(time.Now())
		check(errors.Join(err, Append(path, 1, s)))
	}
}

func BenchmarkProcessMemory(b *testing.B) {
	dir := startShell(b).cgroup
	for b.Loop() {
		must(processMemory(dir))
	}
}
