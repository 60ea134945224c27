package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/probe"
	"kranz/units/record"
)

// patient is a timeout that a busy machine does not reach.
const patient = 20 * time.Second

// commandProbe is a probe with the place where it runs, which a test may change.
type commandProbe struct {
	probe.Target
	Shell, Dir string
}

func commandTarget(t *testing.T, script string) *commandProbe {
	p := &commandProbe{Shell: "sh", Dir: t.TempDir()}
	p.Probe = config.Probe{Type: config.CommandProbe, Command: script, Timeout: patient}
	p.Command = func(ctx context.Context) (*exec.Cmd, error) {
		return unattended(ctx, p.Shell, p.Probe.Command, p.Dir, []string{"PATH=/usr/bin:/bin", "GREETING=hello"})
	}
	return p
}

// expect fails the test unless err has the reason, or is nil for "". It returns the failure's detail.
func expect(t *testing.T, err error, reason string) string {
	t.Helper()
	var failure probe.Failure
	if found, ok := errors.AsType[*probe.Failure](err); ok {
		failure = *found
	}
	if failure.Reason != reason || reason == "" && err != nil {
		t.Errorf("got %v, want %q", err, reason)
	}
	return failure.Detail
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
func recorded(target *commandProbe) []string {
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
	detail := expect(t, commandTarget(t, `seq 100000; printf '\033[2J\377end'; false`).Try(t.Context()), probe.ExitCode)
	if len(detail) > 512 || !strings.HasSuffix(detail, "100000 [2Jend") {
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
	expect(t, <-result, probe.Cancelled)
	expectEnded(t, recorded(target))

	target.Probe.Command, target.Probe.Timeout = "sleep 60", 50*time.Millisecond
	expect(t, target.Try(t.Context()), probe.Timeout)
}

func TestBackgroundJobNeitherFailsNorOutlivesAPass(t *testing.T) {
	target := commandTarget(t, `sleep 60 & echo $! >pids`)
	expect(t, target.Try(t.Context()), "")
	expectEnded(t, recorded(target)[:1])
}

func TestAStatusProbeAnswersByItsExitCode(t *testing.T) {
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
		if got := probe.Judge(c.probe, commandTarget(t, c.command).Try(t.Context())); got != c.want {
			t.Errorf("%s: got %v, want %v", c.command, got, c.want)
		}
	}
}

func TestFailureToLaunchIsInconclusive(t *testing.T) {
	noDir, noShell := commandTarget(t, "true"), commandTarget(t, "true")
	noDir.Dir += "/gone"
	noShell.Shell = "gone"
	for _, target := range []*commandProbe{noDir, noShell} {
		failure := target.Try(t.Context())
		detail := expect(t, failure, probe.LaunchFailed)
		if !strings.Contains(detail, "gone") || probe.Judge(config.StatusProbe{}, failure) != record.NoAnswer {
			t.Errorf("got %v", failure)
		}
	}
}
