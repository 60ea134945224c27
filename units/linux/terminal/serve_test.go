package terminal

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestServiceHasAControllingTerminalAndAPlainLog(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	end := r.serve()
	if mode := must(os.Stat(r.dir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the directory has mode %v", mode)
	}
	check(r.launch(`stty size; echo direct >/dev/tty; echo error >/dev/stderr; printf 'dos\r\n1%%\r2%%\n'; seq 20000; printf last`).Wait())
	end()
	want := "40 120\ndirect\nerror\ndos\n1%\r2%\n" + string(must(exec.Command("seq", "20000").Output())) + "last"
	if got := r.log(); got != want {
		t.Errorf("got %d bytes, want %d; they start %.60q", len(got), len(want), got)
	}
	if left := must(os.ReadDir(r.dir)); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestLineEndsSplitAcrossReads(t *testing.T) {
	var got strings.Builder
	lines := plainLines{w: &got}
	for _, b := range []byte("a\r\nb\r\r\nc\rd\n") {
		must(lines.Write([]byte{b}))
	}
	if got.String() != "a\nb\nc\rd\n" {
		t.Errorf("got %q", got.String())
	}
}

func TestOnlyLiveOutputQueriesTheUsersTerminal(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.serve()
	r.launch(`printf 'a\e[6n\e[c\e[>0c\e[?2026$p\e]11;?\a\e[18t\eP+q544e\e\\\e[1mb\n'; read -r; printf 'c\e[6nd\n'; read -r`)
	r.awaitLog("b")
	u := r.newUser().connect(t.Context(), r)
	u.await("a\x1b[1mb")
	u.press("\r")
	u.await("c\x1b[6nd")
}

func TestStalledClientHoldsNothingUpAndIsToldWhatItMissed(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.serve()
	r.launch(`echo start; read -r; head -c 4000000 /dev/zero | tr '\0' x; echo; echo finished; read -r`)
	u := r.newUser().connect(t.Context(), r)
	u.await("start")
	u.mu.Lock()
	u.press("\r")
	r.awaitLog("finished")
	u.mu.Unlock()
	u.await("bytes skipped")
	u.await("finished")
}

func TestServeEndsThoughALeftoverProcessKeepsWriting(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	end := r.serve()
	flood := r.launch(`exec yes $(seq 100)`)
	u := r.newUser().connect(t.Context(), r)
	u.await("99 100")
	u.mu.Lock() // the user's terminal stops taking output
	end()
	if flood.Wait() == nil {
		t.Error("the process was not hung up on")
	}
	u.mu.Unlock()
	u.expectResult(ErrEnded)
}

func TestTerminalSurvivesItsServer(t *testing.T) {
	t.Parallel()
	r, manager, unit := newRun(t), harness.Manager(t), harness.Unique("terminal-test-")
	systemd := func(tool string, args ...string) error {
		cmd := exec.Command(tool, append([]string{"--user"}, args...)...)
		cmd.Env = append(os.Environ(), manager.Environ()...)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
	check(systemd("systemd-run", "--collect", "--unit", unit, "-pType=notify", "-pRestart=on-failure", "-pFileDescriptorStoreMax=1",
		"-ETERMINAL_TEST_ROLE=serve", must(os.Executable()), r.dir, r.logFile))
	t.Cleanup(func() { _ = systemd("systemctl", "stop", unit) })

	service := r.launch(`for i in 1 2 3; do read -rp "question $i? " answer; echo "got $answer"; done; read -r; seq 3`)
	first := r.newUser().connect(t.Context(), r)
	for i := 1; i <= 3; i++ {
		question := fmt.Sprintf("question %d? ", i)
		first.await(question)
		old := must(os.Stat(r.dir + "/" + socketFile))
		check(systemd("systemctl", "kill", "--signal=KILL", unit))
		harness.Eventually(t, "a new server", func() bool { return !must(os.Stat(r.dir + "/" + socketFile)).ModTime().Equal(old.ModTime()) })

		late := r.newUser().connect(t.Context(), r)
		late.await(question)
		late.press("\x1d")
		late.expectResult(nil)
		first.press(fmt.Sprintf("a%d\r", i))
	}
	first.press("\r")
	check(service.Wait())
	check(systemd("systemctl", "stop", unit))
	first.expectResult(ErrEnded)

	const want = "question 1? a1\ngot a1\nquestion 2? a2\ngot a2\nquestion 3? a3\ngot a3\n"
	first.await(resetModes)
	// The last key is echoed at once, wherever the program has got to.
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for name, got := range map[string]string{"log": r.log(), "screen": strings.TrimSuffix(first.seen(), resetModes)} {
		if words(got) != words(want+"1 2 3") {
			t.Errorf("the %s has %q", name, got)
		}
	}
}
