package translate

import (
	"path/filepath"
	"time"

	"kranz/units/lists"
)

// revival is how soon systemd brings back a process of ours that was killed.
const revival = 50 * time.Millisecond

// MonitorWatchdog is how long a monitor may give no sign of life before systemd replaces it.
const MonitorWatchdog = 5 * time.Second

// Root returns the parent slice of all runtimes, which leaves with the last of them.
func Root() Unit {
	return NewUnit(RootSlice, "kranz runtimes").Set("StopWhenUnneeded", true).Unit
}

// Monitor returns a runtime's monitor. Starting it brings the runtime's slice into being.
// It needs the shared units, and so keeps them from leaving.
func Monitor(rt Runtime, shared ...Unit) Unit {
	return rt.newService(MonitorUnit(rt.Name), "kranz monitor of "+rt.Name, "notify").
		needs(shared).
		Exec("ExecStart", rt.kranz(RoleMonitor)).
		Units("Wants", monitorOrderSlice(rt.Name)).
		Units("Before", monitorOrderSlice(rt.Name)).
		Set("Restart", "always").
		// The watchdog's signal is SIGKILL, which also ends a process that is suspended.
		Duration("WatchdogUSec", MonitorWatchdog).
		// The watchdog is armed only once the monitor has said that it is ready.
		Duration("TimeoutStartUSec", 2*MonitorWatchdog).
		relays().Unit
}

// Submission returns a unit that does nothing but pull in others, so that one
// call hands systemd a whole plan.
func Submission(rt Runtime, id string, units []Unit) Unit {
	names := lists.Map(units, func(u Unit) string { return u.Name })
	return rt.newService(HelperUnit(rt.Name, RoleSubmit, id, ".service"), "kranz start in "+rt.Name, "oneshot").
		Exec("ExecStart", Command("/bin/sh", "-c", ":")).
		Units("Wants", names...).
		silent().forget().Unit
}

// Operation returns the unit that carries out a stop, restart or down, so that
// a client that dies halfway loses nothing. It is outside the slice that a down stops.
func Operation(rt Runtime, id string) Unit {
	return NewUnit(HelperUnit(rt.Name, RoleOperation, id, ".service"), "kranz operation on "+rt.Name).
		Set("Slice", RootSlice).
		Service("oneshot").
		Set("WorkingDirectory", "/").
		Exec("ExecStart", rt.kranz(RoleOperation, id)).
		Set("Restart", "on-abnormal").
		Duration("RestartUSec", revival).
		Set("StartLimitIntervalUSec", uint64(0)).
		Set("SyslogIdentifier", "kranz").
		forget().Unit
}

// Terminal returns the unit that holds the pseudo-terminal of one run.
func Terminal(rt Runtime, service string, run int) Unit {
	return rt.newService(JobUnit(rt.Name, RoleTerminal, service, run), "Terminal of "+service, "notify").
		Exec("ExecStart", rt.kranz(RoleTerminal, ServiceKey(service))).
		Units("After", MonitorUnit(rt.Name)).
		Set("Restart", "on-abnormal").
		Duration("RestartUSec", revival).
		Set("FileDescriptorStoreMax", uint32(8)).
		Set("SyslogIdentifier", "kranz").
		forget().Unit
}

// DrainPattern matches the unit of every drain.
const DrainPattern = "kranz:drain@*"

// DrainUnit names the unit of a drain.
func DrainUnit(name string) string { return "kranz:drain@" + name + ".service" }

// Drain returns the unit that sends the output that an ended runtime has left, and
// then that of any process which outlived it. rt.Dir is the drain's directory. The
// unit is outside kranz's slices, and keeps the shared units from leaving.
func Drain(rt Runtime, name string, shared ...Unit) Unit {
	return NewUnit(DrainUnit(name), "Last output of "+rt.Name).
		Service("simple").
		Set("WorkingDirectory", "/").
		needs(shared).
		Exec("ExecStart", rt.kranz(RoleDrain)).
		Set("Restart", "on-abnormal").
		Set("StartLimitIntervalUSec", uint64(0)).
		relays().Unit
}

// needs starts other units first, and keeps those that leave when unneeded.
func (b *Builder) needs(shared []Unit) *Builder {
	for _, u := range shared {
		b.Units("Wants", u.Name).Units("After", u.Name)
	}
	return b
}

// relays sets what a unit needs in order to relay output.
func (b *Builder) relays() *Builder {
	return b.
		Duration("RestartUSec", revival).
		Duration("TimeoutStopUSec", 15*time.Second).
		// Two FIFOs for each run in progress; the store outlasts the process.
		Set("FileDescriptorStoreMax", uint32(8192)).
		// systemd applies the soft limit, 1,024 by default, before it hands the store back.
		Set("LimitNOFILE", uint64(1<<16)).
		Set("OOMPolicy", "continue").
		Set("SyslogIdentifier", "kranz").
		forget()
}

// JournalNamespace is the namespace of the journalds that kranz runs.
const JournalNamespace = "kranz"

// Journald returns a private journald, for a user who cannot read the host's
// journal. It listens in socketDir and stores under logDir, and leaves with
// the last runtime.
func Journald(program, socketDir, logDir string) Unit {
	return newJournald("kranz:journald.service", "Private journal of kranz", program, socketDir, logDir).
		// A namespaced journald exits when it is idle.
		Set("Restart", "always").
		Duration("RestartUSec", revival).
		Set("FileDescriptorStoreMax", uint32(16)).
		Set("StopWhenUnneeded", true).Unit
}

// OverflowJournald returns the journald that takes the output of services which
// have spent their share of the main journal. It exits when it is idle, and the
// next relay that needs it starts it again.
func OverflowJournald(program, socketDir, logDir string, embedded bool) Unit {
	b := newJournald("kranz:overflow@"+Digest(logDir)+".service", "Overflow journal of kranz", program, socketDir, logDir)
	if embedded {
		// In any other slice it would keep the manager from ending.
		b.Set("Slice", "embedded.slice")
	}
	return b.Unit
}

func newJournald(name, description, program, socketDir, logDir string) *Builder {
	return NewUnit(name, description).
		Service("notify").
		Set("WorkingDirectory", "/").
		Exec("ExecStart", Command(program, JournalNamespace)).
		Set("Environment", []string{"RUNTIME_DIRECTORY=" + filepath.Clean(socketDir), "LOGS_DIRECTORY=" + filepath.Clean(logDir)}).
		Set("UMask", uint32(0o077)).
		Set("StartLimitIntervalUSec", uint64(0)).
		silent().forget()
}
