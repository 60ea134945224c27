package record

import (
	"fmt"
	"testing"
	"time"
)

func TestWhoAnswersOnAPort(t *testing.T) {
	var (
		unrelated = Holder{Local: true}
		sibling   = Holder{Local: true, InRuntime: true, InServiceUnit: true}
		forwarder = Holder{Local: true, Forwarder: true}
		earlier   = Holder{Local: true, Forwarder: true, OpenedEarlier: true}
		shellJob  = Holder{Local: true, StartedElsewhere: true}
		daemon    = Holder{Local: true, StartedElsewhere: true, Daemon: true}
	)
	on80 := func(others ...Holder) PortUse { return PortUse{Port: 80, Others: others} }
	onlyProbed := Rules{ProbedPorts: []int{80}}
	for _, c := range []struct {
		name  string
		rules Rules
		use   PortUse
		age   time.Duration
		want  PortOwner
		index int
	}{
		{"its own process", server, PortUse{Port: 80, Own: true}, 0, OwnProcess, -1},
		{"another process", server, on80(unrelated), 0, ForeignProcess, 0},
		{"another shares localhost", server, PortUse{Port: 80, Own: true, Others: []Holder{unrelated}}, 0, ForeignProcess, 0},
		{"another on a different address", server, PortUse{Port: 80, Own: true, Others: []Holder{{}}}, 0, OwnProcess, -1},
		{"another shares a port that is not expected", server, PortUse{Port: 81, Own: true, Others: []Holder{unrelated}}, 0, OwnProcess, -1},
		{"another service on a declared port", server, on80(sibling), 0, ForeignProcess, 0},
		{"a probe aimed at another service", onlyProbed, on80(sibling), 0, NoOwner, -1},
		{"a container", server, on80(forwarder), 0, ContainerForwarder, 0},
		{"a probed container", onlyProbed, on80(forwarder), 0, ContainerForwarder, 0},
		{"a container on the PORT that was offered", plain, PortUse{Port: 5000, Others: []Holder{forwarder}}, 0, ForeignProcess, 0},
		{"a container and another process", server, on80(forwarder, unrelated), 0, ForeignProcess, 1},
		{"a container from before the run", server, on80(earlier), time.Second, EarlierForwarder, 0},
		{"to which the command has attached", server, on80(earlier), attachTime, ContainerForwarder, 0},
		{"a detached service's container from before", detached, on80(earlier), 0, ContainerForwarder, 0},
		{"what its start command brought", detached, on80(unrelated), 0, DetachedResource, 0},
		{"a daemon that was there", detached, on80(daemon), 0, ExistingDaemon, 0},
		{"a shell's job that was there", detached, on80(shellJob), 0, ForeignProcess, 0},
		{"a status command vouches", observed, on80(shellJob), 0, DetachedResource, 0},
		{"a container tool vouches", detached, PortUse{Port: 80, Others: []Holder{daemon}, StartsContainer: true}, 0, DetachedResource, 0},
		{"another runtime's service", observed, on80(Holder{InServiceUnit: true}), 0, ForeignProcess, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			owner, index := after(t, c.rules, started).OwnerOf(c.use, epoch.Add(c.age))
			wantEqual(t, owner, c.want)
			wantEqual(t, index, c.index)
		})
	}
}

func TestAStartBesideAListener(t *testing.T) {
	container := events(PortsSeen{1, Sockets{Answering: []int{80}, ViaForwarder: true}})
	forwarder := Holder{Forwarder: true}
	for _, c := range []struct {
		name            string
		lastRun         []Event
		since           time.Duration
		holder          Holder
		startsContainer bool
		want            Prospect
	}{
		{"another process", nil, 0, Holder{}, true, Never},
		{"another user's process", nil, 0, Holder{Unnamed: true}, true, Never},
		{"somebody's container", nil, 0, forwarder, false, Never},
		{"a container to attach to", nil, 0, forwarder, true, Met},
		{"its last container", container, time.Second, forwarder, false, NotYet},
		{"whose forwarder is exiting", container, time.Second, Holder{Unnamed: true}, false, NotYet},
		{"another process after its container", container, time.Second, Holder{}, false, Never},
		{"its last container stays", container, time.Minute, forwarder, false, Met},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := after(t, server, started, c.lastRun, events(exit(1), request(ManualStart)))
			wantEqual(t, l.MayStartBeside(c.holder, c.startsContainer, epoch.Add(c.since)), c.want)
		})
	}
}

