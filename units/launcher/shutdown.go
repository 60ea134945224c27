package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units/linux/proc"
	"kranz/units/live"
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
	others, err := unitMembers(rt, mainPID)
	if err != nil {
		return err
	}
	spec, err := rt.Spec(key)
	if err != nil || rt.MarkedKilled(key) {
		return errors.Join(err, others.Kill())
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
		proc.Wake(mainPID, sig)
	default:
		err = signalOnce(others, mainPID, sig)
	}
	why := record.KilledAtTimeout
	switch {
	case err != nil && ctx.Err() == nil:
		why = record.KilledAfterCommand
		rt.Note(key, r.RunNumber(), spec.Mask(fmt.Sprintf("%s failed (%v), so SIGKILL follows", asked, err)))
	case !others.Await(ctx):
		rt.Note(key, r.RunNumber(), fmt.Sprintf("still running %s after %s, so SIGKILL follows", how.Timeout, asked))
	}
	if !others.Any() {
		rt.ForgetSession(key)
		return nil
	}
	return errors.Join(rt.MarkKilled(key, why), others.Kill())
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
func signalOnce(others *proc.Members, mainPID int, sig syscall.Signal) error {
	pids, err := others.PIDs()
	outside := slices.DeleteFunc(pids, func(pid int) bool {
		group, err := syscall.Getpgid(pid)
		return err != nil || group == mainPID
	})
	for _, pid := range append(outside, -mainPID) {
		proc.Wake(pid, sig)
	}
	return err
}

// Abort ends all the processes of a job that was cancelled or timed out. Its
// unit does not, because what a job leaves behind after a normal end stays.
func Abort(ctx context.Context, rt *live.Runtime) error {
	mainPID, _ := strconv.Atoi(os.Getenv("MAINPID")) // without one there is only the cgroup
	others, err := unitMembers(rt, mainPID)
	if err != nil {
		return err
	}
	_, err = others.End(ctx, syscall.SIGTERM, abortGrace)
	return err
}

// unitMembers returns the other processes of the run that this one's unit has.
func unitMembers(rt *live.Runtime, mainPID int) (*proc.Members, error) {
	cgroup, err := proc.OwnCgroup()
	return &proc.Members{Root: rt.Manager.CgroupRoot, Cgroup: cgroup, Session: mainPID}, err
}
