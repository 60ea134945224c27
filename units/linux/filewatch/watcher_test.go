package filewatch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/translate/config"
)

const (
	debounce = 50 * time.Millisecond
	patient  = 20 * time.Second
)

type fixture struct {
	*testing.T
	watcher  *Watcher
	dir      string
	changes  chan string
	troubles chan error
	remove   func()
}

// start runs setup in a directory whose name looks like a pattern, and watches it.
func start(t *testing.T, setup string, spec config.Watch) *fixture {
	f := &fixture{T: t, watcher: New(), dir: filepath.Join(resolve(t.TempDir()), "my [app] {x}*")}
	t.Cleanup(f.watcher.Close)
	if err := os.Mkdir(f.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	f.run(setup)
	return f.add(spec)
}

func (f fixture) add(spec config.Watch) *fixture {
	f.changes, f.troubles = make(chan string, 100), make(chan error, 100)
	spec.Debounce = debounce
	f.remove = f.watcher.Add(f.dir, spec, Handlers{
		Noticed: func(string) {}, Withdrawn: func() {},
		Changed: func(path string, _ time.Time) { f.changes <- path }, Trouble: func(err error) { f.troubles <- err },
	})
	return &f
}

// run holds events back while the script runs, so that a busy machine cannot
// stretch one burst into two.
func (f *fixture) run(script string) {
	f.Helper()
	f.watcher.mu.Lock()
	defer f.watcher.mu.Unlock()
	cmd := exec.Command("bash", "-ec", `cd "$0" 2>/dev/null || true; `+script, f.dir)
	cmd.Dir = filepath.Dir(f.dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// expect wants one report of file, or none for "".
func (f *fixture) expect(script, file string) {
	f.Helper()
	f.run(script)
	if file != "" {
		select {
		case got := <-f.changes:
			if want := filepath.Join(f.dir, file); got != want {
				f.Fatalf("%s: got %s, want %s", script, got, want)
			}
		case <-time.After(patient):
			f.Fatalf("%s: %s was not reported", script, file)
		}
	}
	select {
	case got := <-f.changes:
		f.Fatalf("%s: unexpected report of %s", script, got)
	case <-time.After(2 * debounce):
	}
}

func (f *fixture) expectTrouble(text string) {
	f.Helper()
	select {
	case err := <-f.troubles:
		if !strings.Contains(err.Error(), text) {
			f.Fatalf("got %v, want %q in it", err, text)
		}
	case <-time.After(patient):
		f.Fatalf("no trouble with %q", text)
	}
}

func paths(patterns ...string) config.Watch { return config.Watch{Paths: patterns} }

func TestEachWayOfSavingIsOneChange(t *testing.T) {
	t.Parallel()
	f := start(t, "mkdir src; echo >src/a.go", paths("src"))
	for _, script := range []string{
		"echo 1 >>src/a.go",
		"for i in {1..50}; do echo $i >src/a.go; done",
		"echo 2 >src/scratch; mv src/scratch src/a.go",
		"cd src; echo >4913; rm 4913; mv a.go a.go~; echo 3 >a.go; rm a.go~",
		"sed -i s/3/4/ src/a.go",
		"touch src/a.go",
	} {
		f.expect(script, "src/a.go")
	}
	f.expect("chmod +x src/a.go; cat src/a.go", "")
	f.expect("rm src/a.go", "src/a.go")
}

func TestDirectoriesComeAndGo(t *testing.T) {
	t.Parallel()
	f := start(t, "", paths("lib/src/**/*.go"))
	f.expect("mkdir -p lib/src/a/b; echo >lib/src/a/b/x.go", "lib/src/a/b/x.go")
	f.expect("mkdir lib/src/empty; echo >lib/src/a/notes.txt", "")
	f.expect("mv lib/src/a lib/src/c", "lib/src/c/b/x.go")
	f.expect("echo >lib/src/c/b/y.go", "lib/src/c/b/y.go")
	f.expect("mv lib/src/c away", "lib/src/c/b/y.go")
	f.expect("echo >away/b/z.go", "")
	f.expect("rm -r lib; mkdir -p lib/src; echo >lib/src/n.go", "lib/src/n.go")
	f.expect(`rm -r "$0"`, "lib/src/n.go")
	f.expect(`mkdir -p "$0/lib/src"; echo >"$0/lib/src/m.go"`, "lib/src/m.go")
	f.expect("echo >lib/src/o.go", "lib/src/o.go")
}

func TestWhatIsIgnored(t *testing.T) {
	t.Parallel()
	f := start(t, "mkdir -p .git a/node_modules/x a/gen build node_modules/mine",
		config.Watch{Paths: []string{".", "node_modules/mine"}, Ignore: []string{"build", "**/gen/**", "*.log"}})
	f.expect("touch .git/index a/node_modules/x/i.js a/gen/g build/b a/x.log a/.x.swp a/x~ 'a/.#x' a/x___jb_tmp___", "")
	f.expect("rm -r build a/gen a/node_modules; mkdir build; touch build/c", "")
	f.expect("touch node_modules/mine/i.js", "node_modules/mine/i.js")
}

func TestPatternsOutsideTheDirectoryAndOddNames(t *testing.T) {
	t.Parallel()
	f := start(t, "mkdir -p ../common ../abs ../real 'app/[id]' x/y pkg/p/src; ln -s ../real link; touch .env",
		paths("../common/*.proto", "link", "app/[id]", "./.env", "{x/y,z}/*.c", "pkg/*/src"))
	for _, file := range []string{"../common/a.proto", "../real/r", "app/[id]/page.tsx", ".env", "x/y/m.c", "pkg/p/src/s"} {
		f.expect("echo >new; mv new '"+file+"'", file)
	}
	f.add(paths(filepath.Dir(f.dir)+"/abs/**")).expect("touch ../abs/a", "../abs/a")
}

func TestOnlyDirectoriesThatCanMatchAreWatched(t *testing.T) {
	t.Parallel()
	f := start(t, "mkdir -p cmd/a/deep docs/x src/{gen,b/node_modules}",
		config.Watch{Paths: []string{"cmd/*/main.go", "src/**/*.go", "*.mod"}, Ignore: []string{"src/gen/**"}})
	var got []string
	for _, dir := range f.watcher.inotify.WatchList() {
		relative, _ := within(f.dir, dir)
		got = append(got, relative)
	}
	slices.Sort(got)
	if want := []string{"", "cmd", "cmd/a", "src", "src/b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	f.remove()
	if left := f.watcher.inotify.WatchList(); len(left) > 0 {
		t.Errorf("still watching %q", left)
	}
}

func TestWatchesShareDirectories(t *testing.T) {
	t.Parallel()
	a := start(t, "mkdir src", paths("src/*.a"))
	b := a.add(paths("src/*.b"))
	a.expect("mv src old; mkdir src; touch src/1.a src/1.b", "src/1.a")
	b.expect("", "src/1.b")
	a.remove()
	a.remove()
	b.expect("touch src/2.a src/2.b", "src/2.b")
	a.expect("", "")
}

func TestBadPatternIsReportedAndTheRestWork(t *testing.T) {
	t.Parallel()
	f := start(t, "", paths("src/[", "*.go"))
	f.expectTrouble(`"src/["`)
	f.expect("touch a.go", "a.go")
}

func TestOverflowIsReportedAndCaughtUpWith(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	if err != nil {
		t.Fatal(err)
	}
	events, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	f := start(t, "", paths("**/*.go"))
	// The kernel merges equal events in a row, hence two files.
	f.expect("exec 3>a 4>b; for ((i = 0; i < "+strconv.Itoa(events)+"; i++)); do echo >&3; echo >&4; done; mkdir new; touch new/a.go", "new/a.go")
	f.expectTrouble("max_queued_events")
	f.expect("touch new/b.go", "new/b.go")
}

func TestRunningOutOfWatchesIsReportedOnceWithTheCure(t *testing.T) {
	troubles := make(chan error, 2)
	w := newWatch(New(), t.TempDir(), config.Watch{}, Handlers{Trouble: func(err error) { troubles <- err }})
	w.reportOnce(explain("/a", syscall.ENOSPC))
	w.reportOnce(explain("/b", syscall.ENOSPC))
	w.reportOnce(explain("/gone", syscall.ENOENT))
	if err := <-troubles; !strings.Contains(err.Error(), "sysctl fs.inotify.max_user_watches") || len(w.reported) != 1 {
		t.Errorf("got %v, of %d complaints", err, len(w.reported))
	}
}
