package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/proc"
	"kranz/units/record"
)

// abortGrace is how long a cancelled or timed-out job has between SIGTERM and SIGKILL.
const abortGrace = time.Second

// Shutdown asks a service to end, by its signal or its shutdown.command, and kills
// whatever is left when the command fails or the timeout passes.
//
// systemd would wait only for the main process and then signal the rest again,
// which kills a server that is draining behind a shell or npm. It would also
// signal the commands that a trap starts in order to clean up.
func Shutdown(ctx context.Context, rt *live.Runtime, key string) error {
	mainPID, err := strconv.Atoi(os.Getenv("MAINPID"))
	if err != nil {
		return nil // the service has ended by itself
	}
	spec, err := rt.Spec(key)
	if err != nil {
		return errors.Join(err, killAll(rt))
	}
	how := spec.Service.Shutdown
	r := rt.Record(key)
	sig := cmp.Or(syscall.Signal(how.Signal), syscall.SIGTERM)
	// The unit has the same timeout, and systemd tells of its end by that signal.
	ctx, stop := signal.NotifyContext(ctx, sig)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, how.Timeout)
	defer cancel()

	asked := unix.SignalName(sig)
	switch {
	case how.Command != "":
		asked = "shutdown.command"
		err = runShutdownCommand(ctx, rt, spec, r, mainPID)
	case how.ParentOnly:
		wake(mainPID, sig)
	default:
		err = signalOnce(rt, mainPID, sig)
	}
	if err != nil {
		rt.Note(key, r.RunNumber(), spec.Mask(fmt.Sprintf("%s failed (%v), so SIGKILL follows", asked, err)))
	} else if !awaitEmpty(ctx, rt) {
		rt.Note(key, r.RunNumber(), fmt.Sprintf("still running %s after %s, so SIGKILL follows", how.Timeout, asked))
	}
	return killAll(rt)
}

func runShutdownCommand(ctx context.Context, rt *live.Runtime, spec *live.Spec, r *record.Record, mainPID int) error {
	s := spec.Service
	p, err := prepare(ctx, rt, spec, withoutCheckout(rt, &config.Command{Context: s.Context, Script: s.Shutdown.Command}), r.RunNumber())
	if err != nil {
		return err
	}
	if err := p.limitFiles(); err != nil {
		return err
	}
	defer syscall.Umask(syscall.Umask(p.inherited.Umask))
	cmd := exec.CommandContext(ctx, p.program, p.argv[1:]...)
	cmd.Dir = p.dir
	cmd.Env = append(p.env, "MAINPID="+strconv.Itoa(mainPID))
	cmd.Stdout = p.stdout
	cmd.Stderr = p.stderr
	return cmd.Run()
}

// signalOnce signals the processes that there are now. The main one leads a group,
// whose members the kernel signals in one step that no fork can slip past.
func signalOnce(rt *live.Runtime, mainPID int, sig syscall.Signal) error {
	pids, err := others(rt)
	outside := slices.DeleteFunc(pids, func(pid int) bool {
		group, err := syscall.Getpgid(pid)
		return err != nil || group == mainPID
	})
	for _, pid := range append(outside, -mainPID) {
		wake(pid, sig)
	}
	return err
}

// wake sends a signal, and lets a suspended process act on it.
func wake(pid int, sig syscall.Signal) {
	if syscall.Kill(pid, sig) == nil { // it may have ended meanwhile
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}

// Abort ends all the processes of a job that was cancelled or timed out. Its
// unit does not, because what a job leaves behind after a normal end stays.
func Abort(ctx context.Context, rt *live.Runtime) error {
	pids, err := others(rt)
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended meanwhile
	}
	ctx, cancel := context.WithTimeout(ctx, abortGrace)
	defer cancel()
	awaitEmpty(ctx, rt)
	return errors.Join(err, killAll(rt))
}

// others returns the processes in this unit's cgroup, but for this one.
func others(rt *live.Runtime) ([]int, error) {
	cgroup, err := proc.OwnCgroup()
	if err != nil {
		return nil, err
	}
	pids, err := proc.Processes(filepath.Join(rt.Manager.CgroupRoot, cgroup))
	return slices.DeleteFunc(pids, func(pid int) bool { return pid == os.Getpid() }), err
}

// awaitEmpty polls, because the cgroup reports only when this process has left it too.
func awaitEmpty(ctx context.Context, rt *live.Runtime) bool {
	for pause := time.Millisecond; ; pause = min(2*pause, 16*time.Millisecond) {
		if pids, err := others(rt); len(pids) == 0 || err != nil {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
}

// killAll goes round until nothing is left, since a process can fork between the listing and the signal.
func killAll(rt *live.Runtime) error {
	for range 100 {
		pids, err := others(rt)
		if len(pids) == 0 || err != nil {
			return err
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended meanwhile
		}
		time.Sleep(5 * time.Millisecond)
	}
	return errors.New("some processes survive SIGKILL")
}
