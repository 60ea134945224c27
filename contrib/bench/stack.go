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
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const (
	shell = "/bin/bash"
	// reportsFile is a FIFO to which services write one byte each.
	reportsFile = "reports"
)

// contender is a way to run services.
type contender interface {
	name() string
	// prepare does what is not to be timed, such as writing a configuration.
	prepare(*stack) error
	up(context.Context, *stack) error
	down(context.Context, *stack) error
}

// stack is some services under one contender, in a directory of their own.
type stack struct {
	contender
	// id is in the cgroup or the environment of every process of the stack.
	id, dir  string
	services []service
	env      []string
	reports  *os.File
	live     bool
}

// with prepares a stack, and removes every trace of it after use.
func with(ctx context.Context, c contender, services []service, use func(*stack) error) (err error) {
	s := &stack{contender: c, id: "bench" + strings.ToLower(rand.Text()[:10]), services: services}
	if s.dir, err = os.MkdirTemp("", s.id); err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, s.remove(context.WithoutCancel(ctx))); err != nil {
			err = fmt.Errorf("%s: %w", c.name(), err)
		}
	}()
	for _, variable := range os.Environ() {
		// These would point a manager at one of the user's real projects.
		if !strings.HasPrefix(variable, "KRANZ_") && !strings.HasPrefix(variable, "PC_") && !strings.HasPrefix(variable, "PM2_") {
			s.env = append(s.env, variable)
		}
	}
	s.env = append(s.env, "BENCH_STACK="+s.id, "XDG_STATE_HOME="+s.path("state"), "XDG_CONFIG_HOME="+s.path("config"))
	if err := syscall.Mkfifo(s.path(reportsFile), 0o600); err != nil {
		return err
	}
	if s.reports, err = os.OpenFile(s.path(reportsFile), os.O_RDWR, 0); err != nil {
		return err
	}
	if err := c.prepare(s); err != nil {
		return err
	}
	return use(s)
}

// withRunning keeps the same services running under all the tools during use.
func withRunning(ctx context.Context, tools []tool, services []service, use func([]*stack) error) error {
	if len(tools) == 0 {
		return use(nil)
	}
	return with(ctx, tools[0], services, func(s *stack) error {
		if _, _, err := s.start(ctx); err != nil {
			return err
		}
		return withRunning(ctx, tools[1:], services, func(others []*stack) error {
			return use(append([]*stack{s}, others...))
		})
	})
}

func (s *stack) path(name string) string { return filepath.Join(s.dir, name) }

func (s *stack) command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// output runs a command to its end. It prints to a file, since a daemon that
// it leaves behind could hold a pipe open.
func (s *stack) output(ctx context.Context, argv []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	file, err := os.Create(s.path("output"))
	if err != nil {
		return nil, err
	}
	cmd := s.command(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = file, file
	ran := errors.Join(cmd.Run(), file.Close())
	out, err := os.ReadFile(file.Name())
	if ran != nil {
		return nil, fmt.Errorf("%s: %w\n%.2000s", strings.Join(argv, " "), ran, out)
	}
	return out, err
}

// query times a command, and checks that it printed a text often enough.
func (s *stack) query(ctx context.Context, argv []string, text string, times int) (float64, error) {
	begun := time.Now()
	out, err := s.output(ctx, argv)
	took := since(begun)
	if got := bytes.Count(out, []byte(text)); err == nil && got < times {
		err = fmt.Errorf("%s printed %q %d times, not %d", strings.Join(argv, " "), text, got, times)
	}
	return took, err
}

// awaitReports runs cause and waits for n reports. It returns the
// milliseconds until the last of them, and until cause returned.
func (s *stack) awaitReports(ctx context.Context, n int, cause func() error) (reported, returned float64, err error) {
	if err := s.reports.SetReadDeadline(time.Now().Add(waitLimit)); err != nil {
		return 0, 0, err
	}
	abandon := func() { _ = s.reports.SetReadDeadline(time.Now()) }
	defer context.AfterFunc(ctx, abandon)()
	caused := make(chan error)
	begun := time.Now()
	go func() {
		err := cause()
		if returned = since(begun); err != nil {
			abandon()
		}
		caused <- err
	}()
	got, err := io.ReadFull(s.reports, make([]byte, n))
	reported = since(begun)
	if failure := <-caused; failure != nil {
		return 0, 0, failure
	}
	if err != nil {
		return 0, 0, fmt.Errorf("%d of %d services reported: %w", got, n, err)
	}
	return reported, returned, nil
}

// start returns the milliseconds until every service ran, and until the contender returned.
func (s *stack) start(ctx context.Context) (running, returned float64, err error) {
	s.live = true
	return s.awaitReports(ctx, len(s.services), func() error { return s.up(ctx, s) })
}

// stop returns the milliseconds until no process of the stack was left.
func (s *stack) stop(ctx context.Context) (float64, error) {
	processes, err := s.processes()
	if err != nil {
		return 0, err
	}
	begun := time.Now()
	if err := s.down(ctx, s); err != nil {
		return 0, err
	}
	s.live = false
	err = poll(ctx, "the processes to end", func() (bool, error) {
		for ; len(processes) > 0; processes = processes[1:] {
			if stat, err := processes[0].Stat(); err == nil && stat.State != "Z" {
				return false, nil
			}
		}
		return true, nil
	})
	return since(begun), err
}

// processes returns the stack's services and whatever manages them.
func (s *stack) processes() (procfs.Procs, error) {
	all, err := procfs.AllProcs()
	var ours procfs.Procs
	for _, p := range all {
		// Another user's process, or one that has ended, reads as empty.
		cgroup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", p.PID))
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.PID))
		if bytes.Contains(cgroup, []byte(s.id)) || bytes.Contains(environment, []byte("BENCH_STACK="+s.id)) {
			ours = append(ours, p)
		}
	}
	return ours, err
}

func (s *stack) remove(ctx context.Context) error {
	var stopped error
	if s.live {
		_, stopped = s.stop(ctx)
	}
	left, err := s.processes()
	for _, p := range left {
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // It may have ended since.
	}
	return errors.Join(stopped, err, s.reports.Close(), os.RemoveAll(s.dir))
}
