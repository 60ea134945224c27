package faults_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"kranz/contrib/harness"
	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// patience ends a hung step. Nothing takes nearly as long on a busy machine.
var patience = flag.Duration("patience", 45*time.Second, "how long a step may take")

// world is the stack, its manager, and what has been seen of them.
type world struct {
	*harness.Project
	t       *testing.T
	env     *harness.Env
	manager dbusclient.Manager
	conn    *dbusclient.Conn
	// managerPID is the parent of every unit's processes.
	managerPID int
	// stateDisk and runtimeDisk are small file systems, if the manager is the test's own.
	stateDisk, runtimeDisk string

	// loops is the project of crashLoops, once that has struck.
	loops *harness.Project

	// running holds the main process of each service that ran after the last step.
	running map[string]int
	output  *output
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, env: harness.New(t), output: newOutput()}
	self, err := os.Executable()
	w.must(err)
	w.Project = w.env.Project(map[string]string{"kranz.yaml": strings.ReplaceAll(stackYAML, "@COUNT@", self+" count")})
	w.must(os.Mkdir(w.Path("runs"), 0o700))
	w.must(os.Mkdir(w.Path("locks"), 0o700))
	if w.env.Embedded && os.Geteuid() == 0 {
		// Before the manager starts, since it has a mount namespace of its own.
		w.stateDisk = w.mount(filepath.Join(w.env.StateHome, "kranz"))
		w.runtimeDisk = w.mount(filepath.Dir(w.env.Manager().RuntimeDir))
	}
	if w.env.Embedded {
		m, release, err := dbusclient.EnsureAt(t.Context(), filepath.Dir(w.env.Manager().RuntimeDir), filepath.Join(w.env.StateHome, "kranz"))
		w.must(err)
		t.Cleanup(func() {
			w.must(m.Shutdown(context.Background()))
			release()
		})
	}
	w.manager = w.env.Manager()
	w.conn, err = w.manager.Dial(t.Context())
	w.must(err)
	t.Cleanup(w.conn.Close)
	var cgroup string
	w.must(w.conn.Property(t.Context(), "-.slice", "Slice", "ControlGroup", &cgroup))
	pids, err := proc.Processes(filepath.Join(w.manager.CgroupRoot, cgroup, "init.scope"))
	w.must(err)
	// A login's manager has a child there, and a unit's process is born there.
	for _, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			if stat, err := process.Stat(); err == nil && stat.Comm == "systemd" && !slices.Contains(pids, stat.PPID) {
				w.managerPID = pid
			}
		}
	}
	if w.managerPID == 0 {
		t.Fatalf("the manager is not among %v", pids)
	}
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) mount(dir string) string {
	w.must(os.MkdirAll(dir, 0o700))
	w.must(syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=700,size="+diskSize))
	w.t.Cleanup(func() { w.must(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// installed is the copy of kranz that creates each runtime, and that faults take away.
func (w *world) installed() string { return w.Path("kranz") }

func (w *world) install() {
	if result := w.Exec("cp", "--remove-destination", harness.Binary(), w.installed()); result.Code != 0 {
		w.t.Fatal(result)
	}
}

func (w *world) runtimeDir() string { return live.HomeOf(w.manager).RuntimeDir(w.Name) }

func (w *world) unit(service string) string { return translate.ServiceUnit(w.Name, service) }

// monitorPID returns 0 while there is no monitor, or the manager does not answer.
func (w *world) monitorPID() int {
	var pid uint32
	_ = w.conn.Property(w.t.Context(), translate.MonitorUnit(w.Name), "Service", "MainPID", &pid) // on an error pid stays 0
	return int(pid)
}

// run returns once all of a step's clients have ended and its faults are over.
func (w *world) run(s *step) {
	ctx, cancel := context.WithTimeout(w.t.Context(), *patience)
	defer cancel()
	var clients, faults sync.WaitGroup
	for i, c := range s.commands {
		c.process = make(chan *os.Process, 1)
		if i == 0 {
			clients.Go(w.begin(ctx, c))
			continue
		}
		clients.Go(func() {
			time.Sleep(c.delay)
			w.begin(ctx, c)()
		})
	}
	busy, done := context.WithCancel(ctx)
	for _, f := range s.faults {
		faults.Go(func() {
			time.Sleep(f.delay)
			f.struck = f.strike(busy, w, s, f)
		})
	}
	clients.Wait()
	done()
	faults.Wait()
}

// begin starts a client, and returns what waits for it.
func (w *world) begin(ctx context.Context, c *command) (wait func()) {
	var stdout, stderr strings.Builder
	cmd := w.Command(append(c.args(), "--json")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.delay == 0 && w.running == nil && c.verb == "up" {
		cmd.Path = w.installed()
	}
	if err := cmd.Start(); err != nil {
		w.t.Error(err)
		return func() {}
	}
	c.process <- cmd.Process
	return func() {
		defer context.AfterFunc(ctx, func() {
			w.t.Errorf("kranz %q hangs", c.args())
			_ = cmd.Process.Signal(syscall.SIGQUIT) // it prints its stacks
		})()
		_ = cmd.Wait() // the result has the exit code
		c.result = harness.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	}
}

// eventually waits until problem returns "", and otherwise fails with what it last said.
func (w *world) eventually(problem func() string) {
	w.t.Helper()
	deadline := time.Now().Add(*patience)
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, 300*time.Millisecond) {
		text := problem()
		if text == "" {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatal(text)
		}
		time.Sleep(pause)
	}
}

// describe returns what helps to make sense of a failure.
func (w *world) describe() string {
	return fmt.Sprintf("--- units\n%s--- records\n%s\n--- status\n%s--- changes\n%s--- journal\n%s",
		w.env.Systemctl("list-units", "--all", "--plain", "--no-legend", "kranz-"+w.Name+"*").Stdout,
		w.Exec("sh", "-c", `cd "$0" && grep -r "" targets/*/record.json targets/*/ending operations; ls streams`, w.runtimeDir()).Stdout,
		w.Run("status").Stdout,
		w.Exec("sh", "-c", "kranz changes | tail -n 40").Stdout,
		w.env.Journalctl("--lines=30", "--output=short-precise", "--priority=info").Stdout)
}
