package checkout

import (
	"cmp"
	"os"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// Loader reads a project's files. With a live runtime it uses that one's list of
// files and its stored environments, and otherwise the caller's.
type Loader struct {
	checkout *Checkout
	// engine is nil when there is no runtime.
	engine *engine.Engine

	// Without allocate, automatic ports that the checkout lacks stay unnumbered.
	allocate bool
	// inherited, if set, replaces the variables that a service or group inherits.
	inherited func(ownerID string) []string
	// overlay stands in for the contents of some files, and firstFile for a root file that is about to be written.
	overlay   map[string][]byte
	firstFile string
	// adHoc, unless nil, replaces the runtime's ad hoc services.
	adHoc     []config.AdHoc
	filesOnly bool
}

// Loader returns a loader for the checkout, with its runtime unless that is nil.
func (c *Checkout) Loader(e *engine.Engine) Loader { return Loader{checkout: c, engine: e} }

// Allocating has the load give out the automatic ports that the checkout lacks.
func (l Loader) Allocating() Loader {
	l.allocate = true
	return l
}

// WithAdHoc has the load take these ad hoc services, unless they are nil, in place of the runtime's.
func (l Loader) WithAdHoc(services []config.AdHoc) Loader {
	l.adHoc = services
	return l
}

// OfFilesOnly is for what outlasts the runtime, and so must do without its ad hoc services.
func (l Loader) OfFilesOnly() Loader {
	l.filesOnly = true
	return l
}

// Inheriting has everything inherit the same variables.
func (l Loader) Inheriting(vars []string) Loader {
	l.inherited = func(string) []string { return vars }
	return l
}

// InheritingStored has each owner inherit the runtime's stored environment that idOf picks.
func (l Loader) InheritingStored(idOf func(ownerID string) string) Loader {
	vars := map[string][]string{}
	l.inherited = func(ownerID string) []string {
		id := idOf(ownerID)
		if vars[id] == nil {
			env, _ := l.engine.Environ(id) // if it is gone, the launcher says so
			vars[id] = env.In(l.engine.Name, l.engine.Worktree)
		}
		return vars[id]
	}
	return l
}

// Load reads the files.
func (l Loader) Load() (*config.Project, error) {
	options, err := l.Options()
	if err != nil {
		return nil, err
	}
	project, err := load.Load(options)
	if err != nil {
		// The lack of its .env may be why.
		for _, lack := range MissingDotenvs(l.checkout.Directory, nil) {
			l.checkout.Warn.Print(lack.String())
		}
		return project, err
	}
	return project, checkUTF8(project.WatchPaths...)
}

// LoadFor loads the project as commands that a caller runs by itself see it, giving out automatic ports. It returns
// the name that its runtime has or would have, and what those commands inherit. Check sees the project first, so that a mistake takes no ports.
func (l Loader) LoadFor(caller live.Environ, check func(*config.Project) error) (project *config.Project, name string, inherited []string, err error) {
	project, err = l.Inheriting(caller.Vars).Load()
	if err == nil {
		err = check(project)
	}
	if err != nil {
		return nil, "", nil, err
	}
	site, err := l.checkout.Site(l.engine, project)
	if err != nil {
		return nil, "", nil, err
	}
	// So far $KRANZ_RUNTIME and $KRANZ_HOST have stood for the usual ones.
	inherited = caller.In(site.Name, place.Find(l.checkout.Directory))
	project, err = l.Allocating().Inheriting(inherited).Load()
	return project, site.Name, inherited, err
}

// LoadEdited loads the project as it would be with new contents in one file.
func (l Loader) LoadEdited(before *config.Project, path string, data []byte) (*config.Project, error) {
	if Missing(path) {
		l.firstFile = before.Sources[0].Path
	}
	l.overlay = map[string][]byte{path: data}
	return l.Load()
}

// Options returns what Load would pass to package load.
func (l Loader) Options() (load.Options, error) {
	// In a sandbox's own network, every port would seem free.
	if l.allocate {
		if err := dbusclient.CheckSandbox(); err != nil {
			return load.Options{}, err
		}
	}
	c := l.checkout
	files := c.Files
	noFile := c.MayBeEmpty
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
			l = l.InheritingStored(cfg.EnvironOf)
		}
	} else if l.inherited == nil {
		l = l.Inheriting(os.Environ())
	}
	if l.filesOnly {
		l.adHoc = nil
		noFile = false
	}
	paths := files.Configs
	root, _ := load.RootFile(c.Directory)
	switch root = cmp.Or(root, l.firstFile); {
	case len(paths) > 0:
	case root != "":
		paths = []string{root}
	case !noFile:
		return load.Options{}, fault.New(fault.ConfigNotFound, "%s has no configuration file", c.Directory).
			WithHint("Restore it, or write one with `kranz init`.")
	}
	state := c.State(l.engine)
	profile, _ := state.Profile() // whoever needs more of it reports the error
	return load.Options{
		Directory: c.Directory, Paths: paths, Overrides: files.Overrides, FollowSymlinks: files.FollowSymlinks,
		Inherited: l.inherited, AutoPort: newAutoPorts(l, state).port, Overlay: l.overlay,
		NoFile: len(paths) == 0, AdHoc: l.adHoc,
		Moved: load.Move{From: profile.Origin(), To: c.Directory},
	}, nil
}

// Staleness compares a runtime's configuration with the disk: changed says that
// a reload would do something, and invalid why it would fail.
func (l Loader) Staleness(cfg *live.Config) (changed bool, invalid error) {
	if !cfg.Touched() {
		return false, nil
	}
	project, err := l.Load()
	return err == nil && Differs(cfg.Project, project), UnlessGone(err)
}

// WarnIfStale warns if the files no longer load, or mean something else than cfg.
func (l Loader) WarnIfStale(cfg *live.Config) {
	changed, invalid := l.Staleness(cfg)
	if invalid != nil {
		l.WarnLastGood(invalid)
	}
	if changed {
		l.checkout.Warn.Printf("the configuration has changed on disk; %v applies it", fault.Try(fault.Up))
	}
}

// WarnLastGood warns that the files do not load, and why.
func (l Loader) WarnLastGood(invalid error) {
	l.checkout.Warn.Printf("using the last good configuration, because the one on disk does not load: %s", Classify(invalid).Message)
}

// Differs reports whether two projects mean different things. A comment that
// moves a diagnostic to another line does not count.
func Differs(a, b *config.Project) bool {
	meaning := func(p config.Project) string {
		p.Diagnostics = nil
		p.WatchPaths = nil
		p.Secrets = nil
		p.SecretVariables = nil
		p.PlainNames = nil
		return translate.Fingerprint(p)
	}
	return meaning(*a) != meaning(*b)
}
