package units

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// Create gives the checkout a runtime with nothing running in it, unless it has one.
func (p *Project) Create(ctx context.Context) (session *Session, created bool, err error) {
	_, created, err = p.ensure(ctx)
	if err != nil {
		return nil, false, err
	}
	session, err = p.Session(ctx)
	if session == nil && err == nil {
		err = live.ErrGone
	}
	return session, created, err
}

// usable reports whether there is a runtime, and one that is not on its way down. That of
// a removed worktree is about to be, and must not be joined by a new worktree in its place.
func usable(e *engine.Engine, units engine.Units) bool {
	return e != nil && !e.Closing() && !units.Ending(translate.Slice(e.Name)) && !e.Worktree.Removed()
}

// ensure returns the live runtime, creating it if there is none or the last one is ending.
// A new one has the given ad hoc services from the start.
func (p *Project) ensure(ctx context.Context, adHoc ...config.AdHoc) (e *engine.Engine, created bool, err error) {
	for {
		e, units, err := p.find(ctx)
		switch {
		case err != nil:
			return nil, false, err
		case usable(e, units):
			return e, false, nil
		case e != nil:
			// A down is under way, or was abandoned. Another joins the one and finishes the other.
			err = p.Down(ctx, DownOptions{})
		default:
			e, err = (&creator{Project: p, adHoc: adHoc}).create(ctx)
			if e != nil {
				p.createdRuntime.Store(true)
				return e, true, nil
			}
		}
		if err != nil {
			return nil, false, err
		}
	}
}

// creator is the creation of one runtime.
type creator struct {
	*Project
	home   live.Home
	info   live.Info
	env    live.Environ
	config *config.Project
	adHoc  []config.AdHoc
}

func (c *creator) loader() loader { return loader{project: c.Project, adHoc: c.adHoc} }

// create returns nil if another client got there first.
func (c *creator) create(ctx context.Context) (*engine.Engine, error) {
	if err := c.load(); err != nil {
		return nil, err
	}
	release, err := c.ensureManager(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	unlock, err := c.home.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := c.client.systemd.Sweep(ctx, c.home); err != nil {
		return nil, err
	}
	runtimes := c.home.Runtimes()
	if live.RootedAt(runtimes, c.directory) != nil {
		return nil, nil
	}
	claim, err := c.takeName(ctx, runtimes)
	if err != nil {
		return nil, err
	}
	// From here on an interrupt would leave half a runtime.
	return c.launch(context.WithoutCancel(ctx), claim)
}

// load captures the caller's environment and reads the files with it.
func (c *creator) load() error {
	stateDir, err := makeStateDir()
	if err != nil {
		return err
	}
	c.info = live.Info{
		Header:    live.Header{ID: live.NewID(), Directory: c.directory, StateDir: stateDir, Version: c.client.Version},
		CreatedBy: c.client.Surface, Creator: c.client.id, Files: c.files,
		Identity: place.Identify(c.directory), Worktree: place.Find(c.directory),
	}
	c.env, err = command.Capture()
	if err != nil {
		return err
	}
	c.config, err = c.loader().inheriting(c.env.Vars).load()
	return err
}

func (c *creator) ensureManager(ctx context.Context) (release func(), err error) {
	if m, _ := dbusclient.Locate(); m.Embedded { // Ensure has the error
		var stop context.CancelFunc
		ctx, stop = c.locks.Watch(ctx, func(pid int) bool { return pid == os.Getpid() }, m.BootLock())
		defer stop()
	}
	m, release, err := dbusclient.Ensure(ctx, c.info.StateDir)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c.home = live.HomeOf(m)
	c.home.Locker = c.locks
	return release, nil
}

// takeName names the new runtime, once no unit of an earlier one has that name, and returns the checkout's claim.
func (c *creator) takeName(ctx context.Context, runtimes []*live.Runtime) (claim string, err error) {
	wanted := c.config.RuntimeName
	claim, err = c.claim(c.config, runtimes)
	if err != nil {
		return "", err
	}
	name := cmp.Or(c.wantedName, claim)
	for _, rt := range runtimes {
		if rt.Name == name {
			return "", fault.New(fault.RuntimeConflict, "the name %s belongs to the runtime in %s", name, rt.Directory).
				WithHint("Choose another with -p, or leave -p out.")
		}
	}
	if err := c.client.checkUnclaimed(ctx, c.home, name); err != nil {
		return "", err
	}
	if err := c.client.systemd.ClearUnits(ctx, c.home.Manager, name); err != nil {
		return "", err
	}
	if c.wantedName == "" && claim != wanted && claim != c.profile().Claim {
		c.warnf("another checkout has the name %s, so this one's runtime is %s", wanted, claim)
	}
	c.info.Name = name
	// $KRANZ_RUNTIME stood for the wanted name. Ports are given out only now, under
	// the home's lock, so that two runtimes that are created at once see each other's.
	if name != wanted || slices.ContainsFunc(c.config.Services, func(s config.Service) bool { return autoPortsOf(&s) != nil }) {
		c.config, err = c.loader().allocating().inheriting(c.env.In(name)).load()
	}
	return claim, err
}

// launch makes the runtime's directory, and starts its monitor and timers.
func (c *creator) launch(ctx context.Context, claim string) (*engine.Engine, error) {
	c.info.StartedAt = time.Now()
	c.info.Manager = c.home.Manager
	c.info.Bare = c.config.Format == config.NoFile
	c.info.Journal = chooseJournal(ctx, c.home, c.info.StateDir)
	if err := c.remember(claim); err != nil {
		return nil, err
	}
	cfg := live.NewConfig(c.config, 1, c.env.ID())
	rt, err := c.home.Create(c.info, cfg, c.env)
	if err != nil {
		return nil, err
	}
	e := c.engineOf(rt)
	rt.RecordGeneration(cfg, "runtime "+rt.Name+" created")
	if err := e.Launch(ctx, c.config); err != nil {
		return nil, errors.Join(err, c.client.systemd.ClearUnits(ctx, c.home.Manager, rt.Name), c.home.Remove(rt.Name))
	}
	c.warnDiagnostics(c.config)
	warnOfHost(c.Project, c.home.Manager)
	return e, nil
}

// remember writes the new runtime into the lasting state, and gives it its journal id.
func (c *creator) remember(claim string) error {
	checkout := c.checkout(nil)
	id, err := checkout.ClaimJournalID(c.info.ID)
	c.info.JournalID = cmp.Or(id, c.info.ID)
	err = errors.Join(err, checkout.UpdateProfile(func(profile *history.Profile) {
		*profile = history.Profile{Project: c.config.Title, Wanted: c.config.RuntimeName, Claim: claim, Former: profile.Former}
		c.info.Describe(profile)
	}))
	if err != nil && !errors.Is(err, history.ErrNewerFormat) {
		c.warnf("history is not being saved: %v", err)
		return nil
	}
	return err
}
