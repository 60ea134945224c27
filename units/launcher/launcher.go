// Package launcher is what a runtime's units run first. A launcher prepares a
// run and then becomes the user's command by execve, so nothing of kranz stays
// between systemd and a service. Since the unit opens its own run, automatic
// restarts and those made with systemctl are numbered like any other.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units"
	"kranz/units/live"
	"kranz/units/state"
)

// launcher is one attempt to start a service.
type launcher struct {
	rt      *live.Runtime
	project *units.Project
	key     string
	spec    *live.Spec
	service *config.Service
	// record is as it was when the launcher took the request.
	record *live.Record
}

// errWithdrawn means that the request is gone: a stop took it back, or its refusal is on record.
var errWithdrawn = errors.New("the start was withdrawn")

// refusal is a start that must not go ahead.
type refusal struct{ cause *state.Cause }

func (r refusal) Error() string { return r.cause.Message }

// Service starts the service with this key, or a detached one's start command.
// It returns only when the unit is to end without having run it.
func Service(rt *live.Runtime, key string) error {
	spec, err := rt.Spec(key)
	if err != nil {
		return err
	}
	l := &launcher{rt: rt, project: units.Inside(rt), key: key, spec: spec, service: spec.Service}
	ctx := l.untilStopped()
	rt.Patience = ctx.Done()

	err = l.launch(ctx)
	if err == nil || ctx.Err() != nil {
		return nil
	}
	if !errors.Is(err, errWithdrawn) {
		if err := l.refuse(err); err != nil {
			return err
		}
	}
	// Exiting would count as a failure of the service, and be retried. A stop is neither.
	conn, err := l.project.Systemd(ctx)
	if err == nil {
		_, err = conn.Stop(ctx, l.unit())
	}
	if err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (l *launcher) unit() string { return l.rt.Record(l.key).Unit }

// untilStopped returns a context that ends when systemd stops this unit. A
// signal from anyone else is not a stop, and must not lose the pending start.
func (l *launcher) untilStopped() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.Signal(l.service.Shutdown.Signal))
	go func() {
		defer cancel()
		for range signals {
			conn, err := l.project.Systemd(ctx)
			if err != nil {
				return
			}
			if listed, _ := conn.List(ctx, translate.Literal(l.unit())); len(listed) != 1 || listed[0].ActiveState != "activating" {
				return
			}
		}
	}()
	return ctx
}

func (l *launcher) refuse(reason error) error {
	cause := startFailed(l.spec, reason)
	if r, ok := errors.AsType[refusal](reason); ok {
		cause = r.cause
	}
	_, err := l.rt.Update(l.key, func(r *live.Record) error { return l.rt.Fail(r, cause) })
	return err
}

func startFailed(spec *live.Spec, reason error) *state.Cause {
	return &state.Cause{Type: state.StartFailed, Message: spec.Mask("could not be started: " + reason.Error())}
}

// launch takes the steps of a start in order. It returns nil only for a detached service that is up already.
func (l *launcher) launch(ctx context.Context) (err error) {
	if l.record, err = l.rt.Update(l.key, l.take); err != nil {
		return err
	}
	request := l.record.Request
	switch {
	case l.record.Up:
		return notifyReady()
	case request == nil:
		return errWithdrawn
	case request.StartReason != state.Automatic && !request.SkipGates:
		if err := l.passGates(ctx); err != nil {
			return err
		}
	}
	if up, err := l.alreadyUp(ctx); up || err != nil {
		return err
	}
	if err := l.runPrerequisites(ctx); err != nil {
		return err
	}
	foreign, err := l.checkPorts()
	if err != nil {
		return err
	}
	return l.spawn(ctx, foreign)
}

// take accepts the request that kranz wrote, or makes one for a start that systemd made.
func (l *launcher) take(r *live.Record) error {
	// systemd's timer never fires early, so a start before it is due came from systemctl.
	due := r.Run != nil && time.Since(r.Run.FinishedAt) > l.service.Availability.Backoff-20*time.Millisecond
	crashed := r.RestartDue() && due
	switch {
	case r.Request != nil:
		r.Request.Orphaned = false
		return nil
	case r.Up, r.Spent && due:
		r.Spent = false
		return nil
	case r.Live():
		// Its last hook was killed. Had anyone asked for this, the one before would have said so.
		crashed = !r.Stopping
		if err := l.rt.Vanish(r); err != nil {
			return err
		}
	}
	r.Request = live.ExternalRequest()
	if crashed {
		r.Request.StartReason = state.Automatic
		r.Restarts++
	} else {
		r.Restarts = 0
	}
	r.RestartAt, r.Spent = time.Time{}, false
	return nil
}

// update changes the record, unless the request is no longer there.
func (l *launcher) update(change func(*live.Record) error) (*live.Record, error) {
	return l.rt.Update(l.key, func(r *live.Record) error {
		if r.Request == nil {
			return errWithdrawn
		}
		return change(r)
	})
}

// waitingFor shows what holds the start up.
func (l *launcher) waitingFor(name string) error {
	_, err := l.update(func(r *live.Record) error {
		r.Request.Waiting = name
		return nil
	})
	return err
}

func (l *launcher) runPrerequisites(ctx context.Context) error {
	for _, entry := range l.service.BeforeStart {
		if err := l.waitingFor(entry.Action); err != nil {
			return err
		}
		cause, err := l.project.RunPrerequisite(ctx, l.service.Name, entry, l.record.Request.At)
		if err != nil {
			return fmt.Errorf("cannot run its prerequisite %s: %w", entry.Action, err)
		}
		if cause != nil {
			return refusal{cause}
		}
	}
	return nil
}
