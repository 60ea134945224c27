package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Snapshot is a plan.Snapshot beside what it was made from.
type Snapshot struct {
	*plan.Snapshot
	// Runtime is nil for a project that has none.
	Runtime *live.Runtime
	Config  *live.Config
	Units   Units
	// unlocked says that a stop is planned by it without the lock, since the runtime directory is full.
	unlocked bool
}

// NewSnapshot pairs a runtime's configuration with records, and asks systemd nothing.
func NewSnapshot(rt *live.Runtime, cfg *live.Config, records map[string]*record.Record) *Snapshot {
	return newSnapshot(rt, cfg, records, &disk{state: rt.Checkout(), directory: cfg.Project.Directory})
}

// SnapshotWithoutRuntime is NewSnapshot for a checkout of which only its lasting state is known.
func SnapshotWithoutRuntime(project *config.Project, state history.Checkout) *Snapshot {
	return newSnapshot(nil, &live.Config{Project: project}, nil, &disk{state: state, directory: project.Directory})
}

func newSnapshot(rt *live.Runtime, cfg *live.Config, records map[string]*record.Record, files plan.Disk) *Snapshot {
	in := plan.Input{Generation: cfg.Generation, Project: cfg.Project, Fingerprints: cfg.Fingerprints, Records: records, Disk: files}
	if rt != nil {
		in.RuntimeID = rt.ID
		in.Lookup = lookup{rt, cfg}
	}
	return &Snapshot{Snapshot: plan.NewSnapshot(in), Runtime: rt, Config: cfg}
}

// With returns the snapshot under another configuration.
func (snap *Snapshot) With(cfg *live.Config) *Snapshot {
	next := newSnapshot(snap.Runtime, cfg, snap.Records, snap.Disk)
	next.Units = snap.Units
	return next
}

type lookup struct {
	*live.Runtime
	cfg *live.Config
}

func (l lookup) Launched(key string) *config.Service {
	spec, err := l.Spec(key)
	if err != nil {
		return nil
	}
	return spec.Service
}

func (l lookup) ChangedByEnvCommand(key string) []string {
	spec, err := l.Spec(key)
	if err != nil || spec.Printed == nil {
		return nil
	}
	now := l.Printed(spec)
	return slices.DeleteFunc(plan.ChangedKeys(spec.Printed, now.Digests()), func(name string) bool { return slices.Contains(now.Fresh, name) })
}

func (l lookup) HasNewerFiles(r *record.Record) bool {
	return (!r.Live() || r.Run.StartedAt.After(l.cfg.LoadedAt)) && l.cfg.Touched()
}

func (lookup) LeftBehind(s *config.Service, r *record.Record) bool {
	start := s.Lifecycle.Start
	return start != nil && place.LeftBehind(r.Run.PID, start.Dir, place.Identity(r.DirIdentity))
}

// Observe takes a snapshot, first bringing into line any record that systemd
// contradicts. It fails with live.ErrGone once the runtime has ended.
func (e *Engine) Observe(ctx context.Context) (*Snapshot, error) { return e.observe(ctx, e.Reconcile) }

// observeLocked takes the runtime's lock, and a snapshot that no other request can outdate until unlock.
func (e *Engine) observeLocked(ctx context.Context) (snap *Snapshot, unlock func(), err error) {
	unlock, err = e.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	snap, err = e.observe(ctx, e.reconcileLocked)
	if err != nil {
		unlock()
	}
	return snap, unlock, err
}

// reconciler is Reconcile or, for a caller that holds the runtime's lock, reconcileLocked.
type reconciler func(ctx context.Context, key string) (*record.Record, error)

func (e *Engine) observe(ctx context.Context, reconcile reconciler) (*Snapshot, error) {
	// The configuration is decoded while systemd answers.
	var cfg *live.Config
	var decoding errgroup.Group
	decoding.Go(func() (err error) {
		cfg, err = e.Config()
		return err
	})
	units, err := e.Units(ctx)
	records := e.Records()
	if err := cmp.Or(err, decoding.Wait()); err != nil {
		return nil, err
	}
	err = e.updateRecords(ctx, cfg, records, units, reconcile)
	if (err == nil || errors.Is(err, syscall.ENOSPC)) && e.CheckRoom() != nil {
		records = e.previewRecords()
		err = nil
	}
	if err != nil && e.Gone() {
		return nil, live.ErrGone
	}
	if err != nil {
		return nil, err
	}
	snap := NewSnapshot(e.Runtime, cfg, records)
	snap.Units = units
	return snap, nil
}

// updateRecords brings into line each record that systemd or the kernel contradicts.
func (e *Engine) updateRecords(ctx context.Context, cfg *live.Config, records map[string]*record.Record, units Units, reconcile reconciler) (err error) {
	for key, r := range records {
		if r.FileChange != nil && !units.Busy(translate.MonitorUnit(e.Name)) {
			// The monitor was stopped by hand, so no restart is coming.
			r, err = e.Fire(ctx, key, record.ChangeHandled{At: r.FileChange.At, Error: "the monitor is stopped"})
		}
		if err == nil && needsReconcile(r, units) {
			r, err = reconcile(ctx, key)
		}
		if err == nil {
			records[key], err = e.SyncFrozen(ctx, r)
		}
		if err != nil {
			return err
		}
		records[key] = withUnreportedExit(records[key], units)
	}
	return e.adoptUnits(ctx, cfg, records, units)
}

// withUnreportedExit is for a main process that was killed or has failed. systemd then skips ExecStop, and runs
// the last hook only once the other processes have ended. That hook has the exit status, so nothing is stored here.
func withUnreportedExit(r *record.Record, units Units) *record.Record {
	if r.State == record.Running && r.MainExit == nil && units[r.Unit].ActiveState == "deactivating" && proc.Ended(r.Run.PID) {
		r, _ = record.Apply(r, record.MainExited{}, time.Now())
	}
	return r
}

// Watch passes see a snapshot now and after each change, until it is done. If
// see returns a positive duration, it is called again after that at the latest.
func (e *Engine) Watch(ctx context.Context, see func(*Snapshot) (done bool, again time.Duration)) error {
	var rested time.Time
	return e.Wakeup().Await(ctx, func() (bool, time.Duration, error) {
		// In a storm of changes, leave most of the CPU to the services.
		if err := live.Pause(ctx, time.Until(rested)); err != nil {
			return false, 0, err
		}
		began := time.Now()
		snap, err := e.Observe(ctx)
		if err != nil {
			return false, 0, err
		}
		done, again := see(snap)
		rested = time.Now().Add(min(6*time.Since(began), 150*time.Millisecond))
		return done, sooner(again, snap.pollInterval()), nil
	})
}

// pollInterval says when to look again though nothing has woken the watcher. Only
// systemd knows of a stop during a backoff, or of a unit that ends without its hook.
func (snap *Snapshot) pollInterval() time.Duration {
	for _, r := range snap.Records {
		if r.Coming() || r.Phase() == record.PhaseStopping || snap.betweenRuns(r) {
			return 200 * time.Millisecond
		}
	}
	if snap.Runtime.Closing() {
		return 50 * time.Millisecond
	}
	return 0
}

// betweenRuns reports whether a service's run has ended and its unit has not, as in `systemctl restart`.
func (snap *Snapshot) betweenRuns(r *record.Record) bool {
	return r.Target.Kind == record.ServiceKind && !r.Active() && snap.Units.Busy(r.Unit)
}

// sooner returns the shorter of two pauses, where 0 stands for none.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || 0 < b && b < a {
		return b
	}
	return a
}
