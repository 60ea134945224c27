package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const (
	shell = "/bin/bash"
	// reportsFile is a FIFO to which services write one byte each.
	reportsFile = "reports"
	// stateDir is hidden, as are the other files that change, or kranz would take them for edits.
	stateDir = ".state"
)

// contender is a way to run services.
type contender interface {
	name() string
	// prepare does what is not to be timed, such as writing a configuration.
	prepare(*stack) error
	up(*stack)
	down(*stack)
}

// stack is some services under one contender, in a directory of their own.
type stack struct {
	contender
	trial trial
	// id is in the cgroup or the environment of every process of the stack.
	id, dir  string
	services []service
	env      []string
	reports  *os.File
	live     bool
}

// with prepares a stack, and removes every trace of it after use.
func with(t trial, c contender, services []service, use func(*stack)) {
	s := &stack{contender: c, trial: t, id: "bench" + strings.ToLower(rand.Text()[:10]), services: services}
	var err error
	if s.dir, err = os.MkdirTemp("", s.id); err != nil {
		t.cancel(err)
		return
	}
	defer s.remove()
	for _, variable := range os.Environ() {
		// These would point a manager at one of the user's real projects.
		if !strings.HasPrefix(variable, "KRANZ_") && !strings.HasPrefix(variable, "PC_") && !strings.HasPrefix(variable, "PM2_") {
			s.env = append(s.env, variable)
		}
	}
	s.env = append(s.env, "BENCH_STACK="+s.id, "XDG_STATE_HOME="+s.path(stateDir), "XDG_CONFIG_HOME="+s.path(".config"))
	s.ok(syscall.Mkfifo(s.path(reportsFile), 0o600))
	s.reports, err = os.OpenFile(s.path(reportsFile), os.O_RDWR, 0)
	if s.ok(err) && s.ok(c.prepare(s)) {
		use(s)
	}
}

// ok is trial.ok, and names the contender.
func (s *stack) ok(err error) bool {
	if err != nil {
		err = fmt.Errorf("%s: %w", s.name(), err)
	}
	return s.trial.ok(err)
}

// withRunning keeps the same services running under all the tools during use.
func withRunning(t trial, tools []tool, services []service, use func([]*stack)) {
	if len(tools) == 0 {
		use(nil)
		return
	}
	with(t, tools[0], services, func(s *stack) {
		s.start()
		withRunning(t, tools[1:], services, func(others []*stack) { use(append([]*stack{s}, others...)) })
	})
}

func (s *stack) path(name string) string { return filepath.Join(s.dir, name) }

func (s *stack) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// output runs a command to its end. It prints to a file, since a daemon that
// it leaves behind could hold a pipe open.
func (s *stack) output(argv ...string) []byte {
	ctx, cancel := context.WithTimeout(s.trial, waitLimit)
	defer cancel()
	file, err := os.Create(s.path(".output"))
	if !s.ok(err) {
		return nil
	}
	cmd := s.command(ctx, argv...)
	cmd.Stdout, cmd.Stderr = file, file
	ran := errors.Join(cmd.Run(), file.Close())
	out, err := os.ReadFile(file.Name())
	if ran != nil {
		err = fmt.Errorf("%s: %w\n%.2000s", strings.Join(argv, " "), ran, out)
	}
	s.ok(err)
	return out
}

// query times a command, and checks that it printed a text often enough.
func (s *stack) query(argv []string, text string, times int) float64 {
	begun := time.Now()
	out := s.output(argv...)
	took := since(begun)
	if got := bytes.Count(out, []byte(text)); got < times {
		s.ok(fmt.Errorf("%s printed %q %d times, not %d", strings.Join(argv, " "), text, got, times))
	}
	return took
}

// awaitReports runs cause and waits for n reports. It returns the
// milliseconds until the last of them, and until cause returned.
func (s *stack) awaitReports(n int, cause func()) (reported, returned float64) {
	s.ok(s.reports.SetReadDeadline(time.Now().Add(waitLimit)))
	defer context.AfterFunc(s.trial, func() { _ = s.reports.SetReadDeadline(time.Now()) })()
	var causing sync.WaitGroup
	begun := time.Now()
	causing.Go(func() {
		cause()
		returned = since(begun)
	})
	got, err := io.ReadFull(s.reports, make([]byte, n))
	reported = since(begun)
	causing.Wait()
	if err != nil {
		s.ok(fmt.Errorf("%d of %d services reported: %w", got, n, err))
	}
	return reported, returned
}

// start returns the milliseconds until every service ran, and until the contender returned.
func (s *stack) start() (running, returned float64) {
	s.live = true
	return s.awaitReports(len(s.services), func() { s.up(s) })
}

// stop returns the milliseconds until no process of the stack was left.
func (s *stack) stop() float64 {
	processes := s.processes()
	begun := time.Now()
	s.down(s)
	s.live = s.trial.Err() != nil // remove tries again
	s.poll("the processes to end", func() bool {
		for ; len(processes) > 0; processes = processes[1:] {
			if stat, err := processes[0].Stat(); err == nil && stat.State != "Z" {
				return false
			}
		}
		return true
	})
	return since(begun)
}

// processes returns the stack's services and whatever manages them.
func (s *stack) processes() procfs.Procs {
	all, err := procfs.AllProcs()
	s.ok(err)
	var ours procfs.Procs
	for _, p := range all {
		// Another user's process, or one that has ended, reads as empty.
		cgroup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", p.PID))
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.PID))
		if bytes.Contains(cgroup, []byte(s.id)) || bytes.Contains(environment, []byte("BENCH_STACK="+s.id)) {
			ours = append(ours, p)
		}
	}
	return ours
}

// remove has a trial of its own, so that it also works after a failure.
func (s *stack) remove() {
	experiment := s.trial
	s.trial = newTrial(context.WithoutCancel(experiment))
	if s.live {
		s.stop()
	}
	for _, p := range s.processes() {
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // It may have ended since.
	}
	s.ok(errors.Join(s.reports.Close(), os.RemoveAll(s.dir)))
	experiment.ok(context.Cause(s.trial))
}
