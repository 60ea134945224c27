package load

import (
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
)

// withService returns a project whose service a has these keys, beside a service db.
func withService(keys string, inherited ...string) Options {
	return inMemory("project: p\nservices:\n  db: {command: x, actions: {shell: {command: x, interactive: true}}}\n  a: {"+keys+"}", inherited...)
}

func TestServiceDefaults(t *testing.T) {
	p := mustLoad(t, withService("command: x, healthcheck: {readiness: {type: tcp, interval: 0s}}, availability: {backoff: 0}, shutdown: {signal: 0}"))
	s := p.Service("a")
	equal(t, "context", []string{s.Context.Dir, s.Context.Shell, p.RuntimeName}, []string{"/no-such-directory", "bash", "p"})
	equal(t, "switches", []bool{s.StopOnExit, s.DetectPorts, s.Disabled}, []bool{true, true, false})
	equal(t, "availability", s.Availability, config.Availability{Restart: config.RestartNo, Backoff: time.Second})
	equal(t, "shutdown", s.Shutdown, config.Shutdown{Signal: 15, Timeout: 10 * time.Second})
	equal(t, "readiness", s.Readiness, &config.Probe{Type: config.TCPProbe, DetectedPort: true, Interval: 5 * time.Second, Timeout: 2 * time.Second, FailureThreshold: 3})

	s = mustLoad(t, withService("supervision: detached, lifecycle: {status: {type: command, command: x}}")).Service("a")
	equal(t, "detached switches", []bool{s.StopOnExit, s.DetectPorts}, []bool{false, false})
	equal(t, "running codes", s.Lifecycle.Status.RunningExitCodes, []int{0})
}

func TestRuntimeNameIgnoresHowAccentsAreStored(t *testing.T) {
	for _, title := range []string{"Caf\u00e9 2", "Cafe\u0301 2"} {
		equal(t, title, mustLoad(t, inMemory("services: {a: {command: x}}\nproject: "+title)).RuntimeName, "caf-2")
	}
}

func TestBadServices(t *testing.T) {
	const status = "supervision: detached, lifecycle: {status: {type: command, command: x"
	for keys, want := range map[string]string{
		"":                                  `kranz.yaml:4:3: service "a" has no command`,
		"command: ' '":                      "has no command",
		"comand: x":                         `kranz.yaml:4:7: unknown field "comand" in "a". Did you mean "command"?`,
		"command: [x]":                      `expected a single value for "command", found a list`,
		"command: !x y":                     `Quote a value that starts with "!"`,
		`command: "a\0"`:                    "NUL",
		"lifecycle: {start: {timeout: 1s}}": "lifecycle.start has no command",
		"supervision: detach":               `supervision must be one of process, detached, not "detach". Did you mean "detached"?`,
		"supervision: detached":             "needs lifecycle.start, stop or status",

		status + "}}, detect_ports: true":              "cannot have detect_ports: true",
		status + "}}, availability: {restart: always}": "cannot have a restart policy",
		status + "}}, tty: true":                       "cannot have a tty",
		status + "}}, limits: {tasks: 1}":              "cannot have limits",
		status + ", stopped_exit_codes: [0]}}":         "exit code 0 cannot mean both",
		status + ", running_exit_codes: [256]}}":       "from 0 to 255",

		"supervision: detached, lifecycle: {status: {type: tcp}}":                   "type must be one of command",
		"supervision: detached, lifecycle: {stop: {command: x, interactive: true}}": `unknown field "interactive"`,
	} {
		t.Run(keys, func(t *testing.T) { refused(t, withService(keys), config.InvalidConfig, want) })
	}
}

