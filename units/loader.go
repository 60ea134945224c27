package units

import (
	"os"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
)

// loader reads a project's files. With a live runtime it uses that one's list of
// files and its stored environments, and otherwise the caller's.
type loader struct {
	project *Project
	// engine is nil when there is no runtime.
	engine *engine.Engine

	// allocate gives out the automatic ports that the checkout lacks. They otherwise stay unnumbered.
	allocate bool
	// inherited, if set, replaces the variables that a service or group inherits.
	inherited func(ownerID string) []string
	// overlay stands in for the contents of some files.
	overlay map[string][]byte
}

func (p *Project) loader(e *engine.Engine) loader { return loader{project: p, engine: e} }

func (l loader) allocating() loader {
	l.allocate = true
	return l
}

// inheriting has everything inherit the same variables.
func (l loader) inheriting(vars []string) loader {
	l.inherited = func(string) []string { return vars }
	return l
}

// inheritingStored has each owner inherit the runtime's stored environment that idOf picks.
func (l loader) inheritingStored(idOf func(ownerID string) string) loader {
	vars := map[string][]string{}
	l.inherited = func(ownerID string) []string {
		id := idOf(ownerID)
		if vars[id] == nil {
			env, _ := l.engine.Environ(id) // if it is gone, the launcher says so
			vars[id] = env.In(l.engine.Name)
		}
		return vars[id]
	}
	return l
}

func (l loader) load() (*config.Project, error) {
	options, err := l.options()
	if err != nil {
		return nil, err
	}
	project, err := load.Load(options)
	if err != nil {
		warnOfDotenvs(l.project, nil)
	}
	return project, err
}

func (l loader) options() (load.Options, error) {
	p := l.project
	files := p.files
	if l.engine != nil {
		files = l.engine.Files
	}
	switch {
	case l.inherited != nil:
	case l.engine == nil:
		l = l.inheriting(os.Environ())
	default:
		cfg, err := l.engine.Config()
		if err != nil {
			return load.Options{}, err
		}
		l = l.inheritingStored(cfg.EnvironOf)
	}
	paths := files.Configs
	if len(paths) == 0 {
		root, ok := load.RootFile(p.directory)
		if !ok {
			return load.Options{}, fault.New(fault.ConfigNotFound, "%s no longer has a configuration file", p.directory).
				WithHint("Restore it, or write one with `kranz init`.")
		}
		paths = []string{root}
	}
	checkout := p.checkout(l.engine)
	profile, _ := checkout.Profile() // whoever needs more of it reports the error
	return load.Options{
		Directory: p.directory, Paths: paths, Overrides: files.Overrides, FollowSymlinks: files.FollowSymlinks,
		Inherited: l.inherited, AutoPort: newAutoPorts(l, checkout).port, Overlay: l.overlay,
		Moved: load.Move{From: profile.Origin(), To: p.directory},
	}, nil
}

// staleness compares a runtime's configuration with the disk: changed says that
// a reload would do something, and invalid why it would fail.
func (l loader) staleness(cfg *live.Config) (changed bool, invalid error) {
	if !cfg.Touched() {
		return false, nil
	}
	project, err := l.load()
	return err == nil && differs(cfg.Project, project), unlessGone(err)
}

func (l loader) warnIfStale(cfg *live.Config) {
	changed, invalid := l.staleness(cfg)
	if invalid != nil {
		l.warnLastGood(invalid)
	}
	if changed {
		l.project.warnf("the configuration has changed on disk; %v applies it, as does the next start or restart", fault.Try(fault.Reload))
	}
}

func (l loader) warnLastGood(invalid error) {
	l.project.warnf("using the last good configuration, because the one on disk does not load: %s", Explain(invalid).Message)
}

// differs reports whether two projects mean different things. A comment that
// moves a diagnostic to another line does not count.
func differs(a, b *config.Project) bool {
	meaning := func(p config.Project) string {
		p.Diagnostics = nil
		p.WatchPaths = nil
		p.Secrets = nil
		return translate.Fingerprint(p)
	}
	return meaning(*a) != meaning(*b)
}
