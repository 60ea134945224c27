package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
)

func TestBeforeTheCommand(t *testing.T) {
	blocked := StartRefused{Cause{Type: DependencyFailed, Message: "is blocked"}}
	tell(t, events(request(ManualStart)), []story{
		{"requested", plain, nil, "queued starting #0"},
		{"waiting", plain, events(LauncherStarted{}, LauncherWaits{For: "db"}), "queued waiting #0"},
		{"past its gates", plain, events(LauncherWaits{For: "db"}, GatesPassed{}), "launching starting #0"},
		{"a revived launcher keeps the number", plain, events(GatesPassed{}, LauncherStarted{}, GatesPassed{}, CommandBegan{Run: 1}), "running starting #1"},
		{"another run's launcher", plain, events(GatesPassed{}, CommandBegan{Run: 7}), "launching starting #0"},
		{"blocked", plain, events(blocked), "failed blocked #1 is blocked"},
		{"stopped in the queue", plain, events(StopRequested{}), "stopped stopped #0"},
		{"stopped with a number", plain, events(GatesPassed{}, StopRequested{}), "stopped stopped #1"},
		{"stopped by systemctl", plain, events(killed("SIGTERM", ResultSuccess)), "stopped stopped #0"},
		{"launcher killed", plain, events(killed("SIGKILL", ResultSignal), UnitLost{Compared: Version{0, true}}), "queued starting #0"},
		{
			"launcher failed", plain, events(UnitEnded{Ending: Ending{Code: 200, Result: "exit-code"}}),
			"failed failed #1 could not be launched: systemd reports exit-code, status 200",
		},
		{"unit gone", plain, events(UnitLost{Compared: Version{0, true}}), "stopped stopped #0"},
		{"launcher and hook killed", plain, events(UnitLost{Compared: Version{0, true}, UnitFailed: true}), "queued starting #0"},
		{"a stale listing", plain, events(UnitLost{}), "queued starting #0"},
	})
}

func TestTheEndOfARun(t *testing.T) {
	lenient := plain
	lenient.SuccessCodes = []int{3}
	once := withPolicy(plain, config.RestartAlways, 1)
	again := slices.Concat(events(pause(time.Minute), exit(1), pause(time.Second)), launch(2))
	tell(t, started, []story{
		{"a good exit", plain, events(exit(0)), "exited completed #1"},
		{"a bad exit", plain, events(exit(3)), "failed failed #1 exited with code 3"},
		{"a success code", lenient, events(exit(3)), "exited completed #1"},
		{"a signal", plain, events(killed("SIGSEGV", ResultSignal)), "failed failed #1 was killed by SIGSEGV"},
		{"out of memory", plain, events(killed("SIGKILL", ResultOOMKill)), "failed failed #1 was killed for running out of memory"},
		{
			"a child out of memory", plain, events(UnitEnded{Ending: Ending{Code: 1, OutOfMemory: true}}),
			"failed failed #1 exited with code 1 after one of its processes was killed for running out of memory",
		},
		{"ending its leftovers", plain, events(quiet, MainExited{}), "running stopping #1"},
		{"asked to stop", plain, events(StopRequested{}), "stopping stopping #1"},
		{"stopped", always, events(StopRequested{}, exit(1)), "stopped stopped #1"},
		{"stopped by systemctl", plain, events(StopBegan{}, exit(1)), "stopped stopped #1"},
		{"a stop whose first hook was killed", plain, events(UnitEnded{Ending: Ending{Code: 1, Requested: true}}), "stopped stopped #1"},
		{"a stop whose last hook was killed", plain, events(StopRequested{}, StopFinished{1}), "stopped stopped #1"},
		{"a stop that failed", plain, events(quiet, StopRequested{}, StopFailed{1}), "running ready #1"},
		{"a stop leaves it completed", plain, events(exit(0), StopRequested{}), "exited completed #1"},
		{"a stop clears a failure", plain, events(exit(1), StopRequested{}), "stopped stopped #1"},
		{"the runtime ends", plain, events(RuntimeEnded{}), "stopped stopped #1"},
		{"backing off", always, events(exit(1)), "backoff restarting #1 exited with code 1"},
		{"on_failure after a good exit", withPolicy(plain, config.RestartOnFailure, 0), events(exit(0)), "exited completed #1"},
		{"restarted", always, again, "running starting #2"},
		{"over the limit", once, append(again, exit(1), pause(time.Second), LauncherStarted{}), "failed failed #2 exited with code 1, and max_restarts (1) is spent"},
		{"over the limit, well", once, append(again, exit(0)), "exited completed #2"},
		{"held by a restart", plain, events(RestartBegan{ServiceTarget("api"), "op"}, StopRequested{}, exit(0)), "stopped restarting #1"},
		{"its restart is gone", plain, events(RestartBegan{ServiceTarget("api"), "op"}, exit(0), OperationEnded{"op"}), "exited completed #1"},
		{"on demand", plain, events(exit(1), OnDemandOpened{Target: ServiceTarget("api")}), "stopped idle #1"},
		{"no longer on demand", plain, events(exit(1), OnDemandOpened{Target: ServiceTarget("api")}, OnDemandClosed{}), "stopped stopped #1"},
	})
}

