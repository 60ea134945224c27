package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/usage"
)

// abortGrace is how long a cancelled or timed-out job has between SIGTERM and SIGKILL.
const abortGrace = time.Second

// Shutdown runs a service's shutdown.command in place of its signal, and kills
// whatever is left when the command fails or the timeout passes.
func Shutdown(ctx context.Context, rt *live.Runtime, key string) error {
	if os.Getenv("MAINPID") == "" {
		return nil // the service has ended by itself
	}
	spec, err := rt.Spec(key)
	if err != nil {
		return errors.Join(err, killAll(rt))
	}
	s, r := spec.Service, rt.Record(key)
	ctx, cancel := context.WithTimeout(ctx, s.Shutdown.Timeout)
	defer cancel()

	p, err := prepare(ctx, rt, spec, &config.Command{Context: s.Context, Script: s.Shutdown.Command}, r.Target, r.RunNumber())
	if err == nil {
		cmd := exec.CommandContext(ctx, p.program, p.argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, append(p.env, "MAINPID="+os.Getenv("MAINPID")), p.stdout, p.stderr
		err = cmd.Run()
	}
	if err != nil {
		rt.Note(key, r.RunNumber(), spec.Mask(fmt.Sprintf("shutdown.command failed (%v), so SIGKILL follows", err)))
	} else if !awaitEmpty(ctx, rt) {
		rt.Note(key, r.RunNumber(), fmt.Sprintf("still running %s after shutdown.command, so SIGKILL follows", s.Shutdown.Timeout))
	}
	return killAll(rt)
}

// Grace gives the processes that outlive a stopped service's main one the rest
// of its shutdown.timeout, and then kills them.
func Grace(ctx context.Context, rt *live.Runtime, key string) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	timeout := spec.Service.Shutdown.Timeout
	ctx, cancel := context.WithDeadline(ctx, rt.StopBegan(key).Add(timeout))
	defer cancel()
	if awaitEmpty(ctx, rt) {
		return nil
	}
	rt.Note(key, rt.Record(key).RunNumber(), fmt.Sprintf("some of its processes are still running after %s, so SIGKILL follows", timeout))
	return killAll(rt)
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

// others returns the processes in this unit's cgroup, but for this one and the hook that runs it.
func others(rt *live.Runtime) ([]int, error) {
	cgroup, err := usage.OwnCgroup()
	if err != nil {
		return nil, err
	}
	pids, err := usage.Processes(filepath.Join(rt.Manager.CgroupRoot, cgroup))
	return slices.DeleteFunc(pids, func(pid int) bool { return pid == os.Getpid() || pid == os.Getppid() }), err
}

// awaitEmpty polls, because the cgroup reports only when this process has left it too.
func awaitEmpty(ctx context.Context, rt *live.Runtime) bool {
	for {
		if pids, err := others(rt); len(pids) == 0 || err != nil {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(10 * time.Millisecond):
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
