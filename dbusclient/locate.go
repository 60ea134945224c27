package dbusclient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

const minVersion = 247

var errTooOld = errors.New("kranz needs 247 or later")

// host holds all that the choice of a manager depends on.
type host struct {
	root       string // where /run, /tmp, /usr and /sys are
	uid        int
	managerDir string // $KRANZ_MANAGER_DIR
	getenv     func(name string) string
}

func thisHost() host { return hostAt(os.Getenv(DirVariable)) }

func hostAt(managerDir string) host {
	return host{
		root:       "/",
		uid:        os.Geteuid(),
		managerDir: managerDir,
		getenv:     os.Getenv,
	}
}

// Locate finds the manager to use, and changes nothing. One that it returns
// shares this process's PIDs and ports. With ErrNotRunning the Manager lacks
// only JournalDir. Any other error is an *UnavailableError.
func Locate() (Manager, error) {
	h := thisHost()
	if m := ownManager.Load(); m != nil && h.managerDir == "" && exists(m.privateSocket()) {
		return *m, nil
	}
	m, err := h.locate()
	if err == nil && m.RuntimeDir == h.path("run/user", strconv.Itoa(h.uid)) && !m.Embedded {
		ownManager.Store(&m)
	}
	return m, err
}

// ownManager is the user's own, once Locate has found it in the standard place. Only root could put another there,
// so one look at its socket does for the checks that a command would else repeat ten times.
var ownManager atomic.Pointer[Manager]

// LocateAt is Locate for the embedded manager rooted at dir.
func LocateAt(dir string) (Manager, error) { return hostAt(dir).locate() }

func (h host) locate() (Manager, error) {
	m, err := h.find()
	if err != nil {
		return m, h.inContext(err, m.Embedded)
	}
	return m, h.checkReach(m)
}

func (h host) find() (Manager, error) {
	dir := h.embeddedDir()
	if dir == "" {
		return h.locateOwn()
	}
	m := dir.manager()
	if err := h.checkEmbeddedDir(dir); err != nil {
		return m, err
	}
	if journal, ok := dir.running(); ok {
		m.JournalDir = journal
		return m, nil
	}
	if _, err := h.bootSite(); err != nil {
		return m, err
	}
	return m, ErrNotRunning
}

// embeddedDir is empty where the user's own manager is the one to use.
func (h host) embeddedDir() embeddedDir {
	if h.managerDir != "" {
		return embeddedDir(filepath.Clean(h.managerDir))
	}
	// To the units of an embedded manager the host looks booted.
	if dir, err := os.Readlink(h.path("run/systemd", insideMarker)); err == nil {
		return embeddedDir(dir)
	}
	switch {
	case exists(h.path("run/systemd/system")):
		return ""
	case h.uid == 0:
		return embeddedDir(h.path("run/kranz"))
	default:
		return embeddedDir(h.path("tmp", "kranz-"+strconv.Itoa(h.uid)))
	}
}

func (h host) locateOwn() (Manager, error) {
	if _, err := h.systemdDir(); errors.Is(err, errTooOld) {
		return Manager{}, unusableSystemd(err)
	}
	// The standard place comes first so that all clients agree, whatever
	// their variables say.
	standard := h.path("run/user", strconv.Itoa(h.uid))
	var notPrivate error
	for _, dir := range []string{standard, h.getenv("XDG_RUNTIME_DIR")} {
		if !filepath.IsAbs(dir) {
			continue
		}
		m := Manager{
			RuntimeDir:    filepath.Clean(dir),
			JournalSocket: h.path("run/systemd/journal/socket"),
			CgroupRoot:    cmp.Or(h.cgroupMount(), h.path("sys/fs/cgroup/systemd")),
		}
		err := h.checkPrivate(m.RuntimeDir)
		switch {
		case err == nil && (exists(m.privateSocket()) || exists(m.busSocket())):
			return m, nil
		case err == nil, errors.Is(err, fs.ErrNotExist):
		case dir == standard:
			return Manager{}, &UnavailableError{
				Reason: "the runtime directory is unsafe: " + err.Error(),
				Fix:    fmt.Sprintf("Run `sudo chown %d %s && sudo chmod 700 %[2]s`.", h.uid, dir),
			}
		default:
			notPrivate = err
		}
	}
	name := h.userName()
	login := fmt.Sprintf("Run `sudo loginctl enable-linger %s`, or log in as %[1]s with ssh or `machinectl shell %[1]s@`.", name)
	switch {
	case notPrivate != nil:
		return Manager{}, &UnavailableError{
			Reason: fmt.Sprintf("XDG_RUNTIME_DIR is not %s's own, as happens after su or sudo: %v", name, notPrivate),
			Fix:    login,
		}
	case h.managerRunsUnseen() && !h.onWSL():
		return Manager{}, h.sandboxed("hides " + standard)
	case exists(standard):
		return Manager{}, managerDown(h.uid)
	default:
		return Manager{}, &UnavailableError{
			Reason: name + " has no login session, as happens after su or sudo and under cron",
			Fix:    login,
		}
	}
}

func managerDown(uid int) error {
	return &UnavailableError{
		Reason: "the user's manager is not running",
		Fix:    fmt.Sprintf("Run `sudo systemctl start user@%d.service`; `systemctl status user@%[1]d.service` says why it ended.", uid),
	}
}

// systemdDir finds the directory of systemd and journald. Running systemd to
// ask its version would take milliseconds, and every release that is too old
// keeps a library named for its version there.
func (h host) systemdDir() (string, error) {
	for _, dir := range []string{h.path("usr/lib/systemd"), h.path("lib/systemd")} {
		if !exists(filepath.Join(dir, "systemd")) {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if rest, ok := strings.CutPrefix(entry.Name(), "libsystemd-shared-"); ok {
				if version, err := parseVersion(rest); err == nil && version < minVersion {
					return "", fmt.Errorf("systemd is version %d and %w", version, errTooOld)
				}
			}
		}
		return dir, nil
	}
	return "", errors.New("systemd is not installed")
}

func unusableSystemd(err error) error {
	fix := "Run `apt-get install systemd` or `dnf install systemd` as root; the host need not boot it."
	if errors.Is(err, errTooOld) {
		fix = "Upgrade to Debian 11, Ubuntu 22.04, RHEL 9 or later; `systemctl --version` shows what is installed."
	}
	return &UnavailableError{Reason: err.Error(), Fix: fix}
}

// parseVersion reads the number that starts "252.38-1" or "v257-rc1".
func parseVersion(text string) (int, error) {
	text = strings.TrimPrefix(text, "v")
	return strconv.Atoi(strings.TrimSuffix(text, strings.TrimLeft(text, "0123456789")))
}

func (h host) path(elem ...string) string {
	return filepath.Join(h.root, filepath.Join(elem...))
}

// userName falls back on the number, which loginctl takes too.
func (h host) userName() string {
	uid := strconv.Itoa(h.uid)
	if account, err := user.LookupId(uid); err == nil {
		return account.Username
	}
	return uid
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