func TestBadKeysOfAProcess(t *testing.T) {
	const readiness = "healthcheck: {readiness: "
	for keys, want := range map[string]string{
		"lifecycle: {start: {command: y}}":        "sets both command and lifecycle.start",
		"lifecycle: {stop: {command: y}}":         "only a detached service has lifecycle.stop",
		"stop_on_exit: false":                     "cannot have stop_on_exit: false",
		"disabled: maybe":                         "disabled must be true or false",
		"tags: web":                               `expected a list for "tags", found a single value. Put it in [ ].`,
		"tags: ['']":                              "a tag cannot be empty",
		"env: [A=1]":                              `Write "NAME: VALUE" lines`,
		"env: {A=B: 1}":                           "cannot be the name of a variable",
		"env: {A: '${B:?set B}'}":                 "kranz.yaml:4:28: required variable B is missing a value: set B",
		"dir: ~/x":                                "HOME is not set",
		"ports: [0]":                              "ports must be a whole number from 1 to 65535 or auto",
		"ports: [65536]":                          "from 1 to 65535",
		"ports: [~]":                              "ports has an empty item",
		"ports: [${P}]":                           "${P} expands to nothing",
		"ports: ['${']":                           `"${" must start`,
		"success_exit_codes: [-1]":                "from 0 to 255",
		"shutdown: {signal: 32}":                  "from 0 to 31",
		"shutdown: {signal: SIGNOPE}":             "a name such as SIGINT",
		"shutdown: {timeout: 5}":                  `timeout must be a duration, not "5". Add a unit, as in 5s.`,
		"shutdown: {timeout: -1s}":                "timeout cannot be negative",
		"availability: {backoff: -1s}":            "backoff cannot be negative",
		"availability: {max_restarts: -1}":        "0 or more",
		"availability: {restart: on-failure}":     `Did you mean "on_failure"?`,
		"depends_on: [bd]":                        `kranz.yaml:4:32: service "a" depends on unknown service "bd". Did you mean "db"?`,
		"dependency_conditions: {web: {}}":        `unknown service "web"`,
		"ready_log_line: '('":                     "not a valid regular expression",
		"healthcheck: {}":                         "healthcheck needs readiness, liveness or both",
		"limits: {memory: 512}":                   "1M or more",
		"limits: {memory: -1G}":                   "1M or more",
		"limits: {cpu: 2}":                        "such as 150%",
		"limits: {tasks: -1}":                     "0 or more",
		"watch: {ignore: [x]}":                    "watch needs paths",
		"watch: {paths: ['[']}":                   "not a valid glob",
		"on_demand: {idle: 1m}":                   "needs the port to hold",
		"on_demand: {port: 80}":                   "and it has none",
		"ports: [80], on_demand: {port: 80}":      "cannot listen on it too",
		"before_start: [{service: db}]":           "needs an action",
		"before_start: [{action: x}]":             `service "a" has no action "x"`,
		"before_start: [{action: x, group: db}]":  `unknown group "db"`,
		readiness + "{port: 80}}":                 "needs a type",
		readiness + "{type: http}}":               "needs a url",
		readiness + "{type: command}}":            "needs a command",
		readiness + "{type: http, url: /ready}}":  "absolute http or https URL",
		readiness + "{type: tcp}}, ports: [auto]": "port detection is off",

		"dependency_conditions: {db: {condition: process_log_ready}}":   `needs a ready_log_line on service "db"`,
		"before_start: [{action: shell, service: db}]":                  "is interactive",
		"before_start: [{action: x, service: db, group: g}]":            "both service and group",
		readiness + "{type: tcp}}, ready_log_line: up":                  "both say when",
		readiness + "{type: http, url: 'http://h:$PORT/'}}":             "must be from 1 to 65535",
		readiness + "{type: http, url: 'http://h', status_code: 20}}":   "from 100 to 599",
		readiness + "{type: http, url: 'http://h', headers: {a b: }}}":  "HTTP does not allow",
		readiness + "{type: tcp, port: 80, port_from: detected}}":       "port_from cannot go with",
		readiness + "{type: command, command: x, port_from: detected}}": "port_from cannot go with",
		readiness + "{type: tcp, port: 80, detected_port_index: 0}}":    "detected_port_index cannot go with",
		readiness + "{type: tcp, detected_port_index: -1}}":             "0 or more",
	} {
		t.Run(keys, func(t *testing.T) { refused(t, withService("command: x, "+keys), config.InvalidConfig, want) })
	}
}

