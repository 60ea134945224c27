package load

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// valueAtStart returns what a command with this context gets for a variable.
func valueAtStart(t *testing.T, p *config.Project, c config.Context, name string, inherited ...string) string {
	t.Helper()
	entries, err := environ.Resolve(c.Environment, inherited, p.PortEnv)
	if err != nil {
		t.Fatal(err)
	}
	value, _ := environ.Inherit(entries).Lookup(name)
	return value
}

func TestLayersStackInOrder(t *testing.T) {
	p := mustLoad(t, tree{
		"kranz.yaml": `
project: p
defaults: {env: {L: $L defaults}, env_files: [defaults.env, missing.env]}
services:
  a:
    command: x
    dir: app
    ports: [80]
    description: $L
    env_files: [owner.env]
    env: {L: $L $KRANZ_PORT_A owner}
    actions:
      x: {command: x, dir: tools, env_files: [action.env], env: {L: $L action}}
  b: {command: x, is_dotenv_disabled: true}
`,
		".env":             "L=dotenv",
		"app/defaults.env": "L=$L defaults.env",
		"app/owner.env":    "L=$L owner.env",
		"tools/action.env": "L=$L action.env",
	}.write(t))
	const owner = "defaults defaults.env owner.env 80 owner"
	a := p.Service("a")
	equal(t, "a field", a.Description, "dotenv "+owner)
	equal(t, "the service", valueAtStart(t, p, a.Lifecycle.Start.Context, "L"), "dotenv "+owner)
	equal(t, "inherited", valueAtStart(t, p, a.Context, "L", "L=shell"), "shell "+owner)
	equal(t, "the action", valueAtStart(t, p, a.Actions[0].Context, "L"), "dotenv "+owner+" action.env action")
	equal(t, "no .env", valueAtStart(t, p, p.Service("b").Context, "L"), " defaults")
	for _, name := range []string{"kranz.yaml", ".env", "app/missing.env", "tools/action.env"} {
		if !slices.Contains(p.WatchPaths, filepath.Join(p.Directory, name)) {
			t.Errorf("%s is not watched", name)
		}
	}
}

func TestValuesAreSpeltAsWritten(t *testing.T) {
	p := mustLoad(t, withService("command: x, env: {A: 010, B: 1.10, C: True, D: , $E: 1e3}"))
	equal(t, "env", p.Service("a").Context.ShownEnv, []config.Var{{Name: "A", Value: "010"}, {Name: "B", Value: "1.10"}, {Name: "C", Value: "True"}, {Name: "D"}, {Name: "$E", Value: "1e3"}})
}

func TestPathsExpand(t *testing.T) {
	c := mustLoad(t, withService("command: x, dir: ~/$APP, env_files: [~/a.env, $APP.env], env: {APP: web}", "HOME=/h$me")).Service("a").Context
	equal(t, "paths", []string{c.Dir, c.Environment[2].File, c.Environment[3].File}, []string{"/h$me/web", "/h$me/a.env", "/h$me/web/web.env"})
}

func TestEachOwnerHasItsOwnInheritance(t *testing.T) {
	options := withService("command: x, description: $WHO")
	options.Inherited = func(id string) []string { return []string{"WHO=" + id} }
	a := mustLoad(t, options).Service("a")
	equal(t, "description", a.Description, a.ID)
}

func TestBadDotenvFailsTheLoadOnce(t *testing.T) {
	refused(t, tree{"kranz.yaml": stack(3), ".env": "A=1\nB='x"}.write(t), config.InvalidConfig, ".env:2: a quoted value has no closing quote")
}

func TestFaultsHideSecrets(t *testing.T) {
	_, err := Load(withService("command: x, shutdown: {timeout: $API_TOKEN}", `API_TOKEN=hunter"2hunter`))
	if err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}

func TestTheDefaultOfASecretIsOne(t *testing.T) {
	p := mustLoad(t, tree{
		"kranz.yaml": "project: p\nservices:\n  a:\n    command: x\n    env:\n      A: ${MY_PASSWORD:-Zq19abcdef12} ${DB_PW:-postgres} ${DB_HOST:-db-1}\n",
		".env":       "B=${MY_TOKEN:-Zq20abcdef12}\n",
	}.write(t))
	equal(t, "the masked text", p.Mask("Zq19abcdef12 Zq20abcdef12 postgres db-1"), "[redacted] [redacted] postgres db-1")
}

func TestRemarksDoNotQuoteAPasswordThatReadsAsSyntax(t *testing.T) {
	const head = "project: p\nservices:\n  a:\n    command: x\n    env:\n      DB_PASSWORD: "
	for name, files := range map[string]tree{
		"a reference":          {"kranz.yaml": head + "x$hunter2\n"},
		"a reference in .env":  {"kranz.yaml": head + "x\n", ".env": "API_TOKEN=x$hunter2\n"},
		"a reference in a URL": {"kranz.yaml": head + "x\n", ".env": "URL=pg://u:x$hunter2@h\n"},
		"a tag":                {"kranz.yaml": head + "!hunter2 x\n"},
		"an alias":             {"kranz.yaml": head + "*hunter2\n"},
	} {
		p, err := Load(files.write(t))
		if err == nil {
			err = config.Invalid(p.Diagnostics...)
		}
		if said := err.Error(); said == "" || strings.Contains(said, "hunter2") {
			t.Errorf("%s: got %q", name, said)
		}
	}
	p := mustLoad(t, inMemory(head+"${FROM_ELSEWHERE}\n"))
	equal(t, "the diagnostic", p.Diagnostics[0].Message, "variable FROM_ELSEWHERE is not set, so it expands to nothing")
}

