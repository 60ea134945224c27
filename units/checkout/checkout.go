// Package checkout says which project a caller means, finds or creates its runtime, and
// loads and reloads its configuration. It starts and stops no service.
package checkout

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kranz/dbusclient"
	"kranz/translate/load"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// Finder finds checkouts for one process, and holds its connection to systemd. It is safe for concurrent use.
type Finder struct {
	record.Author
	Version string
	Systemd engine.Systemd
}

// Checkout is a project's directory, as one caller uses it. Every call looks afresh for its runtime,
// so a Checkout stays good as runtimes come and go. It never changes, and is safe for concurrent use.
type Checkout struct {
	Finder *Finder
	// Directory is its identity: the real path of its root configuration's directory.
	Directory string
	// Files are what the caller named; a live runtime has its own.
	Files history.Files
	// WantedName is what the caller expects the runtime to be called, if anything.
	WantedName string
	// MayBeEmpty lets the project do without a file, until an edit writes its first.
	MayBeEmpty bool
	// Former are the paths that the checkout has left, if it was found by its directory.
	Former []string

	// Warn takes the warnings of the caller's calls, and Locks says how those wait for a lock.
	Warn  fault.Warn
	Locks proc.Locker

	configs *engine.ConfigCache
	// stateDir is OwnStateDir, asked once.
	stateDir func() (string, error)
	// createdRuntime is set from the creation of a runtime until the first request to it. Copies share it.
	createdRuntime *atomic.Bool
}

// DefaultLockWait is far longer than any process needs a lock for.
const DefaultLockWait = 30 * time.Second

// At returns the checkout in a directory, and reads nothing.
func (finder *Finder) At(directory string, warn fault.Warn) *Checkout {
	return &Checkout{
		Finder: finder, Directory: directory, Warn: warn, Locks: proc.Locker{Limit: DefaultLockWait},
		configs: &engine.ConfigCache{}, stateDir: sync.OnceValues(OwnStateDir), createdRuntime: &atomic.Bool{},
	}
}

// Store returns the lasting state that this client's variables point to.
func (c *Checkout) Store() history.Store {
	dir, err := c.stateDir()
	if err != nil {
		c.Warn.Print(Classify(err).Message)
		dir = "/proc/nowhere" // reads find nothing, and not even root can make it
	}
	return live.Store(dir, c.Locks, c.Warn.Print)
}

// OwnStateDir returns the directory of the lasting state, if no other user can
// have had a hand in it: the state says which files to load, and so what to run.
func OwnStateDir() (string, error) {
	dir, err := history.DefaultDir()
	if err != nil {
		return "", fault.New(fault.RuntimeUnavailable, "there is nowhere to keep state: %v", err).WithHint("Set HOME or XDG_STATE_HOME.")
	}
	if err := checkUTF8(dir); err != nil {
		return "", err
	}
	if err := dbusclient.CheckOwn(dir); err != nil {
		return "", fault.New(fault.RuntimeUnavailable, "the state in %s cannot be trusted: %v", dir, err).
			WithHint("Make that directory yours alone, or set XDG_STATE_HOME to one that is.")
	}
	return dir, nil
}

// MakeStateDir is OwnStateDir for a caller that will write there. Once the
// directory exists, nobody else can get there first.
func MakeStateDir() (string, error) {
	dir, err := OwnStateDir()
	if err != nil {
		return "", err
	}
	_ = os.MkdirAll(dir, 0o700) // services run without it, and the first write says why it cannot be had
	return OwnStateDir()
}

// State returns the project's lasting state, which is the runtime's if it has one.
func (c *Checkout) State(e *engine.Engine) history.Checkout {
	if e != nil {
		return e.Checkout()
	}
	return c.Store().Checkout(c.Directory)
}

// Profile returns what is remembered of the latest runtime; nothing, if that cannot be read.
func (c *Checkout) Profile() history.Profile {
	profile, err := c.State(nil).Profile()
	if err != nil {
		c.Warn.Print(err.Error())
	}
	return profile
}

// Home is live.FindHome, with the caller's way of waiting for locks.
func (c *Checkout) Home() (live.Home, error) {
	home, err := live.FindHome()
	home.Locker = c.Locks
	return home, err
}

