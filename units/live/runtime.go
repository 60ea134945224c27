package live

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the hook
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/journalread"
	"kranz/translate"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/linux/proc"
	"kranz/units/record"
)

// What can be wrong with a runtime's directory.
var (
	ErrGone    = errors.New("the runtime has ended")
	ErrDamaged = errors.New("damaged")
)

//go:embed hook.sh
var hook []byte

// Header is all that one build of kranz may read of a runtime that another has
// created. Its fields never change; every other file's layout is private to a build.
type Header struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Directory string    `json:"directory"`
	StateDir  string    `json:"state_dir"`
	StartedAt time.Time `json:"started_at"`
	Version   string    `json:"version"`
	// Build identifies the binary that created the runtime, and that its units run.
	Build string `json:"build"`
}

// Info is what is fixed when a runtime is created, unless its checkout moves.
// Clients differ in their variables, so each follows this and not its own idea of where things are.
type Info struct {
	Header
	CreatedBy record.Author `json:"author"`

	// Identity and Worktree are of the checkout's directory.
	Identity place.Identity `json:"identity"`
	Worktree place.Worktree `json:"worktree,omitzero"`

	// Bare says that the checkout had no configuration.
	Bare bool `json:"bare,omitempty"`

	Files     history.Files       `json:"files"`
	Manager   dbusclient.Manager  `json:"manager"`
	Journal   journalread.Journal `json:"journal"`
	JournalID string              `json:"journal_id"`
	// EarlierChanges is how many changes the checkout's history had counted before this runtime.
	EarlierChanges int `json:"earlier_changes"`
}

// Runtime is the directory of one runtime. Of another build's, only the Header is known.
type Runtime struct {
	Info
	Dir    string
	Locker proc.Locker
	// Warn is told when the lasting state is damaged or cannot be written,
	// which never keeps a service from running. It may be nil.
	Warn func(message string)
	// WaitsForRoom has Fire wait on a full file system. It is for launchers, which can neither report a failure nor try again.
	WaitsForRoom bool
}

// NewID returns 32 random hex digits.
func NewID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// Create makes a runtime's directory, which appears whole or not at all. The
// home's lock must be held.
func (h Home) Create(info Info, cfg *Config, env Environ) (*Runtime, error) {
	info.Build = ownBuild()
	rt := &Runtime{Info: info, Dir: h.Path("new"), Locker: h.Locker}
	if err := os.RemoveAll(rt.Dir); err != nil {
		return nil, err
	}
	for _, dir := range []string{"targets", "evidence", "streams", "environ", "outputs", "started-by-exec", "operations", "clients", "debug", "spent", "done", "unsaved"} {
		if err := os.MkdirAll(rt.Path(dir), 0o700); err != nil {
			return nil, err
		}
	}
	err := errors.Join(
		syscall.Mkfifo(rt.Path("inbox"), 0o600),
		os.WriteFile(rt.Path(translate.Hook), hook, 0o600),
		os.WriteFile(rt.Path(monitorStatusFile), new(MonitorStatus{}.page())[:], 0o600),
		h.installBinary(rt),
		rt.SaveEnviron(env),
		rt.addProjectSecrets(cfg.Project),
		writeJSON(rt.Path("config.json"), cfg.stored()),
		writeJSON(rt.Path("runtime.json"), info),
	)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(rt.Dir))
	}
	rt.Dir = h.RuntimeDir(info.Name)
	return rt, os.Rename(h.Path("new"), rt.Dir)
}