func TestBadProjects(t *testing.T) {
	const one = "\nservices: {a: {command: x}}"
	for text, want := range map[string]string{
		"version: 1" + one:                       `kranz.yaml:1:1: "project" is required`,
		"project: p":                             "at least one service or action group",
		"project: p\nservice: {}":                `Did you mean "services"?`,
		"project: p\nprocesses: {}" + one:        `kranz.yaml:2:1: a file cannot have both "services"`,
		"project: p\nruntime: {name: A B}" + one: `Try "a-b".`,
		"project: p\nui: {accent: red}" + one:    "#RRGGBB",
		"project: p\nui: {background: x}" + one:  "terminal, theme or #RRGGBB",
		"project: p\nui: {color_mode: x}" + one:  "auto, dark, light",
		"project: p\ndefaults: {tty: 1}" + one:   "The fields here are dir, env, env_command, env_files, shell.",

		"project: p\nservices: {'': {command: x}}":                           "is empty or has a control character",
		"project: p\naction_groups: {g: {}}":                                 `group "g" has no actions`,
		"project: p\naction_groups: {a: {actions: {x: {command: x}}}}" + one: "has the name of a service",
	} {
		t.Run(text, func(t *testing.T) { refused(t, inMemory(text), config.InvalidConfig, want) })
	}
}

func TestAllFaultsComeAtOnceInFileOrder(t *testing.T) {
	refused(t, inMemory("project: p\nservices:\n  a: {command: x, depends_on: [z]}\n  b: {command: x, ports: [0]}\n  c: {command: x, tag: []}"),
		config.InvalidConfig, "kranz.yaml:3:", "kranz.yaml:4:", "kranz.yaml:5:")
}

func TestCyclesArePrinted(t *testing.T) {
	refused(t, withService("command: x, depends_on: [a]"), config.DependencyCycle, "dependency cycle: a -> a")
	refused(t, inMemory("project: p\nservices:\n  z: {command: x, depends_on: [a]}\n  a: {command: x, depends_on: [b]}\n  b: {command: x, depends_on: [a]}"),
		config.DependencyCycle, "kranz.yaml:5:32: dependency cycle: a -> b -> a")
}

func TestDiagnostics(t *testing.T) {
	for keys, want := range map[string]string{
		"env: {A: $KRANZ_RUNTIME $KRANZ_SERVICE $KRANZ_RUN}": "",
		"description: $NONE":            "kranz.yaml:4:32: variable NONE is not set",
		"env: {A: 1, B: $A}":            "A value sees only the layers below its own env map.",
		"ui: {logs: {command: less}}":   "ui.logs has no effect",
		"availability: {backoff: 10ms}": "raised from 10ms to the minimum, 100ms",

		"healthcheck: {liveness: {type: tcp, url: x}}":              "url has no effect on a tcp probe",
		"actions: {x: {argv: [x], params: {n: {type: text}}}}":      "argv has no {{n}}",
		"actions: {x: {run: x, params: {n: {type: text, min: 1}}}}": "min has no effect",
	} {
		got := mustLoad(t, withService("command: x, "+keys)).Diagnostics
		if len(got) != min(len(want), 1) || want != "" && !strings.Contains(got[0].String(), want) {
			t.Errorf("%s gives %v, want %q", keys, got, want)
		}
	}
}

func TestTasks(t *testing.T) {
	for keys, want := range map[string][2]bool{
		"":           {false, false},
		"task: true": {true, true},
		"task: true, availability: {restart: on_failure}": {true, true},
		"task: true, null_stdin: false":                   {true, false},
		"task: true, tty: true":                           {true, false},
	} {
		s := mustLoad(t, withService("command: x, "+keys)).Service("a")
		equal(t, keys, [2]bool{s.Task, s.NullStdin}, want)
	}
	for keys, want := range map[string]string{
		"ports: [auto]": "ports",
		"healthcheck: {readiness: {type: command, command: x}}": "a readiness probe",
		"ready_log_line: done":            "a ready_log_line",
		"on_demand: {port: 80}":           "on_demand",
		"availability: {restart: always}": "restart: always",
		"supervision: detached":           "supervision: detached",
	} {
		refused(t, withService("command: x, task: true, "+keys), config.InvalidConfig,
			`"a" is a task, which is ready once it has ended well, so it cannot have `+want+". Remove it")
	}
}

