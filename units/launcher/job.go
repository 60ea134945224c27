package launcher

import (
	"context"
	"errors"
	"os"

	"kranz/translate"
	"kranz/units/live"
	"kranz/units/usage"
)

// Action becomes the run of an action that its client has opened.
func Action(ctx context.Context, rt *live.Runtime, key string) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	r := rt.Record(key)
	p, err := prepare(ctx, rt, spec, spec.Command, r.Target, r.RunNumber())
	if err == nil {
		p.launched, err = rt.MarkLaunching(key)
	}
	if err == nil {
		_, err = rt.Update(key, func(r *live.Record) (err error) {
			if !r.Live() || r.Stopping {
				return errWithdrawn
			}
			r.Run.PID = os.Getpid()
			r.Cgroup, err = usage.OwnCgroup()
			return err
		})
	}
	if err == nil {
		err = p.become()
	}
	if errors.Is(err, errWithdrawn) || ctx.Err() != nil {
		return nil
	}
	_, failErr := rt.Update(key, func(r *live.Record) error { return rt.Fail(r, startFailed(spec, err)) })
	return errors.Join(err, failErr)
}

// Lifecycle becomes the stop or the logs command of a detached service, writing to its current run.
func Lifecycle(ctx context.Context, rt *live.Runtime, key string, role translate.Role) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	command := spec.Service.Lifecycle.Stop
	if role == translate.RoleLogs {
		command = spec.Service.Lifecycle.Logs
	}
	r := rt.Record(key)
	if !r.Live() {
		return notifyReady()
	}
	p, err := prepare(ctx, rt, spec, command, r.Target, r.RunNumber())
	if err == nil {
		err = p.become()
	}
	rt.Note(key, r.RunNumber(), "its "+string(role)+" command "+startFailed(spec, err).Message)
	return err
}
