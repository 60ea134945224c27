package record

import "fmt"

// This file has the transitions that follow a mishap: a launcher or a hook that
// was killed, or a record that was lost.

// launcherEnded handles a unit that ended before it reached its command.
func (m *machine) launcherEnded(e UnitEnded) {
	switch {
	case e.Result == ResultSuccess:
		m.halt("stopped")
	case e.Signal != "" && !e.OutOfMemory:
		m.relaunch()
	default:
		m.fail(Cause{Type: StartFailed, Message: fmt.Sprintf("could not be launched: systemd reports %s, status %d", e.Result, e.Code)})
	}
}

// unannouncedLauncherEnded handles a launcher of `systemctl restart` that was killed before LauncherStarted.
func (m *machine) unannouncedLauncherEnded(e UnitEnded) {
	killed := e.Signal == "SIGKILL" && e.Result == ResultSignal && !e.Requested
	if killed && m.ExpectedRestart == RestartBySystemctl && m.RestartOperation == "" {
		m.queue(m.unrequested(External))
		m.relaunch()
	}
}

// launcherKilled handles a launcher that was killed between opening its run and execve.
func (m *machine) launcherKilled(e Ending) {
	if m.Target.Kind == ActionKind {
		m.Run.PID = 0
		m.actionEnded(e)
		return
	}
	m.end(Stopped, e.At, nil, "its launcher was killed by "+e.Signal+", so the start is repeated")
	m.queue(Request{Initiator: m.Run.Initiator, At: m.Run.StartedAt, SkipGates: true})
	m.relaunch()
}

// relaunch asks for a killed launcher to be started again. Under a restart policy systemd
// does that, and the unit is then gone only if someone has stopped it.
func (m *machine) relaunch() { m.Request.LauncherKilled = !m.Rules.restartsAfter(true) }

func (m *machine) unitLost(e UnitLost) {
	switch {
	case m.HasResource(), m.Version() != e.Compared, m.Pending() && m.Request.LauncherKilled:
	case m.Pending() && e.UnitFailed:
		// A launcher that fails or is stopped ends its request, so this one was killed, and its hook too.
		m.Request.LauncherKilled = true
	case m.Pending() && e.OperationBusy:
		// The restart was killed before it made the unit. Its unit is started again, and then starts the service.
		m.RestartOperation = m.Request.Operation
		m.halt("stopped")
	default:
		m.closeWithoutHook()
	}
}

// closeWithoutHook handles a unit that is gone though its last hook has not said so.
func (m *machine) closeWithoutHook() {
	switch {
	case m.Live() && m.MainExit != nil:
		m.unitEnded(UnitEnded{Ending: *m.MainExit})
	case m.State == Running:
		m.fail(*lostCause())
	default:
		m.halt("stopped")
	}
}

func (m *machine) operationEnded(e OperationEnded) {
	if m.RestartOperation != e.Operation {
		return
	}
	m.RestartOperation = ""
	if m.State == Stopped && m.FileChange != nil {
		m.failRestart(m.FileChange.File)
	}
}

// unitFound believes systemd over the record.
func (m *machine) unitFound(e UnitFound) {
	if m.Version() != e.Compared {
		return
	}
	m.Unit = e.Unit
	m.queue(m.unrequested(External))
	if e.PID != 0 || e.Stopping || m.Target.Kind == ActionKind {
		m.begin()
		m.Run.PID = e.PID
		m.Cgroup = e.Cgroup
	}
	if e.Stopping {
		m.State = Stopping
	}
	m.Restored = true
}

// Restore rebuilds a record from the last run that history has of this runtime,
// which may be nil. Whether it is still ready is for the monitor to find out, and
// whether its unit is busy is for systemd to say.
func Restore(d Definition, unit string, last *Run, cgroup string) *Record {
	r := &Record{Definition: d, State: Stopped, Unit: unit, Run: last, Progress: Progress{Restored: true}}
	r.LastNumber = r.RunNumber()
	switch {
	case last == nil:
	case last.Live:
		r.State = Running
		r.Cgroup = cgroup
		r.Ready = r.WasReady()
		r.Passing = r.Ready
		if d.Rules.Detached && cgroup == "" {
			r.Resource = ResourceStarted
		}
	case last.Cause != nil:
		r.State = Failed
	case last.Completed:
		r.State = Exited
	}
	return r
}
