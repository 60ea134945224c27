package foreign_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kranz/translate/config"
)

const compose = "process-compose.yaml"

func TestComposeFieldsMeanTheSameAsNativeOnes(t *testing.T) {
	got := mustLoad(t, compose, files{compose: `
name: Shop
version: 0.5
ordered_shutdown: true
shell: {shell_command: /bin/sh, shell_argument: -c}
environment: [MODE=dev, MODE=test=1]
x-base: &base {namespace: back, x-note: hello}
processes:
  db:
    <<: *base
    command: ./db
    description: The database
    working_dir: data
    env_file: db.env
    ready_log_line: "[db] ready (v1.0)"
    is_dotenv_disabled: yes
    success_exit_codes: [130]
    availability: {restart: on-failure, backoff_seconds: 2, max_restarts: 5}
    shutdown: {command: ./db stop, signal: 2, parent_only: true}
  api:
    command: ./api
    namespace: default
    is_tty: true
    environment: {COUNT: 010, EMPTY: , LEVEL: "${LEVEL:=info}"}
    depends_on: {db: {condition: process_log_ready}}
    availability:
      restart: ${RESTART}
      exit_on_end: ${UNSET}
    readiness_probe:
      http_get: {port: "${API_PORT}", path: health, headers: {X-A: b}}
      period_seconds: ${UNSET}
    liveness_probe:
      exec: {command: ./check, working_dir: tools}
      initial_delay_seconds: 3
      timeout_seconds: 4
      failure_threshold: 9
  web:
    command: ./web
    disabled: true
    is_interactive: true
    depends_on: [api]
    ready_log_line: ^up on \d+
    watch: {paths: [{path: src, include: ["*.go"], exclude: [gen/**]}], debounce: 1s, disable_default_excludes: true}
  cache:
    command: ./cache --daemon
    is_daemon: true
    shutdown: {command: ./cache stop}
`}, "API_PORT=8080", "RESTART=always")
	want := mustLoad(t, compose, files{compose: `
project: Shop
version: "0.5"
defaults: {shell: /bin/sh, env: {MODE: test=1}}
services:
  db:
    command: ./db
    null_stdin: true
    description: The database
    dir: data
    env_files: [db.env]
    tags: [back]
    ready_log_line: '\[db\] ready \(v1\.0\)'
    is_dotenv_disabled: true
    success_exit_codes: [130]
    availability: {restart: on_failure, backoff: 2s, max_restarts: 5}
    shutdown: {command: ./db stop, signal: 2, parent_only: true, timeout: 10s}
  api:
    command: ./api
    tty: true
    env: {COUNT: "010", EMPTY: "", LEVEL: "${LEVEL:-info}"}
    ports: [8080]
    dependency_conditions: {db: {condition: process_log_ready}}
    availability: {restart: always}
    shutdown: {timeout: 10s}
    healthcheck:
      readiness: {type: http, url: "http://127.0.0.1:8080/health", headers: {X-A: b}, status_code: 200, follow_redirects: true, interval: 10s, timeout: 1s}
      liveness: {type: command, command: cd tools || exit; ./check, initial_delay: 3s, interval: 10s, timeout: 4s, failure_threshold: 9}
  web:
    command: ./web
    disabled: true
    tty: true
    dependency_conditions: {api: {condition: process_started}}
    ready_log_line: ^up on \d+
    shutdown: {timeout: 10s}
    watch: {paths: ["src/**/*.go"], ignore: [src/gen/**], debounce: 1s}
  cache:
    supervision: detached
    null_stdin: true
    stop_on_exit: true
    lifecycle: {start: {command: ./cache --daemon}, stop: {command: ./cache stop, timeout: 10s}}
`})
	check(t, "title", got.Title+got.Version, want.Title+want.Version)
	spelling := cmp.Options{cmpopts.IgnoreFields(config.Service{}, "OwnDigest"), cmpopts.IgnoreFields(config.DotenvReader{}, "Names")}
	check(t, "the difference in the services", cmp.Diff(want.Services, got.Services, spelling), "")
	checkRemarks(t, got.Diagnostics)
}