func TestWaitingForAPortNamesNoService(t *testing.T) {
	waits := events(request(ManualStart), LauncherWaits{For: "db"}, LauncherWaits{Port: 80})
	wantEqual(t, after(t, server, waits).Request.Waiting, "")
	tell(t, waits, []story{
		{"waiting", server, nil, "queued waiting #0 is waiting for its last container to stop and give up port 80"},
		{"the port is free", server, events(GatesPassed{}), "launching starting #0"},
	})
}

func TestPortsThatClose(t *testing.T) {
	const ms = time.Millisecond
	type look struct {
		at    time.Duration
		ports []int
	}
	only := func(port int) []int { return []int{port} }
	for _, c := range []struct {
		name  string
		rules Rules
		looks []look
		want  string
	}{
		{"just closed", server, []look{{0, only(80)}, {5000 * ms, nil}, {5200 * ms, nil}}, "answering [80], closed [], wait 400ms"},
		{"stays closed", server, []look{{0, only(80)}, {5000 * ms, nil}, {5600 * ms, nil}}, "answering [], closed [], wait 0s"},
		{"a second reload", server, []look{{0, only(80)}, {1000 * ms, nil}, {1100 * ms, only(80)}, {5000 * ms, nil}}, "answering [80], closed [], wait 600ms"},
		{"an undeclared port", plain, []look{{0, only(81)}, {5000 * ms, nil}, {5600 * ms, nil}, {9000 * ms, nil}}, "answering [], closed [81], wait 0s"},
		{"open only briefly", plain, []look{{0, only(81)}, {1000 * ms, nil}, {1600 * ms, nil}}, "answering [], closed [], wait 0s"},
		{"replaced", plain, []look{{0, only(81)}, {5000 * ms, nil}, {5600 * ms, nil}, {6000 * ms, only(82)}}, "answering [82], closed [], wait 0s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := after(t, c.rules, started)
			var history PortHistory
			var seen Sockets
			var wait time.Duration
			for _, look := range c.looks {
				seen, wait = history.Add(l.Record, Sockets{Listening: look.ports, Answering: look.ports}, epoch.Add(look.at))
				if wait == 0 {
					l.apply(t, PortsSeen{1, seen})
				}
			}
			wantEqual(t, fmt.Sprintf("answering %v, closed %v, wait %v", l.Answering, l.Closed, wait), c.want)
		})
	}
}

func TestHowOftenPortsAreLookedAt(t *testing.T) {
	for _, c := range []struct {
		name   string
		rules  Rules
		events []Event
		polled bool
		want   time.Duration
	}{
		{"a new run", server, nil, false, 5 * time.Millisecond},
		{"a slow boot", server, events(pause(10 * time.Second)), false, 100 * time.Millisecond},
		{"a port that never opens", server, events(pause(time.Hour)), false, time.Second},
		{"ready", server, events(listens(80)), false, 0},
		{"ready through a forwarder", server, events(listens(80)), true, time.Second},
		{"a forwarder and no probe's pass", probed, events(listens(80)), true, 50 * time.Millisecond},
		{"just closed", server, events(listens(80), pause(time.Hour), listens()), false, 50 * time.Millisecond},
		{"long closed", server, events(listens(80), listens(), pause(time.Hour)), false, time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := after(t, c.rules, started, c.events)
			wantEqual(t, l.NextPortLook(c.polled, l.now), c.want)
		})
	}
}
