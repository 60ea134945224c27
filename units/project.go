package units

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/live"
	"kranz/units/state"
)

// Project is one checkout. Every call looks afresh for its runtime, so a
// Project stays good as runtimes come and go. It is safe for concurrent use.
type Project struct {
	client    *Client
	directory string
	// files are what the caller named; a live runtime has its own.
	files state.Files
	// wantedName is what the caller expects the runtime to be called, if anything.
	wantedName string
	// mayBeEmpty lets an edit write the project's first file.
	mayBeEmpty bool
	// host is set in the processes that a runtime's units run, which act on that runtime alone.
	host *live.Runtime

	mu       sync.Mutex
	warnings []string
	// cached is the runtime's configuration as of cachedStamp.
	cached      *live.Config
	cachedStamp string
}

func (c *Client) newProject(directory string, files state.Files) *Project {
	return &Project{client: c, directory: directory, files: files}
}

// Inside returns the project of a runtime, for the processes that its units run.
func Inside(rt *live.Runtime) *Project {
	p := New(Options{Surface: state.Unattended, Version: rt.Version}).newProject(rt.Directory, rt.Files)
	p.host = rt
	return p
}

// Client returns the client that opened the project.
func (p *Project) Client() *Client { return p.client }

// Directory returns the checkout's identity: the real path of its root configuration's directory.
func (p *Project) Directory() string { return p.directory }

// Warnings returns what has come up since they were last asked for.
func (p *Project) Warnings() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	warnings := p.warnings
	p.warnings = nil
	return warnings
}

func (p *Project) warn(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.warnings, message) {
		p.warnings = append(p.warnings, message)
	}
}

func (p *Project) warnf(format string, args ...any) { p.warn(fmt.Sprintf(format, args...)) }

// store returns the lasting state that this client's variables point to.
func (p *Project) store() state.Store {
	dir, err := ownStateDir()
	if err != nil {
		p.warn(Explain(err).Message)
		dir = "/proc/nowhere" // reads find nothing, and not even root can make it
	}
	return state.Store{Dir: dir, Warn: p.warn}
}

