package record

import "kranz/translate"

// This file has the transitions that only an action makes. Its client opens its
// run, so that it can tell the number at once.

func (m *machine) actionRequested(e ActionRequested) {
	m.Definition = e.Definition
	m.emit(SaveSpec{})
	m.StartedBy = e.By
	m.StoppedBy = Author{}
	m.queue(Request{Initiator: e.Run.Initiator})
	m.begin()
	m.Run.Params = e.Run.Params
	m.Run.CommandPreview = e.Run.CommandPreview
	m.Unit = translate.JobUnit(e.Runtime, translate.RoleAction, m.Target.String(), m.Run.Number)
	if e.ClientPID != 0 {
		m.Unit = ""
		m.ClientPID = e.ClientPID
		m.Run.Output.State = OutputUnavailable
	}
}

func (m *machine) actionCommandBegan(e CommandBegan) {
	if e.Run == m.Run.Number {
		m.Run.PID = e.PID
		m.Cgroup = e.Cgroup
	}
}

func (m *machine) actionEnded(e Ending) {
	m.Run.ExitCode = &e.Code
	cause := e.cause(nil)
	switch {
	case m.timedOut(e) != nil:
		m.end(Failed, e.At, m.timedOut(e))
		m.Run.Status = StatusTimedOut
	case m.State == Stopping:
		m.end(Stopped, e.At, nil, "cancelled")
	case cause != nil:
		m.end(Failed, e.At, cause)
	default:
		m.Run.Completed = true
		m.end(Exited, e.At, nil, "succeeded")
	}
}
