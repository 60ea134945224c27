package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kranz/contrib/harness"
)

type exportResult struct {
	Directory, Target string
	Files, Removed    []string
	Omitted           []struct{ Subject, Detail string }
}

func exportUnitPaths(t *testing.T, dir string) (paths []string) {
	t.Helper()
	for name := range exampleTree(t, dir) {
		if !slices.Contains([]string{".env", ".sh"}, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// exportVerify exports to a directory with a plain name, as the systemd-analyze of 247 needs.
func exportVerify(t *testing.T, p *harness.Project) {
	t.Helper()
	dir := harness.TempDir(t)
	p.OK("export", dir)
	args := append([]string{"--user", "--man=no", "verify"}, exportUnitPaths(t, dir)...)
	if result := p.With("XDG_RUNTIME_DIR="+harness.TempDir(t)).Exec("systemd-analyze", args...); result.Code != 0 || strings.Contains(result.Stderr, p.Name) {
		t.Errorf("systemd-analyze verify: %s", result)
	}
}

// exportedStack is an export that a manager has loaded.
type exportedStack struct {
	exportResult
	t *testing.T
	// manager has no kranz on its PATH, and nor have the units.
	manager *harness.Runner
	name    string
}

func exportLoad(t *testing.T, p *harness.Project, variables ...string) *exportedStack {
	t.Helper()
	m := harness.Manager(t)
	s := &exportedStack{t: t, name: p.Name, manager: p.With(append(m.Environ(), "PATH=/usr/bin:/bin")...)}
	dir := filepath.Join(harness.TempDir(t), `100% [o]dd $dir "it's" \é`)
	p.With(append([]string{"PATH=/usr/bin:/bin"}, variables...)...).JSON(&s.exportResult, "export", dir)
	exportVerify(t, p)

	paths := exportUnitPaths(t, dir)
	s.systemctl(append([]string{"link", "--runtime", "--no-reload"}, paths...)...)
	t.Cleanup(func() {
		s.systemctl("stop", p.Name+"*")
		s.systemctl("reset-failed", p.Name+"*")
		for _, path := range paths {
			// Not systemctl disable, which would reload a manager that other tests share.
			if err := os.Remove(filepath.Join(m.RuntimeDir, "systemd", "user", filepath.Base(path))); err != nil {
				t.Error(err)
			}
		}
	})
	return s
}

func (s *exportedStack) systemctl(args ...string) string {
	s.t.Helper()
	result := s.manager.Exec("systemctl", append([]string{"--user"}, args...)...)
	if result.Code != 0 {
		s.t.Fatalf("systemctl %q: %s\n%s", args, result, s.manager.Exec("systemctl", "--user", "status", "--full", s.name+"*"))
	}
	return strings.TrimSpace(result.Stdout)
}

func (s *exportedStack) property(service, name string) string {
	s.t.Helper()
	return s.systemctl("show", "--value", "--property", name, s.name+"-"+service+".service")
}

func (s *exportedStack) await(service, state string) {
	s.t.Helper()
	harness.Eventually(s.t, service+" to be "+state, func() bool { return s.property(service, "ActiveState") == state })
}

func TestExportedShopRunsWithoutKranz(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	shop := exampleCopy(t, env, "shop")
	stack := exportLoad(t, shop)

	stack.systemctl("start", stack.Target)
	port := examplePort(t, shop, "API")
	exampleHas(t, examplePage(port), "Buy coffee")
	stack.systemctl("start", shop.Name+".action.api.order.service")
	harness.Eventually(t, "the order to be shipped", func() bool { return strings.Contains(examplePage(port), "1 shipped") })

	stack.systemctl("stop", stack.Target)
	for _, service := range []string{"worker", "api", "migrate", "store"} {
		stack.await(service, "inactive")
	}
}

func TestExportKeepsTextAndValues(t *testing.T) {
	t.Parallel()
	const value = " one\n\"two\" 'three' \\ \\n \\\n`id` $HOME ${X} %n é\t# ; \n"
	p := harness.New(t).Project(map[string]string{
		"odd dir /.keep": "",
		".env":           "DOTENV=file\nSHADOWED=file\n",
		"kranz.yaml": `project: @NAME@
services:
  text:
    dir: "odd dir "
    env: {VALUE: $GIVEN, SAME: $SAME}
    command: |
      set -e
      printf %s "$VALUE" > ../value
      for i in 1 2; do echo "$i" ${NONE:-100%} '$x %n \n' ; done | awk '{print $1, $2, $3, $4, $5}' > ../text
      echo works >/dev/stderr
      if read -r -t 0.1; (($? < 128)); then echo "stdin is closed"; exit 1; fi
      echo "$SAME $DOTENV $SHADOWED ${STRAY-unset} ${PWD##*/}." >> ../text
  words:
    lifecycle:
      start: {argv: [sh, -c, 'printf "<%s>" "$$@" > words', sh, ";", "", "a  b", "$$X", "%n", "$API_TOKEN"]}
  last:
    command: "true"
    dependency_conditions:
      text: {condition: process_completed_successfully}
      words: {condition: process_completed_successfully}
`})
	stack := exportLoad(t, p, "GIVEN="+value, "SAME=same", "SHADOWED=shell", "STRAY=from-the-shell", "API_TOKEN=very secret")
	stack.systemctl("start", p.Name+"-last.service")

	for file, want := range map[string]string{
		"value": value,
		"text":  "1 100% $x %n \\n\n2 100% $x %n \\n\nsame file shell unset odd dir .\n",
		"words": "<;><><a  b><$X><%n><very secret>",
	} {
		if got := p.Read(file); got != want {
			t.Errorf("%s is %q, not %q", file, got, want)
		}
	}
	if shown := stack.systemctl("show", p.Name+"-words.service"); strings.Contains(shown, "very secret") {
		t.Errorf("systemctl shows the secret:\n%s", shown)
	}
	for name, text := range exampleTree(t, stack.Directory) {
		info, err := os.Stat(filepath.Join(stack.Directory, name))
		if err != nil || info.Mode() != 0o600 || strings.Contains(text, "from-the-shell") {
			t.Errorf("%s must be private and hold only the project's variables: %v %v\n%s", name, info, err, text)
		}
	}
	if len(stack.Omitted) != 2 || stack.Omitted[0].Subject != "words" || !strings.Contains(stack.Omitted[1].Detail, "$STRAY") {
		t.Errorf("omitted: %+v", stack.Omitted)
	}
}

func TestExportKeepsOrderAndPolicies(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"db/.keep": "", "kranz.yaml": `project: @NAME@
services:
  db:
    supervision: detached
    stop_on_exit: true
    lifecycle:
      start: {command: echo db >> events}
      stop: {command: echo "db $HOW" >> ../events, dir: db, env: {HOW: stops}}
  queue:
    depends_on: [db]
    command: sleep 0.2; echo queue >> events; echo "port 12 open"; exec sleep 600
    ready_log_line: "port [0-9]+ open$"
    shutdown: {command: echo queue stops >> events; kill $MAINPID}
  api:
    depends_on: [queue]
    command: trap 'echo api stops >> events; exit' INT; sleep 0.2; echo api >> events; while sleep 0.1; do :; done
    healthcheck:
      readiness: {type: command, command: tail -n 1 events | grep -qx api}
    shutdown: {signal: INT, parent_only: true}
    limits: {tasks: 50}
    before_start: [{action: first}, {action: second, run: always}]
    actions:
      first: {command: sleep 0.1; echo first >> events}
      second: {command: echo $WORD >> events, env: {WORD: second}}
  flaky:
    command: echo >> tries; test $(wc -l < tries) -ge 3 && exec sleep 600
    availability: {restart: on_failure, backoff: 100ms}
  broken:
    command: exit 3
    ports: [@PORT1@]
  blocked:
    command: echo blocked >> events
    depends_on: [broken]
  spare:
    command: echo spare >> events
    disabled: true
`})
	stack := exportLoad(t, p)
	stack.systemctl("start", stack.Target)
	if got := stack.property("api", "TasksMax") + " " + stack.property("broken", "ActiveState"); got != "50 failed" {
		t.Errorf("the limit of api and the state of broken are %s", got)
	}
	harness.Eventually(t, "flaky to be restarted", func() bool { return p.Read("tries") == "\n\n\n" })
	stack.systemctl("restart", p.Name+"-api.service")
	stack.systemctl("stop", stack.Target)
	stack.await("db", "inactive")

	want := "db\nqueue\nfirst\nsecond\napi\napi stops\nsecond\napi\napi stops\nqueue stops\ndb stops\n"
	if diff := cmp.Diff(want, p.Read("events")); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

func TestExportKeepsTasksAndInput(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": `project: @NAME@
services:
  migrate: {command: cat; sleep 0.2; echo migrate >> events, task: true}
  filter: {command: cat; echo filter >> events; echo up; exec sleep 600, null_stdin: true, ready_log_line: up, depends_on: [migrate]}
  offered: {command: echo $PORT > port; exec sleep 600, offered_port: auto, depends_on: [filter]}
  bad: {command: exit 1, task: true}
  blocked: {command: echo blocked >> events, depends_on: [bad]}
`})
	stack := exportLoad(t, p)
	stack.systemctl("start", stack.Target)
	wantEqual(t, "events", p.Read("events"), "migrate\nfilter\n")
	wantEqual(t, "the failed task", stack.property("bad", "ActiveState"), "failed")
	harness.Eventually(t, "an offered port", func() bool { return len(p.Read("port")) > len("1024") })
	wantEqual(t, "omissions", len(stack.Omitted), 0)
}

func TestAnExportedProbeThatFollowsRedirectsPassesAtOne(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer server.Close()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": `project: @NAME@
services:
  web:
    command: sleep 600
    healthcheck:
      readiness: {type: http, url: "` + server.URL + `", follow_redirects: true}
`})
	stack := exportLoad(t, p)
	stack.systemctl("start", "--no-block", stack.Target)
	stack.await("web", "active")
	if len(stack.Omitted) != 1 || !strings.Contains(stack.Omitted[0].Detail, "redirect") {
		t.Errorf("omitted: %+v", stack.Omitted)
	}
}

func TestExportUsesTheCallersBash(t *testing.T) {
	t.Parallel()
	profile := harness.TempDir(t)
	if err := os.Symlink("/bin/bash", filepath.Join(profile, "bash")); err != nil {
		t.Fatal(err)
	}
	p := harness.New(t).Project(map[string]string{"kranz.yaml": `project: @NAME@
services:
  job: {command: echo ran > out, task: true, env: {PATH: /nowhere}}
`})
	stack := exportLoad(t, p, "PATH="+profile+":/usr/bin:/bin")
	stack.systemctl("start", p.Name+"-job.service")
	wantEqual(t, "the output", p.Read("out"), "ran\n")
	exampleHas(t, stack.property("job", "ExecStart"), "path="+profile+"/bash ")
	wantEqual(t, "the code with no bash", p.With("PATH=/nowhere").Fail(6, "export", "none").Code, "runtime_unavailable")
}

func TestAnExportedServerBehindAShellFinishesOrIsKilled(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"server": drainingServer, "kranz.yaml": `project: @NAME@
services:
  app: {command: 'sh server; true', ready_log_line: up, shutdown: {timeout: 10m}}
  stubborn: {command: '(trap "" TERM; echo $BASHPID >pid; echo up; sleep 600); true', ready_log_line: up, shutdown: {timeout: 500ms}}
`})
	stack := exportLoad(t, p)
	stack.systemctl("start", p.Name+"-app.service", p.Name+"-stubborn.service")
	stack.systemctl("stop", p.Name+"-app.service", p.Name+"-stubborn.service")
	wantEqual(t, "what the server wrote", p.Read("flushed"), "flushed\n")
	wantEqual(t, "whether the stubborn one lives", processAlive(number(t, p.Read("pid"))), false)
}

func TestExportKeepsTriggers(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{
		"serve": exampleTree(t, "../examples/extras")["serve"],
		"page":  "hello",
		"kranz.yaml": `project: @NAME@
services:
  docs:
    command: ./serve page
    ports: [auto]
    on_demand: {port: @PORT1@, idle: 1s}
    actions:
      tick: {command: echo >> ticks, schedule: 1s}
  vital:
    command: until test -e fail; do sleep 0.1; done; exit 1
    availability: {restart: exit_on_failure}
`})
	stack := exportLoad(t, p)
	stack.systemctl("start", stack.Target)
	if state := stack.property("docs", "ActiveState"); state != "inactive" {
		t.Errorf("docs is %s before any request", state)
	}
	for range 2 {
		exampleHas(t, examplePage(strconv.Itoa(p.Port(1))), "hello")
		stack.await("docs", "inactive")
	}
	harness.Eventually(t, "two scheduled runs", func() bool { return len(p.Read("ticks")) >= 2 })

	p.Write("fail", "")
	harness.Eventually(t, "the stack to stop", func() bool {
		return stack.systemctl("list-units", "--no-legend", "--state=active", p.Name+"*") == ""
	})
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	const head = "project: @NAME@\nservices:\n  api: {command: ./api, tty: true}\n"
	p := harness.New(t).Project(map[string]string{"kranz.yaml": head + "  old: {command: ./old}\n"})
	exampleHas(t, p.OK("export", "out"), "api: tty is left out", "systemctl --user start "+p.Name+"-stack.target")
	p.Write("out/backup.service", p.Read("out/"+p.Name+"-old.service"))
	p.Write("out/"+p.Name+"-new.service", "mine")
	before := exampleTree(t, p.Path("out"))

	p.Write("kranz.yaml", head+"  new: {command: ./new}\n")
	if failure := p.Fail(5, "export", "out"); failure.Code != "file_exists" || !cmp.Equal(before, exampleTree(t, p.Path("out"))) {
		t.Errorf("a file in the way must stop everything; got %+v", failure)
	}

	p.Write("kranz.yaml", head)
	var result exportResult
	p.JSON(&result, "export", "out")
	if want := []string{p.Name + "-old.service", p.Name + "-old.service.env"}; !slices.Equal(result.Removed, want) {
		t.Errorf("removed %q, not %q", result.Removed, want)
	}
	if p.Read("out/backup.service") == "" || p.Read("out/"+p.Name+"-new.service") != "mine" {
		t.Error("the user's files were touched")
	}
	p.Fail(2, "export", "two\nlines")
	p.Fail(3, "export", "kranz.yaml")
}

func TestExportLeavesThatOfAnotherCheckoutAlone(t *testing.T) {
	t.Parallel()
	const yaml = "project: @NAME@\nservices:\n  api: {command: ./api}\n"
	p := harness.New(t).Project(map[string]string{"a/kranz.yaml": yaml, "b/kranz.yaml": yaml})
	p.OK("-C", "a", "export", p.Path("out"))
	wantEqual(t, "the code", p.Fail(5, "-C", "b", "export", p.Path("out")).Code, "file_exists")
	if err := os.RemoveAll(p.Path("a")); err != nil {
		t.Fatal(err)
	}
	p.OK("-C", "b", "export", p.Path("out"))
}

func TestUnitsShowsWhatSystemdGets(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	p := env.Project(map[string]string{".env": "API_TOKEN=very-secret\n", "kranz.yaml": `project: @NAME@
services:
  db: {command: sleep 600}
  api:
    depends_on: [db]
    lifecycle:
      start: {argv: [sh, -c, sleep 600, $API_TOKEN]}
`})
	exampleHas(t, p.OK("units"), "bash -c 'sleep 600'", "sh -c 'sleep 600' [redacted]", ":monitor.service")
	var files []struct{ Name, Text string }
	if p.JSON(&files, "units", "api"); len(files) != 1 {
		t.Fatalf("api has the units %+v", files)
	}
	if env.Embedded && env.ManagerRunning() {
		t.Error("units started a manager")
	}
	p.Fail(4, "units", "nope")

	p.OK("up", "-d")
	// systemd keeps a transient unit as a file, in its own spelling.
	actual := strings.ReplaceAll(env.Systemctl("cat", files[0].Name).Stdout, `"`, "")
	for line := range strings.Lines(files[0].Text) {
		if key, _, _ := strings.Cut(line, "="); slices.Contains([]string{"Description", "After", "Slice", "Type", "ExecStart"}, key) {
			exampleHas(t, actual, line)
		}
	}
}
