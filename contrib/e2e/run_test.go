package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestRunStartsALastingServiceWithNoFile(t *testing.T) {
	s := newStack(t, "services: {}")
	mustDo(t, os.Remove(s.Path("kranz.yaml")))
	serve := os.Args[0]
	first := []string{"run", "web", "--port", "auto", "--env", "BODY=a$b", "--", serve, "serve", "127.0.0.1:$PORT", "it's", "$HOME", "{{x}}"}
	var started struct{ Addresses []struct{ Port int } }
	s.JSON(&started, first...)
	port := started.Addresses[0].Port
	wantEqual(t, "the words", fetch(t, port), "it's $HOME {{x}}")
	wantEqual(t, "who started it", s.service("web").StartedBy, "cli")
	wantEqual(t, "the same call", s.OK(first...), fmt.Sprintf("Nothing to start.\n  web  localhost:%d\n", port))
	s.OK("reload")

	wantText(t, s.With("MINE=x").OK("run", "web", "--port", "auto", "--env", "BODY=a$b", "--", serve+` serve 127.0.0.1:$PORT "$BODY" $MINE '$$x'`), "Restarted web.")
	wantEqual(t, "the shell text", fetch(t, port), "a$b x $$x")
	s.OK("run", "worker", "--depends-on", "web", "--", "echo $KRANZ_PORT_WEB; sleep 600")
	s.awaitLine(fmt.Sprint(port), "worker")
	s.OK("restart", "web")
	wantEqual(t, "the answer", s.OK("why"), "Nothing is wrong.\n")
	entries, err := os.ReadDir(s.Dir)
	mustDo(t, err)
	wantEqual(t, "the files in the checkout", len(entries), 0)

	wantText(t, s.Fail(3, "services", "delete", "web", "--confirm").Message, "needed by worker")
	s.OK("services", "delete", "worker", "--confirm")
	s.wantPhases("web", "ready")
	s.OK("services", "delete", "web", "--confirm")
	s.wantNothingLeft()
	s.awaitLine(fmt.Sprint(port), "worker")
}

func TestARuntimeWithNoFileClaimsNoDirectoryBelowIt(t *testing.T) {
	s := newStack(t, "services: {}")
	mustDo(t, os.Remove(s.Path("kranz.yaml")))
	s.Write("site/index.html", "")
	s.OK("run", "web", "--", "sleep 600")
	pid := s.service("web").PID
	below := s.In(s.Path("site"))
	wantEqual(t, "the code below", below.Fail(2, "status").Code, "no_project")
	below.OK("run", "web", "--", "sleep 601")
	below.OK("down")
	wantEqual(t, "the PID above", s.service("web").PID, pid)
}

func TestRunThatIsNotConfirmedChangesNothing(t *testing.T) {
	s := newStack(t, `
services:
  db:
    command: sleep 600
    before_start: [{action: wipe}]
    actions: {wipe: {command: "true", confirm: true}}
`)
	words := []string{"run", "api", "--depends-on", "db", "--", "sleep 600"}
	wantText(t, s.Run(words...).Stderr, "needs confirmation")
	s.wantNoRuntime()
	s.OK("up", "-d", "--no-start")
	wantText(t, s.Run(words...).Stderr, "needs confirmation")
	wantEqual(t, "the services", s.OK("status", "--format", "{{.Name}}"), "db\n")
	s.OK(append([]string{"run", "--confirm"}, words[1:]...)...)
	s.wantPhases("api", "ready")
}

func TestRunJoinsAProjectAndExpires(t *testing.T) {
	s := newStack(t, "defaults: {env: {FROM: defaults}}\nservices: {db: {command: sleep 600}}")
	s.Write("sub/file", "")
	sub := s.In(s.Path("sub"))
	wantText(t, sub.OK("run", "job", "--for", "1h", "--depends-on", "db", "--port", "auto", "--", "echo $FROM $(ls); exec "+os.Args[0]+" serve :$PORT"), "Started db, job.")
	s.awaitLine("defaults file", "job")
	wantText(t, s.OK("status"), "cli, until ")
	wantText(t, s.OK("env"), "KRANZ_PORT_JOB")
	wantEqual(t, "what is outdated", s.service("db").PendingRestart, false)

	// It also goes while the file is broken.
	s.OK("run", "job", "--for", "1s", "--no-wait", "--", "sleep 600")
	s.replace("services:", "servces:")
	harness.Eventually(t, "job to go", func() bool { return !strings.Contains(s.OK("status"), "job") })
	s.replace("servces:", "services:")
	wantEqual(t, "the warnings", s.Run("status").Stderr, "")
	s.wantPhases("db", "ready")
}