func TestReplicas(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `
processes:
  node:
    command: ./node {{.PC_REPLICA_NUM}}
    replicas: ${NODES}
    log_location: node.log
    readiness_probe: {http_get: {port: "822{{.PC_REPLICA_NUM}}"}}
  many: {command: x, replicas: 10, readiness_probe: {http_get: {port: 9000}}}
  app:
    command: ./app
    depends_on: {node-1: {condition: process_healthy}, node: {condition: process_started}, many-09: }
`}, "NODES=2")
	second := p.Service("node-1")
	check(t, "command", second.Lifecycle.Start.Script, "./node 1")
	check(t, "env", envOf(second.Context), map[string]string{"PC_PROC_NAME": "node", "PC_REPLICA_NUM": "1"})
	check(t, "tags", second.Tags, []string{"node"})
	check(t, "own port", second.PortNumbers(), []int{8221})
	check(t, "shared port", p.Service("many-00").PortNumbers(), []int{})
	check(t, "dependencies", fmt.Sprint(p.Service("app").DependsOn), "[{node-1 process_healthy} {node-0 process_started} {many-09 process_started}]")
	checkRemarks(t, p.Diagnostics, `:6:5: process "node": log_location is ignored`, "depends_on.many-09 has no condition")
}

func TestProbeAddresses(t *testing.T) {
	for _, c := range []struct{ get, url, ports string }{
		{`{host: "::1", port: 81}`, "http://[::1]:81/", "[81]"},
		{`{host: "localhost:82"}`, "http://localhost:82/", "[82]"},
		{`{host: db.test, scheme: HTTPS, port: 83}`, "https://db.test:83/", "[]"},
		{`{host: db.test, scheme: https}`, "https://db.test:443/", "[]"},
		{`{port: $OWN}`, "http://127.0.0.1:84/", "[84]"},
		{`{port: $UNSET}`, "http://127.0.0.1:80/", "[]"},
	} {
		s := mustLoad(t, compose, files{compose: "processes: {a: {command: x, environment: [OWN=84], readiness_probe: {http_get: " + c.get + "}}}"}).Services[0]
		check(t, c.get, s.Readiness.URL+fmt.Sprint(s.PortNumbers()), c.url+c.ports)
	}
}

func TestAProbeFollowsRedirectsUnlessItAsksForOne(t *testing.T) {
	for keys, want := range map[string]bool{"": true, "status_code: 204": true, "status_code: 302": false} {
		s := mustLoad(t, compose, files{compose: "processes: {a: {command: x, readiness_probe: {http_get: {port: 81, " + keys + "}}}}"}).Services[0]
		check(t, keys, s.Readiness.FollowRedirects, want)
	}
}

func TestForegroundAndScheduledProcessesBecomeActions(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `
processes:
  console: {command: psql, is_foreground: true, working_dir: db}
  sync: {command: ./sync, schedule: {interval: 5m, run_on_start: true}}
  app: {command: ./app, depends_on: {sync: {condition: process_completed_successfully}, console: {condition: process_started}}}
`})
	console := p.Action("console/run")
	check(t, "console", fmt.Sprint(console.Interactive, " ", console.Dir), "true "+home+"/db")
	check(t, "schedule", p.Action("sync/run").Schedule, "5m")
	check(t, "prerequisite", p.Service("app").BeforeStart[0].Action, "sync/run")
	checkRemarks(t, p.Diagnostics, "schedule.run_on_start is ignored", `"app" does not wait for "console"`)
}

func TestWatchLeavesOutBuildOutput(t *testing.T) {
	p := mustLoad(t, compose, files{compose: "processes: {a: {command: x, watch: {paths: [{path: .}], cascade: true}}}"})
	watch := p.Services[0].Watch
	check(t, "paths", watch.Paths, []string{"**"})
	check(t, "logs", watch.Ignore[1], "**/*.{log,tmp}")
	check(t, "debounce", watch.Debounce, 300*time.Millisecond)
	checkRemarks(t, p.Diagnostics, "watch.cascade is ignored")
}

