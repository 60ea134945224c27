package monitor

import (
	"time"

	"kranz/journalread"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/output/relay"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// relayOptions has callbacks that go on while the monitor is ending. One that gave up
// then would let a ready_log_line pass unrecorded, and the next monitor would not see it again.
func (m *monitor) relayOptions() relay.Options {
	options := engine.RelayOptions(m.rt)
	options.OnOutput = m.outputWatcher
	options.OnLine = func(origin journalread.Origin) func(string) bool { return m.lineWatcher(m.relay.Context(), origin) }
	options.OnEnd = func(origin journalread.Origin, totals stream.Totals) {
		m.fire(m.relay.Context(), origin.Target, record.OutputDrained{Run: origin.Run, Output: live.OutputOf(totals)})
	}
	options.OnStored = m.rt.OutputWakeup().Wake
	options.OnAttempt = func(dir string, err error) { m.failures.note("send output to the journal", dir, err) }
	return options
}

// A run that crashes costs about six of the hundred entries a second that the journal gets. So
// after a burst, a runtime's automatic restarts take turns, and leave some for its other output.
const (
	restartInterval = 100 * time.Millisecond
	restartBurst    = 30
)

// restartTurns gives out those turns.
type restartTurns struct {
	last time.Time
	// waiting has the names of the streams whose turn has yet to come.
	waiting map[string]bool
}

// take returns how long it is until the next free turn, which may have passed.
func (t *restartTurns) take(now time.Time) time.Duration {
	if earliest := now.Add(-restartBurst * restartInterval); t.last.Before(earliest) {
		t.last = earliest
	}
	t.last = t.last.Add(restartInterval)
	return t.last.Sub(now)
}

// syncStream hands a stream to the relay. A launcher waits for that, so this is where one is slowed.
func (m *monitor) syncStream(name string) error {
	dir := m.rt.Path("streams", name)
	if stream.Held(dir) || !m.awaitsAutomaticRestart(dir) {
		return m.relay.Sync(dir)
	}
	if !m.turns.waiting[name] {
		m.turns.waiting[name] = true
		time.AfterFunc(m.turns.take(time.Now()), func() { m.mail.post(live.Message{Topic: turnCame, Name: name}) })
	}
	return nil
}

// awaitsAutomaticRestart reports whether a stream is for a run that a restart policy is about to begin. The
// record is stored after the stream is made, so it may not have the run's number yet.
func (m *monitor) awaitsAutomaticRestart(dir string) bool {
	origin, err := stream.ReadOrigin(dir)
	if err != nil {
		return false
	}
	r := m.rt.Record(origin.Target)
	return r.Pending() && r.Request.StartReason == record.Automatic && origin.Run > r.RunNumber()
}
