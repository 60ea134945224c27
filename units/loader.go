package units

import (
	"cmp"
	"os"

	"kranz/dbusclient"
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
	// overlay stands in for the contents of some files, and firstFile for a root file that is about to be written.
	overlay   map[string][]byte
	firstFile string
	// adHoc, unless nil, replaces the runtime's ad hoc services.
	adHoc []config.AdHoc
	// filesOnly is for what outlasts the runtime, and so must do without its ad hoc services.
	filesOnly bool
}

func (p *Project) loader(e *engine.Engine) loader { return loader{project: p, engine: e} }

func (l loader) allocating() loader {
	l.allocate = true
	return l
}

func (l loader) ofFilesOnly() loader {
	l.filesOnly = true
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
	// In a sandbox's own network, every port would seem free.
	if l.allocate {
		if err := dbusclient.CheckSandbox(); err != nil {
			return load.Options{}, err
		}
	}
	p := l.project
	files := p.files
	noFile := p.mayBeEmpty
	if l.engine != nil {
		cfg, err := l.engine.Config()
		if err != nil {
			return load.Options{}, err
		}
		files = l.engine.Files
		noFile = cfg.Project.Format == config.NoFile
		if l.adHoc == nil {
			l.adHoc = cfg.Project.AdHoc
		}
		if l.inherited == nil {
			l = l.inheritingStored(cfg.EnvironOf)
		}
	} else if l.inherited == nil {
		l = l.inheriting(os.Environ())
	}
	if l.filesOnly {
		l.adHoc = nil
		noFile = false
	}
	paths := files.Configs
	root, _ := load.RootFile(p.directory)
	switch root = cmp.Or(root, l.firstFile); {
	case len(paths) > 0:
	case root != "":
		paths = []string{root}
	case !noFile:
		return load.Options{}, fault.New(fault.ConfigNotFound, "%s has no configuration file", p.directory).
			WithHint("Restore it, or write one with `kranz init`.")
	}
	checkout := p.checkout(l.engine)
	profile, _ := checkout.Profile() // whoever needs more of it reports the error
	return load.Options{
		Directory: p.directory, Paths: paths, Overrides: files.Overrides, FollowSymlinks: files.FollowSymlinks,
		Inherited: l.inherited, AutoPort: newAutoPorts(l, checkout).port, Overlay: l.overlay,
		NoFile: len(paths) == 0, AdHoc: l.adHoc,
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
