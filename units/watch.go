package units

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kranz/translate/config"
	"kranz/units/live"
)

// observe looks at a runtime now and after each change, until see is done.
func (p *Project) observe(ctx context.Context, rt *live.Runtime, see func(*scene) (done bool, again time.Duration)) error {
	var rested time.Time
	return rt.Bell().Await(ctx, func() (bool, time.Duration, error) {
		// In a storm of changes, leave most of the CPU to the services.
		if err := pause(ctx, time.Until(rested)); err != nil {
			return false, 0, err
		}
		began := time.Now()
		sc, err := p.lookLive(ctx)
		if err == nil && (sc == nil || sc.rt.ID != rt.ID) {
			err = live.ErrGone
		}
		if err != nil {
			return false, 0, err
		}
		done, again := see(sc)
		rested = time.Now().Add(min(6*time.Since(began), 150*time.Millisecond))
		return done, sooner(again, sc.unsettled()), nil
	})
}

// unsettled says when to look again though no bell has rung. Only systemd knows
// of a stop during a backoff, or of a unit that ends without its hook.
func (sc *scene) unsettled() time.Duration {
	for _, r := range sc.records {
		if r.Coming() || r.Live() && r.Stopping || sc.betweenRuns(r) {
			return 200 * time.Millisecond
		}
	}
	if sc.rt.Closing() {
		return 50 * time.Millisecond
	}
	return 0
}

// Snapshot is all that a screen shows of a runtime at one moment. Nothing in it may be changed.
type Snapshot struct {
	Session  *Session
	Project  *config.Project
	Services []Service
	Actions  []Action
	// Clients are the others that are attached.
	Clients []Attached
	// ConfigChanged says that a reload would change something, and ConfigError why it would fail.
	ConfigChanged bool
	ConfigError   string
	// LogRevision changes when logs are cleared or a run is deleted, which a Follow does not notice.
	LogRevision string
}

// Watch passes show a snapshot now and whenever one would differ, whoever made
// the change. It returns when ctx ends, or with runtime_not_found when the runtime does.
func (p *Project) Watch(ctx context.Context, show func(*Snapshot)) error {
	rt, err := p.running(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	var last *scene
	var disk diskState
	emit := func(sc *scene) {
		last = sc
		disk.refresh(p, sc)
		hidden, _ := rt.Checkout().Hidden() // then nothing is hidden
		show(&Snapshot{
			Session: p.client.session(rt, sc.cfg), Project: sc.cfg.Project, Services: sc.describe(sc.services),
			Actions: p.describeScheduled(ctx, sc, sc.cfg.Project.Actions()), Clients: disk.clients,
			ConfigChanged: disk.changed, ConfigError: disk.invalid, LogRevision: live.Fingerprint(hidden),
		})
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		// Nothing rings for an edited file or a client that died; a few stats find both.
		for pause(ctx, time.Second) == nil {
			mu.Lock()
			if last != nil && disk.refresh(p, last) {
				emit(last)
			}
			mu.Unlock()
		}
	})
	err = p.observe(ctx, rt, func(sc *scene) (bool, time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		emit(sc)
		return false, 0
	})
	cancel()
	if errors.Is(err, live.ErrGone) {
		return Explain(err)
	}
	return err
}

// diskState is the part of a snapshot that changes without a bell.
type diskState struct {
	stamp   string
	changed bool
	invalid string
	clients []Attached
}

// refresh reports whether anything differs from before.
func (d *diskState) refresh(p *Project, sc *scene) bool {
	was := *d
	d.clients = p.client.othersAttached(sc.rt, sc.cfg)
	if d.stamp = sc.rt.ConfigStamp() + sc.cfg.StampNow(); d.stamp != was.stamp {
		var invalid error
		if d.changed, invalid = p.staleness(sc.rt, sc.cfg); invalid != nil {
			d.invalid = Explain(invalid).Message
		} else {
			d.invalid = ""
		}
	}
	return d.changed != was.changed || d.invalid != was.invalid ||
		!slices.EqualFunc(d.clients, was.clients, func(a, b Attached) bool { return a.PID == b.PID })
}
