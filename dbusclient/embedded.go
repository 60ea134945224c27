package dbusclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// embeddedDir is the directory that an embedded manager is rooted at:
//
//	lease      locked shared by clients, and exclusively while the manager ends
//	start      locked by the one client that starts or ends the manager
//	cgroup     a link that names the manager's cgroup, made before the cgroup is
//	log        the errors of the last boot, of systemd and of journald
//	boot/      what a boot needs: script, units and directories to mount
//	run/       the manager's XDG_RUNTIME_DIR
//	run/ready  a link to the journal, made once the boot is complete
//
// The two locks are never removed, since a client may be waiting for one.
type embeddedDir string

const (
	// insideMarker is a link to the embeddedDir in the /run/systemd of its units.
	insideMarker = "kranz-manager"
	// maxDirLength keeps the longest socket path, a varlink one that newer
	// releases add, within the kernel's 107 bytes.
	maxDirLength = 107 - len("/run/journal/io.systemd.journal")
	lockRetry    = 5 * time.Millisecond
)

// EmbeddedJournal is where a manager started by Ensure(ctx, stateDir) keeps
// its journal, which outlasts it.
func EmbeddedJournal(stateDir string) string { return filepath.Join(stateDir, "journal") }

// Ensure is Locate, but starts the embedded manager if it is needed. That
// manager stays until release is called or this process ends, and after that
// for as long as RuntimeDir/kranz/runtimes has an entry or a unit has a
// process. One that already runs keeps the journal it has, whatever stateDir is.
func Ensure(ctx context.Context, stateDir string) (m Manager, release func(), err error) {
	return thisHost().ensure(ctx, stateDir)
}

// EnsureAt is Ensure for the embedded manager rooted at dir.
func EnsureAt(ctx context.Context, dir, stateDir string) (m Manager, release func(), err error) {
	return hostAt(dir).ensure(ctx, stateDir)
}

func (h host) ensure(ctx context.Context, stateDir string) (Manager, func(), error) {
	nothing := func() {}
	m, err := h.locate()
	if !m.Embedded || err != nil && !errors.Is(err, ErrNotRunning) {
		return m, nothing, err
	}
	dir := m.dir()
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return m, nothing, unusableDir(err)
	}
	// Another user may have made it since locate looked.
	if err := h.checkEmbeddedDir(dir); err != nil {
		return m, nothing, err
	}
	release, err := dir.lock(ctx, "lease", (*flock.Flock).TryRLockContext)
	if err != nil {
		return m, nothing, err
	}
	if m.JournalDir, err = h.startOnce(ctx, dir, stateDir); err == nil {
		// It may have been deleted under a running manager.
		err = makeJournalDir(m.JournalDir)
	}
	if err != nil {
		release()
		return m, nothing, h.inContext(err, m.Embedded)
	}
	return m, release, nil
}

// startOnce returns the journal of the running manager, starting one if need be.
func (h host) startOnce(ctx context.Context, dir embeddedDir, stateDir string) (string, error) {
	if journal, ok := dir.running(); ok {
		return journal, nil
	}
	unlock, err := dir.lock(ctx, "start", (*flock.Flock).TryLockContext)
	if err != nil {
		return "", err
	}
	defer unlock()
	if journal, ok := dir.running(); ok {
		return journal, nil
	}
	if stateDir, err = filepath.Abs(stateDir); err != nil {
		return "", err
	}
	if err := h.end(ctx, dir); err != nil {
		return "", err
	}
	if err := h.boot(ctx, dir, stateDir); err != nil {
		return "", errors.Join(err, h.end(context.WithoutCancel(ctx), dir))
	}
	return EmbeddedJournal(stateDir), nil
}

func makeJournalDir(dir string) error {
	return failure("make", "the journal's directory", os.MkdirAll(dir, 0o700))
}

// Shutdown kills an embedded manager and all its units, leased or not, and
// returns once they are gone. It leaves the user's own manager alone.
func (m Manager) Shutdown(ctx context.Context) error {
	if !m.Embedded || !exists(string(m.dir())) {
		return nil
	}
	h := thisHost()
	if err := h.checkEmbeddedDir(m.dir()); err != nil {
		return err
	}
	unlock, err := m.dir().lock(ctx, "start", (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()
	return h.end(ctx, m.dir())
}

func (m Manager) dir() embeddedDir { return embeddedDir(filepath.Dir(m.RuntimeDir)) }

func (d embeddedDir) path(elem ...string) string {
	return filepath.Join(string(d), filepath.Join(elem...))
}

func (d embeddedDir) manager() Manager {
	return Manager{
		Embedded:      true,
		RuntimeDir:    d.path("run"),
		JournalSocket: d.path("run/journal/socket"),
		CgroupRoot:    d.path("boot/view/cgroup"),
	}
}

// cgroup returns the cgroup of the latest boot, or "" if there was none.
func (d embeddedDir) cgroup() string {
	cgroup, _ := os.Readlink(d.path("cgroup"))
	return cgroup
}

// running reports whether a fully booted manager lives, and its journal. It
// asks the cgroup, since the socket is briefly gone during daemon-reexec and
// a PID can be reused.
func (d embeddedDir) running() (journal string, ok bool) {
	journal, err := os.Readlink(d.path("run/ready"))
	if err != nil || !populated(filepath.Join(d.manager().CgroupRoot, unitsCgroup(d.cgroup()), "init.scope")) {
		return "", false
	}
	return journal, true
}

func (d embeddedDir) lock(ctx context.Context, name string, acquire func(*flock.Flock, context.Context, time.Duration) (bool, error)) (unlock func(), err error) {
	lock := flock.New(d.path(name))
	if _, err := acquire(lock, ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

// checkEmbeddedDir accepts a directory that is missing or is ours alone.
func (h host) checkEmbeddedDir(dir embeddedDir) error {
	switch {
	case !filepath.IsAbs(string(dir)):
		return unusableDir(fmt.Errorf("%s is not an absolute path", dir))
	case strings.ContainsAny(string(dir), ":\n"):
		return unusableDir(fmt.Errorf("%q cannot be part of a search path", dir))
	case len(dir) > maxDirLength:
		return unusableDir(fmt.Errorf("%s is longer than %d bytes, too long to hold sockets", dir, maxDirLength))
	}
	err := h.checkPrivate(string(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return unusableDir(err)
	}
	// A boot deletes and overwrites, so it must not get a directory that has
	// another use. The lease is the first thing made in one of ours.
	if !exists(dir.path("lease")) {
		if entries, _ := os.ReadDir(string(dir)); len(entries) > 0 && !exists(dir.path("lease")) {
			return unusableDir(fmt.Errorf("%s holds other files", dir))
		}
	}
	return nil
}

func unusableDir(err error) error {
	return &UnavailableError{
		Reason: "the embedded manager cannot use its directory: " + err.Error(),
		Fix:    "Give it an empty one of your own: `export " + DirVariable + "=$HOME/.kranz-manager`.",
	}
}
