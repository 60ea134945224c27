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

// MemoryKills is what a run's cgroup knows of the processes that were killed to free memory.
type MemoryKills struct {
	Count int `json:"kills"`
	// PeakBytes is the most that the cgroup has held, or 0 where the kernel does not tell.
	PeakBytes uint64 `json:"peak_bytes,omitempty"`
}

// Summary reads after the service's name.
func (k MemoryKills) Summary() string {
	return fmt.Sprintf("had %d of its processes killed for running out of memory", k.Count)
}

func (m *machine) memoryKillsSeen(e MemoryKillsSeen) {
	if e.Count > m.Run.OutOfMemory.Count {
		m.Run.OutOfMemory = e.MemoryKills
		m.note(e.Summary())
	}
}
