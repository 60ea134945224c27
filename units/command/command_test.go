package command

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/record"
)

func TestAProgramIsFoundAsTheServicesShellWould(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"tool": 0o700, "bin/tool": 0o700, "text/tool": 0o600} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, mode)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ program, env, want string }{
		{"tool", "PATH=bin", "DIR/bin/tool"},
		{"tool", "PATH=text:DIR/bin", "DIR/bin/tool"},
		{"tool", "PATH=:bin", "DIR/tool"},
		{"tool", "PATH=. PATH=bin", "DIR/bin/tool"},
		{"./tool", "PATH=bin", "DIR/tool"},
		{"DIR/bin/tool", "", "DIR/bin/tool"},
		{"tool", "", "tool was not found, or cannot be executed"},
		{"sh", "PATH=bin", "sh was not found, or cannot be executed"},
		{"./gone", "", "./gone was not found, or cannot be executed"},
		{"text/tool", "", "text/tool is not an executable file"},
		{"./bin", "", "./bin is not an executable file"},
	} {
		placed := strings.NewReplacer("DIR", dir).Replace
		got, err := LookPath(placed(c.program), dir, strings.Fields(placed(c.env)))
		if err != nil {
			got = err.Error()
		}
		if got != placed(c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.program, c.env, got, c.want)
		}
	}
}

func TestEachSourceOfVariablesBeatsTheOneBefore(t *testing.T) {
	spec := &live.Spec{Env: []config.Var{{Name: "PARAMETER", Value: "$given"}}}
	spec.Definition.Target = record.ServiceTarget("api")
	layer := config.EnvLayer{Vars: []config.Var{{Name: "LAYER", Value: "$KRANZ_SERVICE $LAYER"}, {Name: "PARAMETER", Value: "layer"}}}
	inherited := []string{"SHELL=caller", "PWD=/caller", "LAYER=caller"}
	env, err := Resolve(spec, config.Context{Dir: "/api", Environment: config.Environment{layer}}, inherited, 7)
	slices.Sort(env)
	want := []string{"KRANZ_RUN=7", "KRANZ_SERVICE=api", "LAYER=api caller", "PARAMETER=$given", "PWD=/api", "PYTHONUNBUFFERED=1", "SHELL=caller"}
	if err != nil || !slices.Equal(env, want) {
		t.Errorf("got %q, %v", env, err)
	}
}

func TestWhatDescribesTheCallerIsNotCaptured(t *testing.T) {
	for entry, want := range map[string]bool{
		"NOTIFY_SOCKET=/x": true, "KRANZ_PORT_DB=1": true, "KRANZ_CONFIG=/a:b": true, "KRANZ_CONFIG=/a:/b": false, "PATH=bin": false,
	} {
		if describesCaller(entry) != want {
			t.Errorf("%s: want %t", entry, want)
		}
	}
}

func TestACallerKeepsItsTerminalInAStoredEnvironment(t *testing.T) {
	stored := live.Environ{Vars: []string{"PATH=stored", "TERM=stored", "TMUX=stored", "TERMS=stored"}}
	caller := live.Environ{Vars: []string{"PATH=caller", "TERM=caller", "NEW=caller"}}
	for name, want := range map[string]string{"PATH": "stored", "TERMS": "stored", "TERM": "caller", "NEW": "caller", "TMUX": ""} {
		if got, _ := Lookup(Merge(stored, caller).Vars, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestOnlyAnEarlierStartOutlivesAFailedEnvCommand(t *testing.T) {
	requested := time.Now()
	before, after := requested.Add(-time.Second), requested.Add(time.Second)
	for _, c := range []struct {
		result live.EnvResult
		want   bool
	}{
		{live.EnvResult{Succeeded: true, Began: before}, true},
		{live.EnvResult{Succeeded: true, Began: after, Failure: "no"}, true},
		{live.EnvResult{Succeeded: true, Began: before, Failure: "no"}, false},
		{live.EnvResult{Began: after, Failure: "no"}, false},
	} {
		if hasValues(c.result, requested) != c.want {
			t.Errorf("%+v: want %t", c.result, c.want)
		}
	}
}
