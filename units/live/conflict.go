package live

import (
	"fmt"
	"path"
	"strings"

	"kranz/units/ports"
	"kranz/units/state"
)

// PortConflict is the cause of a start that a listener is in the way of.
func PortConflict(l ports.Listener) *state.Cause {
	holder := "another user's process"
	if l.PID != 0 {
		holder = fmt.Sprintf("%s (pid %d)", l.Process, l.PID)
	}
	if unit := path.Base(l.Cgroup); strings.HasPrefix(unit, "kranz-") {
		holder += " in " + unit // which names the runtime and the service
	}
	return &state.Cause{
		Type: state.PortConflict, Port: l.Port, PID: l.PID, Process: l.Process,
		Message: fmt.Sprintf("cannot have port %d: %s holds it", l.Port, holder),
	}
}
