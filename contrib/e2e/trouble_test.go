package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func (s *stack) runtimePath(elem ...string) string {
	return filepath.Join(append([]string{s.env.Manager().RuntimeDir, "kranz", "runtimes", s.Name}, elem...)...)
}

func TestUpRestartsWhatRunsInADirectoryThatWasReplaced(t *testing.T) {
	s := newStack(t, `
services:
  deleted: {command: sleep 600, dir: deleted}
  entered: {command: cd deleted; sleep 600}
  moved: {command: sleep 600, dir: moved}
  root: {command: sleep 600}
`)
	s.Write("deleted/file", "")
	s.Write("moved/file", "")
	s.OK("up", "-d")
	mustDo(t, os.RemoveAll(s.Path("deleted")))
	mustDo(t, os.Rename(s.Path("moved"), s.Path("moved.old")))
	s.Write("deleted/file", "")
	s.Write("moved/file", "")
	wantEqual(t, "pending_restart", s.service("deleted").PendingRestart, true)
	s.OK("up", "-d")
	for name, runs := range map[string]int{"deleted": 2, "entered": 2, "moved": 2, "root": 1} {
		wantEqual(t, "the runs of "+name, len(s.runs(name)), runs)
		wantEqual(t, "pending_restart of "+name, s.service(name).PendingRestart, false)
	}
}

func TestANewDirectoryAtTheSamePathIsTheSameCheckout(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: sleep 600}\n")
	s.OK("up", "-d")
	yaml, id := s.Read("kranz.yaml"), s.session().ID
	mustDo(t, os.RemoveAll(s.Dir))
	s.Write("kranz.yaml", yaml)
	s.OK("up", "-d")
	wantEqual(t, "the runtime", s.session().ID, id)
	renamed := s.rename("renamed")
	wantText(t, renamed.OK("down"), "Runtime "+s.Name+" is down")
	wantEqual(t, "the runs", len(renamed.runs("web")), 2)
}

func TestAnIdleMonitorLeavesTheCheckoutAndStillFollowsARename(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: sleep 600}\n")
	s.OK("up", "-d")
	s.OK("stop", "web")
	var status struct{ Session struct{ PID int } }
	s.JSON(&status, "status")
	harness.Eventually(t, "the monitor to leave", func() bool {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", status.Session.PID))
		return dir == "/"
	})
	s.awaitMonitor(s.Name, "directory", s.rename("renamed").Dir)
}

func TestPruneKeepsACheckoutWhoseDiskIsNotMounted(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: sleep 600}\n")
	s.OK("up", "-d")
	s.OK("down")
	mustDo(t, os.RemoveAll(s.Dir))
	wantText(t, s.env.OK("prune", "--dry-run"), "Would forget "+s.Dir)

	// A test cannot unmount, so the profile gets a mount point where nothing is mounted.
	profiles, _ := filepath.Glob(filepath.Join(s.env.StateHome, "kranz", "checkouts", "*", "checkout.json"))
	wantEqual(t, "the profiles", len(profiles), 1)
	profile, err := os.ReadFile(profiles[0])
	mustDo(t, err)
	profile = regexp.MustCompile(`"mount":"[^"]*"`).ReplaceAll(profile, fmt.Appendf(nil, `"mount":%q`, s.env.Dir))
	mustDo(t, os.WriteFile(profiles[0], profile, 0o600))
	kept := s.env.Run("prune")
	wantText(t, kept.Stdout+kept.Stderr, "Nothing to prune", s.Dir+" is kept")
	wantText(t, s.env.OK("prune", "--force"), "Forgot "+s.Dir)
}

func TestDownByForceFindsARuntimeThatHasLostBothItsDirectories(t *testing.T) {
	for name, byName := range map[string]bool{"in its checkout": false, "by name": true} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  web: {command: sleep 600}\n")
			s.OK("up", "-d")
			pid := s.service("web").PID
			mustDo(t, os.RemoveAll(s.runtimePath()))
			mustDo(t, os.RemoveAll(filepath.Join(s.env.StateHome, "kranz", "checkouts")))
			if byName {
				wantText(t, s.env.OK("down", "--force", "-p", s.Name), "is down")
			} else {
				wantText(t, s.Run("status").Stderr, "missing or damaged")
				wantText(t, s.OK("down", "--force"), "is down")
			}
			wantEqual(t, "whether its service lives", processAlive(pid), false)
		})
	}
}

