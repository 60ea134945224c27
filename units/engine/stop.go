package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/command"
	"kranz/units/linux/proc"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

// stopInOrder stops services, each as soon as those that depend on it have stopped. It returns
// those that it has failed to stop, or has left running for those.
func (st *stopper) stopInOrder(ctx context.Context, snap *Snapshot, services []*plan.Service) (notStopped []*plan.Service, err error) {
	errs := make([]error, len(services))
	var stillRunning sync.Map
	runs := func(name string) bool {
		_, found := stillRunning.Load(name)
		return found
	}
	afterDependents(snap, services, func(i int, dependents []string) {
		s := services[i]
		needed := st.keepsNeeded && s.Record.Active() && slices.ContainsFunc(dependents, runs)
		if !needed && snap.Records[s.Key()] != nil {
			errs[i] = st.stop(ctx, s)
		}
		if needed || errs[i] != nil {
			stillRunning.Store(s.Name(), true)
		}
	})
	notStopped = plan.Filter(services, func(s *plan.Service) bool { return runs(s.Name()) })
	return notStopped, errors.Join(append(errs, st.forgetFailedUnits(ctx, services))...)
}

// afterDependents calls do with the index of each service, as soon as it has returned for those of them that depend on that one.
func afterDependents(snap *Snapshot, services []*plan.Service, do func(i int, dependents []string)) {
	graph := snap.StopGraph()
	done := map[string]chan struct{}{}
	wave := map[string]int{}
	for i, names := range graph.Waves(plan.Names(services)) {
		for _, name := range names {
			done[name] = make(chan struct{})
			wave[name] = i
		}
	}
	var wg sync.WaitGroup
	for i, s := range services {
		wg.Go(func() {
			defer close(done[s.Name()])
			dependents := lists.Filter(graph.WithDependents(s.Name()), func(name string) bool { return wave[name] > wave[s.Name()] })
			for _, name := range dependents {
				<-done[name]
			}
			do(i, dependents)
		})
	}
	wg.Wait()
}

// forgetFailedUnits unloads the units of stopped services that exited badly on their signal, or had crashed.
func (e *Engine) forgetFailedUnits(ctx context.Context, services []*plan.Service) error {
	units, err := e.list(ctx, translate.Patterns(e.Name)...)
	for _, s := range services {
		if units[s.Record.Unit].ActiveState == "failed" && !e.Record(s.Key()).Active() {
			err = errors.Join(err, e.Conn().ResetFailed(ctx, s.Record.Unit))
		}
	}
	return err
}

// stopper stops the services of one operation.
type stopper struct {
	*Engine
	// skipIf, if set, is asked of each record when its turn comes, and can leave the service running.
	skipIf func(*record.Record) bool
	// keepsNeeded leaves a service running if one of its dependents could not be stopped.
	keepsNeeded bool
	// authors has who has asked for each stop, by the record's key. A stop that is half of a restart has none.
	authors map[string]record.Author
	// leftovers are set in a down, which ends them for a service that has no stop command.
	leftovers leftovers
	// kills sends SIGKILL at once.
	kills bool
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
	case !r.HasResource():
		err = unlessStopped(err)
	case st.leftovers.endsBySignal(s):
		st.signalLeftovers(ctx, s)
	case s.InForce.Lifecycle.Stop == nil:
		err = fmt.Errorf("%s has no stop command", s.Name())
	case err != nil:
		err = fmt.Errorf("the stop command of %s failed (%w)", s.Name(), err)
	default:
		err = st.awaitDown(ctx, s, r.RunNumber())
	}

	var outcome record.Event = record.StopFinished{InRun: record.InRun(r.RunNumber())}
	if err != nil {
		outcome = record.StopFailed{InRun: record.InRun(r.RunNumber())}
	}
	after, fireErr := st.Fire(ctx, s.Key(), outcome)
	if fireErr == nil && r.Live() && after.RunNumber() == r.RunNumber() && after.Run.Killed != "" {
		st.reportKill(s.Name(), after.Run.Killed, r.Rules.StopTimeout)
	}
	return errors.Join(err, fireErr)
}

// signalLeftovers stops a detached service as if what its start command has left were a process service.
func (st *stopper) signalLeftovers(ctx context.Context, s *plan.Service) {
	how := s.InForce.Shutdown
	why := record.KilledAtTimeout
	if st.kills {
		why = record.KilledByForce
		how.Signal = int(syscall.SIGKILL)
	}
	killed, _ := proc.End(ctx, st.leftovers.of(s), syscall.Signal(how.Signal), how.Timeout) // reportLeftovers names what outlives this
	if killed || st.kills {
		st.reportKill(s.Name(), why, how.Timeout)
	}
}

// begin marks a service as stopping and asks systemd, as one step to anyone who would start it.
// The record is nil if the service was skipped, or could not be marked.
func (st *stopper) begin(ctx context.Context, s *plan.Service) (*record.Record, *dbusclient.Job, error) {
	st.turn.Lock()
	defer st.turn.Unlock()
	unlock, err := st.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if st.skipIf != nil && st.skipIf(st.Record(s.Key())) {
		return nil, nil, nil
	}
	r, err := st.Fire(ctx, s.Key(), record.StopRequested{By: st.authors[s.Key()]})
	var job *dbusclient.Job
	switch {
	case err != nil:
		return nil, nil, err
	case st.leftovers.endsBySignal(s):
		// That takes as long as the service does, so it must wait until the lock is free.
	case r.HasResource() && s.InForce.Lifecycle.Stop == nil:
		// There is nothing to ask for.
	case r.HasResource():
		job, err = st.CreateOrJoin(ctx, translate.DetachedStop(st.Site(), s.InForce, r.Run.Number))
	case r.Unit != "" && st.kills:
		job, err = st.killUnit(ctx, r)
	case r.Unit != "":
		job, err = st.Conn().Stop(ctx, r.Unit)
	}
	return r, job, err
}

// killUnit asks for the stop first, so that systemd does not restart what the signal ends.
func (e *Engine) killUnit(ctx context.Context, r *record.Record) (*dbusclient.Job, error) {
	if r.Live() {
		_ = e.MarkKilled(r.Target.Key(), record.KilledByForce) // without it the kill only goes unmentioned
	}
	job, err := e.Conn().Stop(ctx, r.Unit)
	if err != nil {
		return nil, err
	}
	return job, e.Conn().Kill(ctx, r.Unit, syscall.SIGKILL)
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
	target, err := command.ProbeTarget(st.Runtime, spec, life.Status.Probe, run)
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
