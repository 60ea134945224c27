package launcher

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// Finish does, once a run's main process has ended, what neither systemd nor the
// hook can: it sees a kill by systemd-oomd, and ends its container and what has left the unit's cgroup.
func Finish(ctx context.Context, rt *live.Runtime, key string) error {
	others, err := unitMembers(rt, 0)
	if err != nil {
		return err
	}
	err = finishContainer(ctx, rt, key)
	if proc.KilledByOomd(others.Cgroups()[0]) {
		err = errors.Join(err, rt.MarkOutOfMemory(key))
	}
	// The unit of a launcher that was refused has had no run, and the last one's number may be another process's by now.
	r := rt.Record(key)
	if !r.Live() {
		return err
	}
	others.Session = r.Run.PID
	others.Except = os.Getppid() // the hook
	if !proc.Any(others) {
		return err
	}
	switch fateOfRemaining(r, rt.MarkedKilled(key), os.Getenv("SERVICE_RESULT")) {
	case leaveRunning:
		return err
	case killNow:
		return errors.Join(err, proc.Kill(others))
	}
	if r.State == record.Running && os.Getenv("EXIT_STATUS") == "0" {
		err = errors.Join(err, rt.MarkLeftovers(key))
	}
	return errors.Join(err, endRemaining(ctx, rt, key, others))
}

// fate is what becomes of the processes that remain after a run's main one.
type fate int

const (
	askToEnd fate = iota
	killNow
	leaveRunning
)

// fateOfRemaining decides that, given whether the stop has come to SIGKILL, and systemd's result for the unit.
func fateOfRemaining(r *record.Record, killed bool, result string) fate {
	switch {
	case killed, result == record.ResultTimeout:
		return killNow
	case r.Target.Kind == record.ActionKind, r.Rules.Detached:
		return leaveRunning // a daemon that a job has started is meant to stay
	}
	return askToEnd
}

// endRemaining ends the processes that a service has left after its main one.
func endRemaining(ctx context.Context, rt *live.Runtime, key string, others *proc.Members) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return errors.Join(err, proc.Kill(others))
	}
	how := spec.Service.Shutdown
	sig := cmp.Or(syscall.Signal(how.Signal), syscall.SIGTERM)
	// The hook has the service's timeout too, and must be left time to write down the end.
	ctx, stop := signal.NotifyContext(ctx, sig)
	defer stop()
	_, err = proc.End(ctx, others, sig, how.Timeout/2)
	return err
}
