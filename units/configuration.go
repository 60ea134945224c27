package units

import (
	"context"
	"errors"
	"os"
	"slices"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/translate/load"
	"kranz/units/live"
	"kranz/units/ports"
	"kranz/units/state"
)

// Config returns the configuration in force: the live runtime's, else the one on disk.
func (p *Project) Config(ctx context.Context) (*config.Project, error) {
	rt, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if rt == nil {
		return p.read(nil, nil)
	}
	cfg, err := p.liveConfig(rt)
	if err != nil {
		return nil, err
	}
	p.warnIfStale(rt, cfg)
	return cfg.Project, nil
}

// ConfigOnDisk loads the files as the next start or reload would, and says which file set each field.
func (p *Project) ConfigOnDisk(ctx context.Context) (*config.Project, []load.Origin, error) {
	rt, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	options, err := p.loadOptions(rt)
	if err != nil {
		return nil, nil, err
	}
	return load.LoadWithProvenance(options)
}

// Document is configuration under its YAML keys, with defaults filled in and secrets masked.
type Document = describe.Document

// Describe returns the effective form of a project.
func Describe(p *config.Project) Document { return describe.Project(p) }

// optionalRuntime is find for a call that can do with the files alone.
func (p *Project) optionalRuntime(ctx context.Context) (*live.Runtime, error) {
	rt, _, err := p.find(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, nil
	}
	return rt, err
}

// liveConfig reads a runtime's configuration, which callers must not change.
func (p *Project) liveConfig(rt *live.Runtime) (*live.Config, error) {
	stamp := rt.ConfigStamp()
	p.mu.Lock()
	cfg := p.cached
	fresh := stamp == p.cachedStamp
	p.mu.Unlock()
	if fresh {
		return cfg, nil
	}
	cfg, err := rt.Config()
	if err == nil && p.host == nil { // the monitor has no memory to spare
		p.mu.Lock()
		p.cached, p.cachedStamp = cfg, stamp
		p.mu.Unlock()
	}
	return cfg, err
}

// read loads the files without changing anything. Adjust may be nil.
func (p *Project) read(rt *live.Runtime, adjust func(*load.Options)) (*config.Project, error) {
	options, err := p.loadOptions(rt)
	if err != nil {
		return nil, err
	}
	if adjust != nil {
		adjust(&options)
	}
	return load.Load(options)
}

// loadOptions loads with a live runtime's files and environment, or else the
// caller's. Automatic ports that have not been given out stay unnumbered.
func (p *Project) loadOptions(rt *live.Runtime) (load.Options, error) {
	files := p.files
	inherited := func(string) []string { return os.Environ() }
	if rt != nil {
		cfg, err := p.liveConfig(rt)
		if err != nil {
			return load.Options{}, err
		}
		files, inherited = rt.Files, inheritance(rt, cfg.EnvironOf)
	}
	paths := files.Configs
	if len(paths) == 0 {
		root, ok := load.RootFile(p.directory)
		if !ok {
			return load.Options{}, Errorf("config_not_found", "%s no longer has a configuration file", p.directory).
				WithHint("Restore it, or write one with `kranz init`.")
		}
		paths = []string{root}
	}
	return load.Options{
		Directory: p.directory, Paths: paths, Overrides: files.Overrides, FollowSymlinks: files.FollowSymlinks,
		Inherited: inherited, AutoPort: autoPorts(p.checkout(rt), false),
	}, nil
}

// inheritance returns the variables of the stored environment that idOf picks for each owner.
func inheritance(rt *live.Runtime, idOf func(ownerID string) string) func(ownerID string) []string {
	vars := map[string][]string{}
	return func(ownerID string) []string {
		id := idOf(ownerID)
		if _, ok := vars[id]; !ok {
			env, _ := rt.Environ(id) // if it is gone, the launcher says so
			vars[id] = env.In(rt.Name)
		}
		return vars[id]
	}
}

// autoPorts looks up a checkout's automatic ports and, if allocate is set, gives out new ones.
func autoPorts(checkout state.Checkout, allocate bool) func(service string, index, preferred int) (int, error) {
	var leases []state.Lease
	return func(service string, index, _ int) (port int, err error) {
		if leases == nil {
			if leases, err = checkout.Leases(); err != nil {
				return 0, err
			}
		}
		if at := slices.IndexFunc(leases, func(l state.Lease) bool { return l.Service == service && l.Index == index }); at >= 0 {
			return leases[at].Port, nil
		}
		if !allocate {
			return 0, nil
		}
		return checkout.Lease(service, index, 0, ports.Pick)
	}
}

// staleness compares a runtime's configuration with the disk: changed says that
// a reload would do something, and invalid why it would fail.
func (p *Project) staleness(rt *live.Runtime, cfg *live.Config) (changed bool, invalid error) {
	if !cfg.Touched() {
		return false, nil
	}
	project, err := p.read(rt, nil)
	if errors.Is(err, live.ErrGone) {
		return false, nil
	}
	return err == nil && differs(cfg.Project, project), err
}

func (p *Project) warnIfStale(rt *live.Runtime, cfg *live.Config) {
	if changed, invalid := p.staleness(rt, cfg); invalid != nil {
		p.warnLastGood(invalid)
	} else if changed {
		p.warn("the configuration has changed on disk; `kranz reload` applies it, as does the next start or restart")
	}
}

func (p *Project) warnIfPending(services []*service) {
	if pending := filter(services, func(s *service) bool { return s.pending != nil }); len(pending) > 0 {
		p.warnf("still running by an earlier configuration: %s; `kranz restart` applies a change, and `kranz stop` a removal", list(namesOf(pending)))
	}
}

func (p *Project) warnLastGood(invalid error) {
	p.warnf("using the last good configuration, because the one on disk does not load: %s", Explain(invalid).Message)
}

// differs reports whether two projects mean different things. A comment that
// moves a diagnostic to another line does not count.
func differs(a, b *config.Project) bool {
	meaning := func(p config.Project) string {
		p.Diagnostics, p.WatchPaths, p.Secrets = nil, nil, nil
		return live.Fingerprint(p)
	}
	return meaning(*a) != meaning(*b)
}

// readWith loads a runtime's files with the stored environment that idOf picks for each owner.
func (p *Project) readWith(rt *live.Runtime, idOf func(ownerID string) string) (*config.Project, error) {
	return p.read(rt, func(o *load.Options) { o.Inherited = inheritance(rt, idOf) })
}

// readAllocating loads the files with no runtime, giving out automatic ports.
// Vars, unless nil, replaces the caller's environment.
func (p *Project) readAllocating(vars []string) (*config.Project, error) {
	return p.read(nil, func(o *load.Options) {
		o.AutoPort = autoPorts(p.checkout(nil), true)
		if vars != nil {
			o.Inherited = func(string) []string { return vars }
		}
	})
}