func TestMishaps(t *testing.T) {
	lost := UnitLost{Compared: Version{Run: 1}}
	inLauncher := UnitEnded{Ending: Ending{Signal: "SIGKILL", Result: ResultSignal, InLauncher: true}}
	byRestart := StartRequested{Request: Request{Operation: "op"}}
	tell(t, started, []story{
		{"unit gone", plain, events(lost), "failed failed #1 " + lostCause().Message},
		{"unit gone after the first hook", plain, events(MainExited{Ending{Code: 4}}, lost), "failed failed #1 exited with code 4"},
		{"killed just before execve", plain, events(inLauncher), "queued starting #1"},
		{"a new launcher and no hook", always, launch(2), "running starting #2"},
		{"systemctl restart's launcher killed", plain, events(StopBegan{}, exit(0), killed("SIGKILL", ResultSignal)), "queued starting #1"},
		{"a restart killed before the unit", plain, events(byRestart, UnitLost{Compared: Version{1, true}, OperationBusy: true}), "stopped restarting #1"},
		{"a busy unit", plain, events(exit(1), UnitFound{Compared: Version{Run: 1}, PID: 7}), "running unknown #2"},
		{"a stopping unit", plain, events(exit(1), UnitFound{Compared: Version{Run: 1}, Stopping: true}), "stopping stopping #2"},
		{"a unit in a stale listing", plain, events(exit(0), UnitFound{PID: 7}), "exited completed #1"},
	})
}

func TestDetached(t *testing.T) {
	up, down := StatusAnswered{Answer: AnswerUp}, StatusAnswered{Answer: AnswerDown}
	mute := StatusAnswered{Persistent: true}
	withPort := detached
	withPort.ReadyBy, withPort.Ports = ByPort, []int{80}
	tell(t, started, []story{
		{"its command runs", detached, nil, "running starting #1"},
		{"its command ended", detached, events(MainExited{}, exit(0), UnitLost{Compared: Version{Run: 1}}), "running ready #1"},
		{"started twice", detached, events(exit(0), request(ManualStart), LauncherStarted{}, exit(0)), "running ready #1"},
		{"its command failed", detached, events(exit(2)), "failed failed #1 exited with code 2"},
		{"its command hung", detached, events(killed("SIGTERM", ResultTimeout)), "failed failed #1 timed out after 1m0s"},
		{"stopped early", detached, events(StopRequested{}, exit(1)), "stopped stopped #1"},
		{"left running", detached, events(exit(0), RuntimeEnded{}), "stopped stopped #1"},
		{"its port is closed", withPort, events(exit(0)), "running starting #1"},
		{"its port is open", withPort, events(exit(0), listens(80)), "running ready #1"},
		{"an answer during the start", observed, events(up), "running starting #1"},
		{"not yet confirmed", observed, events(exit(0), down), "running starting #1"},
		{"confirmed", observed, events(exit(0), up), "running ready #1"},
		{"gone", observed, events(exit(0), up, down), "failed failed #1 has stopped, its status command says"},
		{"back", observed, events(exit(0), up, down, up), "running ready #2"},
		{"no answer", observed, events(exit(0), up, mute), "running unknown #1"},
		{
			"never up", observed, events(exit(0), StatusAnswered{Answer: AnswerDown, Persistent: true}),
			"failed failed #1 did not come up: its start command succeeded, but its status command says that it is stopped",
		},
	})
	tell(t, nil, []story{
		{"up before the start", observed, events(request(ManualStart), ResourceFound{}), "running ready #1"},
		{"only observed", observed, events(Defined{}, up), "running ready #1"},
	})
}

