package record

import (
	"cmp"
	"fmt"
	"time"
)

// Kill is why a stop ended in SIGKILL.
type Kill string

// The reasons for a kill.
const (
	KilledAtTimeout    Kill = "timeout"
	KilledAfterCommand Kill = "shutdown_command"
	KilledByForce      Kill = "force"
)

// Explain returns the reason in words that read after "killed", for a service with this shutdown.timeout.
func (k Kill) Explain(timeout time.Duration) string {
	switch k {
	case KilledAfterCommand:
		return "because shutdown.command failed"
	case KilledByForce:
		return "on request, without waiting for shutdown.timeout"
	}
	return fmt.Sprintf("after the shutdown.timeout of %s", timeout)
}

// kill returns why the stop that led to this end took SIGKILL, or "" if it did not.
func (e Ending) kill() Kill {
	if e.Result == ResultTimeout {
		return cmp.Or(e.Killed, KilledAtTimeout)
	}
	return e.Killed
}
