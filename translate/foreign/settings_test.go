package foreign_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/load"
	"kranz/units/command"
	"kranz/units/fault"
)

func TestVariablesLeaveProcessesOut(t *testing.T) {
	const stack = `
processes:
  db: {command: x, is_disabled: "false", namespace: back}
  api: {command: x, namespace: [back, front], depends_on: [db]}
  job: {command: x, replicas: 2}
`
	for _, c := range []struct{ variable, want string }{
		{"A=1", "db api>db job-0 job-1"},
		{"PC_DISABLED_PROCESSES=db, job-1,,other", "api job-0"},
		{"PC_NAMESPACES=front,default", "api job-0 job-1"},
		{"PC_NAMESPACES=back", "db api>db"},
	} {
		for source, p := range map[string]*config.Project{
			"inherited": mustLoad(t, compose, files{compose: stack}, c.variable),
			".pc_env":   mustLoad(t, compose, files{compose: stack, ".pc_env": "\uFEFF" + c.variable + "\r\n"}),
		} {
			var enabled []string
			for _, s := range p.Services {
				for _, d := range s.DependsOn {
					s.Name += ">" + d.Service
				}
				if !s.Disabled {
					enabled = append(enabled, s.Name)
				}
			}
			check(t, source+" "+c.variable, strings.Join(enabled, " "), c.want)
			checkRemarks(t, p.Diagnostics)
		}
	}
}

func TestComposeShellIsTheDefaultShell(t *testing.T) {
	for _, c := range []struct{ root, variable, want string }{
		{"", "A=1", "bash -c x"},
		{"", "COMPOSE_SHELL=zsh", "zsh -c x"},
		{"shell: {shell_command: sh, shell_argument: -c}", "COMPOSE_SHELL=zsh", "sh -c x"},
	} {
		p := mustLoad(t, compose, files{compose: c.root + "\nprocesses: {a: {command: x}}"}, c.variable)
		check(t, fmt.Sprint(c), strings.Join(p.Services[0].Lifecycle.Start.Exec(), " "), c.want)
	}
}

func TestSettingsDoNotCountInDotenv(t *testing.T) {
	p := mustLoad(t, compose, files{
		compose: "env_cmds: {V: x}\nprocesses: {a: {command: x, description: '${A}'}}",
		".env":  "A=1\nPC_DISABLED_PROCESSES=a\nPC_NAMESPACES=other\nCOMPOSE_SHELL=zsh\nPC_DISABLE_DOTENV=1\nPC_CONFIG_FILES=b.yaml",
	})
	a := p.Services[0]
	check(t, "service", fmt.Sprintln(a.Disabled, a.Description, a.Context.Shell, a.Context.Environment.Commands()[0].Shell), "false 1 bash bash\n")
	checkRemarks(t, p.Diagnostics)
}

func TestDisableDotenvHoldsForTheWholeFile(t *testing.T) {
	p := mustLoad(t, compose, files{
		compose: "name: ${A:-none}\nprocesses: {a: {command: x, is_foreground: true, description: '${A:-none}'}}",
		".env":  "A=dotenv",
	}, "PC_DISABLE_DOTENV=1")
	check(t, "values", p.Title+" "+p.Groups[0].Actions[0].Description, "none none")
}

func TestAReferenceWithAnotherValueThanInProcessComposeIsNamed(t *testing.T) {
	for _, c := range []struct{ root, process, want string }{
		{"", `command: "echo ${DOT}", is_dotenv_disabled: true`, "${DOT} does not see .env"},
		{`environment: ["A=${DOT:-d}"]`, `command: x, is_dotenv_disabled: true`, "${DOT} does not see .env"},
		{"env_cmds: {V: echo hi}", `command: x, environment: ["A=${V:-d}"]`, "${V} has the value from env_cmds"},
		{"env_cmds: {V: echo hi}", `command: "echo ${V}"`, "${V} has the value from env_cmds"},
		{"environment: [G=1]", `command: x, environment: ["A=${G:-d}"]`, "${G} has the value from the root environment"},
		{"", `command: "echo ${DOT}", environment: [DOT=own]`, "${DOT} has the value from the process's environment"},
		{"", `command: x, working_dir: sub, env_file: a.env, readiness_probe: {exec: {command: "echo ${F}"}}`, "${F} has the value from env_file"},
		{"", `command: "echo ${DOT} ${SHELLS} ${NONE}"`, ""},
		{"", `command: "echo $DOT $${DOT} ${SHELLS}", is_dotenv_disabled: true`, ""},
		{"", `command: "echo ${DOT}", is_dotenv_disabled: true, environment: [DOT=1]`, ""},
		{"env_cmds: {V: echo hi}", `command: "echo $V $${V}"`, ""},
		{"", `command: "serve ${P:-80}", environment: ["P=${P:-80}"]`, ""},
	} {
		t.Run(c.process, func(t *testing.T) {
			p := mustLoad(t, compose, files{compose: c.root + "\nprocesses: {a: {" + c.process + "}}", ".env": "DOT=1", "sub/a.env": "F=1"}, "SHELLS=1")
			checkRemarks(t, p.Diagnostics, slices.DeleteFunc([]string{c.want}, func(want string) bool { return want == "" })...)
		})
	}
}