func TestActions(t *testing.T) {
	action := &config.Action{Owner: "api", Name: "lint"}
	requested := ActionRequested{Runtime: "shop", Definition: DefineAction(action, config.Invocation{Command: config.Command{Timeout: time.Second}})}
	interactive := requested
	interactive.ClientPID = 9
	began := CommandBegan{Run: 1, PID: 7}
	for _, c := range []struct {
		events      []Event
		status      Status
		problem     string
		interrupted bool
	}{
		{events(requested, began), StatusRunning, "", false},
		{events(requested, began, exit(0)), StatusSucceeded, "", false},
		{events(requested, began, exit(2)), StatusFailed, "exited with code 2", false},
		{events(requested, began, killed("SIGTERM", ResultTimeout)), StatusTimedOut, "timed out after 1s", false},
		{events(requested, began, StopRequested{}, exit(1)), StatusCancelled, "was cancelled", false},
		{events(requested, RuntimeEnded{}), StatusCancelled, "was cancelled", false},
		{events(requested, began, UnitEnded{Ending: Ending{Signal: "SIGKILL", InLauncher: true}}), StatusFailed, "was killed by SIGKILL", true},
		{events(interactive, UnitEnded{PID: 7}), StatusSucceeded, "", false},
	} {
		l := after(t, Rules{}, c.events)
		wantEqual(t, fmt.Sprint(l.Status(), l.Run.Problem(), l.Interrupted()), fmt.Sprint(c.status, c.problem, c.interrupted))
	}
	wantEqual(t, New(ActionTarget(action)).Status(), StatusNeverRun)
	wantEqual(t, after(t, Rules{}, events(requested)).ExpectsUnit(), true)
	wantEqual(t, after(t, Rules{}, events(interactive)).ExpectsUnit(), false)
	wantEqual(t, ActionTarget(action).Owner(), ServiceTarget("api").Owner())
	wantEqual(t, ActionTarget(action).Key() == ServiceTarget("api/lint").Key(), false)
}

func TestWhatTheLogAndHistoryLearn(t *testing.T) {
	l := after(t, withPolicy(server, config.RestartOnFailure, 0), started,
		events(listens(80), listens(), UnitEnded{Ending: Ending{Code: 1, Leftovers: true}}, pause(time.Second)), launch(2),
		events(OutputDrained{Run: 1}, StopRequested{}, killed("SIGKILL", ResultTimeout)), launch(3))
	wantEqual(t, strings.Join(l.notes(), "\n"), `started run 1, pid 101
ready
no longer ready: it no longer listens on port 80
exited with code 1
`+LeftoversNote+`
restarting in 1s
started run 2, pid 102, automatic restart 1
stopped, by SIGKILL after the shutdown.timeout of 0s
started run 3, pid 103, by systemctl`)

	var summaries, saved []string
	for _, effect := range l.effects {
		switch e := effect.(type) {
		case SaveChange:
			summaries = append(summaries, strings.TrimPrefix(e.Change.Summary, "api"))
		case SaveRun:
			saved = append(saved, fmt.Sprint(e.Run.Number, " ", e.Run.Status))
		case SaveOutput:
			saved = append(saved, fmt.Sprint(e.Run, " output"))
		}
	}
	wantEqual(t, strings.Join(summaries[:7], ""), ": starting: starting: ready listens on 80: unhealthy listens on no port: restarting, exited with code 1")
	wantEqual(t, strings.Join(saved, ", "), "1 running, 1 running, 1 failed, 2 running, 1 output, 2 stopped, 3 running")
}

func TestRestore(t *testing.T) {
	for _, c := range []struct {
		rules Rules
		last  *Run
		want  string
	}{
		{plain, nil, "stopped stopped #0"},
		{plain, &Run{Number: 4, Live: true, ReadyAt: epoch}, "running ready #4"},
		{plain, &Run{Number: 4, Live: true}, "running starting #4"},
		{detached, &Run{Number: 4, Live: true, ReadyAt: epoch}, "running ready #4"},
		{plain, &Run{Number: 4, Completed: true}, "exited completed #4"},
		{plain, &Run{Number: 4, Cause: &Cause{Message: "broke"}}, "failed failed #4 broke"},
	} {
		r := Restore(Definition{Target: ServiceTarget("api"), Rules: c.rules}, "unit", c.last, "")
		wantEqual(t, (&life{Record: r}).summary(), c.want)
		wantEqual(t, r.Valid(), true)
	}
	run := Run{Live: true, Output: Output{State: OutputComplete}}
	run.CloseAsLost()
	wantEqual(t, fmt.Sprint(run.Live, run.Status, run.Output.State), fmt.Sprint(false, StatusFailed, OutputPartial))
}

func TestInvalidRecords(t *testing.T) {
	for _, r := range []Record{
		{},
		{State: Running},
		{State: Queued},
		{State: Launching, Request: &Request{}},
		{State: Failed, Run: &Run{}},
		{State: Stopped, Run: &Run{Live: true}},
		{State: Exited, Run: &Run{Number: 2}, LastNumber: 1},
	} {
		if r.Valid() {
			t.Errorf("%+v counts as valid", r)
		}
	}
}
