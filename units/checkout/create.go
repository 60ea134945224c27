package checkout

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"kranz/dbusclient"
	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// creator is the creation of one runtime.
type creator struct {
	*Checkout
	home   live.Home
	info   live.Info
	env    live.Environ
	config *config.Project
	adHoc  []config.AdHoc
}

// CreateRuntime gives the checkout a runtime, which has the given ad hoc services
// from the start. It returns nil if another client got there first.
func (c *Checkout) CreateRuntime(ctx context.Context, adHoc []config.AdHoc) (*engine.Engine, error) {
	return (&creator{Checkout: c, adHoc: adHoc}).create(ctx)
}

func (c *creator) create(ctx context.Context) (*engine.Engine, error) {
	if err := c.PrepareWorktree(); err != nil {
		return nil, err
	}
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
	if err := c.Finder.Systemd.Sweep(ctx, c.home); err != nil {
		return nil, err
	}
	runtimes := c.home.Runtimes()
	if live.RootedAt(runtimes, c.Directory) != nil {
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
	stateDir, err := MakeStateDir()
	if err != nil {
		return err
	}
	c.info = live.Info{
		Header:    live.Header{ID: live.NewID(), Directory: c.Directory, StateDir: stateDir, Version: c.Finder.Version},
		CreatedBy: c.Finder.Author, Files: c.Files,
		Identity: place.Identify(c.Directory), Worktree: place.Find(c.Directory),
	}
	c.env, err = command.Capture()
	if err != nil {
		return err
	}
	c.config, err = c.Loader(nil).WithAdHoc(c.adHoc).Inheriting(c.env.Vars).Load()
	return err
}

func (c *creator) ensureManager(ctx context.Context) (release func(), err error) {
	if home, _ := c.Home(); home.Manager.Embedded { // Ensure has the error
		var stop context.CancelFunc
		ctx, stop = c.Locks.Watch(ctx, func(pid int) bool { return pid == os.Getpid() }, home.Manager.BootLock())
		defer stop()
	}
	m, release, err := dbusclient.Ensure(ctx, c.info.StateDir)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c.home = live.HomeOf(m)
	c.home.Locker = c.Locks
	return release, nil
}

// takeName names the new runtime, once no unit of an earlier one has that name, and returns the checkout's claim.
func (c *creator) takeName(ctx context.Context, runtimes []*live.Runtime) (claim string, err error) {
	wanted := c.config.RuntimeName
	claim, err = c.claim(c.config, runtimes)
	if err != nil {
		return "", err
	}
	name := cmp.Or(c.WantedName, claim)
	for _, rt := range runtimes {
		if rt.Name == name {
			return "", fault.New(fault.RuntimeConflict, "the name %s belongs to the runtime in %s", name, rt.Directory).
				WithHint("Choose another with -p, or leave -p out.")
		}
	}
	if err := c.Finder.checkUnclaimed(ctx, c.home, name); err != nil {
		return "", err
	}
	if err := c.Finder.Systemd.ClearUnits(ctx, c.home.Manager, name); err != nil {
		return "", err
	}
	if c.WantedName == "" && claim != wanted && claim != c.Profile().Claim && !c.info.Worktree.Linked() {
		c.Warn.Printf("another checkout has the name %s, so this one's runtime is %s", wanted, claim)
	}
	c.info.Name = name
	// $KRANZ_RUNTIME stood for the wanted name, and $KRANZ_HOST for localhost. Ports are given out
	// only now, under the home's lock, so that two runtimes that are created at once see each other's.
	if name != wanted || c.info.Worktree.Linked() || slices.ContainsFunc(c.config.Services, func(s config.Service) bool { return len(autoPortsOf(&s)) > 0 }) {
		c.config, err = c.Loader(nil).WithAdHoc(c.adHoc).Allocating().Inheriting(c.env.In(name, c.info.Worktree)).Load()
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
		return nil, errors.Join(err, c.Finder.Systemd.ClearUnits(ctx, c.home.Manager, rt.Name), c.home.Remove(rt.Name))
	}
	c.warnDiagnostics(c.config)
	c.createdRuntime.Store(true)
	return e, nil
}

// remember writes the new runtime into the lasting state, and gives it its journal id.
func (c *creator) remember(claim string) error {
	state := c.State(nil)
	id, err := state.ClaimJournalID(c.info.ID)
	c.info.JournalID = cmp.Or(id, c.info.ID)
	c.info.EarlierChanges, _ = state.Cursor() // the write below says what is wrong with the state
	err = errors.Join(err, state.UpdateProfile(func(profile *history.Profile) {
		*profile = history.Profile{Project: c.config.Title, Wanted: c.config.RuntimeName, Claim: claim, Former: profile.Former}
		c.info.Describe(profile)
	}))
	if err != nil && !errors.Is(err, history.ErrNewerFormat) {
		c.Warn.Printf("history is not being saved: %v", err)
		return nil
	}
	return err
}
