package units

import (
	"context"
	"errors"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/live"
	"kranz/units/state"
)

// operation is a stop, restart or down that its own unit is carrying out.
type operation struct {
	id, unit string
	job      *dbusclient.Job
}

func (p *Project) beginOperation(ctx context.Context, rt *live.Runtime, op *live.Operation) (*operation, error) {
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return nil, err
	}
	id := live.NewID()[:8]
	if err := rt.SaveOperation(id, op); err != nil {
		return nil, err
	}
	unit := translate.Operation(rt.Site(), id)
	job, err := conn.Create(ctx, unit)
	return &operation{id: id, unit: unit.Name, job: job}, err
}

// awaitOperation waits for an operation's unit, showing progress the named services meanwhile.
func (p *Project) awaitOperation(ctx context.Context, rt *live.Runtime, o *operation, names []string, progress func([]Service)) error {
	if progress != nil {
		defer p.showProgress(ctx, names, progress)()
	}
	_, _ = o.job.Wait(ctx) // the job of a unit that is killed and revived fails; the file has the truth
	for ended := false; ; {
		op, err := rt.Operation(o.id)
		switch {
		case op == nil || err != nil:
			return err
		case op.Failure != "":
			rt.RemoveOperation(o.id)
			return Errorf("operation_failed", "%s", op.Failure).WithHint("`kranz logs` has the output. " + forceHint)
		case ended:
			return Errorf("runtime_unavailable", "%s ended before it was done", o.unit).WithHint(forceHint)
		}
		if err := pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
		states, err := p.client.list(ctx, rt.Manager, o.unit)
		if err != nil {
			return err
		}
		ended = !states.busy(o.unit)
	}
}

// showProgress reports on services until stop is called. A quick operation is never reported on.
func (p *Project) showProgress(ctx context.Context, names []string, progress func([]Service)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		const interval = 250 * time.Millisecond
		for rest := interval; pause(ctx, rest) == nil; {
			began := time.Now()
			if sc, _ := p.lookLive(ctx); sc != nil {
				progress(sc.describe(sc.named(names)))
			}
			rest = max(interval, 10*time.Since(began)) // a large stop needs the CPU more
		}
	}()
	return func() { cancel(); <-done }
}

// Operate carries out an operation of the runtime that Inside was given. It is
// what the operation's unit runs, and picks up where a killed one left off.
func (p *Project) Operate(ctx context.Context, id string) error {
	rt := p.host
	op, err := rt.Operation(id)
	if op == nil || err != nil {
		return err
	}
	if op.Down {
		err = p.takeDown(ctx, op)
	} else {
		err = p.stopThenStart(ctx, id, op)
	}
	if err == nil || errors.Is(err, live.ErrGone) {
		rt.RemoveOperation(id)
		return nil
	}
	op.Failure = Explain(err).Message
	if errors.Is(err, syscall.ENOSPC) || errors.Is(rt.SaveOperation(id, op), syscall.ENOSPC) {
		return rt.AbandonOperation(id)
	}
	return err
}

func (p *Project) stopThenStart(ctx context.Context, id string, op *live.Operation) error {
	rt := p.host
	unit := translate.Operation(rt.Site(), id).Name
	if !op.Stopped {
		sc, err := p.lookRunning(ctx)
		if err != nil {
			return err
		}
		stopping := sc.named(op.Stop)
		if !op.KeepArmed && len(op.Start) == 0 {
			if err := p.disarm(ctx, rt, stopping); err != nil {
				return err
			}
		}
		var spare func(*live.Record) bool
		if len(op.Start) > 0 {
			spare = overtaken(time.Now())
		}
		if err := hold(ctx, rt, stopping, op.Start, unit); err != nil {
			return err
		}
		if err := p.stopAll(ctx, sc, spare, stopping); err != nil || len(op.Start) == 0 {
			return err
		}
		op.Stopped = true
		if err := rt.SaveOperation(id, op); err != nil {
			return err
		}
	}
	return p.startAgain(ctx, op, unit)
}

// overtaken tells a service that another operation has started anew since a
// restart began. It has lost that restart's mark, and if stopped would stay so.
func overtaken(began time.Time) func(*live.Record) bool {
	return func(r *live.Record) bool {
		return r.Operation == "" && (r.Request != nil && r.Request.At.After(began) || r.Run != nil && r.Run.StartedAt.After(began))
	}
}

// hold marks the services that a restart will start again, so that nobody takes
// them for stopped in between. A plain stop lifts the marks of an earlier restart.
func hold(ctx context.Context, rt *live.Runtime, services []*service, again []string, unit string) error {
	unlock, err := rt.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	held := map[string]string{}
	for _, name := range again {
		held[name] = unit
	}
	for _, s := range services {
		if held[s.name()] == "" && rt.Record(s.key()).Operation == "" {
			continue
		}
		if err := rt.Prepare(s.key()); err != nil {
			return err
		}
		if _, err := rt.Update(s.key(), func(r *live.Record) error {
			r.Target, r.Operation = s.rec.Target, held[s.name()]
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// startAgain is the second half of a restart.
func (p *Project) startAgain(ctx context.Context, op *live.Operation, unit string) error {
	rt := p.host
	unlock, err := rt.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	sc, err := p.lookLocked(ctx, rt)
	if err != nil || rt.Closing() {
		return err
	}
	restarted := map[string]bool{}
	for _, name := range op.Stop {
		restarted[name] = true
	}
	services := filter(sc.named(op.Start), func(s *service) bool {
		if s.rec.Operation == unit || restarted[s.name()] && sc.records[s.key()] != nil {
			// Without our mark, a later stop or restart has taken the service over.
			return s.canStart() && s.rec.Operation == unit
		}
		return sc.startable(s, restarted[s.name()]) && !s.rec.Live()
	})
	request := live.Request{Initiator: op.Initiator, SkipGates: op.SkipGates, Operation: unit}
	return errors.Join(p.submit(ctx, sc, services, request), p.arm(ctx, sc, services))
}

// RestartChanged restarts one service of the runtime that Inside was given because a file changed.
func (p *Project) RestartChanged(ctx context.Context, name, path string) error {
	_, err := p.Apply(ctx, Request{
		Operation: Restart, Selectors: []string{name}, NoDeps: true, Confirmed: true, reason: state.FileChanged, trigger: path,
	})
	return err
}
