package live

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"kranz/units/record"
)

// The monitor's status is one page, written in place through a descriptor that stays open. So
// the monitor can still say what it cannot do when the file system is full or descriptors have run out.
const (
	monitorStatusFile = "monitor.json"
	monitorStatusSize = 4096
)

// MonitorStatus is what the monitor says of itself.
type MonitorStatus struct {
	PID int `json:"pid"`
	// AliveAt is when its loop last turned, in microseconds of the monotonic clock.
	AliveAt uint64 `json:"alive_at"`
	// CatchingUp says that it is new, and has yet to look at each run that it has found.
	CatchingUp bool `json:"catching_up,omitempty"`
	// Failures are oldest first.
	Failures []record.MonitorFailure `json:"failures,omitempty"`
}

// page leaves out the newest failures if there is no room for all.
func (s MonitorStatus) page() (page [monitorStatusSize]byte) {
	for {
		data, _ := json.Marshal(s) // it has only numbers and strings
		if len(data) <= monitorStatusSize {
			for i := copy(page[:], data); i < len(page); i++ {
				page[i] = ' '
			}
			return page
		}
		s.Failures = s.Failures[:len(s.Failures)-1]
	}
}

// OpenMonitorStatus returns the function by which the monitor replaces its status for as long as it lives.
func (rt *Runtime) OpenMonitorStatus() (save func(MonitorStatus) error, err error) {
	file, err := os.OpenFile(rt.Path(monitorStatusFile), os.O_WRONLY|os.O_CREATE, 0o600)
	return func(s MonitorStatus) error {
		page := s.page()
		_, err := file.WriteAt(page[:], 0)
		return err
	}, err
}

// MonitorStatus returns what the latest monitor has said last. It is empty until there has been one.
func (rt *Runtime) MonitorStatus() MonitorStatus {
	// A read that meets a write can get part of each.
	for range 3 {
		var status MonitorStatus
		if !errors.Is(readJSON(rt.Path(monitorStatusFile), &status), ErrDamaged) {
			return status
		}
		time.Sleep(time.Millisecond)
	}
	return MonitorStatus{}
}

// MonitorPID returns the process of the latest monitor, or 0.
func (rt *Runtime) MonitorPID() int { return rt.MonitorStatus().PID }

// CheckRoom fails if the runtime's file system has too little room left for a record to change.
func (rt *Runtime) CheckRoom() error {
	const enoughBlocks = 16
	var stat syscall.Statfs_t
	if syscall.Statfs(rt.Dir, &stat) != nil {
		return nil
	}
	// A tmpfs with no limit counts no blocks and no files.
	outOfBlocks := stat.Blocks > 0 && stat.Bavail < enoughBlocks
	outOfFiles := stat.Files > 0 && stat.Ffree == 0
	if outOfBlocks || outOfFiles {
		return &fs.PathError{Op: "write", Path: rt.Dir, Err: syscall.ENOSPC}
	}
	return nil
}