// ownStateDir returns the directory of the lasting state, if no other user can
// have had a hand in it: the state says which files to load, and so what to run.
func ownStateDir() (string, error) {
	dir, err := state.DefaultDir()
	if err != nil {
		return "", Errorf("runtime_unavailable", "there is nowhere to keep state: %v", err).WithHint("Set HOME or XDG_STATE_HOME.")
	}
	if err := dbusclient.CheckOwn(dir); err != nil {
		return "", Errorf("runtime_unavailable", "the state in %s cannot be trusted: %v", dir, err).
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
func (p *Project) checkout(rt *live.Runtime) state.Checkout {
	if rt != nil {
		return rt.Checkout()
	}
	return p.store().Checkout(p.directory)
}

// profile returns what is remembered of the latest runtime; nothing, if that cannot be read.
func (p *Project) profile() state.Profile {
	profile, err := p.checkout(nil).Profile()
	if err != nil {
		p.warn(err.Error())
	}
	return profile
}

// find returns the checkout's live runtime, or nil, with systemd's listing of its units.
func (p *Project) find(ctx context.Context) (*live.Runtime, unitStates, error) {
	rt, err := p.listedRuntime(ctx)
	if rt == nil {
		return nil, nil, err
	}
	states, err := p.client.list(ctx, rt.Manager, translate.Patterns(rt.Name)...)
	if err != nil || !states.busy(translate.Slice(rt.Name)) {
		return nil, nil, err // a directory that has outlived its units is swept by the next create
	}
	if rt.Format != live.Format {
		return nil, nil, Errorf("runtime_unavailable", "runtime %s was created by kranz %s, which this kranz cannot join", rt.Name, rt.Version).WithHint(forceHint)
	}
	return rt, states, p.agrees(rt)
}

// listedRuntime returns the runtime that has a directory for this checkout.
func (p *Project) listedRuntime(ctx context.Context) (*live.Runtime, error) {
	if p.host != nil {
		if p.host.Gone() {
			return nil, nil
		}
		return p.host, nil
	}
	m, err := dbusclient.Locate()
	if errors.Is(err, dbusclient.ErrNotRunning) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if rt := rootedAt(live.HomeOf(m).Runtimes(), p.directory); rt != nil {
		rt.Warn = p.warn
		return rt, nil
	}
	if name := p.profile().Name; name != "" {
		return nil, p.client.checkUnclaimed(ctx, m, name)
	}
	return nil, nil
}

// checkUnclaimed fails if systemd runs a runtime of this name whose directory cannot be read.
func (c *Client) checkUnclaimed(ctx context.Context, m dbusclient.Manager, name string) error {
	slice := translate.Slice(name)
	readable := func() bool {
		_, err := live.Open(live.HomeOf(m).RuntimeDir(name))
		return err == nil
	}
	if readable() {
		return nil
	}
	states, err := c.list(ctx, m, translate.Literal(slice))
	if err != nil || !states.busy(slice) || states.ending(slice) || readable() {
		return err
	}
	return Errorf("runtime_unavailable", "systemd runs a runtime called %s, but its files under %s are missing or damaged", name, live.HomeOf(m).Dir).WithHint(forceHint)
}

// agrees fails if the caller's options contradict the live runtime.
func (p *Project) agrees(rt *live.Runtime) error {
	if p.wantedName != "" && p.wantedName != rt.Name {
		return Errorf("runtime_conflict", "this checkout already runs as %s, not %s", rt.Name, p.wantedName).
			WithHint("Leave out -p to join it, or run `kranz down` first.")
	}
	same := func(named, running []string) bool {
		return len(named) == 0 || slices.EqualFunc(named, running, func(a, b string) bool {
			return realAsFarAsItExists(a) == realAsFarAsItExists(b)
		})
	}
	if !same(p.files.Overrides, rt.Files.Overrides) || !same(p.files.Configs, rt.Files.Configs) && !same(p.files.Configs, rootPaths(rt)) {
		return Errorf("runtime_conflict", "runtime %s of this checkout was started from other files", rt.Name).
			WithHint("Leave out -f and --override to join it, or run `kranz down` first.")
	}
	return nil
}

// rootPaths returns the file that discovery found for a runtime.
func rootPaths(rt *live.Runtime) []string {
	cfg, err := rt.Config()
	if err != nil || len(rt.Files.Configs) > 0 {
		return nil
	}
	return []string{cfg.Project.Sources[0].Path}
}

// Session describes a live runtime.
type Session struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Project   string `json:"project"`
	Directory string `json:"directory"`
	// PID is the monitor's.
	PID       int       `json:"pid"`
	Mode      string    `json:"mode"`
	StartedAt time.Time `json:"started_at"`
	Version   string    `json:"kranz_version"`

	Generation      int       `json:"-"`
	LoadedAt        time.Time `json:"-"`
	LastReloadError string    `json:"-"`
	CreatedBy       Surface   `json:"-"`
	// Owned says that this very Client created it.
	Owned bool `json:"-"`
}

// Session returns the checkout's live runtime, or nil if it has none.
func (p *Project) Session(ctx context.Context) (*Session, error) {
	rt, _, err := p.find(ctx)
	if rt == nil || err != nil {
		return nil, err
	}
	cfg, err := p.liveConfig(rt)
	if err != nil {
		return nil, err
	}
	return p.client.session(rt, cfg), nil
}

func (c *Client) session(rt *live.Runtime, cfg *live.Config) *Session {
	return &Session{
		ID: rt.ID, Name: rt.Name, Project: cfg.Project.Title, Directory: rt.Directory,
		PID: rt.MonitorPID(), Mode: "background", StartedAt: rt.StartedAt, Version: rt.Version,
		Generation: cfg.Generation, LoadedAt: cfg.LoadedAt, LastReloadError: cfg.LastError,
		CreatedBy: rt.CreatedBy, Owned: rt.Creator == c.id,
	}
}

// NotRunning returns the error for a call that needs a live runtime and finds none.
func (p *Project) NotRunning(ctx context.Context) error {
	all, _ := p.client.Candidates(ctx) // they are only a help
	return Errorf("runtime_not_found", "the project in %s is not running", p.directory).
		WithHint("`kranz up -d` starts it.").With(Details{Candidates: all})
}

// running is find for a call that needs a live runtime.
func (p *Project) running(ctx context.Context) (*live.Runtime, error) {
	rt, _, err := p.find(ctx)
	if err == nil && rt == nil {
		err = p.NotRunning(ctx)
	}
	return rt, err
}

// Systemd returns the connection to the manager of the runtime that Inside was given.
func (p *Project) Systemd(ctx context.Context) (*dbusclient.Conn, error) {
	return p.client.systemd(ctx, p.host.Manager)
}
