package units

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// Project is one checkout, as one caller uses it. Every call looks afresh for its runtime, so a
// Project stays good as runtimes come and go. It never changes, and is safe for concurrent use.
type Project struct {
	client    *Client
	directory string
	// files are what the caller named; a live runtime has its own.
	files history.Files
	// wantedName is what the caller expects the runtime to be called, if anything.
	wantedName string
	// mayBeEmpty lets the project do without a file, until an edit writes its first.
	mayBeEmpty bool

	// Warn takes the warnings of this Project's calls.
	Warn  fault.Warn
	locks proc.Locker

	// configs and createdRuntime are shared with the Project's copies.
	configs *engine.ConfigCache
	// createdRuntime is set from the creation of a runtime until the first request to it.
	createdRuntime *atomic.Bool
}

// defaultLockWait is far longer than any process needs a lock for.
const defaultLockWait = 30 * time.Second

func (c *Client) newProject(directory string, files history.Files, warn fault.Warn) *Project {
	return &Project{
		client: c, directory: directory, files: files, Warn: warn, locks: proc.Locker{Limit: defaultLockWait},
		configs: &engine.ConfigCache{}, createdRuntime: &atomic.Bool{},
	}
}

// Directory returns the checkout's identity: the real path of its root configuration's directory.
func (p *Project) Directory() string { return p.directory }

// WithWarn returns a copy whose warnings go elsewhere. Calls that overlap each take one, so that each gets its own.
func (p Project) WithWarn(warn fault.Warn) *Project {
	p.Warn = warn
	return &p
}

// WithLockWait returns a copy that waits so long, unless that is 0, for a
// lock that another process holds, and calls waiting after a second.
func (p Project) WithLockWait(limit time.Duration, waiting func(message string)) *Project {
	return p.withLocker(proc.Locker{
		Limit:   cmp.Or(limit, defaultLockWait),
		Waiting: func(held *proc.HeldError) { waiting("waiting: " + held.Error()) },
	})
}

func (p Project) withLocker(l proc.Locker) *Project {
	p.locks = l
	return &p
}

func (p *Project) warnf(format string, args ...any) { p.Warn.Printf(format, args...) }

func (p *Project) warn(message string) { p.Warn.Print(message) }

// store returns the lasting state that this client's variables point to.
func (p *Project) store() history.Store {
	dir, err := ownStateDir()
	if err != nil {
		p.warn(Explain(err).Message)
		dir = "/proc/nowhere" // reads find nothing, and not even root can make it
	}
	return live.Store(dir, p.locks, p.warn)
}

// ownStateDir returns the directory of the lasting state, if no other user can
// have had a hand in it: the state says which files to load, and so what to run.
func ownStateDir() (string, error) {
	dir, err := history.DefaultDir()
	if err != nil {
		return "", fault.New(fault.RuntimeUnavailable, "there is nowhere to keep state: %v", err).WithHint("Set HOME or XDG_STATE_HOME.")
	}
	if err := dbusclient.CheckOwn(dir); err != nil {
		return "", fault.New(fault.RuntimeUnavailable, "the state in %s cannot be trusted: %v", dir, err).
			WithHint("Make that directory yours alone, or set XDG_STATE_HOME to one that is.")
	}
	return dir, nil
}

// makeStateDir is ownStateDir for a caller that will write there. Once the
// directory exists, nobody else can get there first.
func makeStateDir() (string, error) {
	dir, err := ownStateDir()
	if err != nil {
		return "", err
	}
	_ = os.MkdirAll(dir, 0o700) // services run without it, and the first write says why it cannot be had
	return ownStateDir()
}

// checkout returns the project's lasting state, which is the runtime's if it has one.
func (p *Project) checkout(e *engine.Engine) history.Checkout {
	if e != nil {
		return e.Checkout()
	}
	return p.store().Checkout(p.directory)
}

// profile returns what is remembered of the latest runtime; nothing, if that cannot be read.
func (p *Project) profile() history.Profile {
	profile, err := p.checkout(nil).Profile()
	if err != nil {
		p.warn(err.Error())
	}
	return profile
}

// home is live.FindHome, with the caller's way of waiting for locks.
func (p *Project) home() (live.Home, error) {
	home, err := live.FindHome()
	home.Locker = p.locks
	return home, err
}

// engineOf returns a handle on one of the checkout's runtimes.
func (p *Project) engineOf(rt *live.Runtime) *engine.Engine {
	rt.Warn = p.warn
	e := engine.New(rt, &p.client.systemd, engine.Caller{Surface: p.client.Surface, Label: p.client.Label, Warn: p.Warn})
	e.Configs = p.configs
	return e
}

// listed returns the runtime that has a directory for this checkout, or nil. Only systemd knows whether it still runs.
func (p *Project) listed(ctx context.Context) (*engine.Engine, error) {
	home, err := p.home()
	if errors.Is(err, dbusclient.ErrNotRunning) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	rt := live.RootedAt(home.Runtimes(), p.directory)
	switch {
	case rt == nil:
		return nil, p.client.checkUnclaimed(ctx, home, p.profile().Name)
	case rt.OtherBuild():
		return nil, p.client.checkEnded(ctx, home.Manager, rt)
	}
	return p.engineOf(rt), nil
}

// find returns the checkout's live runtime, or nil, with systemd's listing of its units.
func (p *Project) find(ctx context.Context) (*engine.Engine, engine.Units, error) {
	e, err := p.listed(ctx)
	if e == nil {
		return nil, nil, err
	}
	units, err := e.Units(ctx)
	if err != nil {
		return nil, nil, unlessGone(err)
	}
	return e, units, p.agrees(e.Runtime)
}

// unlessGone drops the error of a directory that has outlived its units. The next create sweeps it away.
func unlessGone(err error) error {
	if errors.Is(err, live.ErrGone) {
		return nil
	}
	return err
}

// checkUnclaimed fails if systemd runs a runtime of this name whose directory cannot be read.
func (c *Client) checkUnclaimed(ctx context.Context, home live.Home, name string) error {
	readable := func() bool {
		_, err := home.Open(name)
		return err == nil
	}
	if name == "" || readable() {
		return nil
	}
	slice := translate.Slice(name)
	units, err := c.systemd.List(ctx, home.Manager, translate.Literal(slice))
	if err != nil || !units.Busy(slice) || units.Ending(slice) || readable() {
		return err
	}
	return fault.New(fault.RuntimeUnavailable, "systemd runs a runtime called %s, but its files under %s are missing or damaged", name, home.Dir).
		WithHint(engine.ForceHint)
}

// agrees fails if the caller's options contradict the live runtime.
func (p *Project) agrees(rt *live.Runtime) error {
	return p.agreesWith(rt.Name, rt.Files, func() []string { return rootPaths(rt) })
}

// agreesWith is agrees, given a runtime's name, its files and the file that discovery found for it.
func (p *Project) agreesWith(name string, files history.Files, discovered func() []string) error {
	if p.wantedName != "" && p.wantedName != name {
		return fault.New(fault.RuntimeConflict, "this checkout already runs as %s, not %s", name, p.wantedName).
			WithHint("Leave out -p to join it, or run `kranz down` first.")
	}
	same := func(named, running []string) bool {
		return len(named) == 0 || slices.EqualFunc(named, running, func(a, b string) bool {
			return realAsFarAsItExists(a) == realAsFarAsItExists(b)
		})
	}
	sameConfigs := same(p.files.Configs, files.Configs) || len(files.Configs) == 0 && same(p.files.Configs, discovered())
	if !sameConfigs || !same(p.files.Overrides, files.Overrides) {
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