func TestAPathThatIsNotUTF8IsRefused(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: sleep 600}\n")
	latin := s.rename("caf\xe9")
	for _, command := range [][]string{{"up", "-d"}, {"run", "job", "--", "sleep 600"}} {
		wantText(t, latin.Run(command...).Stderr, "is not UTF-8")
	}
	wantEqual(t, "the runtime", s.listed(s.Name).Name, "")
}

func TestReferencesThatWouldFillTheMemoryAreRefused(t *testing.T) {
	var yaml strings.Builder
	yaml.WriteString("defaults:\n  env: {BIG: " + strings.Repeat("x", 100_000) + "}\nservices:\n  web:\n    command: sleep 600\n    env:\n")
	for i := range 2000 {
		fmt.Fprintf(&yaml, "      V%d: $BIG.\n", i)
	}
	result := newStack(t, yaml.String()).Run("config", "check")
	wantText(t, result.Stderr, "kranz.yaml:", "add up to more than 32 MiB")
}

func TestWhatDeletedServicesLeaveIsRemoved(t *testing.T) {
	s := newStack(t, "defaults: {env_command: echo A=1}\nservices:\n  web: {command: sleep 600}\n")
	s.OK("up", "-d")
	count := func() string {
		var counts []int
		for _, dir := range []string{"targets", "environ", "outputs", "evidence"} {
			entries, _ := os.ReadDir(s.runtimePath(dir))
			counts = append(counts, len(entries))
		}
		return fmt.Sprint(counts)
	}
	before := count()
	for _, name := range []string{"one", "two"} {
		s.With("CALLER="+name).OK("run", name, "--", "echo hello; echo ERROR: oops >&2; sleep 600")
		s.awaitLine("hello", name)
		s.OK("services", "delete", name, "--confirm")
	}
	harness.Eventually(t, "the files to be as before, "+before, func() bool { return count() == before })
	wantText(t, s.OK("logs", "one"), "hello")
	s.OK("run", "one", "--", "sleep 600")
	wantEqual(t, "the runs", len(s.runs("one")), 2)
	s.OK("restart", "web")
}

func TestAServiceWhoseDirectoryIsGoneIsNotStoppedForARestart(t *testing.T) {
	s := newStack(t, `
services:
  web: {command: sleep 600, dir: web}
  build: {command: mkdir dist, task: true, inputs: [], outputs: [dist]}
  site: {command: sleep 600, dir: dist, depends_on: [build]}
`)
	s.Write("web/file", "")
	s.OK("up", "-d")
	mustDo(t, os.RemoveAll(s.Path("web")))
	wantText(t, s.OK("why"), "web is running, but has lost its directory web", "`kranz stop web`")
	wantText(t, s.Run("check").Stdout, "has lost its directory web", "`kranz stop web`")
	wantText(t, s.Run("restart", "web").Stderr, "its directory web does not exist", "Nothing was stopped")
	s.wantPhases("web", "ready")

	mustDo(t, os.RemoveAll(s.Path("dist")))
	s.OK("up", "-d")
	wantEqual(t, "the run of site, whose directory a task makes", s.service("site").Run, 2)
	wantEqual(t, "the run of web", s.service("web").Run, 1)
}

func TestWhySaysThatTheCauseOfABlockHasGone(t *testing.T) {
	s := newStack(t, `
services:
  migrate: {command: test -e mended, task: true}
  api: {command: sleep 600, depends_on: [migrate]}
action_groups:
  dev: {actions: {count: {command: "true", depends_on: [migrate]}}}
`)
	s.Fail(1, "up", "-d")
	s.awaitWhy("api is blocked")
	s.Write("mended", "")
	s.OK("actions", "run", "count")
	wantText(t, s.OK("why", "api"), "api was blocked, but the cause has gone: migrate is completed now", "`kranz up -d api` starts it")
	s.OK("up", "-d", "api")
	s.wantPhases("api", "ready")
}