func TestWhatIsNotHonouredIsReported(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `log_level: info
is_strict: true
processes:
  a:
    command: docker ps --format '{{.Names}}'
    workingdir: x
    is_elevated: true
    environment: [LONE]
    readiness_probe: {exec: {command: x}, success_threshold: 2, interval_seconds: 1}
    liveness_probe: {command: x}
    depends_on: {off: {condition: process_started, required: false}}
  off: {command: "echo '${WHO}'", disabled: true}
  daemon:
    command: x
    is_daemon: true
    availability: {restart: always}
  all: {depends_on: [a]}
  here: {command: "cat <<'A'\n$${NOT}\nA\necho ${NOR}; cat <<\\B\nport=${PORT}\nB"}
`})
	check(t, "command", p.Services[0].Lifecycle.Start.Script, "docker ps --format '{{.Names}}'")
	checkRemarks(t, p.Diagnostics,
		":1:1: log_level is ignored", ":2:1: is_strict is ignored", ":5:14: {{…}} is left as written",
		`:6:5: process "a": workingdir is ignored. Did you mean "working_dir"?`, "is_elevated is ignored", "sets nothing",
		"readiness_probe.success_threshold is ignored", "readiness_probe.interval_seconds is ignored",
		"liveness_probe checks nothing", "liveness_probe.command is ignored",
		`depends on the disabled "off"`, "depends_on.off.required is ignored", "${WHO} between single quotes",
		`only kranz down can stop the daemon`, "availability.restart is ignored in a daemon", `"all" has no command`, "${PORT} in a quoted here-document")
}

func TestComposeFaults(t *testing.T) {
	for content, want := range map[string]string{
		"processes: {}": "no processes",
		"{env_cmds: {A: [x]}, processes: {a: {command: x}}}": "env_cmds.A must be a single value",
		"processes: [a]":                                                      "processes must be a map",
		"processes: {a: x}":                                                   `1:13: process "a" must be a map`,
		"processes: {a: {command: [x]}}":                                      "command must be a single value",
		"processes: {a: {command: x, is_tty: 2}}":                             "is_tty must be true or false",
		"processes: {a: {command: x, environment: [{A: b}]}}":                 "must be a string",
		"processes: {a: {command: x, shutdown: {timeout_seconds: 5s}}}":       "shutdown.timeout_seconds must be a number",
		"processes: {db: {command: x},\n a: {command: x, depends_on: [bd]}}":  `2:31: service "a" depends on unknown service "bd"`,
		"processes: {a: {command: x, replicas: 1000}, b: {command: x}}":       "more than 1,000 services",
		"processes: {a: {command: x, replicas: 2000000000}}":                  "more than 1,000 services",
		"processes: {a: {command: x, replicas: 2}, a-1: {command: x}}":        `both named "a-1"`,
		"processes: {a: {command: 'x{{range 99999999999}}{{end}}'}}":          "more than 16 MiB",
		"processes: {db: {command: x}, a: {extends: bd}}":                     `unknown process "bd". Did you mean "db"?`,
		"processes: {a: {extends: a}}":                                        "processes deep: a -> a",
		"processes: {a: {command: x, watch: {paths: [{include: ['*.go']}]}}}": `process "a": watch.paths.path is missing`,
		"extends: process-compose.yaml\nprocesses: {a: {command: x}}":         "goes in a circle",
		"extends: gone.yaml\nprocesses: {a: {command: x}}":                    "1:10: cannot read",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := tryLoad(compose, files{compose: content})
			checkRefusal(t, err, want)
		})
	}
}

func TestExtendsAndOverrideMerge(t *testing.T) {
	p := mustLoad(t, compose, files{
		"base/deep/root.yaml": "processes: {db: {command: ./db}, cache: {command: ./cache, working_dir: run}}",
		"base/base.yaml":      "extends: deep/root.yaml\nvars: {A: 1, B: 1}\nprocesses:\n  queue: {command: x, log_location: q}",
		compose: `
extends: base/base.yaml
vars: {B: 2}
processes:
  api:
    command: ./api {{.A}}{{.B}}
    disabled: true
    environment: [A=1, B=1]
    depends_on: [db]
    availability: {restart: always}
    readiness_probe: {http_get: {port: 80}, period_seconds: 1}
`,
		"process-compose.override.yaml": `
processes:
  api:
    command: ""
    is_disabled: "false"
    environment: {B: "", C: 3}
    depends_on: {cache: {condition: process_healthy}}
    availability: {max_restarts: 2}
    readiness_probe: {exec: {command: ./ok}}
    mystery: 1
`})
	api := p.Service("api")
	check(t, "command", api.Lifecycle.Start.Script, "./api 12")
	check(t, "disabled", api.Disabled, false)
	check(t, "env", envOf(api.Context), map[string]string{"A": "1", "B": "", "C": "3"})
	check(t, "dependencies", fmt.Sprint(api.DependsOn), "[{db process_started} {cache process_healthy}]")
	check(t, "availability", api.Availability, config.Availability{Restart: config.RestartAlways, Backoff: time.Second, MaxRestarts: 2})
	check(t, "probe", fmt.Sprint(api.Readiness.Command, api.Readiness.URL, api.Readiness.Interval), "./ok1s")
	for name, dir := range map[string]string{"api": "", "queue": "/base", "db": "/base/deep", "cache": "/base/deep/run"} {
		check(t, name, p.Service(name).Context.Dir, home+dir)
	}
	checkRemarks(t, p.Diagnostics, "base.yaml:4:23:", "process-compose.override.yaml:10:5:", "readiness_probe.http_get is ignored")
}

