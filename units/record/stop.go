package record

import "time"

// This file has the transitions of an end that someone asked for.

func (m *machine) stopRequested(e StopRequested) {
	m.noteStop(e.By)
	m.ExpectedRestart = ""
	switch {
	case m.Live():
		m.beginStop()
	case m.Phase() != PhaseCompleted:
		m.halt("stopped")
	}
}

// stopBegan finds the run still Running only if no client of kranz has asked for the stop.
func (m *machine) stopBegan(StopBegan) {
	m.noteStop(systemctl)
	m.beginStop()
}

func (m *machine) beginStop() {
	if m.State != Stopping {
		m.State = Stopping
		m.StoppingAt = m.now
	}
}

// stopFinished usually finds that the hooks have closed the run already.
func (m *machine) stopFinished(StopFinished) { m.halt("stopped") }

func (m *machine) stopFailed(StopFailed) {
	m.State = Running
	m.StoppedBy = Author{}
}

func (m *machine) runtimeEnded(RuntimeEnded) {
	if m.HasResource() {
		m.halt("not stopped as the runtime ended")
	} else {
		m.halt("stopped")
	}
}

// halt goes from any state to Stopped, with no cause.
func (m *machine) halt(note string) {
	if m.State == Launching {
		m.begin() // it has a stream, which only a run can close
	}
	if m.Target.Kind == ActionKind {
		note = "cancelled"
	}
	if m.Live() {
		m.end(Stopped, m.now, nil, note)
	}
	m.State = Stopped
	m.Request = nil
	m.RestartAt = time.Time{}
	m.Restored = false
}
