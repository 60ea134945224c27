package launcher

import (
	"context"
	"errors"

	"kranz/translate"
	"kranz/units/live"
	"kranz/units/record"
)

// Action becomes the run of an action that its client has opened.
func Action(ctx context.Context, rt *live.Runtime, key string) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	run := rt.Record(key).RunNumber()
	p, err := prepare(ctx, rt, spec, spec.Command, run)
	if err == nil {
		err = p.begin(ctx, rt, key, record.CommandBegan{Run: run})
	}
	if errors.Is(err, errWithdrawn) || ctx.Err() != nil {
		return nil
	}
	_, fireErr := rt.Fire(ctx, key, record.StartRefused{Cause: startFailed(spec, err)})
	return errors.Join(err, fireErr)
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
	p, err := prepare(ctx, rt, spec, inExistingDir(command, rt.Path("nowhere")), r.RunNumber())
	if err == nil {
		err = p.become()
	}
	rt.Note(key, r.RunNumber(), "its "+string(role)+" command "+startFailed(spec, err).Message)
	return err
}