// Open reads the runtime in dir.
func Open(dir string) (*Runtime, error) {
	rt := &Runtime{Dir: dir}
	// Another build's file may have any shape beyond the header, so an error there does not count.
	err := readJSON(rt.Path("runtime.json"), &rt.Info)
	if errors.Is(err, ErrDamaged) {
		rt.Info = Info{}
		if readJSON(rt.Path("runtime.json"), &rt.Header) == nil && rt.OtherBuild() {
			err = nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrGone
	}
	if err != nil {
		return nil, err
	}
	return rt, nil
}

// OtherBuild reports whether another binary than this one has created the runtime.
func (rt *Runtime) OtherBuild() bool { return rt.Build != ownBuild() }

// Gone reports whether the runtime has been removed, or replaced by another of its name.
func (rt *Runtime) Gone() bool {
	now, err := Open(rt.Dir)
	return errors.Is(err, ErrGone) || err == nil && now.ID != rt.ID
}

// Path returns a path in the runtime's directory.
func (rt *Runtime) Path(elem ...string) string {
	return filepath.Join(append([]string{rt.Dir}, elem...)...)
}

// Home returns the home that the runtime is in.
func (rt *Runtime) Home() Home {
	return Home{Dir: filepath.Dir(filepath.Dir(rt.Dir)), Manager: rt.Manager, Locker: rt.Locker}
}

// Site returns the runtime as its units know it.
func (rt *Runtime) Site() translate.Runtime { return translate.Runtime{Name: rt.Name, Dir: rt.Dir} }

// Checkout returns the runtime's lasting state.
func (rt *Runtime) Checkout() history.Checkout {
	return Store(rt.StateDir, rt.Locker, rt.Warn).Checkout(rt.directoryNow())
}

// Store returns the lasting state in dir. Its locks are held for an instant, and
// services run without it, so nobody waits long for one or takes one over.
func Store(dir string, locker proc.Locker, warn func(string)) history.Store {
	const longest = 3 * time.Second
	limit := min(cmp.Or(locker.Limit, longest), longest)
	return history.Store{Dir: dir, Warn: warn, Locker: proc.Locker{Limit: limit, Waiting: locker.Waiting}}
}

// Wakeup wakes those who wait for anything about the runtime to change.
func (rt *Runtime) Wakeup() Wakeup { return Wakeup(rt.Path("wakeup")) }

// Lock is held from the moment a start is written into records until systemd
// has its units, and to change the configuration. It is taken before any record's lock.
func (rt *Runtime) Lock(ctx context.Context) (unlock func(), err error) {
	lock, err := rt.Locker.Lock(ctx, rt.Path("lock"))
	if rt.Gone() {
		release(lock)
		return nil, ErrGone
	}
	return func() { release(lock) }, err
}

// TryLock is Lock for a caller that has no need to wait.
func (rt *Runtime) TryLock() (unlock func(), ok bool) {
	lock := proc.TryLock(rt.Path("lock"))
	return func() { release(lock) }, lock != nil
}

// WatchLocks is proc.Locker.Watch for the locks that the runtime's own processes may wait for.
func (rt *Runtime) WatchLocks(ctx context.Context, alsoHome bool) (context.Context, context.CancelFunc) {
	paths := []string{rt.Path("lock")}
	if alsoHome {
		paths = append(paths, rt.Home().Path("lock"))
	}
	inUnit := func(pid int) bool { return strings.Contains(proc.Cgroup(pid), "/"+translate.RootSlice+"/") }
	return rt.Locker.Watch(ctx, inUnit, paths...)
}

// MarkClosing marks the runtime as on its way down, after which nothing starts in it.
func (rt *Runtime) MarkClosing() error { return os.WriteFile(rt.Path("closing"), nil, 0o600) }

// Reopen takes back MarkClosing, after a down that failed.
func (rt *Runtime) Reopen() error { return os.Remove(rt.Path("closing")) }

// Closing reports whether the runtime is on its way down.
func (rt *Runtime) Closing() bool { return exists(rt.Path("closing")) }

// Spend uses up a confirmation token, and reports whether it was still good.
func (rt *Runtime) Spend(token string) bool {
	const remembered = 1024
	keepNewest(rt.Path("spent"), remembered)
	return os.Symlink("spent", rt.Path("spent", translate.Digest(token))) == nil
}

// MarkDone remembers, for the runtime's life, that a prerequisite succeeded.
func (rt *Runtime) MarkDone(fingerprint string) error {
	return os.WriteFile(rt.Path("done", fingerprint), nil, 0o600)
}

// Done reports whether MarkDone was called.
func (rt *Runtime) Done(fingerprint string) bool { return exists(rt.Path("done", fingerprint)) }

// WarnUnsaved reports a failed write to the lasting state. It does nothing for nil.
func (rt *Runtime) WarnUnsaved(err error) {
	if err != nil && rt.Warn != nil {
		rt.Warn(fmt.Sprintf("history is not being saved: %v", err))
	}
}

// Owns reports whether a cgroup is one of the runtime's.
func (rt *Runtime) Owns(cgroup string) bool {
	return strings.Contains(cgroup+"/", "/"+translate.RootSlice+"/"+translate.Slice(rt.Name)+"/")
}

// Began reports whether a run from the checkout's history is one of this runtime.
func (info Info) Began(run record.Run) bool { return run.Sequence > info.EarlierChanges }

// Describe writes into a checkout's profile what it must remember of the runtime.
func (info Info) Describe(profile *history.Profile) {
	profile.Directory = info.Directory
	profile.Identity = info.Identity
	profile.Name = info.Name
	profile.RuntimeID = info.ID
	profile.StartedAt = info.StartedAt
	profile.Files = info.Files
	profile.Journal = info.Journal
}
