package record

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"kranz/translate/config"
)

// dice draws events, which are mostly about the current run and sometimes about an earlier one.
type dice struct {
	*rand.Rand
	definition Definition
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) flip() bool { return d.IntN(2) == 0 }

func (d dice) event(l *life) Event {
	run := pick(d, l.LastNumber, l.LastNumber, l.RunNumber(), l.RunNumber()-1)
	ending := Ending{
		At: l.now, Code: pick(d, 0, 0, 1), Signal: pick(d, "", "", "SIGKILL"),
		Result:    pick(d, ResultSuccess, ResultSignal, ResultTimeout, ResultOOMKill),
		Requested: d.flip(), Leftovers: d.flip(), InLauncher: d.flip(),
	}
	ports := pick(d, nil, []int{80}, []int{81})
	target := d.definition.Target
	start := Event(StartRequested{Definition: d.definition, Request: Request{Initiator: Initiator{StartReason: pick(d, ManualStart, FileChanged), Trigger: "file"}}})
	if target.Kind == ActionKind {
		start = ActionRequested{Definition: d.definition, ClientPID: d.IntN(2)}
	}
	if d.IntN(3) == 0 { // often enough to get far
		return pick[Event](d, start, LauncherStarted{}, GatesPassed{}, CommandBegan{Run: run, PID: 7}, CommandBegan{Run: run, PID: 7})
	}
	return pick[Event](d,
		pause(time.Duration(d.IntN(3000))*time.Millisecond),
		StopRequested{}, StopFinished{InRun(run)}, StopFailed{InRun(run)}, RestartBegan{target, pick(d, "", "op")}, OperationEnded{"op"},
		OnDemandOpened{Target: target}, OnDemandClosed{}, RuntimeEnded{}, LauncherWaits{For: "db"}, StartRefused{Cause{Type: PortConflict}},
		ResourceFound{}, StopBegan{}, MainExited{ending}, UnitEnded{Ending: ending}, UnitEnded{Ending: ending},
		UnitLost{l.Version(), d.flip(), d.flip()}, UnitFound{Compared: l.Version(), PID: d.IntN(2), Stopping: d.flip()},
		Defined{d.definition}, ProbePassed{InRun(run), pick(d, Readiness, Liveness)}, ProbeFailed{InRun(run), pick(d, Readiness, Liveness), "no"},
		LineMatched{InRun(run)}, PortsSeen{InRun(run), Sockets{Listening: ports, Answering: ports}}, WentQuiet{InRun(run)},
		SuspensionSeen{InRun(run), d.flip()}, FreezeSeen{InRun(run), d.flip()}, MemoryKillsSeen{InRun(run), MemoryKills{Count: d.IntN(3)}}, BootSeen{InRun(run), d.flip(), d.flip()}, LoopOutlasted{InRun(run)},
		StatusAnswered{Asked: l.Stage(), Answer: pick(d, NoAnswer, AnswerUp, AnswerDown), Persistent: d.flip()},
		OutputDrained{Run: run}, WatchFailed{target, "no"}, ChangeSeen{FileChange{At: l.now, Own: d.flip()}}, ChangeHandled{l.now, pick(d, "", "no")},
	)
}

// ledger checks the effects of a life: streams open in order, once each, and one at a time.
type ledger struct{ open, highest int }

func (g *ledger) enter(effect Effect) error {
	switch e := effect.(type) {
	case OpenStream:
		if e.Run != g.open && (g.open != 0 || e.Run <= g.highest) {
			return fmt.Errorf("run %d opens while run %d is open and %d has been", e.Run, g.open, g.highest)
		}
		g.open = e.Run
		g.highest = e.Run
	case CloseStream:
		if e.Run != g.open {
			return fmt.Errorf("run %d closes while run %d is open", e.Run, g.open)
		}
		g.open = 0
	}
	return nil
}

func TestRandomEventsKeepTheInvariants(t *testing.T) {
	for seed := range uint64(120) {
		d := dice{Rand: rand.New(rand.NewPCG(seed, 0))}
		rules := pick(d, plain, server, probed, logged, task, detached, observed)
		rules = withPolicy(rules, pick(d, "", config.RestartAlways, config.RestartOnFailure), d.IntN(3))
		d.definition = Definition{Target: ServiceTarget("api"), Rules: rules}
		if seed%5 == 0 {
			d.definition = DefineAction(&config.Action{Owner: "api", Name: "lint"}, config.Invocation{})
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := &life{Record: New(Target{}), now: epoch}
			l.apply(t, OnDemandOpened{Target: d.definition.Target})
			l.apply(t, Defined{d.definition})
			var streams ledger
			for range 200 {
				step(t, l, d.event(l), &streams)
			}
		})
	}
}

func step(t *testing.T, l *life, event Event, streams *ledger) {
	t.Helper()
	before := l.Record
	stored := encode(t, before)
	l.effects = nil
	l.apply(t, event)
	if encode(t, before) != stored {
		t.Fatalf("%T changed the record that it was given", event)
	}
	for _, effect := range l.effects {
		if err := streams.enter(effect); err != nil {
			t.Fatalf("%T in state %s: %v", event, before.State, err)
		}
	}
	if l.Live() && streams.open != l.Run.Number || !l.Active() && streams.open != 0 {
		t.Fatalf("%T leaves run %d %s, and run %d open", event, l.RunNumber(), l.State, streams.open)
	}
	if l.Phase() == PhaseReady && l.Target.Kind == ServiceKind && (l.State != Running || l.AwaitsPort() || l.Looping()) {
		t.Fatalf("%T gives a false ready: %+v", event, l.Record)
	}

	stopped := &life{Record: l.Record, now: l.now}
	stopped.apply(t, StopRequested{})
	stopped.apply(t, StopFinished{InRun(stopped.RunNumber())})
	if stopped.Active() {
		t.Fatalf("a stop in state %s leaves it %s", l.State, stopped.State)
	}
}

func encode(t *testing.T, r *Record) string {
	t.Helper()
	data, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
