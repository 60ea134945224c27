package live

import (
	"context"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
	"kranz/units/probe"
)

// The files in a target's directory that several functions name.
const (
	recordFile  = "record.json"
	specFile    = "spec.json"
	endingFile  = "ending"
	sessionFile = "session"
	stoppedFile = "stopped"
)

// TargetPath returns a path in a target's directory.
func (rt *Runtime) TargetPath(key string, elem ...string) string {
	return rt.Path(append([]string{"targets", key}, elem...)...)
}

// MetricsPath returns the file that holds a service's samples.
func (rt *Runtime) MetricsPath(key string) string { return rt.TargetPath(key, "metrics") }

// TerminalDir returns where the pseudo-terminal of a service's run is published.
func (rt *Runtime) TerminalDir(key string, run int) string {
	return rt.TargetPath(key, "tty"+strconv.Itoa(run))
}

// TargetWakeup wakes those who wait for one target's record to change.
func (rt *Runtime) TargetWakeup(key string) Wakeup { return Wakeup(rt.TargetPath(key, "wakeup")) }

// AwaitRecord is Wakeup.Await for the changes of one target's record, which need not exist yet.
func (rt *Runtime) AwaitRecord(ctx context.Context, key string, check func() (done bool, again time.Duration, err error)) error {
	_ = rt.makeTargetDir(key) // this fails once the runtime has ended, and the wait then returns ErrGone
	return rt.TargetWakeup(key).Await(ctx, check)
}

// Keys lists the targets that have a directory.
func (rt *Runtime) Keys() []string { return names(rt.Path("targets")) }

// makeTargetDir does not use MkdirAll, which would bring back a runtime that has been removed.
func (rt *Runtime) makeTargetDir(key string) error {
	err := os.Mkdir(rt.TargetPath(key), 0o700)
	if os.IsExist(err) {
		return nil
	}
	return err
}

// Health is the detail of a run's probes. The monitor alone writes it, after
// attempts that change nothing too, so it is kept apart from the record.
type Health struct {
	Run       int          `json:"run"`
	Readiness probe.Status `json:"readiness"`
	Liveness  probe.Status `json:"liveness"`
	History   []string     `json:"history,omitempty"`
}

// Health reads the detail of a run's probes, which is empty before the first attempt.
func (rt *Runtime) Health(key string, run int) Health {
	if h := readOrZero[Health](rt.TargetPath(key, "health.json")); h.Run == run {
		return h
	}
	return Health{Run: run}
}

// SaveHealth replaces the detail of a run's probes.
func (rt *Runtime) SaveHealth(key string, h Health) error {
	return writeJSON(rt.TargetPath(key, "health.json"), h)
}

// Stdin opens an input that stays open and silent: asset watchers quit at end of file.
func (rt *Runtime) Stdin(key string) (*os.File, error) {
	path := rt.TargetPath(key, "stdin")
	if err := syscall.Mkfifo(path, 0o600); err != nil && !os.IsExist(err) {
		return nil, err
	}
	file, err := proc.OpenBlocking(path)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, 1) // the least that counts against the user's quota
	}
	return file, err
}
