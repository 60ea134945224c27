package units

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// Create gives the checkout a runtime with nothing running in it, unless it has one.
func (p *Project) Create(ctx context.Context) (session *Session, created bool, err error) {
	if _, created, err = p.ensure(ctx); err != nil {
		return nil, false, err
	}
	if session, err = p.Session(ctx); session == nil && err == nil {
		err = live.ErrGone
	}
	return session, created, err
}

// ensure returns the live runtime, creating it if there is none or the last one is ending.
func (p *Project) ensure(ctx context.Context) (rt *live.Runtime, created bool, err error) {
	for {
		rt, states, err := p.find(ctx)
		switch {
		case err != nil:
			return nil, false, err
		case rt != nil && !rt.Closing() && !states.ending(translate.Slice(rt.Name)):
			return rt, false, nil
		case p.host != nil:
			return nil, false, live.ErrGone
		case rt != nil:
			err = p.awaitClosing(ctx, rt, states)
		default:
			if rt, err = p.create(ctx); rt != nil {
				return rt, true, nil
			}
		}
		if err != nil {
			return nil, false, err
		}
	}
}

// awaitClosing gives a down that is under way a moment, or takes over one that was abandoned.
func (p *Project) awaitClosing(ctx context.Context, rt *live.Runtime, states unitStates) error {
	for name := range states {
		if translate.IsHelper(name, rt.Name, translate.RoleOperation) && states.busy(name) {
			return pause(ctx, 20*time.Millisecond)
		}
	}
	return p.Down(ctx, DownOptions{})
}

// create returns nil if another client got there first.
func (p *Project) create(ctx context.Context) (*live.Runtime, error) {
	stateDir, err := makeStateDir()
	if err != nil {
		return nil, err
	}
	env, err := live.CaptureEnviron()
	if err != nil {
		return nil, err
	}
	project, err := p.readAllocating(env.Vars)
	if err != nil {
		return nil, err
	}

	m, release, err := dbusclient.Ensure(ctx, stateDir)
	if err != nil {
		return nil, err
	}
	defer release()
	home := live.HomeOf(m)
	unlock, err := home.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	runtimes, err := p.sweep(ctx, m)
	if err != nil || rootedAt(runtimes, p.directory) != nil {
		return nil, err
	}

	info := live.Info{
		ID: live.NewID(), Directory: p.directory, StartedAt: time.Now(), Version: p.client.Version,
		CreatedBy: p.client.Surface, Creator: p.client.id, Files: p.files, StateDir: stateDir, Manager: m,
	}
	claim, err := p.claim(project, runtimes)
	if err != nil {
		return nil, err
	}
	if info.Name, err = p.freeName(ctx, m, claim, runtimes); err != nil {
		return nil, err
	}
	if p.wantedName == "" && claim != project.RuntimeName && claim != p.profile().Claim {
		p.warnf("another checkout has the name %s, so this one's runtime is %s", project.RuntimeName, claim)
	}
	if info.Name != project.RuntimeName { // which is what $KRANZ_RUNTIME stood for
		if project, err = p.readAllocating(env.In(info.Name)); err != nil {
			return nil, err
		}
	}
	// From here on an interrupt would leave half a runtime.
	ctx = context.WithoutCancel(ctx)
	info.Journal = chooseJournal(ctx, m, stateDir)
	if err := p.remember(&info, project, claim); err != nil {
		return nil, err
	}
	cfg := live.NewConfig(project, 1, env.ID())
	rt, err := home.Create(info, cfg, env)
	if err != nil {
		return nil, err
	}
	rt.Warn = p.warn
	p.recordGeneration(rt, cfg, "runtime "+rt.Name+" created")
	if err := p.launch(ctx, rt, project); err != nil {
		return nil, errors.Join(err, p.client.clearUnits(ctx, m, rt.Name), home.Remove(rt.Name))
	}
	p.warnDiagnostics(project)
	return rt, nil
}

