package record

import (
	"slices"
	"testing"
	"time"

	"kranz/translate/config"
)

func TestReadiness(t *testing.T) {
	stranger := PortsSeen{1, Sockets{PortError: "nginx holds port 80", PortTaken: true}}
	movedAside := PortsSeen{1, Sockets{Listening: []int{81}, Answering: []int{81}, PortError: "nginx holds port 80"}}
	twoPorts := server
	twoPorts.Ports = []int{80, 443}
	debugged := server
	debugged.Ports = []int{80, 9229}
	awaited := server
	awaited.MeantToEnd = true
	drained := OutputDrained{Run: 1}
	tell(t, started, []story{
		{"a closed port", server, events(quiet), "running starting #1"},
		{"an open port", server, events(listens(80)), "running ready #1"},
		{"the port closes", server, events(listens(80), listens()), "running unhealthy #1 no longer listens on port 80"},
		{"and opens again", server, events(listens(80), listens(), listens(80)), "running ready #1"},
		{"one of two ports", twoPorts, events(listens(443)), "running ready #1"},
		{"one of two closes", twoPorts, events(listens(80, 443), listens(80)), "running unhealthy #1 no longer listens on port 443"},
		{"only its debugger", debugged, events(listens(9229)), "running starting #1"},
		{"beside its debugger", debugged, events(listens(80)), "running ready #1"},
		{"the wrong ports", server, events(listens(5173, 24678)), "running starting #1 listens on 5173 and 24678, not 80"},
		{"a stranger", server, events(stranger), "running starting #1 is not answering: nginx holds port 80"},
		{"moved aside", server, events(movedAside), "running starting #1 listens on 81, not 80 (nginx holds port 80)"},
		{"an earlier run's port", server, events(PortsSeen{0, Sockets{Answering: []int{80}}}), "running starting #1"},
		{"ends before it is ready", server, events(exit(0)), "failed failed #1 exited with code 0 before it was ready"},
		{"ends unasked", server, events(listens(80), exit(0)), "failed failed #1 exited with code 0 though nobody had stopped it"},
		{"is meant to end", awaited, events(exit(0)), "exited completed #1"},

		{"a port and no answer", probed, events(listens(80)), "running starting #1"},
		{"a probe passes", probed, events(listens(80), passes), "running ready #1"},
		{"a probe fails", probed, events(listens(80), passes, ProbeFailed{1, Readiness, "503"}), "running unhealthy #1"},
		{"a port closes before a probe notices", probed, events(listens(80), passes, listens()), "running unhealthy #1 no longer listens on port 80"},
		{"a stranger answers the probe", probed, events(stranger, passes), "running starting #1 is not answering: nginx holds port 80"},
		{"a probe outweighs a port that never opened", probed, events(passes), "running ready #1"},
		{"an earlier run's probe", probed, events(ProbePassed{0, Readiness}, ProbeFailed{0, Liveness, ""}), "running starting #1"},
		{"liveness fails", plain, events(quiet, ProbeFailed{1, Liveness, "503"}), "running unhealthy #1"},
		{"liveness is back", plain, events(quiet, ProbeFailed{1, Liveness, "503"}, ProbePassed{1, Liveness}), "running ready #1"},

		{"a line", logged, events(LineMatched{1}), "running ready #1"},
		{"an earlier run's line", logged, events(LineMatched{0}), "running starting #1"},
		{"a line on its way", logged, events(exit(0)), "exited starting #1"},
		{"a late line", logged, events(exit(0), LineMatched{1}, drained), "exited completed #1"},
		{"no line", logged, events(exit(0), drained), "failed failed #1 exited with code 0 before it was ready"},
		{"no line, restarted", withPolicy(logged, config.RestartAlways, 0), events(exit(0), drained), "backoff restarting #1 exited with code 0 before it was ready"},

		{"a task at work", task, events(quiet, listens(81)), "running starting #1"},
		{"a task done", task, events(exit(0)), "exited completed #1"},

		{"booting", plain, nil, "running starting #1"},
		{"quiet", plain, events(quiet), "running ready #1"},
		{"listening", plain, events(listens(81)), "running ready #1"},
		{"a debugger listens", plain, events(listens(9229)), "running starting #1"},
		{"another port closes", plain, events(listens(81), listens()), "running ready #1"},
		{"its PORT closes", plain, events(listens(5000), listens()), "running unhealthy #1 no longer listens on port 5000"},
		{"served its PORT and ends", plain, events(listens(5000), exit(0)), "failed failed #1 exited with code 0 though nobody had stopped it"},
		{"thawed", plain, events(quiet, FreezeSeen{1, true}, FreezeSeen{1, false}), "running ready #1"},
		{"suspended", plain, events(quiet, SuspensionSeen{1, true}), "running unhealthy #1 is suspended: a signal has stopped one of its processes"},
	})
}

