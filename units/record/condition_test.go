package record

import (
	"fmt"
	"testing"
	"time"

	"kranz/translate/config"
)

// letter shows a verdict in a table: y is met, - not yet, and X hopeless.
func letter(v Prospect) string { return map[Prospect]string{Met: "y", NotYet: "-", Never: "X"}[v] }

func TestConditions(t *testing.T) {
	gates := []config.Condition{config.Started, config.Healthy, config.Completed, config.CompletedSuccessfully}
	for _, c := range []struct {
		name   string
		rules  Rules
		events []Event
		// waits has running, ready, healthy, unhealthy, completed and stopped.
		waits, start, gates string
	}{
		{"booting", plain, nil, "y--y--", "-", "y---"},
		{"ready", plain, events(quiet), "yyy---", "y", "yy--"},
		{"unhealthy", server, events(listens(80), listens()), "y--y--", "-", "y---"},
		{"stopping", plain, events(StopRequested{}), "------", "-", "----"},
		{"stopped", plain, events(StopRequested{}, exit(0)), "-----y", "X", "XXXX"},
		{"completed", task, events(exit(0)), "-yy-yy", "y", "yyyy"},
		{"failed", task, events(exit(1)), "XXXXXy", "X", "yXyX"},
		{"blocked", plain, events(request(Restart), StartRefused{Cause{Type: DependencyFailed, Dependency: "db"}}), "XXXXXy", "X", "XXXX"},
		{"a failed prerequisite", plain, events(request(Restart), StartRefused{Cause{Type: PrerequisiteFailed}}), "XXXXXy", "X", "XXXX"},
		{"backing off", withPolicy(plain, config.RestartOnFailure, 0), events(exit(1)), "------", "-", "y---"},
		{"a job that repeats", always, events(exit(0)), "----y-", "y", "yyyy"},
		{"a crash loop", always, crashes(0, 0), "---y--", "-", "y---"},
		{"a detached start", detached, nil, "---y--", "-", "----"},
		{"a detached resource", detached, events(exit(0)), "yyy---", "y", "yyyy"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := after(t, c.rules, started, c.events)
			var waits, admits string
			for _, condition := range Conditions() {
				waits += letter(l.Meets(condition))
			}
			for _, condition := range gates {
				admits += letter(l.Admits(Gate{Dependency: config.Dependency{Condition: condition}}))
			}
			wantEqual(t, fmt.Sprintln(waits, letter(l.Started()), admits), fmt.Sprintln(c.waits, c.start, c.gates))
		})
	}
}

func TestBlocking(t *testing.T) {
	for want, event := range map[string]Event{
		"exited with code 2": exit(2),
		"has exited":         exit(0),
		"is stopped":         RuntimeEnded{},
		"is blocked":         StartRefused{Cause{Type: DependencyFailed}},
	} {
		wantEqual(t, after(t, plain, started, events(event)).Blocking("db").Message, "is blocked: its dependency db "+want)
	}
}

func TestWhenAWaitGivesUp(t *testing.T) {
	const s = time.Second
	closed := events(listens(80), listens())
	for _, c := range []struct {
		name   string
		rules  Rules
		events []Event
		stuck  bool
		again  time.Duration
	}{
		{"a slow boot", server, nil, false, 0},
		{"idle after an error", server, events(BootSeen{InRun: 1, Stalled: true}), false, reloadTime},
		{"busy on another port", server, events(listens(81)), false, 0},
		{"idle on another port", server, events(listens(81), BootSeen{InRun: 1, Stalled: true}), false, reloadTime},
		{"reloading", server, append(closed, pause(2*s)), false, 3 * s},
		{"broken", server, append(closed, pause(5*s)), true, 0},
		{"two crashes", always, crashes(s, s), false, 0},
		{"three crashes", always, crashes(s, s, s), true, 0},
		{"three of ten tries", withPolicy(plain, config.RestartAlways, 10), crashes(s, s, s), false, 0},
		{"a watch loop", plain, saves(true, time.Second, time.Second, s, s, s, s), true, 0},
		{"three crashes and an edit", always, append(crashes(s, s, s), saved), false, 0},
		{"a restart that fails", plain, events(quiet, saved, ChangeHandled{Error: "no"}), false, reloadTime},
		{"ready", plain, events(quiet), false, 0},
	} {
		l := after(t, c.rules, started, c.events)
		stuck, again := l.Stuck(epoch, l.now, true)
		wantEqual(t, fmt.Sprintln(c.name, stuck, again), fmt.Sprintln(c.name, c.stuck, c.again))
		if c.again > 0 {
			stuck, _ = l.Stuck(epoch, l.now.Add(c.again), true)
			wantEqual(t, fmt.Sprintln(c.name, stuck), fmt.Sprintln(c.name, true))
		}
	}
}

func TestWhenAServiceEndsItsRuntime(t *testing.T) {
	blocked := StartRefused{Cause{Type: DependencyFailed}}
	for _, c := range []struct {
		availability config.Availability
		event        Event
		want         string
	}{
		{config.Availability{}, exit(3), "<nil>"},
		{config.Availability{ExitOnEnd: true}, exit(0), "&{api 0}"},
		{config.Availability{ExitOnEnd: true}, exit(3), "&{api 3}"},
		{config.Availability{ExitOnEnd: true}, RuntimeEnded{}, "<nil>"},
		{config.Availability{Restart: config.ExitOnFailure}, exit(0), "<nil>"},
		{config.Availability{Restart: config.ExitOnFailure}, exit(3), "&{api 3}"},
		{config.Availability{ExitOnSkipped: true}, blocked, "&{api 1}"},
	} {
		l := after(t, Rules{ReadyBy: ByQuiet, Availability: c.availability}, started, events(c.event))
		wantEqual(t, fmt.Sprint(l.Exit()), c.want)
	}
}
