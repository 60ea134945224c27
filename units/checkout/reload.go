package checkout

import (
	"context"
	"fmt"
	"maps"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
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
	Runtime    string          `json:"-"`
	Generation int             `json:"generation"`
	LoadedAt   time.Time       `json:"loaded_at"`
	Changed    bool            `json:"changed"`
	Added      []string        `json:"added"`
	Removed    []string        `json:"removed"`
	Updated    []string        `json:"updated"`
	Pending    []plan.Outdated `json:"pending"`
}

// Reload reads the files again. If they do not load, nothing changes.
func (c *Checkout) Reload(ctx context.Context, o ReloadOptions) (*Reloaded, error) {
	e, err := c.Running(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := e.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := e.Config()
	if err != nil {
		return nil, err
	}
	cfg, err := c.Loader(e).Reload(ctx, old, old.Recaptured, o)
	if err != nil {
		return nil, err
	}
	result := compare(old, cfg)
	result.Runtime = e.Name
	for _, s := range engine.NewSnapshot(e.Runtime, cfg, e.Records()).Services {
		if s.Outdated != nil {
			result.Pending = append(result.Pending, *s.Outdated)
		}
	}
	return result, nil
}

// Reload loads the files, with the recaptured environments for the services
// that have one, and makes the result the runtime's. Its lock must be held.
func (l Loader) Reload(ctx context.Context, old *live.Config, recaptured map[string]string, o ReloadOptions) (*live.Config, error) {
	rt := l.engine.Runtime
	environs := &live.Config{Environ: old.Environ, Recaptured: recaptured}
	l.allocate = !o.DryRun
	rt.RecordEdits(old)
	project, err := l.InheritingStored(environs.EnvironOf).Load()
	if err != nil {
		if failed := *old; !o.DryRun && failed.LastError != err.Error() {
			failed.LastError = err.Error()
			_ = rt.SaveConfig(&failed) // the error that matters is the one returned
		}
		return nil, err
	}

	// A service may still run by a definition that holds an earlier secret.
	project.Secrets = engine.MergeSecrets(project.Secrets, old.Project.Secrets)
	cfg := live.NewConfig(project, old.Generation, old.Environ)
	cfg.Recaptured = recaptured
	changed := o.Force || Differs(old.Project, project)
	if changed {
		cfg.Generation++
	} else {
		cfg.LoadedAt = old.LoadedAt
	}
	sameSources := maps.Equal(old.Stamps, cfg.Stamps) && maps.Equal(old.Recaptured, recaptured)
	nothingToSave := !changed && old.LastError == "" && sameSources
	if o.DryRun || nothingToSave {
		return cfg, nil
	}
	if err := rt.SaveConfig(cfg); err != nil || !changed {
		return cfg, err
	}
	rt.RecordGeneration(cfg, compare(old, cfg).summary())
	l.checkout.warnDiagnostics(project)
	return cfg, l.engine.SyncTriggers(ctx, old.Project, project)
}

func (c *Checkout) warnDiagnostics(project *config.Project) {
	for _, d := range project.Diagnostics {
		if d.Warns() {
			c.Warn.Print(d.String())
		}
	}
}

func (r *Reloaded) summary() string {
	text := "configuration reloaded"
	for i, names := range [][]string{r.Added, r.Removed, r.Updated} {
		if len(names) > 0 {
			text += fmt.Sprintf("; %s %s", []string{"added", "removed", "updated"}[i], fault.List(names))
		}
	}
	return text
}

func compare(old, cfg *live.Config) *Reloaded {
	r := &Reloaded{
		Generation: cfg.Generation, LoadedAt: cfg.LoadedAt, Changed: cfg.Generation != old.Generation,
		Added: []string{}, Removed: []string{}, Updated: []string{}, Pending: []plan.Outdated{},
	}
	was := map[string]string{}
	for _, s := range old.Project.Services {
		was[s.Name] = translate.Fingerprint(s)
		if _, kept := cfg.Fingerprints[s.Name]; !kept {
			r.Removed = append(r.Removed, s.Name)
		}
	}
	for _, s := range cfg.Project.Services {
		if before, known := was[s.Name]; !known {
			r.Added = append(r.Added, s.Name)
		} else if before != translate.Fingerprint(s) {
			r.Updated = append(r.Updated, s.Name)
		}
	}
	return r
}
