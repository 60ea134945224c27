package live

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"kranz/units/record"
)

// Operation is a stop, restart or down, as its client hands it to the unit
// that carries it out. The file is removed when all went well.
type Operation struct {
	Initiator record.Initiator `json:"initiator"`
	// Stop names the services to stop, and Start those to start after that.
	Stop      []string `json:"stop,omitempty"`
	Start     []string `json:"start,omitempty"`
	SkipGates bool     `json:"skip_gates,omitempty"`
	// KeepArmed leaves on_demand ports with systemd.
	KeepArmed bool `json:"keep_armed,omitempty"`
	// Down ends the runtime; Exit is set when a service brought that about.
	Down bool         `json:"down,omitempty"`
	Exit *record.Exit `json:"exit,omitempty"`

	// Force takes over any lock that is not given up within a second.
	Force bool `json:"force,omitempty"`

	// Stopped says that the stops are done, so that a unit that is killed and
	// revived does not stop what it has since started.
	Stopped bool `json:"stopped,omitempty"`
	// Failure is why the operation failed.
	Failure string `json:"failure,omitempty"`
}

// SaveOperation writes an operation.
func (rt *Runtime) SaveOperation(id string, op *Operation) error {
	return writeJSON(rt.Path("operations", id), op)
}

// AbandonOperation says that an operation failed for lack of room. It takes none to say so.
func (rt *Runtime) AbandonOperation(id string) error {
	return os.WriteFile(rt.Path("operations", id+".full"), nil, 0o600)
}

// Operation reads an operation. It is nil once the operation has succeeded.
func (rt *Runtime) Operation(id string) (*Operation, error) {
	if exists(rt.Path("operations", id+".full")) {
		return nil, &fs.PathError{Op: "write", Path: rt.Dir, Err: syscall.ENOSPC}
	}
	op := &Operation{}
	err := readJSON(rt.Path("operations", id), op)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return op, err
}

// RemoveOperation forgets an operation.
func (rt *Runtime) RemoveOperation(id string) {
	_ = os.Remove(rt.Path("operations", id)) // after a down it is gone already
	rt.Wakeup().Wake()
}
