package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"kranz/translate"
)

func TestAWaitJustAfterASaveIsAboutTheNewCode(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: . src/main.sh, watch: {paths: [src]}}\n")
	s.Write("src/main.sh", "sleep 600")
	s.OK("up", "-d")
	for i, command := range [][]string{{"wait"}, {"up", "-d"}} {
		s.Write("src/main.sh", "exit 3")
		wantText(t, s.Fail(1, command...).Message, "app exited with code 3")
		s.Write("src/main.sh", "sleep 600")
		s.OK(command...)
		wantEqual(t, "the run", s.service("app").Run, 3+2*i)
	}
}

func TestAPendingRestartOutlivesTheMonitor(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600, watch: {paths: [src], debounce: 1h}}\n")
	monitor := translate.MonitorUnit(s.Name)
	s.OK("up", "-d")
	s.Write("src/a", "")
	s.awaitPhase("app", "restarting")
	s.env.Systemctl("kill", "--signal=KILL", monitor)
	s.OK("wait")
	wantEqual(t, "the run", s.service("app").Run, 2)

	s.Write("src/b", "")
	s.awaitPhase("app", "restarting")
	s.env.Systemctl("stop", monitor)
	wantText(t, s.awaitPhase("app", "unhealthy").Problem, "src/b changed: the monitor is stopped")
	s.OK("up", "-d")
	wantEqual(t, "the run", s.service("app").Run, 3)
}

func TestARestartByAWatchIsRetried(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600, env_files: [app.env], watch: {paths: [src]}}\n")
	s.Write("app.env", "A=1\n")
	s.OK("up", "-d")
	s.Write("app.env", "A=\"1\n")
	s.Write("src/a", "")
	wantText(t, s.Fail(1, "wait").Message, "app was not restarted when", "app.env")
	s.Write("app.env", "A=2\n")
	s.OK("wait")
	wantEqual(t, "the run", s.service("app").Run, 2)
}

func TestSavesInASteadyRhythmAreNoWatchLoop(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: 'while echo working; do sleep 0.2; done', watch: {paths: [src], debounce: 50ms}}\n")
	s.OK("up", "-d")
	for i := range 7 {
		s.Write("src/main", fmt.Sprint(i))
		s.OK("wait")
		wantEqual(t, "the loop", s.service("app").Loop, "")
		time.Sleep(300 * time.Millisecond) // the rhythm
	}
}