func TestAutomaticPorts(t *testing.T) {
	options := inMemory(`
project: p
services:
  my-api:
    command: x
    env: {FIXED: 81, SELF: "${KRANZ_PORT_MY_API:?}"}
    ports: [$FIXED, auto, auto]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/"}, liveness: {type: tcp, port: $KRANZ_PORT_MY_API_3}}
`)
	p := mustLoad(t, options)
	s := p.Services[0]
	equal(t, "unallocated", []any{s.Readiness.URL, s.Liveness.Port, s.Liveness.DetectedPort, len(p.PortEnv), len(p.Diagnostics)}, []any{"http://localhost:${PORT}/", 0, false, 1, 0})

	options.AutoPort = func(_ string, index, _ int) (int, error) { return 4000 + index, nil }
	p = mustLoad(t, options)
	s = p.Services[0]
	equal(t, "allocated", []any{s.Readiness.URL, s.Liveness.Port, valueAtStart(t, p, s.Context, "PORT")}, []any{"http://localhost:4001/", 4002, "4001"})
	equal(t, "variables", p.PortEnv, []config.Var{{Name: "KRANZ_PORT_MY_API", Value: "81"}, {Name: "KRANZ_PORT_MY_API_2", Value: "4001"}, {Name: "KRANZ_PORT_MY_API_3", Value: "4002"}})

	full := errors.New("none is free")
	options.AutoPort = func(string, int, int) (int, error) { return 0, full }
	if _, err := Load(options); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestFirstPortKeepsItsVariable(t *testing.T) {
	p := mustLoad(t, inMemory("project: p\nservices: {a: {command: x, ports: [1, 2]}, a-2: {command: x, ports: [3]}}"))
	equal(t, "variables", p.PortEnv, []config.Var{{Name: "KRANZ_PORT_A", Value: "1"}, {Name: "KRANZ_PORT_A_2", Value: "3"}})
	equal(t, "diagnostics", diagnosticCodes(p), "port_variable_taken")
}

func TestEveryLayerSeesThePorts(t *testing.T) {
	options := tree{
		"kranz.yaml": `
project: p
defaults: {env: {DEFAULTS: $KRANZ_PORT_DB $PORT}, env_files: [defaults.env]}
services:
  api:
    command: x
    ports: [auto]
    env_files: [own.env]
    description: $DOTENV, $DEFAULTS, $DEFAULTS_FILE, $OWN_FILE, $PATCH
  web: {command: x, ports: [auto], env: {PORT: 1}}
  db: {command: x, ports: [auto]}
overrides: [local/patch.yaml]
`,
		// Each file also sets what it refers to, as it would for use without kranz.
		".env":             "PORT=3000\nDOTENV=${KRANZ_PORT_DB:?} $PORT",
		"defaults.env":     "KRANZ_PORT_DB=5432\nDEFAULTS_FILE=$KRANZ_PORT_DB $PORT",
		"own.env":          "PORT=3000\nOWN_FILE=${KRANZ_PORT_DB:-5432} $PORT",
		"local/patch.yaml": "services: {api: {env: {PATCH: $BESIDE}}}",
		"local/.env":       "BESIDE=$KRANZ_PORT_DB $PORT",
	}.write(t, "PORT=9")
	p := mustLoad(t, options)
	equal(t, "unallocated", p.Service("api").Description, strings.Repeat(", ${KRANZ_PORT_DB} ${PORT}", 5)[2:])
	equal(t, "diagnostics", diagnosticCodes(p), "override_applied")

	next := 4000
	options.AutoPort = func(string, int, int) (int, error) {
		next++
		return next, nil
	}
	p = mustLoad(t, options)
	api, web := p.Service("api"), p.Service("web")
	equal(t, "when loaded", api.Description, strings.Repeat(", 4003 4001", 5)[2:])
	for _, name := range []string{"DOTENV", "DEFAULTS", "DEFAULTS_FILE", "OWN_FILE", "PATCH"} {
		equal(t, name, valueAtStart(t, p, api.Context, name, "PORT=9"), "4003 4001")
	}
	equal(t, "another service's own port", valueAtStart(t, p, web.Context, "DOTENV"), "4003 4002")
	equal(t, "env still wins", valueAtStart(t, p, web.Context, "PORT"), "1")
}

func TestAReplacedPathStillHasAShell(t *testing.T) {
	options := tree{"kranz.yaml": `
project: p
services:
  plain: {command: x}
  longer: {command: x, env: {PATH: "./tools:$PATH"}}
  own: {command: x, env: {PATH: ./own}}
  bare: {command: x, env: {PATH: ./tools}}
`, "own/bash": "-> /bin/sh", "system/bash": "-> /bin/sh"}.write(t)
	options.Inherited = func(string) []string { return []string{"PATH=" + options.Directory + "/system"} }
	p := mustLoad(t, options)
	for name, want := range map[string]string{"plain": "bash", "longer": "bash", "own": "bash", "bare": p.Directory + "/system/bash"} {
		equal(t, name, p.Service(name).Context.Shell, want)
	}
}
