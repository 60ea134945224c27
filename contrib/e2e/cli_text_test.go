package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// completions returns what a shell is offered for the last word.
func completions(r *harness.Runner, words ...string) []string {
	lines := strings.Split(r.OK(append([]string{"__completeNoDesc"}, words...)...), "\n")
	return lines[:len(lines)-2] // the last is a directive
}

func TestCompletionOffersLiveNames(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	p := env.Project(map[string]string{"kranz.yaml": tourYAML})
	wantLines(t, completions(&p.Runner, "start", "db", ""), "api", "backend")
	wantLines(t, completions(&p.Runner, "services", "info", ""), "db", "api")
	wantLines(t, completions(&p.Runner, "services", "info", "db", ""))
	wantLines(t, completions(&p.Runner, "action", "run", ""), "db/hello", "db/boom", "db/ask")
	wantLines(t, completions(&p.Runner, "action", "run", "db/hello", "--param", ""), "name=")
	wantLines(t, completions(&p.Runner, "logs", "--fo"), "--follow-symlinks", "--follow")
	wantLines(t, completions(&p.Runner, "logs", "-f", ""), "db", "api", "backend", "db/hello", "db/boom", "db/ask")
	wantLines(t, completions(&p.Runner, "run", "x", "--depends-on", ""), "db", "api")
	wantLines(t, completions(&env.Runner, "start", ""))

	p.OK("up", "-d", "--no-start")
	wantText(t, strings.Join(completions(&env.Runner, "status", "-p", ""), " "), p.Name)
	wantLines(t, completions(&env.Runner, "-p", p.Name, "stop", ""), "db", "api", "backend")

	// This bash has not loaded the bash-completion package.
	for line, want := range map[string]string{"kranz stop a": "api", "kranz actions run ": "db/hello db/boom db/ask", "kranz wait --for=st": "stopped"} {
		result := p.Exec("bash", "-c", `source <(kranz completion bash); compopt() { :; }
			COMP_LINE=$0 COMP_POINT=${#0} __start_kranz; echo "${COMPREPLY[*]}"`, line)
		wantEqual(t, line, result.Stdout+result.Stderr, want+"\n")
	}
}

func TestWhatAUserReads(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML})
	const address = "  db  localhost:PORT\n"
	port := regexp.MustCompile(`:\d+\n`)
	for _, step := range []struct{ line, want string }{
		{"plan api", "Wave 1: db\nWave 2: api\n"},
		{"down", "Nothing is running.\n"},
		{"start api", "Started db, api.\n" + address},
		{"up -d", "Nothing to start.\n" + address},
		{"why", "Nothing is wrong.\n"},
		{"why api", "Nothing is wrong with api.\n"},
		{"restart db --no-deps", "Restarted db.\n" + address},
		{"stop api", "Stopped api.\n"},
		{`ls --format table|{{.Name}}\t{{.Phase}}`, "NAME  PHASE\ndb    ready\napi   stopped\n"},
		{"status --filter state=RUNNING --format {{.Name}} --watch --count 2 --interval 1ms", "db\ndb\n"},
		{"restart backend", "Restarted db.\nStarted api.\n" + address},
		{"services --format {{.Name}}:{{.Description}}", "db:\napi:The API\n"},
		{"tags", "TAG      SERVICES\nbackend  2\n"},
		{"runs db --limit 2 --format {{.Run}}", "db#2\ndb#3\n"},
		{"logs db --run 1 --source stdout --no-timestamps", "[db stdout] db is up\n"},
		{"logs db --runs 2 --source stdout --no-timestamps", "[db#2 stdout] db is up\n[db#3 stdout] db is up\n"},
		{"logs db --runs 1 --source stdout --no-timestamps", "[db stdout] db is up\n"},
		{"logs db -n 0", ""},
		{"action run db/hello --param name=a=b", "hello a=b\n"},
		{"logs db/hello --source stdout --no-timestamps", "[db/hello#1 stdout] hello a=b\n"},
		{"journal db/hello -- -o cat KRANZ_SOURCE=stdout", "hello a=b\n"},
		{"stop db", "Stopped db, api.\n"},
		{"down", p.Expand("Runtime @NAME@ is down.\n")},
	} {
		args := strings.Fields(step.line)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "|", " ")
		}
		wantEqual(t, step.line, port.ReplaceAllString(p.OK(args...), ":PORT\n"), step.want)
	}
	result := p.Run("actions", "run", "db/boom", "--confirm")
	wantEqual(t, "stdout", result.Stdout, "out\n")
	wantText(t, result.Stderr, "err\ndb/boom#1 failed in ", "(exit 3)\n")
	again := p.Run("actions", "result", "db/boom")
	wantText(t, again.Stdout, "out\ndb/boom#1 failed in ")
	wantEqual(t, "stderr of the result", again.Stderr, "err\n")
}

