package live

import (
	"fmt"

	"kranz/units/ports"
	"kranz/units/state"
)

// PortConflict is the cause of a start that a listener is in the way of.
func PortConflict(l ports.Listener) *state.Cause {
	holder := "another user's process"
	if l.PID != 0 {
		holder = fmt.Sprintf("%s (pid %d)", l.Process, l.PID)
	}
	return &state.Cause{
		Type: state.PortConflict, Port: l.Port, PID: l.PID, Process: l.Process,
		Message: fmt.Sprintf("cannot have port %d: %s holds it", l.Port, holder),
	}
}
