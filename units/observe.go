package units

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

// observation is one look at a project, with or without a runtime.
type observation struct {
	*engine.Snapshot
	project *Project
	// engine is nil when the checkout has no runtime.
	engine *engine.Engine
	// unloadable is set when there is no runtime and the files do not load.
	// The services are then those that history knows, with names alone.
	unloadable error
	// skipsInputs leaves out whether tasks are out of date, which takes a look at each of their inputs.
	skipsInputs bool
}

// observe looks at the runtime or, with none, at the files or at history.
func (p *Project) observe(ctx context.Context) (*observation, error) {
	obs, err := p.observeAny(ctx)
	if err == nil && obs.unloadable != nil {
		p.Warn.Printf("answering from history, because the configuration does not load: %s", Explain(obs.unloadable).Message)
	}
	return obs, err
}

// observeAny is observe with no warning that history answers.
func (p *Project) observeAny(ctx context.Context) (*observation, error) {
	obs, err := p.observeLive(ctx)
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
	return &observation{Snapshot: engine.SnapshotWithoutRuntime(project, p.State(nil)), project: p, unloadable: err}, nil
}

// observeLive returns nil when there is no runtime.
func (p *Project) observeLive(ctx context.Context) (*observation, error) {
	e, snap, err := p.Observe(ctx)
	if e == nil {
		return nil, err
	}
	return p.observed(e, snap), nil
}

func (p *Project) observed(e *engine.Engine, snap *engine.Snapshot) *observation {
	return &observation{Snapshot: snap, project: p, engine: e}
}

// observedInWait is observed for a wait, which looks many times over.
func (p *Project) observedInWait(e *engine.Engine, snap *engine.Snapshot) *observation {
	return &observation{Snapshot: snap, project: p, engine: e, skipsInputs: true}
}

// withWarn returns a copy whose warnings go elsewhere.
func (obs observation) withWarn(warn fault.Warn) *observation {
	obs.project = obs.project.WithWarn(warn)
	return &obs
}

// observeRunning is observe for a call that needs a live runtime.
func (p *Project) observeRunning(ctx context.Context) (*observation, error) {
	obs, err := p.observeLive(ctx)
	if obs == nil && err == nil {
		err = p.NotRunning(ctx)
	}
	return obs, err
}

// observeSelected is observe with the services that selectors name.
func (p *Project) observeSelected(ctx context.Context, selectors []string) (*observation, []*plan.Service, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := obs.Select(selectors)
	return obs, chosen, suggestRuntimes(err, p.Directory)
}

// observeConfigured is observe for a call that history cannot answer.
func (p *Project) observeConfigured(ctx context.Context) (*observation, error) {
	obs, err := p.observeAny(ctx)
	if err != nil {
		return nil, err
	}
	if obs.engine != nil {
		p.Loader(obs.engine).WarnIfStale(obs.Config)
	}
	return obs, obs.unloadable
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

// readDisk makes the observation what it would be after a reload. It returns why the files do not load.
func (obs *observation) readDisk(ctx context.Context) (invalid error) {
	if obs.engine == nil || !obs.Config.Touched() {
		return nil
	}
	cfg, err := obs.project.Loader(obs.engine).Reload(ctx, obs.Config, obs.Config.Recaptured, checkout.ReloadOptions{DryRun: true})
	if err == nil {
		obs.Snapshot = obs.With(cfg)
	}
	return err
}

// checkout returns the project's lasting state.
func (obs *observation) checkout() history.Checkout { return obs.project.State(obs.engine) }

// session returns nil when there is no runtime.
func (obs *observation) session() *Session {
	if obs.Runtime == nil {
		return nil
	}
	return newSession(obs.Runtime, obs.Config)
}

// suggestRuntimes adds to the error of an unknown selector the other runtimes in which it matches.
func suggestRuntimes(err error, ownDirectory string) error {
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
		matches, byTag, _ := plan.NewSnapshot(plan.Input{Project: cfg.Project}).Match(selector) // an ambiguous one is no help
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