// launch starts a new runtime's monitor and timers.
func (p *Project) launch(ctx context.Context, rt *live.Runtime, project *config.Project) error {
	conn, err := p.client.systemd(ctx, rt.Manager)
	if err != nil {
		return err
	}
	if err := p.createMonitor(ctx, rt, conn); err != nil {
		return Errorf("runtime_start_failed", "the monitor of %s did not start: %v", rt.Name, err).
			WithHint("`journalctl --user -u %s` may say why.", translate.MonitorUnit(rt.Name))
	}
	return p.syncTriggers(ctx, rt, &config.Project{}, project)
}

// sweep removes the directories that have outlived their units, and returns
// the runtimes that run. The home's lock must be held.
func (p *Project) sweep(ctx context.Context, m dbusclient.Manager) ([]*live.Runtime, error) {
	home := live.HomeOf(m)
	names := home.Names()
	if len(names) == 0 {
		return nil, nil
	}
	states, err := p.client.list(ctx, m, "kranz-*.slice")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !states.busy(translate.Slice(name)) {
			if rt, err := live.Open(home.RuntimeDir(name)); err == nil {
				salvage(ctx, rt)
			}
			if err := errors.Join(p.client.clearUnits(ctx, m, name), home.Remove(name)); err != nil {
				return nil, err
			}
		}
	}
	return home.Runtimes(), nil
}

// claim returns the name that this checkout keeps: the configured one, or that
// with a suffix from its directory if another checkout has it.
func (p *Project) claim(project *config.Project, runtimes []*live.Runtime) (string, error) {
	profiles, err := p.store().Profiles()
	if err != nil {
		return "", err
	}
	taken, own := map[string]bool{}, ""
	for _, rt := range runtimes {
		taken[rt.Name] = true
	}
	for _, other := range profiles {
		if other.Directory == p.directory && other.Wanted == project.RuntimeName {
			own = other.Claim
		} else if other.Directory != p.directory && !missing(other.Directory) {
			taken[other.Claim] = true
		}
	}
	if own != "" && !taken[own] {
		return own, nil
	}
	return unusedName(project.RuntimeName, p.directory, taken), nil
}

func unusedName(wanted, directory string, taken map[string]bool) string {
	if !taken[wanted] {
		return wanted
	}
	suffix := config.Slug(filepath.Base(directory))
	if suffix == wanted {
		suffix = config.Slug(filepath.Base(filepath.Dir(directory)))
	}
	const room = 63 - len("-999")
	stem := wanted + "-" + strings.TrimPrefix(suffix, wanted+"-")
	stem = config.Slug(stem[:min(len(stem), room)])
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// freeName returns the name for the new runtime, once no unit of an earlier one has it.
func (p *Project) freeName(ctx context.Context, m dbusclient.Manager, claim string, runtimes []*live.Runtime) (string, error) {
	name := claim
	if p.wantedName != "" {
		name = p.wantedName
	}
	for _, rt := range runtimes {
		if rt.Name == name {
			return "", Errorf("runtime_conflict", "the name %s belongs to the runtime in %s", name, rt.Directory).
				WithHint("Choose another with -p, or leave -p out.")
		}
	}
	if err := p.client.checkUnclaimed(ctx, m, name); err != nil {
		return "", err
	}
	return name, p.client.clearUnits(ctx, m, name)
}

// remember writes the new runtime into the lasting state, and gives it its journal id.
func (p *Project) remember(info *live.Info, project *config.Project, claim string) error {
	checkout := p.checkout(nil)
	var err error
	if info.JournalID, err = checkout.ClaimJournalID(info.ID); err != nil {
		info.JournalID = info.ID
	}
	err = errors.Join(err, checkout.UpdateProfile(func(profile *state.Profile) {
		*profile = state.Profile{
			Directory: p.directory, Project: project.Title, Wanted: project.RuntimeName, Claim: claim,
			Name: info.Name, RuntimeID: info.ID, StartedAt: info.StartedAt, Files: info.Files, Journal: info.Journal,
		}
	}))
	if err != nil && !errors.Is(err, state.ErrNewerFormat) {
		p.warnf("history is not being saved: %v", err)
		return nil
	}
	return err
}
