package units

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/live"
	"kranz/units/state"
)

// ReloadOptions adjust a reload.
type ReloadOptions struct {
	// DryRun reports what would change and changes nothing.
	DryRun bool
	// Force makes a new generation even if nothing changed.
	Force bool
}

// Reloaded is the outcome of a reload.
type Reloaded struct {
	Runtime    string    `json:"-"`
	Generation int       `json:"generation"`
	LoadedAt   time.Time `json:"loaded_at"`
	Changed    bool      `json:"changed"`
	Added      []string  `json:"added"`
	Removed    []string  `json:"removed"`
	Updated    []string  `json:"updated"`
	Pending    []Pending `json:"pending"`
}

// Pending is a running service that keeps an old definition until it is restarted.
type Pending struct {
	ServiceID string `json:"service_id"`
	Name      string `json:"name"`
	// Kind is update, rename or remove.
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// Reload reads the files again. If they do not load, nothing changes.
func (p *Project) Reload(ctx context.Context, o ReloadOptions) (*Reloaded, error) {
	rt, err := p.running(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := rt.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := p.liveConfig(rt)
	if err != nil {
		return nil, err
	}
	cfg, err := p.reload(ctx, rt, old, old.Recaptured, o)
	if err != nil {
		return nil, err
	}
	result := compare(old, cfg)
	result.Runtime = rt.Name
	for _, s := range newScene(rt, cfg, readRecords(rt)).services {
		if s.pending != nil {
			result.Pending = append(result.Pending, *s.pending)
		}
	}
	return result, nil
}

// reload loads the files, with the recaptured environments for the services
// that have one, and makes the result the runtime's. Its lock must be held.
func (p *Project) reload(ctx context.Context, rt *live.Runtime, old *live.Config, recaptured map[string]string, o ReloadOptions) (*live.Config, error) {
	environs := &live.Config{Environ: old.Environ, Recaptured: recaptured}
	project, err := p.read(rt, func(options *load.Options) {
		options.Inherited = inheritance(rt, environs.EnvironOf)
		options.AutoPort = autoPorts(rt.Checkout(), !o.DryRun)
	})
	if err != nil {
		if failed := *old; !o.DryRun && failed.LastError != err.Error() {
			failed.LastError = err.Error()
			_ = rt.SaveConfig(&failed) // the error that matters is the one returned
		}
		return nil, err
	}

	// A service may still run by a definition that holds an earlier secret.
	project.Secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(project.Secrets, old.Project.Secrets))))
	cfg := live.NewConfig(project, old.Generation, old.Environ)
	cfg.Recaptured = recaptured
	changed := o.Force || differs(old.Project, project)
	if changed {
		cfg.Generation++
	} else {
		cfg.LoadedAt = old.LoadedAt
	}
	if o.DryRun || !changed && old.LastError == "" && maps.Equal(old.Stamps, cfg.Stamps) && maps.Equal(old.Recaptured, recaptured) {
		return cfg, nil
	}
	if err := rt.SaveConfig(cfg); err != nil || !changed {
		return cfg, err
	}
	diff := compare(old, cfg)
	p.recordGeneration(rt, cfg, fmt.Sprintf("configuration reloaded: %d added, %d removed, %d updated", len(diff.Added), len(diff.Removed), len(diff.Updated)))
	p.warnDiagnostics(project)
	return cfg, p.syncTriggers(ctx, rt, old.Project, project)
}

func (p *Project) recordGeneration(rt *live.Runtime, cfg *live.Config, summary string) {
	err := rt.Checkout().Record(state.Change{
		At: cfg.LoadedAt, Kind: state.ConfigReload, To: strconv.Itoa(cfg.Generation), Generation: cfg.Generation, Summary: summary,
	})
	if err != nil {
		p.warnf("history is not being saved: %v", err)
	}
}

func (p *Project) warnDiagnostics(project *config.Project) {
	for _, d := range project.Diagnostics {
		if d.Warns() {
			p.warn(d.String())
		}
	}
}

func compare(old, cfg *live.Config) *Reloaded {
	r := &Reloaded{
		Generation: cfg.Generation, LoadedAt: cfg.LoadedAt, Changed: cfg.Generation != old.Generation,
		Added: []string{}, Removed: []string{}, Updated: []string{}, Pending: []Pending{},
	}
	was := map[string]string{}
	for _, s := range old.Project.Services {
		was[s.Name] = live.Fingerprint(s)
		if _, kept := cfg.Fingerprints[s.Name]; !kept {
			r.Removed = append(r.Removed, s.Name)
		}
	}
	for _, s := range cfg.Project.Services {
		if before, known := was[s.Name]; !known {
			r.Added = append(r.Added, s.Name)
		} else if before != live.Fingerprint(s) {
			r.Updated = append(r.Updated, s.Name)
		}
	}
	return r
}
