package engine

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
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

// stopAll stops services, each as soon as those that depend on it have stopped.
// It leaves those whose record, when their turn comes, spare holds for. Spare may be nil.
func (e *Engine) stopAll(ctx context.Context, snap *Snapshot, spare func(*record.Record) bool, services []*plan.Service) error {
	conn, err := e.Conn(ctx)
	if err != nil {
		return err
	}
	graph := snap.StopGraph()
	done := map[string]chan struct{}{}
	wave := map[string]int{}
	for i, names := range graph.Waves(plan.Names(services)) {
		for _, name := range names {
			done[name] = make(chan struct{})
			wave[name] = i
		}
	}

	stopper := &stopper{Engine: e, conn: conn, spare: spare}
	errs := make([]error, len(services))
	var wg sync.WaitGroup
	for i, s := range services {
		wg.Go(func() {
			defer close(done[s.Name()])
			for _, dependent := range graph.WithDependents(s.Name()) {
				if ended, ok := done[dependent]; ok && wave[dependent] > wave[s.Name()] {
					<-ended
				}
			}
			if snap.Records[s.Key()] != nil {
				errs[i] = stopper.stop(ctx, s)
			}
		})
	}
	wg.Wait()
	return errors.Join(append(errs, e.forgetFailedUnits(ctx, conn, services))...)
}

// forgetFailedUnits unloads the units of stopped services that exited badly on their signal, or had crashed.
func (e *Engine) forgetFailedUnits(ctx context.Context, conn *dbusclient.Conn, services []*plan.Service) error {
	units, err := e.systemd.List(ctx, e.Manager, translate.Patterns(e.Name)...)
	for _, s := range services {
		if units[s.Record.Unit].ActiveState == "failed" && !e.Record(s.Key()).Active() {
			err = errors.Join(err, conn.ResetFailed(ctx, s.Record.Unit))
		}
	}
	return err
}

// stopper stops the services of one operation.
type stopper struct {
	*Engine
	conn  *dbusclient.Conn
	spare func(*record.Record) bool
	// turn keeps all but one goroutine from blocking a thread on the runtime's lock.
	turn sync.Mutex
}

func (st *stopper) stop(ctx context.Context, s *plan.Service) error {
	r, job, err := st.begin(ctx, s)
	if r == nil {
		return err
	}
	if job != nil {
		err = awaitJob(ctx)(job, err)
	}
	switch {
	case !r.Up():
		err = unlessStopped(err)
	case err != nil:
		err = fmt.Errorf("the stop command of %s failed (%w)", s.Name(), err)
	default:
		err = st.awaitDown(ctx, s, r.RunNumber())
	}

	var outcome record.Event = record.StopFinished{Run: r.RunNumber()}
	if err != nil {
		outcome = record.StopFailed{Run: r.RunNumber()}
	}
	_, fireErr := st.Fire(ctx, s.Key(), outcome)
	return errors.Join(err, fireErr)
}

// begin marks a service as stopping and asks systemd, as one step to anyone who would start it.
// The record is nil if the service was not marked.
func (st *stopper) begin(ctx context.Context, s *plan.Service) (*record.Record, *dbusclient.Job, error) {
	st.turn.Lock()
	defer st.turn.Unlock()
	unlock, err := st.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if st.spare != nil && st.spare(st.Record(s.Key())) {
		return nil, nil, nil
	}
	r, err := st.Fire(ctx, s.Key(), record.StopRequested{})
	var job *dbusclient.Job
	switch {
	case err != nil:
		return nil, nil, err
	case r.Up() && s.InForce.Lifecycle.Stop == nil:
		err = errors.New("it has none")
	case r.Up():
		unit := translate.DetachedStop(st.Site(), s.InForce, r.Run.Number)
		job, err = st.conn.Create(ctx, unit)
		if errors.Is(err, dbusclient.ErrUnitExists) {
			job, err = st.conn.Start(ctx, unit.Name) // joins the job of whoever was first
		}
	case r.Unit != "":
		job, err = st.conn.Stop(ctx, r.Unit)
	}
	return r, job, err
}

// defaultDownWait bounds awaitDown for a stop command with no timeout.
const defaultDownWait = 30 * time.Second

// awaitDown waits while a detached service's status command says that it is up. A stop command
// such as `nginx -s quit` only asks, and a restart would take the dying resource for a running one.
func (st *stopper) awaitDown(ctx context.Context, s *plan.Service, run int) error {
	spec, err := st.Spec(s.Key())
	if err != nil || spec.Service.Lifecycle.Status == nil {
		return nil
	}
	life := spec.Service.Lifecycle
	target, err := st.ProbeTarget(spec, life.Status.Probe, run)
	if err != nil {
		return nil // the stop command's word is all that there is
	}
	limit := cmp.Or(life.Stop.Timeout, defaultDownWait)
	stillUp := fmt.Errorf("%s is still up %s after its stop command, its status command says", s.Name(), limit)
	waiting, cancel := context.WithTimeoutCause(ctx, limit, stillUp)
	defer cancel()
	for probe.Judge(*life.Status, target.Try(ctx)) == record.AnswerUp {
		if err := live.Pause(waiting, min(life.Status.Interval, 100*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}