func TestAnActionInheritsRedactOutput(t *testing.T) {
	const actions = "actions: {same: {command: x}, masked: {command: x, redact_output: true}, raw: {command: x, redact_output: false}}"
	for keys, want := range map[string][]bool{
		"":                      {false, false, false, true},
		"redact_output: false,": {true, true, false, true},
	} {
		s := mustLoad(t, withService("command: x, "+keys+actions)).Service("a")
		equal(t, keys, []bool{s.RawOutput, s.Actions[0].RawOutput, s.Actions[1].RawOutput, s.Actions[2].RawOutput}, want)
	}
}

func TestPreferredPorts(t *testing.T) {
	options := inMemory(`
project: p
services:
  web: {command: x, ports: [auto(3000), "auto( ${N} )", auto(80), auto(81), auto], url: "http://localhost:$PORT/app"}
  proxy: {command: x, ports: [80], offered_port: auto(5000), on_demand: {port: 81}, description: $PORT $KRANZ_PORT_PROXY_2}
  both: {command: x, ports: [auto], offered_port: auto(5100)}
`, "N=3001")
	equal(t, "unallocated", mustLoad(t, options).Service("web").URL, "http://localhost:${PORT}/app")

	var asked [][2]int
	options.AutoPort = func(_ string, index, preferred int) (int, error) {
		asked = append(asked, [2]int{index, preferred})
		return 20000 + len(asked), nil
	}
	p := mustLoad(t, options)
	web, proxy := p.Service("web"), p.Service("proxy")
	equal(t, "asked", asked, [][2]int{{0, 3000}, {1, 3001}, {2, 0}, {3, 0}, {4, 0}, {1, 5000}, {0, 0}})
	equal(t, "web", []any{web.Ports[0], web.URL}, []any{config.Port{Number: 20001, Auto: true, Preferred: 3000}, "http://localhost:20001/app"})
	equal(t, "offered", []any{proxy.PortNumbers(), proxy.OfferedPort.Number, proxy.Description}, []any{[]int{80}, 20006, "20006 20006"})
	equal(t, "beside an automatic port", p.Service("both").OfferedPort, nil)
}

func TestBadPreferredPortsAndURLs(t *testing.T) {
	for _, keys := range []string{"ports: [auto(0)]", "ports: [auto(70000)]", "ports: [auto(web)]", "ports: [auto(80]", "ports: [auto 80]", "ports: [auto()]", "offered_port: 80"} {
		refused(t, withService("command: x, "+keys), config.InvalidConfig, "must be auto, or auto(N) with a preferred port from 1 to 65535")
	}
	refused(t, withService(`command: x, url: "localhost:80"`), config.InvalidConfig, "url must be an absolute http or https URL")
	refused(t, withService(`command: x, url: "http://localhost:$PORT"`), config.InvalidConfig, "must be from 1 to 65535")
}

func TestInputsOutputsAndActionDependenciesAreChecked(t *testing.T) {
	for keys, want := range map[string]string{
		"command: x, inputs: [a]":                                                               "only a task has inputs",
		"command: x, task: true, inputs: ['a[']":                                                "not a valid glob",
		"command: x, task: true, outputs: ['dist/*']":                                           "an output is a path",
		"command: x, actions: {t: {command: x, depends_on: [bd]}}":                              `depends on unknown service "bd"`,
		"command: x, actions: {t: {command: x, depends_on: [db], schedule: 5m}}":                "cannot have depends_on",
		"command: x, actions: {t: {command: x, depends_on: [db]}}, before_start: [{action: t}]": "cannot run before a start",
	} {
		if _, err := Load(withService(keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", keys, err, want)
		}
	}
}

// A task with inputs: [] runs again, over the user's data, if a release changes this digest.
func TestOwnDigestIsStable(t *testing.T) {
	for _, keys := range []string{"command: seed $A, task: true, inputs: []", `inputs: [], description: x, task: true, command: "seed $A"`} {
		equal(t, keys, mustLoad(t, withService(keys, "A="+keys)).Service("a").OwnDigest, "bf349af8ba7450f5")
	}
}

func TestADataDirectoryIsOneStepWhateverTheName(t *testing.T) {
	for name, want := range map[string]string{"db": "db", "..": "%2E.", "shop/db": "shop%2Fdb"} {
		equal(t, name, config.DataDir("/p", name), "/p/.kranz/data/"+want)
	}
}