func TestHabitsFromOtherToolsGetTheRightHint(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML})
	p.OK("up", "-d", "--no-start")
	wantText(t, p.Run("logs", "api#2").Stderr, "--run 2")
}

func TestASecondCheckoutNeverReportsTheNameOfTheFirst(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML, "fix/kranz.yaml": tourYAML})
	p.OK("up", "-d", "--no-start")
	for _, command := range [][]string{{"project"}, {"config", "check"}} {
		wantText(t, p.In(p.Path("fix")).OK(append(command, "--json")...), `"runtime":"`+p.Name+`-fix"`)
	}
}

func TestTextFlagsALineThatWasSplit(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{
		"kranz.yaml": "project: @NAME@\nservices:\n  long: {command: printf %065537d 1}\n",
	})
	p.OK("up", "-d")
	p.OK("wait", "--for", "stopped")
	wantEqual(t, "end", p.OK("logs", "--source", "stdout", "--plain")[65535:], "0 [Kranz: continued]\n1\n")
}

func TestVariablesStandInForAbsentFlags(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	p := env.Project(map[string]string{
		"kranz.yaml": "project: @NAME@\nservices:\n  root: {command: 'true'}\n",
		"a.yaml":     "project: a\nservices:\n  a: {command: 'true'}\n",
		"b.yaml":     "project: b\nservices:\n  b: {command: 'true'}\n",
		"patch.yaml": "services:\n  root: {description: patched}\n",
	})
	list := func(r *harness.Runner, flags ...string) string {
		return r.OK(append(flags, "services", "--format", "{{.Name}} {{.Description}}")...)
	}
	elsewhere := env.With("KRANZ_DIRECTORY=" + p.Dir)
	wantEqual(t, "KRANZ_OVERRIDE", list(elsewhere.With("KRANZ_OVERRIDE=patch.yaml")), "root patched\n")
	wantEqual(t, "KRANZ_CONFIG", list(elsewhere.With("KRANZ_CONFIG=a.yaml:b.yaml:")), "a \nb \n")
	wantEqual(t, "-f", list(elsewhere.With("KRANZ_CONFIG=a.yaml"), "-f", "b.yaml"), "b \n")
	p.OK("up", "-d", "--no-start")
	wantEqual(t, "KRANZ_PROJECT", list(env.With("KRANZ_PROJECT="+p.Name)), "root \n")
	wantEqual(t, "-p", list(env.With("KRANZ_PROJECT=nobody"), "-p", p.Name), "root \n")
}

func TestADefinitionSurvivesGetAndUpdate(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML})
	p.OK("services", "create", "web", "--command", "echo 'a: b' # c\necho $X", "--port", "auto", "--depends-on", "api",
		"--env", "API_TOKEN=hunter2hunter2", "--env", "N=012", "--env", "ON=true")
	before := p.Read("kranz.yaml")
	result := p.Exec("sh", "-c", "kranz services get web | tee /dev/stderr | kranz services update web --from -")
	if result.Code != 0 || strings.Contains(result.Stderr, "hunter2") {
		t.Fatal(result)
	}
	wantEqual(t, "file", p.Read("kranz.yaml"), before)
}

func TestARailsProcfileRunsFromASubdirectory(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{
		"Procfile.dev":     "web: env RUBY_DEBUG_OPEN=true bin/rails server -p $PORT\ncss: bin/rails tailwindcss:watch $PORT\n",
		".env":             "PORT=@PORT1@\nGREETING=\"grüß dich\"\n",
		"bin/rails":        "#!/bin/sh\necho \"$* $GREETING $RUBY_DEBUG_OPEN\"\nexec cat\n",
		"app/models/.keep": "",
	})
	below := p.In(p.Path("app/models"))
	wantEqual(t, "up", below.OK("up", "-d"), "Started web, css.\n")
	for service, want := range map[string]string{
		"web": fmt.Sprintf("server -p %d grüß dich true\n", p.Port(1)),
		"css": fmt.Sprintf("tailwindcss:watch %d grüß dich \n", p.Port(1)+100),
	} {
		harness.Eventually(t, want, func() bool { return below.OK("logs", service, "--source", "stdout", "--plain") == want })
	}
	wantText(t, below.OK("down"), "is down")
}

func TestFollowingEndsWhenTheReaderLeaves(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: echo ready; sleep 600}\n")
	s.OK("up", "-d")
	result := s.Exec("sh", "-c", `"$0" logs --follow --plain | grep -m1 ready`, harness.Binary())
	wantEqual(t, "the result", result.Stdout, "ready\n")
	wantEqual(t, "the exit code", result.Code, 0)
}
