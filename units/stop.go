package units

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/live"
	"kranz/units/probe"
)

// stopAll stops services, each as soon as those that depend on it have stopped.
// It leaves those whose record, when their turn comes, spare holds for. Spare may be nil.
func (p *Project) stopAll(ctx context.Context, sc *scene, spare func(*live.Record) bool, services []*service) error {
	conn, err := p.client.systemd(ctx, sc.rt.Manager)
	if err != nil {
		return err
	}
	graph := sc.stopGraph()
	done, wave := map[string]chan struct{}{}, map[string]int{}
	for i, names := range graph.Waves(namesOf(services)) {
		for _, name := range names {
			done[name], wave[name] = make(chan struct{}), i
		}
	}

	stopper := &stopper{rt: sc.rt, conn: conn, spare: spare}
	errs := make([]error, len(services))
	var wg sync.WaitGroup
	for i, s := range services {
		wg.Go(func() {
			defer close(done[s.name()])
			for _, dependent := range graph.WithDependents(s.name()) {
				if ended, ok := done[dependent]; ok && wave[dependent] > wave[s.name()] {
					<-ended
				}
			}
			if sc.records[s.key()] != nil {
				errs[i] = stopper.stop(ctx, s)
			}
		})
	}
	wg.Wait()

	// A service that exits badly on its signal, or had crashed, leaves a failed unit.
	states, err := p.client.list(ctx, sc.rt.Manager, translate.Patterns(sc.rt.Name)...)
	for _, s := range services {
		if states[s.rec.Unit].ActiveState == "failed" && !sc.rt.Record(s.key()).Active() {
			err = errors.Join(err, conn.ResetFailed(ctx, s.rec.Unit))
		}
	}
	return errors.Join(append(errs, err)...)
}

// stopper stops the services of one operation.
type stopper struct {
	rt    *live.Runtime
	conn  *dbusclient.Conn
	spare func(*live.Record) bool
	// mu keeps all but one goroutine from blocking a thread on the runtime's lock.
	mu sync.Mutex
}

func (st *stopper) stop(ctx context.Context, s *service) error {
	marked, job, err := st.begin(ctx, s)
	if marked == nil {
		return err
	}
	if job != nil || err != nil {
		err = finish(ctx)(job, err)
	}
	switch {
	case !marked.Up:
		err = stopped(err)
	case err != nil:
		err = fmt.Errorf("the stop command of %s failed (%w)", s.name(), err)
	default:
		err = st.awaitDown(ctx, s, marked.RunNumber())
	}

	// The hooks have usually closed the run by now; a later start is not ours to touch.
	_, updateErr := st.rt.Update(s.key(), func(r *live.Record) error {
		switch {
		case r.RunNumber() != marked.RunNumber() || r.Request != nil:
		case err != nil:
			r.Stopping = false
		case r.Live() || r.RestartDue():
			return st.rt.Halt(r, "stopped")
		}
		return nil
	})
	return errors.Join(err, updateErr)
}

// defaultDownWait bounds awaitDown for a stop command with no timeout.
const defaultDownWait = 30 * time.Second

// awaitDown waits while a detached service's status command says that it is up. A stop command
// such as `nginx -s quit` only asks, and a restart would take the dying resource for a running one.
func (st *stopper) awaitDown(ctx context.Context, s *service, run int) error {
	spec, err := st.rt.Spec(s.key())
	if err != nil || spec.Service.Lifecycle.Status == nil {
		return nil
	}
	life := spec.Service.Lifecycle
	target, err := st.rt.ProbeTarget(spec, life.Status.Probe, run)
	if err != nil {
		return nil // the stop command's word is all that there is
	}
	limit := cmp.Or(life.Stop.Timeout, defaultDownWait)
	waiting, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s is still up %s after its stop command, its status command says", s.name(), limit))
	defer cancel()
	for probe.Judge(*life.Status, target.Try(ctx)) == probe.Up {
		if err := pause(waiting, min(life.Status.Interval, 100*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

// begin marks a service as stopping and asks systemd, as one step to anyone who would start it.
func (st *stopper) begin(ctx context.Context, s *service) (*live.Record, *dbusclient.Job, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	unlock, err := st.rt.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if st.spare != nil && st.spare(st.rt.Record(s.key())) {
		return nil, nil, nil
	}
	r, err := st.rt.Update(s.key(), func(r *live.Record) error {
		if r.Spent = false; r.Live() {
			r.Stopping = true
			return nil
		}
		if r.Phase() == live.Completed {
			return nil
		}
		return st.rt.Halt(r, "stopped")
	})
	switch {
	case err != nil:
		return nil, nil, err
	case r.Up && s.inForce.Lifecycle.Stop != nil:
		unit := translate.DetachedStop(st.rt.Site(), s.inForce, r.Run.Number)
		job, err := st.conn.Create(ctx, unit)
		if errors.Is(err, dbusclient.ErrUnitExists) {
			job, err = st.conn.Start(ctx, unit.Name) // joins the job of whoever was first
		}
		return r, job, err
	case r.Up:
		return r, nil, errors.New("it has none")
	case r.Unit == "":
		return r, nil, nil
	}
	job, err := st.conn.Stop(ctx, r.Unit)
	return r, job, err
}

// cancel ends an action's run and all that it started.
func (p *Project) cancel(ctx context.Context, rt *live.Runtime, r *live.Record) error {
	if r.ClientPID != 0 {
		return cancelInteractive(ctx, rt, r)
	}
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return err
	}
	return (&stopper{rt: rt, conn: conn}).stop(ctx, &service{rec: r})
}
