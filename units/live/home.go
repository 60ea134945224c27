// Package live keeps the state that ends with a runtime, in the user manager's
// runtime directory: its configuration, the captured environment, and for each
// service and action a launch spec and a record of what is going on. Secrets
// are stored nowhere else.
//
// Clients, launchers and the monitor all fire events at records, one at a time
// under a lock, and whoever comes first fires those that the units' hooks have
// left. So no process has to be alive for the state to be right.
package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/linux/proc"
)

// Home is where one manager's runtimes live.
type Home struct {
	Dir     string
	Manager dbusclient.Manager
	// Locker takes the locks of the home and of the runtimes that are opened through it.
	Locker proc.Locker
}

// HomeOf returns a manager's Home. It creates nothing.
func HomeOf(m dbusclient.Manager) Home {
	return Home{Dir: filepath.Join(m.RuntimeDir, "kranz"), Manager: m}
}

// FindHome returns the Home of this user's manager. With an error it has what is known of that manager.
func FindHome() (Home, error) {
	m, err := dbusclient.Locate()
	return HomeOf(m), err
}

// Listed returns this user's runtimes that have a directory. Only systemd knows whether they still run.
func Listed() []*Runtime {
	home, err := FindHome()
	if err != nil {
		return nil
	}
	return home.Runtimes()
}

// RootedAt returns the runtime of a checkout, or nil.
func RootedAt(runtimes []*Runtime, directory string) *Runtime {
	for _, rt := range runtimes {
		if rt.Directory == directory {
			return rt
		}
	}
	return nil
}

// Path returns a path under the home.
func (h Home) Path(elem ...string) string {
	return filepath.Join(append([]string{h.Dir}, elem...)...)
}

// BudgetFile returns the file through which the relays of all runtimes share the journal's rate limit.
func (h Home) BudgetFile() string { return h.Path("budget") }

// RuntimeDir returns where the runtime with this name is or would be.
func (h Home) RuntimeDir(name string) string { return h.Path("runtimes", name) }

// Lock is held to create or remove a runtime, and so to claim or free a name.
func (h Home) Lock(ctx context.Context) (unlock func(), err error) {
	// The home's path goes into Exec lines, where these would not stay text.
	if strings.ContainsAny(h.Dir, "$%\\\"'\n") {
		return nil, fmt.Errorf("the runtime directory %q has a character that systemd would interpret", h.Dir)
	}
	if err := os.MkdirAll(h.Path("runtimes"), 0o700); err != nil {
		return nil, err
	}
	lock, err := h.Locker.Lock(ctx, h.Path("lock"))
	return func() { release(lock) }, err
}

// Names lists the runtime directories, readable or not.
func (h Home) Names() []string { return names(h.Path("runtimes")) }

// Open opens the runtime with this name.
func (h Home) Open(name string) (*Runtime, error) {
	rt, err := Open(h.RuntimeDir(name))
	if err == nil {
		rt.Locker = h.Locker
	}
	return rt, err
}

// Runtimes opens every runtime that can be read. Only systemd knows which of them still run.
func (h Home) Runtimes() []*Runtime {
	var all []*Runtime
	for _, name := range h.Names() {
		if rt, err := h.Open(name); err == nil {
			all = append(all, rt)
		}
	}
	return all
}

// Remove deletes a runtime's directory and wakes whoever waits on it. The
// home's lock must be held.
func (h Home) Remove(name string) error {
	// Renamed first, so that nobody sees half a runtime.
	gone := h.Path("removed")
	if err := os.RemoveAll(gone); err != nil {
		return err
	}
	if err := os.Rename(h.RuntimeDir(name), gone); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	Wakeup(filepath.Join(gone, "wakeup")).Wake()
	return removeWithBinary(gone)
}

func removeWithBinary(dir string) error {
	if copied, err := os.Readlink(filepath.Join(dir, translate.Binary)); err == nil {
		// installBinary put it elsewhere, in a directory of its own.
		_ = os.Remove(copied)
		_ = os.Remove(filepath.Dir(copied))
	}
	return os.RemoveAll(dir)
}