func TestAFileTakesOverFromRun(t *testing.T) {
	s := newStack(t, "services: {}")
	mustDo(t, os.Remove(s.Path("kranz.yaml")))
	s.OK("run", "a", "--", "sleep 600")
	s.OK("run", "b", "--depends-on", "a", "--", "sleep 600")
	s.Write("Procfile", "a: echo declared; sleep 600\n")
	wantText(t, s.OK("up", "-d"), "Restarted a, b.")
	wantEqual(t, "who started a", s.service("a").StartedBy, "")
	s.OK("services", "delete", "b", "--confirm")
	s.wantPhases("a", "ready")
}

func TestBadInputToRunChangesNothing(t *testing.T) {
	s := newStack(t, "services: {db: {command: sleep 600}}\naction_groups: {tools: {actions: {a: {command: x}}}}")
	for line, code := range map[string]string{
		"web":                      "missing_command",
		"web sleep 1":              "missing_command",
		"-- sleep 1":               "invalid_arguments",
		"db -- x":                  "service_exists",
		"tools -- x":               "service_exists",
		"a/b -- x":                 "invalid_arguments",
		"web --port 70000 -- x":    "invalid_arguments",
		"web --port autos -- x":    "invalid_arguments",
		"web --env X -- x":         "invalid_arguments",
		"web --env =x -- x":        "invalid_arguments",
		"web --for -1s -- x":       "invalid_arguments",
		"web --dir nowhere -- x":   "directory",
		"web --depends-on bd -- x": "service_not_found",
		"web -- x \xff":            "invalid_arguments",
	} {
		result := s.Run(append([]string{"--json", "run"}, strings.Fields(line)...)...)
		wantText(t, line+": "+result.Stdout, `"code":"`+code+`"`)
	}
	s.wantNothingLeft()
}

func TestAddressesAndOpen(t *testing.T) {
	s := newStack(t, `services:
  db: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto]}
  api:
    command: '@SERVE@ 127.0.0.1:$PORT'
    ports: [@PORT1@]
    env: {PORT: @PORT1@}
    healthcheck: {readiness: {type: http, url: "http://127.0.0.1:@PORT1@/up"}}
  web:
    command: 'printf "API http://localhost:@PORT1@/ Local: http://0.0.0.0:\e[1m@PORT2@\e[0m/app/\n"; @SERVE@ 127.0.0.1:@PORT2@'
    depends_on: [api]
  worker: {command: sleep 600}
`)
	s.Write("browser", "#!/bin/sh\necho $1 > opened\n")
	open := s.With("BROWSER=" + s.Path("browser"))
	wantEqual(t, "the code", open.Fail(4, "open").Code, "runtime_not_found")
	up := s.OK("up", "-d")
	wantText(t, up, fmt.Sprint("db   localhost:", s.service("db").DeclaredPorts[0]), s.Expand("api  http://localhost:@PORT1@\n"))
	harness.Eventually(t, "web's address", func() bool { return s.service("web").URL == s.Expand("http://localhost:@PORT2@/app/") })
	wantEqual(t, "db's url", s.service("db").URL, "")

	open.OK("open")
	wantEqual(t, "the page", s.awaitFile("opened"), s.service("web").URL)
	wantText(t, open.Fail(1, "open", "worker").Message, "no port")
	wantText(t, s.With("BROWSER=false").Fail(1, "open", "api").Message, s.service("api").URL)
}

func TestServicesOfRunThatHaveGoneAreForgotten(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: sleep 600}\n")
	leases := func() int {
		data, _ := os.ReadFile(s.env.StateHome + "/kranz/ports.json")
		return strings.Count(string(data), `"port"`)
	}
	run := func(name, text string) {
		s.OK("run", name, "--port", "auto", "--no-wait", "--", "echo "+text+"; sleep 600")
		s.awaitLine(text, name)
	}
	run("first", "old")
	s.OK("down")
	run("stays", "up")
	run("deleted", "gone")
	wantEqual(t, "the leases", leases(), 3)
	s.OK("services", "delete", "deleted", "--confirm")
	wantEqual(t, "the leases after a delete", leases(), 2)
	wantLines(t, s.stdout("deleted"), "gone")

	for i := range 10 {
		name := fmt.Sprint("later", i)
		s.OK("run", name, "--no-wait", "--", "sleep 600")
		s.OK("services", "delete", name, "--confirm")
	}
	wantEqual(t, "the leases in the end", leases(), 1)
	wantEqual(t, "the code", s.Fail(4, "runs", "first").Code, "selector_not_found")
	wantEqual(t, "the runs of stays", len(s.runs("stays")), 1)

	// The journal still holds run 1.
	run("first", "new")
	wantEqual(t, "the run of first", s.service("first").Run, 2)
}
