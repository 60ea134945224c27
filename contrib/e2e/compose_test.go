package e2e_test

import (
	"fmt"
	"os/exec"
	"testing"

	"kranz/contrib/harness"
)

func TestDotenvFilesAndDefaultsSeeThePorts(t *testing.T) {
	s := newStack(t, `defaults:
  env: {IN_DEFAULTS: $KRANZ_PORT_DB/$PORT}
services:
  db: {command: exec @SERVE@ 127.0.0.1:$KRANZ_PORT_DB, ports: [@PORT1@]}
  api:
    command: exec @SERVE@ 127.0.0.1:$PORT $IN_DOTENV $IN_DEFAULTS $IN_FILE
    ports: [auto]
    env_files: [api.env]
    actions:
      show: {command: echo $IN_DOTENV}
`)
	s.Write(".env", "IN_DOTENV=${KRANZ_PORT_DB:?}/$PORT\n")
	s.Write("api.env", "PORT=3000\nIN_FILE=${KRANZ_PORT_DB:-5432}/$PORT\n")
	s.OK("up", "-d")
	api := s.autoPort("KRANZ_PORT_API")
	want := fmt.Sprintf("%d/%d", s.Port(1), api)
	wantEqual(t, "what api got", fetch(t, api), want+" "+want+" "+want)
	wantText(t, s.OK("actions", "run", "api/show"), want)

	s.Write("api.env", "IN_FILE=again-$KRANZ_PORT_DB\n")
	s.OK("restart", "api")
	wantText(t, fetch(t, api), fmt.Sprint("again-", s.Port(1)))
}

func TestTheDefaultShellComesFromThePath(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Fatal(err)
	}
	s := newStack(t, `include: [{path: Procfile}, {path: process-compose.yaml}]
services:
  native:
    command: echo "ran in $FOUND"; sleep 600
    healthcheck: {readiness: {type: command, command: test -n "$FOUND"}}
  bare: {command: echo "ran in $FOUND", env: {PATH: /nowhere}}
`)
	s.Write("Procfile", `procfile: echo "ran in $FOUND on ${PORT:+a port}"; sleep 600`)
	s.Write("process-compose.yaml", `processes: {compose: {command: 'echo "ran in $$FOUND"; sleep 600'}}`)
	s.Write("store/bash", "#!/bin/sh\nFOUND=store exec "+bash+` "$@"`)
	s.With("PATH="+s.Path("store")+":/usr/bin:/bin").OK("up", "-d")
	for service, want := range map[string]string{"native": "", "bare": "", "procfile": " on a port", "compose": ""} {
		harness.Eventually(t, service+" to name its shell", func() bool {
			return s.OK("logs", service, "--source", "stdout", "--plain") == "ran in store"+want+"\n"
		})
	}
}

func TestAProcessComposeProjectMeansWhatItDidThere(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	s := &stack{t: t, env: env, Project: env.Project(map[string]string{
		"process-compose.yaml": `
name: @NAME@
vars: {LEVEL: info}
processes:
  db: {command: exit 1}
  web:
    command: echo {{or "${UNSET}" .LEVEL}} $$GREETING $$0 > seen; exec python3 -m http.server -b 127.0.0.1 @PORT1@
    depends_on: {db: {condition: process_completed_successfully}}
    readiness_probe: {http_get: {port: 1, path: /site}}
`,
		"process-compose.override.yml": "processes: {web: {readiness_probe: {http_get: {port: @PORT1@}}}}",
		".pc_env":                      "PC_DISABLED_PROCESSES=db\nCOMPOSE_SHELL=sh\nGREETING=hello\n",
		// The server answers /site with a redirect to /site/.
		"site/index.html": "",
	})}
	wantText(t, s.OK("up", "-d"), "Started web.\n")
	wantEqual(t, "what web saw", s.Read("seen"), "info hello sh\n")
	wantText(t, s.OK("config", "show"), s.Expand("url: http://127.0.0.1:@PORT1@/site"))
}

func TestSourcesByService(t *testing.T) {
	s := newStack(t, `include: [{path: apps/mail}, {path: tools}]
services:
  web: {command: x, depends_on: [apps/mail]}
protected: {services: {apps/mail: {env: {TLS: "on"}}}}
`)
	s.Write("apps/mail/kranz.yaml", "services: {mail: {command: x}}")
	s.Write("tools/kranz.yaml", "services: {mail: {command: x}}")
	s.Write("local.yaml", "services: {apps/mail: {tags: [a], description: b}}")
	sources := []string{"config", "sources", "--by-service", "--override", "local.yaml"}
	wantText(t, s.OK(sources...), "DEFINED IN", "apps/mail/kranz.yaml")
	wantEqual(t, "the rows", s.OK(append(sources, "--format", "{{.Service}}|{{.DefinedIn}}|{{.Overrides}}")...), `web|kranz.yaml|
mail/mail|apps/mail/kranz.yaml|local.yaml: mail/mail.tags, mail/mail.description; kranz.yaml: mail/mail.env.TLS
tools/mail|tools/kranz.yaml|
`)
	var result struct {
		Services map[string]struct {
			DefinedIn string `json:"defined_in"`
		}
	}
	s.JSON(&result, sources...)
	wantEqual(t, "the file in JSON", result.Services["tools/mail"].DefinedIn, "tools/kranz.yaml")
}
