package record

import "time"

// This file follows a change to a watched file, from its first sight to the start that it causes.

// FileChange is a change to a watched file that the latest run does not have.
type FileChange struct {
	File string    `json:"file"`
	At   time.Time `json:"at"`
	// Own says that the service was writing at that moment, and so may have made the change itself.
	Own bool `json:"own,omitempty"`
	// RestartError is why the last attempt to restart the service has failed.
	RestartError string `json:"restart_error,omitempty"`
}

// RestartsForChange reports whether a watched file that changed at a time is to restart the service.
func (r *Record) RestartsForChange(at time.Time) bool {
	if r.Pending() || r.wasStopped() || r.Cause().Blocks() || r.Phase() == PhaseIdle {
		return false // a coming run will have the change, and a blocked service must not skip its dependency
	}
	if r.HasResource() && r.Rules.Unstoppable {
		return false
	}
	return !r.Run.StartedAt.After(at) // a later run has the change already
}

// wasStopped reports whether the service is stopped or stopping, other than for a restart.
func (r *Record) wasStopped() bool {
	return r.Run == nil || (r.State == Stopped || r.State == Stopping) && r.RestartOperation == ""
}

// RestartDue reports whether a restart, by a command or by a watch, has yet to start the service again.
func (r *Record) RestartDue() bool {
	return r.RestartOperation != "" || r.FileChange != nil && r.FileChange.RestartError == ""
}

// AwaitsWatch reports whether the restart that a watch has asked for, in this operation, is still needed. It is not once
// somebody else is to start the service. That run will have the change, and it waits for dependencies, as a watch's does not.
func (r *Record) AwaitsWatch(operation string) bool {
	return r.RestartOperation == operation || r.RestartOperation == "" && r.FileChange != nil
}

// restartFailed reports whether a watch has tried in vain to restart the service.
func (r *Record) restartFailed() bool { return r.FileChange != nil && !r.RestartDue() }

func (m *machine) changeSeen(e ChangeSeen) {
	if m.RestartsForChange(e.At) {
		m.FileChange = &e.FileChange
	}
}

func (m *machine) changeHandled(e ChangeHandled) {
	if e.Error != "" && m.Pending() && m.Request.StartReason == FileChanged {
		m.failRestart(m.Request.Trigger)
	}
	restartRefused := m.State == Failed && m.Cause().Type == StartFailed && m.Run.StartReason == FileChanged
	if e.Error != "" && m.FileChange == nil && restartRefused {
		m.FileChange = &FileChange{File: m.Run.Trigger, At: e.At} // the request took the change, and no run has it
	}
	switch {
	case m.FileChange == nil, m.FileChange.At.After(e.At):
	case e.Error == "":
		m.FileChange = nil
	default:
		m.FileChange = new(*m.FileChange)
		m.FileChange.RestartError = e.Error
	}
}

// failRestart follows a watch's restart that has stopped the old run and begun no new one. Left
// as stopped, the service would look as if someone had wanted that, and the watch would leave it alone.
func (m *machine) failRestart(file string) {
	if !m.Pending() {
		request := m.unrequested(FileChanged)
		request.Trigger = file
		m.queue(request)
	}
	m.fail(Cause{Type: StartFailed, Message: "was stopped because " + file + " changed, and could not be started again"})
}

func (m *machine) watchFailed(e WatchFailed) {
	m.Target = e.Target
	m.WatchError = e.Error
}
