package live

import (
	"kranz/units/linux/proc"
	"kranz/units/record"
)

// Has reports whether a process in this cgroup is one of the runtime's.
func (rt *Runtime) Has(pid int, cgroup string) bool {
	return rt.Owns(cgroup) || rt.StrayOf(pid, cgroup) != nil
}

// StrayOf returns the record of the live run that a process has left the cgroup of, as a snap does, or nil.
func (rt *Runtime) StrayOf(pid int, cgroup string) *record.Record {
	if pid == 0 || rt.OtherBuild() {
		return nil
	}
	for _, session := range []int{proc.Session(pid), proc.FoundingSession(rt.Manager.CgroupRoot, cgroup)} {
		// Most strangers are told without reading a record: a run's main process is the user manager's child.
		if parent := proc.Parent(session); parent <= 1 || proc.Name(parent) != "systemd" {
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

// MarkOutOfMemory writes down, beside what the hooks do, that a target's run was killed to free memory.
func (rt *Runtime) MarkOutOfMemory(key string) error {
	return appendLine(rt.TargetPath(key, endingFile), "oom")
}

// MarkLeftovers writes down, beside what the hooks do, that a run's main process has ended before its others.
func (rt *Runtime) MarkLeftovers(key string) error {
	return appendLine(rt.TargetPath(key, endingFile), "leftovers")
}