// engineOf returns a handle on one of the checkout's runtimes.
func (c *Checkout) engineOf(rt *live.Runtime) *engine.Engine {
	rt.Warn = c.Warn.Print
	e := engine.New(rt, &c.Finder.Systemd, engine.Caller{Author: c.Finder.Author, Warn: c.Warn})
	e.Configs = c.configs
	return e
}

// Listed returns the runtime that has a directory for this checkout, or nil. Only systemd knows whether it still runs.
func (c *Checkout) Listed(ctx context.Context) (*engine.Engine, error) {
	home, err := c.Home()
	if errors.Is(err, dbusclient.ErrNotRunning) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	rt := live.RootedAt(home.Runtimes(), c.Directory)
	switch {
	case rt == nil:
		return nil, c.Finder.checkUnclaimed(ctx, home, c.NameWithoutFiles(ctx))
	case rt.OtherBuild():
		return nil, c.Finder.checkEnded(ctx, home.Manager, rt)
	}
	return c.engineOf(rt), nil
}

// Find returns the checkout's live runtime, or nil, with systemd's listing of its units.
func (c *Checkout) Find(ctx context.Context) (*engine.Engine, engine.Units, error) {
	e, err := c.Listed(ctx)
	if e == nil {
		return nil, nil, err
	}
	units, err := e.Units(ctx)
	if err != nil {
		return nil, nil, UnlessGone(err)
	}
	return e, units, c.agrees(e.Runtime)
}

// OptionalRuntime is Find for a call that can do with the files alone, even where systemd cannot be asked.
func (c *Checkout) OptionalRuntime(ctx context.Context) (*engine.Engine, error) {
	e, _, err := c.Find(ctx)
	_, otherBuild := errors.AsType[*OtherBuild](err)
	if err != nil && ctx.Err() == nil && !otherBuild {
		return nil, nil
	}
	return e, err
}

// FindAndObserve returns the checkout's live runtime, or nil, with a snapshot of it.
func (c *Checkout) FindAndObserve(ctx context.Context) (*engine.Engine, *engine.Snapshot, error) {
	e, err := c.Listed(ctx)
	if e == nil {
		return nil, nil, err
	}
	snap, err := e.Observe(ctx)
	if err != nil {
		return nil, nil, UnlessGone(err)
	}
	if err := c.agrees(e.Runtime); err != nil {
		return nil, nil, err
	}
	return e, snap, nil
}

// UnlessGone drops the error of a directory that has outlived its units. The next create sweeps it away.
func UnlessGone(err error) error {
	if errors.Is(err, live.ErrGone) {
		return nil
	}
	return err
}

// agrees fails if the caller's options contradict the live runtime.
func (c *Checkout) agrees(rt *live.Runtime) error {
	return c.AgreesWith(rt.Name, rt.Files, func() []string { return rootPaths(rt) })
}

// AgreesWith is agrees, given a runtime's name, its files and the file that discovery found for it.
func (c *Checkout) AgreesWith(name string, files history.Files, discovered func() []string) error {
	if c.WantedName != "" && c.WantedName != name {
		return fault.New(fault.RuntimeConflict, "this checkout already runs as %s, not %s", name, c.WantedName).
			WithHint("Leave out -p to join it, or run `kranz down` first.")
	}
	same := func(named, running []string) bool {
		return len(named) == 0 || slices.EqualFunc(named, running, func(a, b string) bool {
			return load.RealPath(a) == load.RealPath(b)
		})
	}
	sameConfigs := same(c.Files.Configs, files.Configs) || len(files.Configs) == 0 && same(c.Files.Configs, discovered())
	if !sameConfigs || !same(c.Files.Overrides, files.Overrides) {
		return fault.New(fault.RuntimeConflict, "runtime %s of this checkout was started from other files", name).
			WithHint("Leave out -f and --override to join it, or run `kranz down` first.")
	}
	return nil
}

// rootPaths returns the file that discovery found for a runtime.
func rootPaths(rt *live.Runtime) []string {
	cfg, err := rt.Config()
	if err != nil {
		return nil
	}
	return []string{cfg.Project.Sources[0].Path}
}
