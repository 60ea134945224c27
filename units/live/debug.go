package live

import (
	"encoding/json"
	"os"
	"slices"

	"kranz/units/linux/proc"
)

// DebugHold is one process's hold on the debugging of a service: a file with the
// command to run, whose lock shows that the process is alive.
type DebugHold struct {
	Key  string
	file *os.File
}

// HoldDebug returns nil if another process holds the service.
func (rt *Runtime) HoldDebug(key string) *DebugHold {
	file := proc.TryLock(rt.Path("debug", key))
	if file == nil {
		return nil
	}
	return &DebugHold{Key: key, file: file}
}

// Begin has the service start for debugging from now on, by this shell text or, for "", its own command.
func (h *DebugHold) Begin(script string) error {
	data, _ := json.Marshal(script) // it is a string
	return os.WriteFile(h.file.Name(), data, 0o600)
}

// End has the service start as usual from now on.
func (h *DebugHold) End() error { return os.Truncate(h.file.Name(), 0) }

// Release gives the hold up. If the process ends without it, the monitor finds the hold abandoned.
func (h *DebugHold) Release() {
	_ = os.Remove(h.file.Name()) // the runtime may be gone
	release(h.file)
}

// DebugScript returns what a living process has given to Begin.
func (rt *Runtime) DebugScript(key string) (script string, held bool) {
	path := rt.Path("debug", key)
	data, _ := os.ReadFile(path) // most services have none
	held = json.Unmarshal(data, &script) == nil && proc.Locked(path)
	return script, held
}

// AbandonedDebugs returns the keys of the services whose holder has died.
func (rt *Runtime) AbandonedDebugs() []string {
	return slices.DeleteFunc(names(rt.Path("debug")), func(key string) bool { return proc.Locked(rt.Path("debug", key)) })
}
