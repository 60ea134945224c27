package live

import (
	"context"
	"path/filepath"

	"kranz/units/linux/proc"
	"kranz/units/record"
)

// Has reports whether a process in this cgroup is one of the runtime's.
func (rt *Runtime) Has(pid int, cgroup string) bool {
	return rt.Owns(cgroup) || rt.RecordOfEscaped(pid, cgroup) != nil
}

// RecordOfEscaped returns the record of the live run to which a process belongs
// although it has left that run's cgroup, as a snap does, or nil.
func (rt *Runtime) RecordOfEscaped(pid int, cgroup string) *record.Record {
	if pid == 0 || rt.OtherBuild() {
		return nil
	}
	for _, session := range []int{proc.Stat(pid).Session, proc.ScopeSession(rt.Manager.CgroupRoot, cgroup)} {
		// Most other processes are ruled out without reading a record: a run's main process is the user manager's child.
		if parent := proc.Stat(session).Parent; parent <= 1 || proc.Name(parent) != "systemd" {
			continue
		}
		for _, r := range rt.Records() {
			if r.Live() && r.Run.PID == session {
				return r
			}
		}
	}
	return nil
}

// SyncFrozen records whether `systemctl freeze` holds a live run, and returns the record as it then is.
func (rt *Runtime) SyncFrozen(ctx context.Context, r *record.Record) (*record.Record, error) {
	if r.State != record.Running || r.Cgroup == "" {
		return r, nil
	}
	events, err := proc.ReadText(filepath.Join(rt.Manager.CgroupRoot, r.Cgroup, "cgroup.events"))
	frozen := proc.Number(events, "frozen ") == 1
	if err != nil || frozen == r.Frozen {
		return r, nil // a cgroup that is gone is for the hooks to report
	}
	return rt.Fire(ctx, r.Target.Key(), record.FreezeSeen{InRun: record.InRun(r.Run.Number), Frozen: frozen})
}
