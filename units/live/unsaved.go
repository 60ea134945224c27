package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kranz/units/linux/proc"
	"kranz/units/record"
)

// A write to the history that fails waits in the runtime's directory, and later ones wait behind it.
// The next write tries them again, and so does the monitor, which has a finding until they are stored.

// maxUnsaved bounds those that wait, and so their share of the runtime directory.
const maxUnsaved = 1024

// historyWrite has one of a change, a run's summary, and the totals of a run of the target with Key.
type historyWrite struct {
	Change *record.Change     `json:"change,omitempty"`
	Run    *record.Run        `json:"run,omitempty"`
	Output *record.SaveOutput `json:"output,omitempty"`
	Key    string             `json:"key,omitempty"`
}

func (rt *Runtime) write(w historyWrite) error {
	switch {
	case w.Change != nil:
		return rt.Checkout().SaveChange(*w.Change)
	case w.Run != nil:
		return rt.Checkout().SaveRun(*w.Run)
	case w.Output != nil:
		return rt.Checkout().SaveOutput(w.Key, w.Output.Run, w.Output.Output)
	}
	return nil
}

// SaveChange appends a change to the history, now or as soon as that can be written.
func (rt *Runtime) SaveChange(change record.Change) { rt.remember(historyWrite{Change: &change}) }

func (rt *Runtime) remember(w historyWrite) {
	err := rt.SaveUnsaved()
	if err == nil {
		err = rt.write(w)
	}
	if err == nil {
		return
	}
	rt.WarnUnsaved(err)
	// The boot clock orders the writes of all processes.
	path := rt.Path("unsaved", fmt.Sprintf("%020d-%d.json", proc.Uptime(), os.Getpid()))
	if len(rt.unsaved()) >= maxUnsaved || writeJSON(path, w) != nil {
		_ = rt.Checkout().SkipChange() // err says why this may fail too
	}
	rt.Tell(HistoryUnsaved, "")
}

// unsaved lists the writes that wait, oldest first.
func (rt *Runtime) unsaved() []string {
	whole := slices.DeleteFunc(names(rt.Path("unsaved")), func(name string) bool { return filepath.Ext(name) != ".json" })
	slices.Sort(whole)
	return whole
}

// SaveUnsaved tries again the writes to the history that have failed.
func (rt *Runtime) SaveUnsaved() error {
	if len(rt.unsaved()) == 0 {
		return nil
	}
	lock, err := Store(rt.StateDir, rt.Locker, nil).Locker.Lock(context.Background(), rt.Path("unsaved"))
	if err != nil {
		return err
	}
	defer release(lock)
	for _, name := range rt.unsaved() {
		var w historyWrite
		path := rt.Path("unsaved", name)
		if err := readJSON(path, &w); err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
		if err := rt.write(w); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
