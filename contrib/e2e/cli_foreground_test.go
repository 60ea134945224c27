package e2e_test

import (
	"bufio"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

const foregroundYAML = `services:
  db:
    command: trap 'echo goodbye; exit' TERM; while :; do echo tick; sleep 0.1; done
  worker:
    command: echo working; exec sleep 1000
    depends_on: [db]
`

// startPiped starts kranz, and returns once a line of its output holds a text.
func startPiped(t *testing.T, r *harness.Runner, text string, args ...string) (*exec.Cmd, io.ReadCloser) {
	t.Helper()
	cmd := r.Command(args...)
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return cmd, pipe
		}
	}
	t.Fatalf("kranz %q ended without printing %q", args, text)
	return nil, nil
}

func TestCtrlCEndsTheRuntimeThatUpCreated(t *testing.T) {
	s := newStack(t, foregroundYAML)
	c := openConsole(t, &s.Runner, "up")
	c.answer("worker | working", "")
	wantText(t, s.OK("clients", "-p", s.Name), "CLI: foreground")
	c.answer("is ready.", "\x03")
	wantInterrupted(t, c.end())
	wantText(t, c.text(), "db     | tick", "db     | goodbye")
	s.wantNothingLeft()
}

func TestCtrlCStopsOnlyWhatUpStarted(t *testing.T) {
	s := newStack(t, foregroundYAML)
	s.OK("up", "-d", "db")
	c := openConsole(t, &s.Runner, "up")
	c.answer("worker | working", "\x03")
	wantInterrupted(t, c.end())
	s.wantPhases("db", "ready", "worker", "stopped")

	s.OK("down")
	c = openConsole(t, &s.Runner, "up", "db")
	c.answer("db | tick", "")
	s.OK("start", "worker")
	c.answer("worker | working", "\x03")
	wantInterrupted(t, c.end())
	s.wantPhases("db", "stopped", "worker", "ready")
}

func TestLosingTheForegroundStopsNothing(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGPIPE} {
		t.Run(sig.String(), func(t *testing.T) {
			s := newStack(t, foregroundYAML)
			cmd, pipe := startPiped(t, &s.Runner, "worker | working", "up")
			if sig == syscall.SIGTERM {
				signalProcess(t, cmd.Process.Pid, sig)
			} else if err := pipe.Close(); err != nil {
				t.Fatal(err)
			}
			wantEqual(t, "signal", endOf(cmd).Signal(), sig)
			s.OK("wait")
			s.wantPhases("db", "ready", "worker", "ready")
		})
	}
}

func TestForegroundUpEndsWithItsRuntime(t *testing.T) {
	s := newStack(t, "services:\n  tests:\n    command: echo 2 failed; exit 7\n    availability: {exit_on_end: true}\n")
	result := s.Run("up")
	wantEqual(t, "exit", result.Code, 7)
	wantText(t, result.Stdout, "tests | 2 failed")
}

func TestFollowingEndsWellOnCtrlCAndOnDown(t *testing.T) {
	s := newStack(t, foregroundYAML)
	s.OK("up", "-d")
	c := openConsole(t, &s.Runner, "logs", "--follow")
	c.answer("| tick", "\x03")
	wantEqual(t, "exit after Ctrl+C", c.end().ExitStatus(), 0)

	cmd, pipe := startPiped(t, &s.Runner, `{"schema_version":1,"data":{"stream":"db"`, "logs", "db", "--follow", "--json", "-n", "0")
	s.OK("down")
	rest, err := io.ReadAll(pipe)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(rest), `"text":"goodbye"`)
	wantEqual(t, "exit after down", endOf(cmd).ExitStatus(), 0)
}
