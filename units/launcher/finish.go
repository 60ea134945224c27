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
// hook can: it sees a kill by systemd-oomd, and ends what has left the unit's cgroup.
func Finish(ctx context.Context, rt *live.Runtime, key string) error {
	others, err := unitMembers(rt, 0)
	if err != nil {
		return err
	}
	if proc.KilledByOomd(others.Cgroups()[0]) {
		err = rt.MarkOutOfMemory(key)
	}
	// The unit of a launcher that was refused has had no run, and the last one's number may be a stranger's by now.
	r := rt.Record(key)
	if !r.Live() {
		return err
	}
	others.Session = r.Run.PID
	others.Spare = os.Getppid() // the hook
	// What a job leaves running stays, unless it is stopped.
	isJob := r.Target.Kind == record.ActionKind || r.Rules.Detached
	switch {
	case !others.Any():
		return err
	case rt.MarkedKilled(key), os.Getenv("SERVICE_RESULT") == record.ResultTimeout:
		return errors.Join(err, others.Kill())
	case isJob:
		return err
	case r.State == record.Running && os.Getenv("EXIT_STATUS") == "0":
		err = errors.Join(err, rt.MarkLeftovers(key))
	}
	return errors.Join(err, endStrays(ctx, rt, key, others))
}

func endStrays(ctx context.Context, rt *live.Runtime, key string, others *proc.Members) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return errors.Join(err, others.Kill())
	}
	how := spec.Service.Shutdown
	sig := cmp.Or(syscall.Signal(how.Signal), syscall.SIGTERM)
	// The hook has the service's timeout too, and must be left time to write down the end.
	ctx, stop := signal.NotifyContext(ctx, sig)
	defer stop()
	_, err = others.End(ctx, sig, how.Timeout/2)
	return err
}
