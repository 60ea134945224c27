//go:build compose

// Package compose_test tests container services against the real Docker Compose, as far as that needs no engine.
// Debian 12 has none that will do, hence the build tag. contrib/boot --containers has the rest.
package compose_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func project(t *testing.T, services, composeFile string) *harness.Project {
	t.Parallel()
	env := harness.New(t)
	return env.Project(map[string]string{"kranz.yaml": "project: " + env.Name("shop") + "\nservices:\n" + services, "compose.yaml": composeFile})
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestWhatComesFromTheComposeFile(t *testing.T) {
	p := project(t, `
  db: {compose: db}
  migrate: {compose: migrate}
  app: {compose: app, ports: [3000, auto(9000)]}
  shared: {compose: shared}
`, `
services:
  db: {image: postgres, ports: ["${DB_PORT}:5432", "53:53/udp", 80], restart: "on-failure:3", stop_grace_period: 1m, volumes: ["own:/data"]}
  migrate: {image: app, profiles: [tools], depends_on: {db: {condition: service_healthy}}}
  app: {image: app, ports: ["8080:80"], depends_on: {migrate: {condition: service_completed_successfully}}}
  shared: {image: redis, ports: ["6379:6379"], volumes: ["everyone:/data"]}
volumes: {own: {}, everyone: {name: everyone}}
`)
	p.Write(".env", "DB_PORT=5433\n")
	p.Write("compose.override.yaml", `services: {db: {ports: ["7000:7000"]}}`)
	shown := p.Run("config", "show")
	wantText(t, shown.Stdout, "ports: [auto(5433), auto, auto(7000)]", "restart: on_failure", "max_restarts: 3", "timeout: 1m0s",
		"db: condition: process_healthy", "migrate: condition: process_completed_successfully", "ports: [3000, auto(9000)]", "ports: [6379]")
	wantText(t, p.Run("config", "check").String(), "keeps its data in everyone")

	p.Write("kranz.yaml", shown.Stdout)
	if again := p.OK("config", "show"); again != shown.Stdout {
		t.Errorf("what config show prints loads as:\n%s", again)
	}
}

func TestComposeRunsAgainOnlyAfterAChange(t *testing.T) {
	p := project(t, "  db: {compose: db}\n", "include: [infra/db.yml]\n")
	p.Write("infra/db.yml", `services: {db: {image: postgres, ports: ["${DB_PORT:-5432}:5432"]}}`)
	program, err := exec.LookPath("docker-compose")
	if err != nil {
		t.Fatal(err)
	}
	p.Write("bin/docker", "#!/bin/sh\nshift; echo \"$*\" >>"+p.Path("calls")+"; exec "+program+" \"$@\"\n")
	kranz := p.With("PATH=" + p.Path("bin") + ":" + os.Getenv("PATH"))
	wantText(t, kranz.OK("config", "show"), "auto(5432)")
	kranz.OK("status")
	kranz.With("UNRELATED=1").OK("status")
	if calls := p.Read("calls"); strings.Count(calls, "config") != 1 {
		t.Errorf("Compose was called with:\n%s", calls)
	}
	wantText(t, kranz.With("DB_PORT=6000").OK("config", "show"), "auto(6000)")
	p.Write("infra/db.yml", `services: {db: {image: postgres, ports: ["7000:5432"]}}`)
	wantText(t, kranz.With("DB_PORT=6000").OK("config", "show"), "auto(7000)")
}

func TestAnotherServiceMayLackItsEnvFile(t *testing.T) {
	p := project(t, "  db: {compose: db}\n", `services: {db: {image: postgres, ports: ["5432:5432"]}, app: {image: app, env_file: .env}}`)
	wantText(t, p.OK("config", "show"), "auto(5432)")
}

func TestWhatComposeLacksIsNamed(t *testing.T) {
	for definition, want := range map[string]string{
		`user: "${OWNER:?}"`:                            "required variable OWNER is missing a value",
		`volumes: ["${OUTER}:/data"]`:                   "(the Compose file uses $OUTER, which neither",
		`user: "${OWNER}:${KRANZ_PORT_DB}"`:             "the Compose file uses $OWNER, which neither",
		`env_file: [db.env]`:                            "cannot start without its env_file db.env",
		`env_file: [{path: a, required: false}, b.env]`: "cannot start without its env_file b.env",
		`user: "${OWNER"`:                               "invalid interpolation format for services.db.user",
	} {
		t.Run(want, func(t *testing.T) {
			p := project(t, "  db: {compose: db}\n", "services: {db: {image: postgres, ports: [5432], "+definition+"}}")
			for _, args := range [][]string{{"doctor"}, {"up", "-d"}, {"init", "--force"}} {
				said := p.Run(args...).String()
				wantText(t, said, want)
				if strings.Contains(said, "env_file a") {
					t.Errorf("an optional file is asked for in:\n%s", said)
				}
			}
		})
	}
}

func TestAContainerGetsNoPortVariable(t *testing.T) {
	p := project(t, "  app: {compose: app}\n", `services: {app: {image: app, ports: ["${PORT}:${PORT}"]}}`)
	p.Write(".env", "PORT=1\n")
	wantText(t, p.OK("exec", "app", "--", "sh", "-c", "echo PORT is $PORT."), "PORT is 1.")
}

func TestFaultsAreNamed(t *testing.T) {
	for services, want := range map[string]string{
		"  db: {compose: bd}":                              "no such service: bd",
		"  db: {compose: {file: dev.yml, service: db}}":    "dev.yml",
		"  db: {compose: {file: compose.yaml}}":            "compose needs the name of a service",
		"  db: {compose: db, command: postgres}":           "cannot have command",
		"  db: {compose: db, ports: [auto]}":               "publishes no port",
		"  db: {compose: db}\n  other: {compose: db}":      "runs a Compose service named",
		"  db: {compose: db, env: {PATH: /no/such/place}}": "found no Docker Compose",
	} {
		t.Run(want, func(t *testing.T) {
			p := project(t, services, "services: {db: {image: postgres}}")
			wantText(t, p.Run("doctor").String(), want)
		})
	}
}

func TestAMissingEngineFailsOnlyItsServices(t *testing.T) {
	p := project(t, "  db: {compose: db}\n  web: {command: echo up; sleep 600, ready_log_line: up}\n", "services: {db: {image: postgres, restart: always}}")
	wantText(t, p.Run("doctor").String(), "no container engine answers at")
	p.OK("up", "-d", "web")
	wantText(t, p.Run("start", "db").String(), "could not be started: no container engine answers at")
	wantText(t, p.OK("status"), "db failed", "web ready")
	p.OK("down")
}

func TestTheManualsExampleLoads(t *testing.T) {
	page, err := os.ReadFile("../../docs/containers.md")
	if err != nil {
		t.Fatal(err)
	}
	p := project(t, "", `services: {db: {image: postgres, ports: ["5432:5432"]}}`)
	p.Write("docker-compose.dev.yml", "services: {mail: {image: mailpit}}")
	p.Write("kranz.yaml", string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]))
	wantText(t, p.OK("config", "check"), "3 services")
}

func TestALaterFileOverridesAnEarlierOne(t *testing.T) {
	p := project(t, "  db: {compose: {file: [compose.yaml, dev.yaml], service: db}}", "services: {db: {image: postgres, stop_grace_period: 1m}}")
	p.Write("dev.yaml", "services: {db: {ports: ['5433:5432'], stop_grace_period: 2m}}")
	wantText(t, p.OK("config", "show"), "dev.yaml", "ports: [auto(5433)]", "timeout: 2m0s")
	wantText(t, p.OK("exec", "db", "--", "docker-compose", "config"), "stop_grace_period: 2m0s")
}
