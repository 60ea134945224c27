// Package report says how a project is doing: its status, what is wrong and why, and whether
// an edit has worked. It gathers the facts that package assess judges, and starts and stops no service.
package report

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Reporter answers questions about one checkout, whether or not that has a runtime.
type Reporter struct{ *checkout.Checkout }

func (p Reporter) withWarn(warn fault.Warn) Reporter {
	p.Checkout = new(*p.Checkout)
	p.Warn = warn
	return p
}

// Observation is one look at a project, with or without a runtime.
type Observation struct {
	*engine.Snapshot
	project Reporter
	// Engine is nil when the checkout has no runtime.
	Engine *engine.Engine
	// Unloadable is set when there is no runtime and the files do not load.
	// The services are then those that history knows, with names alone.
	Unloadable error
	// skipsInputs leaves out whether tasks are out of date, which takes a look at each of their inputs.
	skipsInputs bool
}

// Observe looks at the runtime or, with none, at the files or at history.
func (p Reporter) Observe(ctx context.Context) (*Observation, error) {
	obs, err := p.observeAny(ctx)
	if err == nil && obs.Unloadable != nil {
		p.Warn.Printf("answering from history, because the configuration does not load: %s", checkout.Classify(obs.Unloadable).Message)
	}
	return obs, err
}

// observeAny is Observe with no warning that history answers.
func (p Reporter) observeAny(ctx context.Context) (*Observation, error) {
	obs, err := p.ObserveLive(ctx)
	if obs != nil || err != nil {
		return obs, err
	}
	project, err := p.Loader(nil).Load()
	if err != nil && p.Profile().Directory == "" {
		return nil, err
	}
	if err != nil {
		project = projectFromHistory(p.Profile(), p.State(nil))
	}
	return &Observation{Snapshot: engine.SnapshotWithoutRuntime(project, p.State(nil)), project: p, Unloadable: err}, nil
}

// ObserveLive returns nil when there is no runtime.
func (p Reporter) ObserveLive(ctx context.Context) (*Observation, error) {
	e, snap, err := p.FindAndObserve(ctx)
	if e == nil {
		return nil, err
	}
	return p.Observed(e, snap), nil
}

// Observed returns the observation of a snapshot that the caller has taken.
func (p Reporter) Observed(e *engine.Engine, snap *engine.Snapshot) *Observation {
	return &Observation{Snapshot: snap, project: p, Engine: e}
}

// ObservedInWait is Observed for a wait, which looks many times over.
func (p Reporter) ObservedInWait(e *engine.Engine, snap *engine.Snapshot) *Observation {
	return &Observation{Snapshot: snap, project: p, Engine: e, skipsInputs: true}
}

// ObserveRunning is Observe for a call that needs a live runtime.
func (p Reporter) ObserveRunning(ctx context.Context) (*Observation, error) {
	obs, err := p.ObserveLive(ctx)
	if obs == nil && err == nil {
		err = p.NotRunning(ctx)
	}
	return obs, err
}

// ObserveSelected is Observe with the services that selectors name.
func (p Reporter) ObserveSelected(ctx context.Context, selectors []string) (*Observation, []*plan.Service, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := obs.Select(selectors)
	return obs, chosen, SuggestRuntimes(err, p.Directory)
}

// observeConfigured is Observe for a call that history cannot answer.
func (p Reporter) observeConfigured(ctx context.Context) (*Observation, error) {
	obs, err := p.observeAny(ctx)
	if err != nil {
		return nil, err
	}
	if obs.Engine != nil {
		p.Loader(obs.Engine).WarnIfStale(obs.Config)
	}
	return obs, obs.Unloadable
}

// projectFromHistory returns a project that has the name of each service that ever ran.
func projectFromHistory(profile history.Profile, checkout history.Checkout) *config.Project {
	project := &config.Project{Title: profile.Project, Directory: profile.Directory}
	keys, _ := checkout.Keys() // unreadable history is no history
	for _, key := range keys {
		if run := checkout.NewestRun(key); run != nil && run.Target.Kind == record.ServiceKind {
			project.Services = append(project.Services, config.Service{Name: run.Target.Name})
		}
	}
	slices.SortFunc(project.Services, func(a, b config.Service) int { return strings.Compare(a.Name, b.Name) })
	return project
}

// ReadDisk makes the observation what it would be after a reload. It returns why the files do not load.
func (obs *Observation) ReadDisk(ctx context.Context) (invalid error) {
	if obs.Engine == nil || !obs.Config.Touched() {
		return nil
	}
	cfg, err := obs.project.Loader(obs.Engine).Reload(ctx, obs.Config, obs.Config.Recaptured, checkout.ReloadOptions{DryRun: true})
	if err == nil {
		obs.Snapshot = obs.With(cfg)
	}
	return err
}

// state returns the project's lasting state.
func (obs *Observation) state() history.Checkout { return obs.project.State(obs.Engine) }

// SuggestRuntimes adds to the error of an unknown selector the other runtimes in which it matches.
func SuggestRuntimes(err error, ownDirectory string) error {
	f, ok := errors.AsType[*fault.Error](err)
	if !ok || f.Code != fault.SelectorNotFound {
		return err
	}
	selector := f.Facts.Selector
	for _, rt := range live.Listed() {
		if rt.Directory == ownDirectory || rt.OtherBuild() {
			continue
		}
		cfg, err := rt.Config()
		if err != nil {
			continue
		}
		found := fault.Availability{Runtime: rt.Name, ID: rt.ID, Kind: "tag", Tag: selector}
		matches, byTag, _ := plan.AtRest(cfg.Project).Match(selector) // an ambiguous one is no help
		if len(matches) == 0 {
			continue
		}
		if !byTag {
			found = fault.Availability{Runtime: rt.Name, ID: rt.ID, Kind: "service", Service: matches[0].Name()}
		}
		f.Facts.AvailableIn = append(f.Facts.AvailableIn, found)
	}
	if len(f.Facts.AvailableIn) > 0 {
		f.Hint = fault.Textf("%v Runtime %s has it: add -p %[2]s.", f.Hint, f.Facts.AvailableIn[0].Runtime)
	}
	return err
}
