package units

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/live"
)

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
	first, err := p.observeRunning(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	var last *observation
	var disk diskState
	emit := func(obs *observation) {
		last = obs
		disk.refresh(obs)
		hidden, _ := obs.checkout().Hidden() // then nothing is hidden
		show(&Snapshot{
			Session: obs.session(), Project: obs.Project, Services: obs.describe(obs.Services),
			Actions: obs.describeScheduled(ctx, obs.Project.Actions()), Clients: disk.clients,
			ConfigChanged: disk.changed, ConfigError: disk.invalid, LogRevision: translate.Fingerprint(hidden),
		})
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		// Nothing wakes the watcher for an edited file, a client that died or an error in the output; a few small reads find all.
		for live.Pause(ctx, time.Second) == nil {
			mu.Lock()
			if last != nil && disk.refresh(last) {
				emit(last)
			}
			mu.Unlock()
		}
	})
	err = first.engine.Watch(ctx, func(snap *engine.Snapshot) (bool, time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		emit(p.observed(first.engine, snap))
		return false, 0
	})
	cancel()
	if errors.Is(err, live.ErrGone) {
		return Explain(err)
	}
	return err
}

// diskState is the part of a snapshot that changes without waking the watcher.
type diskState struct {
	stamp   string
	changed bool
	invalid string
	clients []Attached
	// errors is the sum of the services' counts.
	errors int
}

// refresh reports whether anything differs from before.
func (d *diskState) refresh(obs *observation) bool {
	was := *d
	d.clients = obs.project.client.othersAttached(obs.Runtime, obs.Config)
	d.stamp = obs.Runtime.ConfigStamp() + obs.Config.StampNow()
	if d.stamp != was.stamp {
		var invalid error
		d.changed, invalid = obs.project.loader(obs.engine).staleness(obs.Config)
		d.invalid = ""
		if invalid != nil {
			d.invalid = Explain(invalid).Message
		}
	}
	d.errors = 0
	for _, s := range obs.Services {
		d.errors += obs.errorTally(s).ErrorCount
	}
	return d.errors != was.errors || d.changed != was.changed || d.invalid != was.invalid ||
		!slices.EqualFunc(d.clients, was.clients, func(a, b Attached) bool { return a.PID == b.PID })
}
