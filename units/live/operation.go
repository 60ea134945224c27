package live

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"kranz/units/fault"
	"kranz/units/record"
)

// Operation is a stop, restart or down, as its client hands it to the unit
// that carries it out. The client removes the file once it has read how that went.
type Operation struct {
	Initiator record.Initiator `json:"initiator"`
	By        record.Author    `json:"by,omitzero"`
	// Replaced names the service that a restart replaces, and so ends as a stop does.
	Replaced []string `json:"replaced,omitempty"`
	// Stop names the services to stop, and Start those to start after that.
	Stop      []string `json:"stop,omitempty"`
	Start     []string `json:"start,omitempty"`
	SkipGates bool     `json:"skip_gates,omitempty"`
	// KeepOnDemandOpen leaves on_demand ports with systemd.
	KeepOnDemandOpen bool `json:"keep_on_demand_open,omitempty"`
	// Down ends the runtime; Exit is set when a service brought that about.
	Down bool         `json:"down,omitempty"`
	Exit *record.Exit `json:"exit,omitempty"`

	// Force takes over any lock that is not given up within a second.
	Force bool `json:"force,omitempty"`

	// Stopped says that the stops are done, so that a unit that is killed and
	// revived does not stop what it has since started.
	Stopped bool `json:"stopped,omitempty"`
	// Failure is why the operation failed.
	Failure *fault.Stored `json:"failure,omitempty"`
	// Done says that it has succeeded.
	Done bool `json:"-"`
}

// SaveOperation writes an operation.
func (rt *Runtime) SaveOperation(id string, op *Operation) error {
	return writeJSON(rt.Path("operations", id), op)
}

// AbandonOperation says that an operation failed for lack of room. It takes none to say so.
func (rt *Runtime) AbandonOperation(id string) error {
	return os.WriteFile(rt.Path("operations", id+".full"), nil, 0o600)
}

// CompleteOperation says that an operation has succeeded. It renames the file, which needs no room.
func (rt *Runtime) CompleteOperation(id string) {
	_ = os.Rename(rt.Path("operations", id), rt.Path("operations", id+".done")) // after a down the directory is gone
	rt.Wakeup().Wake()
}

// Operation reads an operation. It fails with ErrGone if the runtime has been removed.
func (rt *Runtime) Operation(id string) (*Operation, error) {
	if exists(rt.Path("operations", id+".full")) {
		return nil, &fs.PathError{Op: "write", Path: rt.Dir, Err: syscall.ENOSPC}
	}
	op := &Operation{}
	err := readJSON(rt.Path("operations", id), op)
	if errors.Is(err, fs.ErrNotExist) && exists(rt.Path("operations", id+".done")) {
		return &Operation{Done: true}, nil
	}
	return op, rt.orGone(err)
}

// RemoveOperation forgets an operation that has ended, and any that a killed client left a day ago.
func (rt *Runtime) RemoveOperation(id string) {
	for _, name := range []string{id, id + ".done", id + ".full", id + ".new"} {
		_ = os.Remove(rt.Path("operations", name)) // it has only some of these names
	}
	left := names(rt.Path("operations"))
	for _, name := range left {
		if info, err := os.Stat(rt.Path("operations", name)); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(rt.Path("operations", name)) // another client may be doing the same
		}
	}
	if len(left) == 0 {
		rt.trimStopReports()
	}
}
