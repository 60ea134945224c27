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

// restartTurns gives out those turns. Its zero value is ready.
type restartTurns struct {
	last time.Time
	// given has the turn of each stream that waits for one.
	given map[string]time.Time
}

// wait returns how long a stream has yet to wait. isNew says that it has just got its turn.
func (t *restartTurns) wait(name string, now time.Time) (left time.Duration, isNew bool) {
	turn, known := t.given[name]
	if !known {
		if earliest := now.Add(-restartBurst * restartInterval); t.last.Before(earliest) {
			t.last = earliest
		}
		t.last = t.last.Add(restartInterval)
		turn = t.last
	}
	if !turn.After(now) {
		delete(t.given, name)
		return 0, !known
	}
	if t.given == nil {
		t.given = map[string]time.Time{}
	}
	t.given[name] = turn
	return turn.Sub(now), !known
}

// syncStream hands a stream to the relay. A launcher waits for that, so this is where one is slowed.
func (m *monitor) syncStream(message live.Message) error {
	dir := m.rt.Path("streams", message.Name)
	hadTurn := m.failed[message]
	if hadTurn || stream.Held(dir) || !m.awaitsAutomaticRestart(dir) {
		delete(m.turns.given, message.Name)
		return m.relay.Sync(dir)
	}
	left, isNew := m.turns.wait(message.Name, time.Now())
	if left == 0 {
		return m.relay.Sync(dir)
	}
	if isNew {
		time.AfterFunc(left, func() { m.mail.post(message) })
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
