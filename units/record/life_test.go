package record

import (
	"fmt"
	"testing"
	"time"

	"kranz/translate/config"
)

// This file has the vocabulary of the package's tests.

// pause is a pseudo-event that moves the clock.
type pause time.Duration

func (pause) event() {}

// life is a record, its clock, and the effects of everything that has happened to it.
type life struct {
	*Record
	now     time.Time
	effects []Effect
}

var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// after returns the life of a service after some events. A StartRequested
// that names no definition gets the rules, and an Ending gets the time.
func after(t *testing.T, rules Rules, events ...[]Event) *life {
	t.Helper()
	l := &life{Record: New(Target{}), now: epoch}
	for _, group := range events {
		for _, event := range group {
			l.apply(t, l.complete(event, rules))
		}
	}
	return l
}

func (l *life) complete(event Event, rules Rules) Event {
	switch e := event.(type) {
	case StartRequested:
		e.Definition.Target = ServiceTarget("api")
		e.Definition.Rules = rules
		return e
	case Defined:
		return Defined{Definition{Target: ServiceTarget("api"), Rules: rules}}
	case UnitEnded:
		e.At = l.now
		return e
	case MainExited:
		e.At = l.now
		return e
	case ChangeSeen:
		e.At = l.now
		return e
	case ChangeHandled:
		e.At = l.now
		return e
	case StatusAnswered:
		e.Asked = l.Stage()
		return e
	}
	return event
}

func (l *life) apply(t *testing.T, event Event) {
	t.Helper()
	if d, ok := event.(pause); ok {
		l.now = l.now.Add(time.Duration(d))
		return
	}
	next, effects := Apply(l.Record, event, l.now)
	if !next.Valid() {
		t.Fatalf("%T%+v in state %s gives an invalid record: %+v", event, event, l.State, next)
	}
	l.Record = next
	l.effects = append(l.effects, effects...)
}

// summary is the state, the phase, the run number, and what is wrong.
func (l *life) summary() string {
	text := fmt.Sprintf("%s %s #%d", l.State, l.Phase(), l.RunNumber())
	switch {
	case l.Looping():
		return text + " " + l.LoopSummary()
	case l.Cause() != nil:
		return text + " " + l.Cause().Message
	case l.Problem() != "":
		return text + " " + l.Problem()
	}
	return text
}

// notes returns the lines that kranz has added to the output.
func (l *life) notes() (lines []string) {
	for _, effect := range l.effects {
		switch e := effect.(type) {
		case Note:
			lines = append(lines, e.Text)
		case CloseStream:
			lines = append(lines, e.Notes...)
		}
	}
	return lines
}

func events(list ...Event) []Event { return list }

func request(reason Reason) Event {
	return StartRequested{Unit: "unit", Request: Request{Initiator: Initiator{Surface: CLI, StartReason: reason, Trigger: "main.go"}}}
}

// launch is what the launcher of a run does.
func launch(run int) []Event {
	return events(LauncherStarted{}, GatesPassed{}, CommandBegan{Run: run, PID: 100 + run, GivenPort: 5000})
}

// started is a first run that has just reached its command.
var started = append(events(request(ManualStart)), launch(1)...)

func exit(code int) Event { return UnitEnded{Ending: Ending{Code: code}} }

func killed(signal, result string) Event {
	return UnitEnded{Ending: Ending{Code: 137, Signal: signal, Result: result}}
}

func listens(ports ...int) Event { return PortsSeen{1, Sockets{Listening: ports, Answering: ports}} }

func withPolicy(rules Rules, policy config.RestartPolicy, limit int) Rules {
	rules.Availability = config.Availability{Restart: policy, Backoff: time.Second, MaxRestarts: limit}
	return rules
}

var (
	plain    = Rules{ReadyBy: ByQuiet, StopTimeout: time.Second}
	server   = Rules{ReadyBy: ByPort, Ports: []int{80}, Serves: true, DetectPorts: true}
	probed   = Rules{ReadyBy: ByProbe, Ports: []int{80}, ProbedPorts: []int{80}, Serves: true}
	logged   = Rules{ReadyBy: ByLog}
	task     = Rules{ReadyBy: ByExit, MeantToEnd: true}
	detached = Rules{ReadyBy: ByExit, Detached: true, Timeout: time.Minute}
	observed = Rules{ReadyBy: ByExit, Detached: true, HasStatus: true}
	always   = withPolicy(plain, config.RestartAlways, 0)

	passes = ProbePassed{1, Readiness}
	quiet  = WentQuiet{1}
	saved  = ChangeSeen{FileChange{File: "main.go"}}
)

// story is a row of a table: what happens to a started service, and its summary afterwards.
type story struct {
	name   string
	rules  Rules
	events []Event
	want   string
}

func tell(t *testing.T, opening []Event, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			wantEqual(t, after(t, s.rules, opening, s.events).summary(), s.want)
		})
	}
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
