package record

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
)

func TestWhatARecordAsksFor(t *testing.T) {
	const changed = "restart for a change"
	for _, c := range []struct {
		name   string
		rules  Rules
		events []Event
		want   string
	}{
		{"running", plain, nil, "monitor, " + changed},
		{"stopping", plain, events(StopRequested{}), "monitor"},
		{"stopped", plain, events(StopRequested{}, exit(0)), "ask systemd if it is starting"},
		{"failed", plain, events(exit(1)), changed},
		{"backing off", always, events(exit(1)), "reconcile in 2s, " + changed},
		{"past its backoff", always, events(exit(1), pause(time.Minute)), "reconcile in 1s, " + changed},
		{"restarted after a crash", always, events(exit(1), pause(time.Second), LauncherStarted{}), ""},
		{"waiting", plain, events(request(ManualStart), LauncherWaits{For: "db"}), "pass gates"},
		{"its launcher killed", plain, events(request(ManualStart), killed("SIGKILL", ResultSignal)), "reconcile in 20ms, pass gates"},
		{"in a restart", plain, events(RestartBegan{ServiceTarget("api"), "op"}), "monitor, reconcile in 2s, " + changed},
		{"a start command at work", detached, nil, changed},
		{"a resource that is up", detached, events(exit(0)), "monitor, " + changed},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := after(t, c.rules, started, c.events)
			var asks []string
			add := func(asked bool, what string) {
				if asked {
					asks = append(asks, what)
				}
			}
			delay, needed := l.ReconcileAfter(l.now)
			add(l.Monitored(), "monitor")
			add(needed, fmt.Sprint("reconcile in ", delay))
			add(l.Pending() && l.Request.WaitsForDependencies(), "pass gates")
			add(l.MayBeStartingUnseen(), "ask systemd if it is starting")
			add(l.RestartsForChange(l.now), changed)
			wantEqual(t, strings.Join(asks, ", "), c.want)
		})
	}
	wantEqual(t, after(t, plain, started).RestartsForChange(epoch.Add(-time.Second)), false)
}

func TestAProbeIsReportedUntilTheRecordAgrees(t *testing.T) {
	sick := ProbeFailed{1, Liveness, "503"}
	for _, c := range []struct {
		events  []Event
		check   Check
		passing bool
		want    Event
	}{
		{nil, Readiness, false, nil},
		{nil, Readiness, true, passes},
		{events(passes), Readiness, true, nil},
		{events(passes), Readiness, false, ProbeFailed{1, Readiness, "503"}},
		{nil, Liveness, true, nil},
		{nil, Liveness, false, sick},
		{events(sick), Liveness, false, nil},
		{events(sick), Liveness, true, ProbePassed{1, Liveness}},
		{events(StopRequested{}, sick, StopFailed{1}), Liveness, false, sick},
	} {
		wantEqual(t, after(t, probed, started, c.events).ProbeEvent(c.check, c.passing, "503"), c.want)
	}
}

func TestPollingAStatusCommand(t *testing.T) {
	probe := config.StatusProbe{Probe: config.Probe{Interval: 5 * time.Second, FailureThreshold: 2}, StoppedInterval: time.Minute}
	up := append(events(exit(0)), StatusAnswered{Answer: AnswerUp})
	stopped := events(StopRequested{}, exit(0))
	for _, c := range []struct {
		name    string
		events  []Event
		answers []Answer
		want    string
	}{
		{"not yet up", events(exit(0)), []Answer{AnswerDown}, "starting 1s"},
		{"never up", events(exit(0)), []Answer{AnswerDown, AnswerDown}, "failed 1m0s"},
		{"up", up, []Answer{AnswerUp}, "ready 5s"},
		{"misses that are not in a row", up, []Answer{NoAnswer, AnswerUp, NoAnswer}, "ready 5s"},
		{"no answers", up, []Answer{NoAnswer, NoAnswer}, "unknown 1m0s"},
		{"stopped", stopped, []Answer{AnswerDown, AnswerDown}, "stopped 1m0s"},
		{"stopped, and one miss", stopped, []Answer{AnswerDown, NoAnswer}, "stopped 5s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := after(t, observed, started, c.events)
			poll := StatusPoll{Probe: probe, Stage: l.Stage()}
			for _, answer := range c.answers {
				l.apply(t, poll.Add(answer, ""))
			}
			wantEqual(t, fmt.Sprint(l.Phase(), " ", poll.Delay(l.Record)), c.want)
		})
	}
}