func TestReadyBy(t *testing.T) {
	command := &config.Command{}
	port := []config.Port{{Number: 80}}
	for _, c := range []struct {
		service config.Service
		events  []Event
		want    ReadyBy
	}{
		{config.Service{Readiness: &config.Probe{}, Ports: port}, nil, ByProbe},
		{config.Service{ReadyLogLine: "up", Ports: port}, nil, ByLog},
		{config.Service{Ports: port}, nil, ByPort},
		{config.Service{Task: true}, nil, ByExit},
		{config.Service{Supervision: config.Detached, Lifecycle: config.Lifecycle{Start: command}}, nil, ByExit},
		{config.Service{}, events(quiet), ByQuiet},
		{config.Service{}, events(listens(81)), ByPort},
		{config.Service{}, events(exit(0)), ByExit},
	} {
		wantEqual(t, after(t, Define(&c.service, "").Rules, started, c.events).ReadyBy(), c.want)
	}
	wantEqual(t, after(t, observed, started).ReadyBy(), ByProbe)
}

// crashes is the first runs of a service, each of which fails after a time, and then the start of the next.
func crashes(lasting ...time.Duration) (list []Event) {
	for i, d := range lasting {
		list = slices.Concat(list, events(pause(d), exit(3), pause(time.Second)), launch(i+2), events(WentQuiet{InRun(i + 2)}))
	}
	return list
}

// saves is like crashes, for runs that a watch ends. With own, the service was writing as the file changed.
func saves(own bool, lasting ...time.Duration) (list []Event) {
	for i, d := range lasting {
		list = slices.Concat(list, events(pause(d), ChangeSeen{FileChange{Own: own}}, request(FileChanged)), launch(i+2), events(WentQuiet{InRun(i + 2)}))
	}
	return list
}

func TestLoops(t *testing.T) {
	const s = time.Second
	const crashLoop = "is in a crash loop: it has crashed 2 times in a row, and last exited with code 3"
	const watchLoop = "is in a watch loop: main.go has changed soon after each of its last 5 starts"
	inBackoff := request(ManualStart).(StartRequested)
	inBackoff.InBackoff = true
	edited := StartRequested{Definition: Definition{Fingerprint: "new"}, InBackoff: true}
	tell(t, started, []story{
		{"one crash", always, crashes(s), "running ready #2"},
		{"two crashes", always, crashes(s, s), "running restarting #3 " + crashLoop},
		{"a long run between", always, crashes(s, time.Minute, s), "running ready #4"},
		{"outlasted", always, append(crashes(s, s), LoopOutlasted{3}), "running ready #3"},
		{"restarted", always, append(crashes(s, s), request(Restart)), "queued starting #3"},
		{"stopped", always, append(crashes(s, s), StopRequested{}, exit(0)), "stopped stopped #3"},
		{"a backoff cut short", always, append(crashes(s), exit(3), inBackoff), "queued restarting #2 " + crashLoop},
		{"and systemd was quicker", always, append(crashes(s, s), StopBegan{}, exit(0), inBackoff), "queued restarting #3 " + crashLoop},
		{"a new definition", always, append(crashes(s), exit(3), edited), "queued starting #2"},
		{"it writes at once", plain, saves(true, s, s, s, s, s), "running restarting #6 " + watchLoop},
		{"it writes after its boot", plain, saves(true, 8*s, 12*s, 8*s, 8*s, 8*s), "running restarting #6 " + watchLoop},
		{"a person saves in rhythm", plain, saves(false, s, s, s, s, s, s), "running ready #7"},
		{"it writes now and then", plain, saves(true, s, s, s, time.Minute, s, s), "running ready #7"},
	})

	l := after(t, always, started, crashes(s, 2*s))
	wantEqual(t, l.OutlastsLoopAt().Sub(l.Run.StartedAt), 5*s)
	wantEqual(t, l.Loop.Kind(), "crash")
	wantEqual(t, l.CrashedLately(l.now), true)
	wantEqual(t, l.CrashedLately(l.now.Add(time.Minute)), false)
	wantEqual(t, after(t, always, started).OutlastsLoopAt().IsZero(), true)
	wantEqual(t, after(t, plain, started, saves(true, s, s, s, s, s)).Loop.Kind(), "watch")
}
