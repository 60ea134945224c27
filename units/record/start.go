package record

import (
	"fmt"
	"time"
)

// This file has the transitions from a request to a live run.

func (m *machine) defined(e Defined) {
	m.Definition = e.Definition
	m.emit(SaveSpec{})
}

func (m *machine) startRequested(e StartRequested) {
	m.RestartOperation = ""
	if m.Live() && m.HasResource() {
		return // a detached resource has turned up meanwhile, and its launcher will find it so
	}
	m.forgetLoop(e)
	m.noteStart(e.Request.By, e.Request.StartReason == Restart || m.OnDemandOpen)
	if m.Live() || m.Pending() {
		m.halt("stopped")
	}
	m.Definition = e.Definition
	m.Unit = e.Unit
	m.Restarts = 0
	e.Request.At = m.now
	m.queue(e.Request)
	m.emit(SaveSpec{})
}

func (m *machine) queue(request Request) {
	m.State = Queued
	m.Request = &request
	m.RestartAt = time.Time{}
	m.ExpectedRestart = ""
	m.Restored = false
}

// unrequested returns the request of a start that no client of kranz made.
func (m *machine) unrequested(reason Reason) Request {
	return Request{At: m.now, Initiator: Initiator{Surface: Unattended, StartReason: reason}}
}

// timerSlack allows for the file time of a run's end, which lags the clock.
const timerSlack = 20 * time.Millisecond

// launcherStarted accepts the request that kranz wrote, or makes one for a start that systemd made.
func (m *machine) launcherStarted(LauncherStarted) {
	// systemd's timer never fires early, so a start before it is due came from systemctl.
	due := m.Run != nil && m.now.Sub(m.Run.FinishedAt) > m.Rules.Availability.Backoff-timerSlack
	crashed := m.State == Backoff && due
	switch {
	case m.Pending():
		m.Request.LauncherKilled = false
		m.Restored = false
		return
	case m.HasResource():
		return
	case m.ExpectedRestart == RestartOverLimit && due:
		m.ExpectedRestart = ""
		return
	case m.Live():
		// The last run's ExecStopPost hook was killed. If that run had been asked
		// to stop, its ExecStop hook would have made the state Stopping.
		crashed = m.State == Running
		m.closeWithoutHook()
	}
	if crashed {
		m.Restarts++
		m.queue(m.unrequested(Automatic))
	} else {
		m.Restarts = 0
		m.Loop = Loop{}
		m.noteStart(systemctl, false)
		m.queue(m.unrequested(External))
	}
}

func (m *machine) launcherWaits(e LauncherWaits) {
	m.Request.Waiting = e.For
	m.Request.WaitingForPort = e.Port
}

func (m *machine) gatesPassed(e GatesPassed) {
	if e.Fingerprint != "" {
		m.Fingerprint = e.Fingerprint
		m.emit(SaveSpec{})
	}
	m.launcherWaits(LauncherWaits{})
	m.reserve()
}

// reserve gives the request a run number and a stream. A launcher that is killed and started again gets the same again.
func (m *machine) reserve() {
	if m.State == Queued {
		m.State = Launching
		m.LastNumber++
		m.Request.Run = m.LastNumber
	}
	if m.Request.Run == 1 && m.Request.StartReason == ManualStart {
		m.Request.StartReason = FirstStart
	}
	m.emit(OpenStream{m.Request.Run})
}

// begin turns the request into a live run.
func (m *machine) begin() {
	if m.State == Queued {
		m.reserve()
	}
	m.State = Running
	m.Run = &Run{
		Target: m.Target, Number: m.Request.Run, Status: StatusRunning, StartedAt: m.now,
		Initiator: m.Request.Initiator, Live: true, Output: Output{State: OutputComplete},
	}
	m.Request = nil
	m.Progress = Progress{}
	m.emit(DropEnding{})
}

func (m *machine) serviceCommandBegan(e CommandBegan) {
	if e.Run != m.Request.Run {
		return
	}
	m.begin()
	m.Run.PID = e.PID
	m.Cgroup = e.Cgroup
	m.DirIdentity = e.DirIdentity
	if m.Rules.ReadyBy == ByQuiet {
		m.GivenPort = e.GivenPort
	}

	note := fmt.Sprintf("started run %d, pid %d", m.Run.Number, m.Run.PID)
	switch m.Run.StartReason {
	case Automatic:
		note += fmt.Sprintf(", automatic restart %d", m.Restarts)
	case External:
		note += ", by systemctl"
	case FileChanged:
		note += ", because " + m.Run.Trigger + " changed"
	case Demanded:
		note += ", on demand"
	}
	m.note(note)
}

func (m *machine) startRefused(e StartRefused) { m.fail(e.Cause) }

// fail ends the request or the run with a cause. A start that is refused is a
// run too, so that history can say why the service did not come up.
func (m *machine) fail(cause Cause) {
	if m.Pending() {
		m.begin()
	}
	m.end(Failed, m.now, &cause)
}

func (m *machine) onDemandOpened(e OnDemandOpened) {
	m.Target = e.Target
	m.noteStart(e.By, m.OnDemandOpen || m.Active())
	m.OnDemandOpen = true
	if !m.Active() {
		m.State = Stopped
	}
}

func (m *machine) onDemandClosed(OnDemandClosed) { m.OnDemandOpen = false }

func (m *machine) restartBegan(e RestartBegan) {
	m.Target = e.Target
	m.RestartOperation = e.Operation
}
