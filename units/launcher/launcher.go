// Package launcher is what a runtime's units run first. A launcher prepares a
// run and then becomes the user's command by execve, so nothing of kranz stays
// between systemd and a service. Since the unit opens its own run, automatic
// restarts and those made with systemctl are numbered like any other.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/record"
)

// launcher is one attempt to start a service.
type launcher struct {
	*engine.Engine
	key     string
	spec    *live.Spec
	service *config.Service
	// record is as it was when the launcher took the request.
	record *record.Record
	// notes are for the log of the run, which has not begun.
	notes []fault.Text
}

// errWithdrawn means that the request is gone: a stop took it back, or its refusal is on record.
var errWithdrawn = errors.New("the start was withdrawn")

// refusal is a start that must not go ahead.
type refusal struct{ cause record.Cause }

func (r refusal) Error() string { return r.cause.Message }

// Service starts the service with this key, or a detached one's start command.
// It returns only when the unit is to end without having run it.
func Service(rt *live.Runtime, key string) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	rt.WaitsForRoom = true
	l := &launcher{Engine: engine.Unattended(rt), key: key, spec: spec, service: spec.Service}
	ctx := l.UntilStopped(context.Background(), "activating", time.Minute, syscall.Signal(l.service.Shutdown.Signal))

	err = l.launch(ctx)
	for errors.Is(err, errWithdrawn) && ctx.Err() == nil && l.lostRecord() {
		err = l.launch(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return nil
	}
	if !errors.Is(err, errWithdrawn) {
		if err := l.refuse(ctx, err); err != nil {
			return err
		}
	}
	// Exiting would count as a failure of the service, and be retried. A stop is neither.
	_, err = l.Conn().Stop(ctx, engine.OwnUnit())
	if err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// lostRecord reports whether nobody withdrew the request, but it was lost with the record.
func (l *launcher) lostRecord() bool {
	return l.EnsureSpec(l.spec) == nil && l.Record(l.key).Restored
}

func (l *launcher) refuse(ctx context.Context, reason error) error {
	cause := startFailed(l.spec, reason)
	if r, ok := errors.AsType[refusal](reason); ok {
		cause = r.cause
	}
	_, err := l.Fire(ctx, l.key, record.StartRefused{Cause: cause})
	return err
}

func startFailed(spec *live.Spec, reason error) record.Cause {
	return record.Cause{Type: record.StartFailed, Message: spec.Mask("could not be started: " + reason.Error())}
}

// launch takes the steps of a start in order. It returns nil only for a detached service that is up already.
func (l *launcher) launch(ctx context.Context) (err error) {
	l.record, err = l.Fire(ctx, l.key, record.LauncherStarted{})
	switch {
	case err != nil:
		return err
	case l.record.HasResource():
		return notifyReady()
	case !l.record.Pending():
		return errWithdrawn
	}
	if err := l.passGates(ctx); err != nil {
		return err
	}
	up, err := l.alreadyUp(ctx)
	if up || err != nil {
		return err
	}
	if err := l.runPrerequisites(ctx); err != nil {
		return err
	}
	if len(l.service.BeforeStart) > 0 {
		// A dependency may have failed while a slow prerequisite ran.
		if err := l.passGates(ctx); err != nil {
			return err
		}
	}
	if err := l.stopOrphan(ctx); err != nil {
		return err
	}
	if err := l.checkPorts(ctx); err != nil {
		return err
	}
	return l.execService(ctx)
}

// advance fires a step of the start, and fails if the request is no longer there.
func (l *launcher) advance(ctx context.Context, event record.Event) (*record.Record, error) {
	r, err := l.FireWithSpec(ctx, l.key, l.spec, event)
	if err == nil && !r.Pending() {
		return nil, errWithdrawn
	}
	return r, err
}

func (l *launcher) runPrerequisites(ctx context.Context) error {
	for _, entry := range l.service.BeforeStart {
		if _, err := l.advance(ctx, record.LauncherWaits{For: entry.Action}); err != nil {
			return err
		}
		cause, err := l.RunPrerequisite(ctx, l.service.Name, entry, l.record.Request.At)
		if err != nil {
			return fmt.Errorf("cannot run its prerequisite %s: %w", entry.Action, err)
		}
		if cause != nil {
			return refusal{*cause}
		}
	}
	return nil
}