func TestOverrideThatIsAllCommentsIsNoFault(t *testing.T) {
	p := mustLoad(t, compose, files{compose: "processes: {a: {command: x}}", "process-compose.override.yaml": "# processes:\n"})
	check(t, "services", len(p.Services), 1)
}

func FuzzProcessCompose(f *testing.F) {
	f.Add(`{vars: {A: 1}, environment: [A=$B], shell: {shell_argument: -lc}, processes: {
a: {command: "x {{.A}} '${B}' $$$$c", replicas: 2, readiness_probe: {http_get: {port: $A}}, watch: {paths: [a, {path: b}]}},
b: {entrypoint: [x], is_daemon: true, depends_on: [a, c], liveness_probe: {exec: {command: x, working_dir: y}}},
c: {command: x, schedule: {cron: "*/5 1-3 * * SUN"}}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		project, err := tryLoad(compose, files{compose: content})
		if _, invalid := errors.AsType[*config.Error](err); project == nil && !invalid {
			t.Fatalf("neither a project nor faults: %v", err)
		}
	})
}

func TestStringOperatorsWorkInValuesAndKeepSecrets(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `
processes:
  a:
    command: x
    description: uses ${DATABASE_URL#*://}
    environment: [MODE=${MODE^^}, SIZE=${#MODE}, LOUD=${API_TOKEN^^}]
    readiness_probe: {http_get: {port: ${HOST##*:}}}
`}, "MODE=dev", "HOST=localhost:8000", "API_TOKEN=hunter-two", "DATABASE_URL=pg://me:sesame@db")
	s := p.Services[0]
	env := envOf(s.Context)
	check(t, "env", env["MODE"]+env["SIZE"], "DEV3")
	check(t, "ports", s.PortNumbers(), []int{8000})
	check(t, "secrets", p.Mask(s.Description+" "+env["LOUD"]), "uses [redacted] [redacted]")
}

func TestWhatProcessComposeLetsPassLoads(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `
processes:
  bare:
  typo: {comand: x}
  optional: {command: "{{if .ON}}./run{{end}}", is_disabled: maybe}
  kept: {command: x, disabled: true, is_disabled: "${UNSET}", environment: ["${P}_URL=x"]}
  fast: {command: x, schedule: {interval: 500ms}}
`})
	for _, name := range []string{"bare", "typo", "optional"} {
		check(t, name, p.Service(name).Lifecycle.Start.Script, "true")
	}
	check(t, "disabled", p.Service("kept").Disabled, true)
	check(t, "schedule", p.Action("fast/run").Schedule, "1s")
	checkRemarks(t, p.Diagnostics, `"bare" has no command`, `"typo" has no command`,
		`Did you mean "command"?`, "is_disabled is ignored", `"${P}_URL" is taken as written`, "raised from 500ms")
}

func TestProcessExtendsAnother(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `
processes:
  last: {extends: middle, vars: {N: 2}, environment: [B=3]}
  middle: {extends: base, entrypoint: ["{{.N}}"], environment: [B=2]}
  base: {entrypoint: [./work], working_dir: jobs, vars: {N: 1}, environment: [A=1, B=1]}
`})
	for name, want := range map[string]string{"base": "exec ./work 11", "middle": "exec ./work 1 12", "last": "exec ./work 2 13"} {
		s := p.Service(name)
		env := envOf(s.Context)
		check(t, name, s.Lifecycle.Start.Script+" "+env["A"]+env["B"], want)
		check(t, "dir", s.Context.Dir, home+"/jobs")
	}
	checkRemarks(t, p.Diagnostics)
}

func TestInputIsNullWithoutATerminal(t *testing.T) {
	for keys, want := range map[string]bool{
		"": true, "is_tty: false": true, "is_tty: ${OFF}": true,
		"is_tty: true": false, "is_interactive: true": false, "is_tty: ${ON}": false,
	} {
		p := mustLoad(t, compose, files{compose: "processes: {a: {command: x, " + keys + "}}"}, "ON=true")
		check(t, keys, p.Services[0].NullStdin, want)
	}
}
