package report

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/logs"
)

// Watch passes show a snapshot now and whenever one would differ, whoever made
// the change. It returns when ctx ends, or with runtime_not_found when the runtime does.
func (p Reporter) Watch(ctx context.Context, show func(*Snapshot)) error {
	e, err := p.Running(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	var last *Observation
	var disk diskState
	emit := func(obs *Observation) {
		last = obs
		disk.refresh(ctx, obs)
		hidden, _ := obs.state().Hidden() // if that cannot be read, no output counts as cleared
		show(&Snapshot{
			Session: NewSession(obs.Runtime, obs.Config), Project: obs.Project, Services: obs.Describe(obs.Services),
			Actions: obs.describeScheduled(ctx, obs.Project.Actions()), Clients: disk.clients,
			Findings: disk.findings, ConfigChanged: disk.changed, ConfigError: disk.invalid, LogRevision: translate.Fingerprint(hidden),
			Printed: obs.Logs().Printed(), obs: p.withWarn(fault.Discard).Observed(e, obs.Snapshot), // a screen asks its snapshots by itself, many times over
		})
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		// Nothing wakes the watcher for an edited file or a client that died; a few small reads find both.
		for live.Pause(ctx, time.Second) == nil {
			mu.Lock()
			if last != nil && disk.refresh(ctx, last) {
				emit(last)
			}
			mu.Unlock()
		}
	})
	wg.Go(func() {
		const gap = 200 * time.Millisecond
		rest := gap
		// It fails only with ctx or the runtime, and the watch ends with those too.
		_ = e.OutputWakeup().Await(ctx, func() (bool, time.Duration, error) {
			// The counts of lines and errors can wait until the followers have shown the output.
			err := live.Pause(ctx, rest)
			mu.Lock()
			defer mu.Unlock()
			if err == nil && last != nil {
				began := time.Now()
				emit(last)
				rest = min(max(gap, 50*time.Since(began)), 2*time.Second)
			}
			return false, 0, err
		})
	})
	err = e.Watch(ctx, func(snap *engine.Snapshot) (bool, time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		emit(p.Observed(e, snap))
		return false, 0
	})
	cancel()
	if errors.Is(err, live.ErrGone) {
		return checkout.Classify(err)
	}
	return err
}

// diskState is the part of a snapshot that changes without waking the watcher.
type diskState struct {
	// config and stamp are what was compared. The runtime may already have a newer configuration.
	config   *live.Config
	stamp    string
	changed  bool
	invalid  string
	clients  []Attached
	findings []assess.Finding
}

// refresh reports whether anything differs from before.
func (d *diskState) refresh(ctx context.Context, obs *Observation) bool {
	was := *d
	d.clients = othersAttached(obs.Runtime, obs.Config)
	d.findings = obs.findings(ctx)
	d.config = obs.Config
	d.stamp = obs.Config.StampNow()
	if d.config != was.config || d.stamp != was.stamp {
		var invalid error
		d.changed, invalid = obs.project.Loader(obs.Engine).Staleness(obs.Config)
		d.invalid = ""
		if invalid != nil {
			d.invalid = checkout.Classify(invalid).Message
		}
	}
	return d.changed != was.changed || d.invalid != was.invalid ||
		!slices.EqualFunc(d.findings, was.findings, func(a, b assess.Finding) bool { return a.Summary == b.Summary }) ||
		!slices.EqualFunc(d.clients, was.clients, func(a, b Attached) bool { return a.PID == b.PID })
}

// Snapshot is all that a screen shows of a runtime at one moment. Nothing in it may be changed.
//
// Its methods answer for the services and runs that it has. That spares them
// the look at every service with which each call of a Project begins.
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
	// Findings are what keeps kranz from watching the services.
	Findings []assess.Finding
	// LogRevision changes when logs are cleared or a run is deleted, which a Follow does not notice.
	LogRevision string
	// Printed has the latest run of each service and action, by the name of its stream.
	Printed map[string]logs.Printed

	obs *Observation
}

// Logs is Project.Logs.
func (s *Snapshot) Logs() *logs.Reader { return s.obs.Logs() }

// Metrics is Project.Metrics for every service.
func (s *Snapshot) Metrics() ([]Metrics, error) {
	return s.obs.metrics(s.obs.Services, DefaultMetricsWindow)
}
