package probe

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/record"
)

func commandTarget(t *testing.T, command string) Target {
	return Target{
		Probe: config.Probe{Type: config.CommandProbe, Command: command, Timeout: patient},
		Shell: "sh", Dir: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin", "GREETING=hello"},
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patient); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// recorded returns the PIDs that a command appended to the file "pids".
func recorded(target Target) []string {
	data, _ := os.ReadFile(filepath.Join(target.Dir, "pids"))
	return strings.Fields(string(data))
}

func expectEnded(t *testing.T, pids []string) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, "process "+pid+" has ended", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestCommandGetsTheServicesContext(t *testing.T) {
	t.Setenv("NOT_THE_SERVICES", "1")
	target := commandTarget(t, `echo "$GREETING$NOT_THE_SERVICES $(readlink /proc/self/fd/0)"; pwd >&2; exit 3`)
	if got, want := fmt.Sprint(target.Try(t.Context())), "exit_code 3: hello /dev/null "+target.Dir; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandOutputIsBoundedAndInert(t *testing.T) {
	detail := classify(commandTarget(t, `seq 100000; printf '\033[2J\377end'; false`).Try(t.Context())).Detail
	if len(detail) > maxDetail || !strings.HasSuffix(detail, "100000 [2Jend") {
		t.Errorf("got %q", detail)
	}
}

func TestTimeoutEndsEveryProcess(t *testing.T) {
	target := commandTarget(t, `
		stay='echo $$ >>pids; exec sleep 60'
		sh -c "$stay" &
		(env -i timeout 60 sh -c "$stay" &)
		(setsid sh -c "$stay" &)
		env -i setsid sh -c "$stay" &
		trap '' TERM; eval "$stay"`)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- target.Try(ctx) }()
	eventually(t, "all have started", func() bool { return len(recorded(target)) == 5 })
	cancel()
	expect(t, <-result, Cancelled)
	expectEnded(t, recorded(target))

	target.Probe.Command, target.Probe.Timeout = "sleep 60", 50*time.Millisecond
	expect(t, target.Try(t.Context()), Timeout)
}

func TestBackgroundJobNeitherFailsNorOutlivesAPass(t *testing.T) {
	target := commandTarget(t, `sleep 60 & echo $! >pids`)
	expect(t, target.Try(t.Context()), "")
	expectEnded(t, recorded(target)[:1])
}

func TestJudge(t *testing.T) {
	lists := config.StatusProbe{RunningExitCodes: []int{2}, StoppedExitCodes: []int{0, 3}}
	usual := config.StatusProbe{RunningExitCodes: []int{0}}
	for _, c := range []struct {
		probe   config.StatusProbe
		command string
		want    record.Answer
	}{
		{usual, "true", record.AnswerUp}, {usual, "exit 9", record.AnswerDown}, {usual, "kill -9 $$", record.NoAnswer},
		{lists, "exit 2", record.AnswerUp}, {lists, "true", record.AnswerDown}, {lists, "exit 3", record.AnswerDown}, {lists, "exit 4", record.NoAnswer},
	} {
		if got := Judge(c.probe, commandTarget(t, c.command).Try(t.Context())); got != c.want {
			t.Errorf("%s: got %v, want %v", c.command, got, c.want)
		}
	}
}

func TestFailureToLaunchIsInconclusive(t *testing.T) {
	noDir, noShell := commandTarget(t, "true"), commandTarget(t, "true")
	noDir.Dir += "/gone"
	noShell.Shell = "gone"
	for _, target := range []Target{noDir, noShell} {
		failure := classify(target.Try(t.Context()))
		expect(t, failure, LaunchFailed)
		if !strings.Contains(failure.Detail, "gone") || Judge(config.StatusProbe{}, failure) != record.NoAnswer {
			t.Errorf("got %v", failure)
		}
	}
}
