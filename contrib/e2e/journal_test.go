package e2e_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/journalread"
)

const privateJournald = "kranz:journald.service"

const counting = `project: @NAME@
services:
  app: {command: "seq 100; until [ -e more ]; do sleep 0.1; done; seq 101 200; sleep 600"}
`

// needsPrivateJournal holds under `contrib/box --user --volatile`.
func needsPrivateJournal(t *testing.T, env *harness.Env) bool {
	m := env.Manager()
	return !env.Embedded && !journalread.Journal{Socket: m.JournalSocket}.Readable(t.Context())
}

// The tests that look at the private journald do not run in parallel, since
// all of a user's runtimes share it.

func TestRuntimesShareAJournalThatTheUserCanRead(t *testing.T) {
	env := harness.New(t)
	journalds := func() string {
		return env.Systemctl("show", "--property=MainPID", "--value", privateJournald).Stdout
	}
	first, second := stackIn(t, env, counting), stackIn(t, env, counting)
	first.OK("up", "-d")
	journald := journalds()
	wantEqual(t, "having a private journald", journald != "0\n", needsPrivateJournal(t, env))
	second.OK("up", "-d")
	first.awaitLine("100")
	wantText(t, first.OK("journal", "--", "--output=cat"), "\n100\n")

	first.OK("down")
	wantEqual(t, "the private journald", journalds(), journald)
	second.Write("more", "")
	second.awaitLine("200")
	second.OK("down")
	if journald != "0\n" {
		harness.Eventually(t, "the private journald to leave", func() bool {
			return env.Systemctl("list-units", "--all", "--no-legend", privateJournald).Stdout == ""
		})
	}
	wantCount(t, first.stdout(), 100)
	wantCount(t, second.stdout(), 200)

	second.OK("up", "-d")
	second.awaitLine("200", "app", "--run", "2")
	wantCount(t, second.stdout("app", "--run", "1"), 200)
}

func TestAJournaldOfOursMayBeKilled(t *testing.T) {
	env := harness.New(t)
	s := stackIn(t, env, counting)
	s.OK("up", "-d")
	s.awaitLine("100")
	// A manager that is shared may have a private journald that serves others too.
	for _, unit := range []string{privateJournald, "embedded-journal.service"} {
		if pid := number(t, env.Systemctl("show", "--property=MainPID", "--value", unit).Stdout); pid != 0 && env.OwnsManager() {
			signalProcess(t, pid, syscall.SIGKILL)
		}
	}
	s.Write("more", "")
	s.awaitLine("200")
	wantCount(t, s.stdout(), 200)
}

func TestClientsWithOtherStateShareAJournalToo(t *testing.T) {
	env := harness.New(t)
	first, second := stackIn(t, env, counting), stackIn(t, env, counting)
	second.Environ = append(second.Environ, "XDG_STATE_HOME="+filepath.Join(env.Home, "elsewhere"))
	first.OK("up", "-d")
	second.OK("up", "-d")
	first.OK("down")
	second.Write("more", "")
	second.awaitLine("200")
	second.OK("down")
	wantCount(t, second.stdout(), 200)

	// At once, while what served the last runtime may still be leaving.
	second.OK("up", "-d")
	second.awaitLine("200", "app", "--run", "2")
	if log := second.OK("logs", "--all", "--run", "1", "app"); !strings.Contains(log, "] 200\n") && !strings.Contains(log, "All of run 1 is missing") {
		t.Fatalf("the first run is neither shown nor said to be missing:\n%s", log)
	}
}

func TestFiveRuntimesFloodingAtOnceLoseNothing(t *testing.T) {
	env := harness.New(t)
	var stacks []*stack
	for range 5 {
		s := stackIn(t, env, "project: @NAME@\nservices:\n  flood: {command: 'until [ -e ../go ]; do sleep 0.1; done; seq 100000'}\n")
		s.OK("up", "-d", "--no-wait")
		stacks = append(stacks, s)
	}
	stacks[0].Write("../go", "")
	for _, s := range stacks {
		s.awaitPhase("flood", "completed")
		s.OK("down")
	}
	for _, s := range stacks {
		wantCount(t, s.stdout(), 100000)
	}
}
