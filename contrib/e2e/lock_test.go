package e2e_test

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/translate"
)

// suspendHolding has a process take some locks, and suspends it. It returns how kranz must name it.
func suspendHolding(t *testing.T, paths ...string) string {
	t.Helper()
	const script = `import fcntl, sys, time
held = [open(path, "a") for path in sys.argv[1:]]
for file in held: fcntl.flock(file, fcntl.LOCK_EX)
print(flush=True)
time.sleep(600)`
	holder := exec.CommandContext(t.Context(), "python3", append([]string{"-c", script}, paths...)...)
	out, err := holder.StdoutPipe()
	mustDo(t, err)
	mustDo(t, holder.Start())
	t.Cleanup(func() { _ = holder.Wait() }) // the end of the test has killed it
	_, err = bufio.NewReader(out).ReadString('\n')
	mustDo(t, err)
	signalProcess(t, holder.Process.Pid, syscall.SIGSTOP)
	return fmt.Sprintf("process %d (python3) holds a lock and is suspended", holder.Process.Pid)
}

const lockedYAML = `services:
  app: {command: sleep 600}
  box:
    supervision: detached
    stop_on_exit: true
    lifecycle: {start: {command: echo up > state}, stop: {command: echo down > state}}
`

func TestALocksHolderIsNamedAndAForcedDownGoesThrough(t *testing.T) {
	s := newStack(t, lockedYAML)
	s.OK("up", "-d")
	holder := suspendHolding(t, filepath.Join(s.runtimeDir(), "lock"), filepath.Join(s.targetDir(translate.ServiceKey("app")), "lock"))

	stop := s.Run("stop", "app", "--wait", "2s")
	wantText(t, stop.Stderr, "waiting: "+holder, "gave up waiting: "+holder, "down --force")
	wantEqual(t, "the exit code", stop.Code, 6)
	agent := newAgent(t, &s.Runner)
	wantText(t, agent.fails("lock_timeout", "start", `{"selectors":["app"],"wait":"100ms"}`).source, holder)
	mustDo(t, agent.Close())
	// Here it is the operation's unit that waits for the lock.
	wantText(t, s.Fail(6, "down", "--wait", "1s").Message, holder)
	s.wantPhases("app", "ready")

	s.OK("down", "--force")
	wantEqual(t, "the detached service", s.Read("state"), "down\n")
	s.wantNothingLeft()
}

// This test runs alone, since the lock is that of all the user's runtimes.
func TestAClientThatIsSuspendedWhileItCreatesARuntimeIsNamedToOtherProjects(t *testing.T) {
	s := stackIn(t, harness.New(t), "project: @NAME@\n"+lockedYAML)
	s.OK("up", "-d")
	holder := suspendHolding(t, filepath.Join(s.runtimeDir(), "..", "..", "lock"))
	other := stackIn(t, s.env, "project: @NAME@\nservices: {app: {command: sleep 600}}")
	wantText(t, other.Fail(6, "up", "-d", "--wait", "100ms").Message, holder)
	s.OK("down", "--force")
	other.OK("up", "-d")
}