func TestSettingsFileLiesBetweenTheShellAndDotenv(t *testing.T) {
	all := files{
		compose:   `{name: "${B}", processes: {a: {command: x, description: "${A} ${B} ${C:-none}"}}}`,
		".pc_env": "A=settings\nB=settings",
		".env":    "A=dotenv\nB=dotenv\nC=dotenv",
	}
	p := mustLoad(t, compose, all, "A=shell")
	check(t, "values", p.Title+": "+p.Services[0].Description, "settings: shell settings dotenv")

	all[".pc_env"] += "\nPC_DISABLE_DOTENV=1\nPC_CONFIG_FILES=a.yaml,b.yaml"
	p = mustLoad(t, compose, all, "A=shell")
	check(t, "with no .env", p.Services[0].Description, "shell settings none")
	checkRemarks(t, p.Diagnostics, "PC_CONFIG_FILES is ignored")

	all[".pc_env"] = "A='open"
	_, err := tryLoad(compose, all)
	checkRefusal(t, err, ".pc_env:1: a quoted value has no closing quote")
}

func TestEnvCmdsRunOnceForAStartAndNeverForALoad(t *testing.T) {
	dir := t.TempDir()
	for name, content := range (files{".env": "WHO=me", "b.env": "STAMP=file", compose: `
environment: [STAMP=global, BROKEN=global]
env_cmds:
  STAMP: echo ran >> runs; echo " ${WHO} "'$$x'
  BROKEN: echo no such key >&2; exit 3
  HUGE: head -c 200000 /dev/zero | tr '\0' x
processes:
  a: {command: x, working_dir: elsewhere, environment: ["COPY=${STAMP}"]}
  b: {command: x, env_file: b.env}
`}) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	inherited := []string{"PATH=" + os.Getenv("PATH")}
	p, err := load.Load(load.Options{Directory: dir, Paths: []string{compose}, Inherited: func(string) []string { return inherited }})
	if err != nil {
		t.Fatal(err)
	}
	checkRemarks(t, p.Diagnostics, "${STAMP} has the value from env_cmds")
	outputs := command.Outputs{}
	value := func(service, name string) string {
		env, err := environ.Resolve(outputs.Fill(p.Service(service).Context.Environment), inherited, nil)
		if err != nil {
			t.Fatal(err)
		}
		value, _ := environ.Inherit(env).Lookup(name)
		return value
	}
	runs := func() string {
		data, _ := os.ReadFile(filepath.Join(dir, "runs"))
		return string(data)
	}
	check(t, "before the start", value("a", "STAMP")+runs(), "global")

	var failures []string
	for _, s := range p.Services {
		warn := func(text fault.Text) { failures = append(failures, text.String()) }
		if _, err := outputs.RunAndFill(t.Context(), p, s.Context.Environment, inherited, warn); err != nil {
			t.Fatal(err)
		}
	}
	check(t, "runs", runs(), "ran\n")
	check(t, "values", []string{value("a", "STAMP"), value("a", "COPY"), value("b", "STAMP"), value("a", "BROKEN")}, []string{"me $x", "me $x", "file", "global"})
	check(t, "failures", failures, []string{
		"env_cmds does not set BROKEN: exit status 3: no such key",
		"env_cmds does not set HUGE: the value is longer than 128 KiB, the most that Linux passes to a program",
	})
}

func TestAConversionNamesWhatItLeavesBehind(t *testing.T) {
	evaluator := environ.NewEvaluator(nil)
	evaluator.Read = func(string) ([]byte, error) { return []byte("PC_DISABLED_PROCESSES=a"), nil }
	result, err := foreign.ProcessCompose(foreign.Input{
		Path: home + "/stack.yaml", Data: []byte("env_cmds: {DATE: date}\nprocesses: {a: {command: x}}"),
		Inherited: func(string) []string { return nil }, Evaluator: evaluator,
	})
	if err != nil {
		t.Fatal(err)
	}
	checkRemarks(t, result.Diagnostics, "does not read .pc_env", "is written as disabled", "env_cmds.DATE is left out")
}
