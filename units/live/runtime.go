package live

import (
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
	"kranz/units/state"
)

// Format is the version of the files in a runtime's directory. The units of a
// runtime keep the binary that created it, so a client must match.
const Format = 1

// What can be wrong with a runtime's directory.
var (
	ErrGone    = errors.New("the runtime has ended")
	ErrDamaged = errors.New("damaged")
)

//go:embed hook.sh
var hook []byte

// Info is what is fixed when a runtime is created. Clients differ in their
// variables, so each follows this and not its own idea of where things are.
type Info struct {
	Format    int       `json:"format"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Directory string    `json:"directory"`
	StartedAt time.Time `json:"started_at"`
	Version   string    `json:"version"`
	// CreatedBy is the surface, and Creator the id, of the client that created it.
	CreatedBy state.Surface `json:"created_by"`
	Creator   string        `json:"creator"`

	Files     state.Files         `json:"files"`
	StateDir  string              `json:"state_dir"`
	Manager   dbusclient.Manager  `json:"manager"`
	Journal   journalread.Journal `json:"journal"`
	JournalID string              `json:"journal_id"`
}

// Runtime is the directory of one runtime.
type Runtime struct {
	Info
	Dir string
	// Warn is told when the lasting state is damaged or cannot be written,
	// which never keeps a service from running. It may be nil.
	Warn func(message string)
	// Patience, if set, has Update wait for room on a full file system until it
	// is closed. It is for processes that have nobody to report a failure to.
	Patience <-chan struct{}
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
	info.Format = Format
	rt := &Runtime{Info: info, Dir: h.Path("new")}
	if err := os.RemoveAll(rt.Dir); err != nil {
		return nil, err
	}
	for _, dir := range []string{"targets", "streams", "environ", "operations", "clients", "spent", "done"} {
		if err := os.MkdirAll(rt.Path(dir), 0o700); err != nil {
			return nil, err
		}
	}
	err := errors.Join(
		syscall.Mkfifo(rt.Path("inbox"), 0o600),
		os.WriteFile(rt.Path(translate.Hook), hook, 0o600),
		h.installBinary(rt),
		rt.SaveEnviron(env),
		writeJSON(rt.Path("config.json"), cfg),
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
	if err := readJSON(rt.Path("runtime.json"), &rt.Info); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil, ErrGone
		}
		return nil, err
	}
	return rt, nil
}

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
func (rt *Runtime) Home() Home { return Home{filepath.Dir(filepath.Dir(rt.Dir))} }

// Site returns the runtime as its units know it.
func (rt *Runtime) Site() translate.Runtime { return translate.Runtime{Name: rt.Name, Dir: rt.Dir} }

// Checkout returns the runtime's lasting state.
func (rt *Runtime) Checkout() state.Checkout {
	return state.Store{Dir: rt.StateDir, Warn: rt.Warn}.Checkout(rt.Directory)
}

// Bell rings whenever anything about the runtime changes.
func (rt *Runtime) Bell() Bell { return Bell(rt.Path("bell")) }

// Lock is held from the moment a start is written into records until systemd
// has its units, and to change the configuration. It is taken before any record's lock.
func (rt *Runtime) Lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = lock(ctx, rt.Path("lock"))
	if rt.Gone() {
		if err == nil {
			unlock()
		}
		return nil, ErrGone
	}
	return unlock, err
}

// TryLock is Lock for a caller that has no need to wait.
func (rt *Runtime) TryLock() (unlock func(), ok bool) {
	file, err := tryLock(rt.Path("lock"))
	if err != nil {
		release(file)
		return nil, false
	}
	return func() { release(file) }, true
}

// Close marks the runtime as on its way down, after which nothing starts in it.
func (rt *Runtime) Close() error { return os.WriteFile(rt.Path("closing"), nil, 0o600) }

// Reopen takes back Close, after a down that failed.
func (rt *Runtime) Reopen() error { return os.Remove(rt.Path("closing")) }

// Closing reports whether the runtime is on its way down.
func (rt *Runtime) Closing() bool { return exists(rt.Path("closing")) }

// Spend uses up a confirmation token, and reports whether it was still good.
func (rt *Runtime) Spend(token string) bool {
	return os.Symlink("spent", rt.Path("spent", translate.Digest(token))) == nil
}

// MarkDone remembers, for the runtime's life, that a prerequisite succeeded.
func (rt *Runtime) MarkDone(fingerprint string) error {
	return os.WriteFile(rt.Path("done", fingerprint), nil, 0o600)
}

// Done reports whether MarkDone was called.
func (rt *Runtime) Done(fingerprint string) bool { return exists(rt.Path("done", fingerprint)) }

// keep reports a failed write to the lasting state.
func (rt *Runtime) keep(err error) {
	if err != nil && rt.Warn != nil {
		rt.Warn(fmt.Sprintf("history is not being saved: %v", err))
	}
}

// Owns reports whether a cgroup is one of the runtime's.
func (rt *Runtime) Owns(cgroup string) bool {
	return strings.Contains(cgroup+"/", "/"+translate.RootSlice+"/"+translate.Slice(rt.Name)+"/")
}
