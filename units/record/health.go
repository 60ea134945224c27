package record

// This file has the transitions within a live run.

func (m *machine) setReady(ready bool) {
	m.Ready = ready
	if ready && !m.WasReady() {
		m.Run.ReadyAt = m.now
	}
}

func (m *machine) probePassed(e ProbePassed) {
	switch {
	case e.Run != m.Run.Number:
	case e.Check == Readiness && !m.Ready:
		m.setReady(true)
		m.note("ready")
	case e.Check == Liveness && m.Unhealthy:
		m.Unhealthy = false
		m.note("healthy again")
	}
}

// probeFailed has no row for Stopping: a service that is shutting down is expected to fail its probes.
func (m *machine) probeFailed(e ProbeFailed) {
	switch {
	case e.Run != m.Run.Number:
	case e.Check == Readiness && m.Ready:
		m.setReady(false)
		m.note("no longer ready: " + e.Error)
	case e.Check == Liveness && !m.Unhealthy:
		m.Unhealthy = true
		m.note("unhealthy: " + e.Error)
	}
}

// lineMatched also counts for a run that has ended, since its dependents need to know.
func (m *machine) lineMatched(e LineMatched) {
	if e.Run == m.RunNumber() {
		m.setReady(true)
		m.Ready = m.Live()
	}
}

func (m *machine) portsDetected(e PortsDetected) {
	if e.Run == m.Run.Number {
		m.DetectedPorts = e.Ports
	}
}

func (m *machine) watchFailed(e WatchFailed) {
	m.Target = e.Target
	m.WatchError = e.Error
}
