package record

import "testing"

func TestAChangeToAWatchedFile(t *testing.T) {
	restart := RestartBegan{ServiceTarget("api"), "op"}
	refused := ChangeHandled{Error: ".env is unreadable"}
	const unfinished = "was stopped because main.go changed, and could not be started again"
	again := request(FileChanged).(StartRequested)
	again.Request.Trigger = "main.go"
	tell(t, started, []story{
		{"a ready service", plain, events(quiet, saved), "running restarting #1"},
		{"a failed one", plain, events(exit(1), saved), "failed restarting #1 exited with code 1"},
		{"a completed one", plain, events(exit(0), saved), "exited restarting #1"},
		{"a stopped one", plain, events(StopRequested{}, exit(0), saved), "stopped stopped #1"},
		{"a blocked one", plain, events(StartRefused{Cause{Type: DependencyFailed, Message: "is blocked"}}, saved), "failed blocked #1 is blocked"},
		{"one that cannot be stopped", Rules{ReadyBy: ByExit, Detached: true, Unstoppable: true}, events(exit(0), saved), "running ready #1"},
		{"stopped meanwhile", plain, events(quiet, saved, StopRequested{}, exit(0)), "stopped stopped #1"},
		{"started again", plain, events(quiet, saved, restart, StopRequested{}, exit(0), request(FileChanged)), "queued starting #1"},
		{"the restart is killed", plain, events(quiet, saved, restart, StopRequested{}, exit(0), OperationEnded{"op"}), "failed restarting #2 " + unfinished},
		{"the start has no unit", plain, events(quiet, saved, restart, StopRequested{}, exit(0), again, refused), "failed failed #2 " + unfinished},
		{"stopped after that", plain, events(quiet, saved, restart, StopRequested{}, exit(0), again, refused, StopRequested{}), "stopped stopped #2"},
		{"the restart fails", plain, events(quiet, saved, refused), "running unhealthy #1 was not restarted when main.go changed: .env is unreadable"},
		{"saved again after that", plain, events(quiet, saved, refused, saved), "running restarting #1"},
		{"the file is a log", plain, events(quiet, saved, ChangeHandled{}), "running ready #1"},
	})
	wantEqual(t, after(t, plain, started, events(quiet, saved, again, refused)).FileChange.File, "main.go")
	wantEqual(t, after(t, plain, started, events(exit(1), saved)).Coming(), true)
	wantEqual(t, after(t, plain, started, events(quiet, saved, refused)).Coming(), false)
}
