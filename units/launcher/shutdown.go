package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// abortGrace is how long a cancelled or timed-out job has between SIGTERM and SIGKILL.
const abortGrace = time.Second

// Shutdown asks a service to end, by its signal or its shutdown.command, and kills
// whatever is left when the command fails or the timeout passes.
//
// systemd would signal every process at once, which destroys a worker's job and what a trap starts
// in order to clean up. It would then wait only for the main process and signal the rest again,
// which kills a server that is draining behind a shell or npm.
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
		return errors.Join(err, proc.Kill(others))
	}
	how := spec.Service.Shutdown
	if spec.Service.Compose != nil {
		return stopContainer(ctx, rt, key, how.Timeout, others)
	}
	sig := cmp.Or(syscall.Signal(how.Signal), syscall.SIGTERM)
	// The unit has the same timeout, and systemd tells of its end by that signal.
	ctx, stop := signal.NotifyContext(ctx, sig)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, how.Timeout)
	defer cancel()

	note := func(format string, args ...any) {
		rt.Note(key, rt.Record(key).RunNumber(), spec.Mask(fmt.Sprintf(format, args...)))
	}
	asked := unix.SignalName(sig)
	var ended, cutShort bool
	why := record.KilledAtTimeout
	switch {
	case how.Command != "":
		asked = "shutdown.command"
		if err := runShutdownCommand(ctx, rt, spec, rt.Record(key), mainPID); err != nil && ctx.Err() == nil {
			why = record.KilledAfterCommand
			note("%s failed (%v), so SIGKILL follows", asked, err)
		} else {
			ended = proc.Await(ctx, others, how.Timeout)
		}
	case how.ParentOnly:
		proc.SignalOne(mainPID, sig)
		ended = proc.Await(ctx, others, how.Timeout)
	default:
		ended = proc.Stop(ctx, others, sig, how.Timeout, func(waited time.Duration) {
			note("still running %s after %s, so its other processes get that too; another shutdown.signal may stop it sooner", waited, asked)
			cutShort = true
		})
	}
	if !ended && why == record.KilledAtTimeout {
		note("still running %s after %s, so SIGKILL follows", how.Timeout, asked)
	}
	if !proc.Any(others) {
		if cutShort {
			rt.ReportStop(live.StopReport{Name: spec.Service.Name, Format: "%s had not stopped near the shutdown.timeout of " + how.Timeout.String() +
				", so any job in flight was cut short; raise that to let it finish, or try another shutdown.signal"})
		}
		rt.ForgetSession(key)
		return nil
	}
	return errors.Join(rt.MarkKilled(key, why), proc.Kill(others))
}

func runShutdownCommand(ctx context.Context, rt *live.Runtime, spec *live.Spec, r *record.Record, mainPID int) error {
	s := spec.Service
	stop := &config.Command{Context: s.Context, Script: s.Shutdown.Command}
	p, err := prepare(ctx, rt, spec, inExistingDir(stop, rt.Path("nowhere")), r.RunNumber())
	if err != nil {
		return err
	}
	if err := p.limitFiles(); err != nil {
		return err
	}
	defer syscall.Umask(syscall.Umask(p.inherited.Umask))
	p.Env = command.With(p.Env, "MAINPID", strconv.Itoa(mainPID))
	return p.Run()
}

// Abort ends all the processes of a job that was cancelled or timed out. Its
// unit does not, because what a job leaves behind after a normal end stays.
func Abort(ctx context.Context, rt *live.Runtime) error {
	mainPID, _ := strconv.Atoi(os.Getenv("MAINPID")) // with 0 only the unit's cgroup is searched
	others, err := unitMembers(rt, mainPID)
	if err != nil {
		return err
	}
	_, err = proc.End(ctx, others, syscall.SIGTERM, abortGrace)
	return err
}

// unitMembers returns the processes of the run in this process's unit, except this one.
func unitMembers(rt *live.Runtime, mainPID int) (*proc.Members, error) {
	cgroup, err := proc.OwnCgroup()
	return &proc.Members{Root: rt.Manager.CgroupRoot, Cgroup: cgroup, Session: mainPID}, err
}

// inExistingDir moves a command that stops a service to an empty directory, if its own
// has been deleted. `docker stop NAME` still works there, and a relative path reaches nothing.
func inExistingDir(c *config.Command, empty string) *config.Command {
	if _, err := os.Stat(c.Dir); !os.IsNotExist(err) {
		return c
	}
	moved := *c
	moved.Dir = empty
	_ = os.Mkdir(moved.Dir, 0o700) // if this fails, the command is refused for want of its directory
	return &moved
}
