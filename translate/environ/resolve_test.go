package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kranz/translate/config"
)

func dotenvLayer(t *testing.T, text string, adjacent bool) config.EnvLayer {
	t.Helper()
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.EnvLayer{File: path, Adjacent: adjacent}
}

func varsLayer(entries ...string) config.EnvLayer {
	var layer config.EnvLayer
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		layer.Vars = append(layer.Vars, config.Var{Name: name, Value: value})
	}
	return layer
}

func TestResolve(t *testing.T) {
	const unbuffered = "PYTHONUNBUFFERED=1"
	patched := varsLayer("X=$A $B $C $D")
	patched.Dotenvs = map[string]string{"X": dotenvLayer(t, "A=patch\nB=patch\nC=patch\nD=patch", true).File}
	for name, c := range map[string]struct {
		inherited []string
		layers    config.Environment
		want      []string
	}{
		"odd inherited entries pass through": {
			[]string{"BASH_FUNC_f%%=() { echo $x; }", "RAW=\xff", "no equals", "PYTHONUNBUFFERED="}, nil,
			[]string{"BASH_FUNC_f%%=() { echo $x; }", "RAW=\xff", "no equals", "PYTHONUNBUFFERED="},
		},
		"the adjacent file yields to what is inherited": {
			[]string{"A=shell"}, config.Environment{dotenvLayer(t, "A=file\nB=$A", true)},
			[]string{"A=shell", "B=shell", unbuffered},
		},
		"another file wins, and sees its own values": {
			[]string{"A=shell"}, config.Environment{dotenvLayer(t, "A=file-$A\nB=$A", false)},
			[]string{"A=file-shell", "B=file-shell", unbuffered},
		},
		"a map sees below it, not beside it": {
			[]string{"PATH=/bin"}, config.Environment{varsLayer("PATH=a:$PATH"), varsLayer("PATH=b:$PATH", "Q=$PATH")},
			[]string{"PATH=b:a:/bin", unbuffered, "Q=a:/bin"},
		},
		"ports": {
			[]string{"PORT=1"}, config.Environment{{Ports: true, Port: 4000}, varsLayer("URL=$PORT/$KRANZ_PORT_DB")},
			[]string{"PORT=4000", "KRANZ_PORT_DB=5432", unbuffered, "URL=4000/5432"},
		},
		"missing files and a virtual environment are skipped": {
			nil, config.Environment{{File: t.TempDir(), Adjacent: true}, {File: filepath.Join(t.TempDir(), "none")}},
			[]string{unbuffered},
		},
		"a patch's values see its own .env, which sets nothing": {
			[]string{"A=shell"}, config.Environment{dotenvLayer(t, "B=base", true), varsLayer("C=defaults"), patched},
			[]string{"A=shell", "B=base", "C=defaults", unbuffered, "X=shell patch defaults patch"},
		},
	} {
		got, err := Resolve(c.layers, c.inherited, []config.Var{{Name: "KRANZ_PORT_DB", Value: "5432"}})
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestDotenvAsPeopleSaveIt(t *testing.T) {
	clean := "# it's a comment\nexport A=1 # note\nB = 'lit $A'\n\nC=\"two\nlines é $A\"\nD=\nE=\"a\\\"b\" # it's\nF=x#y\nUNSET\n"
	want := []string{"A=1", "B=lit $A", "C=two\nlines é 1", "D=", `E=a"b`, "F=x#y", "PYTHONUNBUFFERED=1"}
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM":              "\uFEFF" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"trailing spaces":  strings.ReplaceAll(strings.ReplaceAll(clean, "\n", " \t\n"), "two \t", "two"),
		"no final newline": strings.TrimSuffix(clean, "\n"),
	} {
		got, err := Resolve(config.Environment{dotenvLayer(t, text, true)}, nil, nil)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDotenvErrorsNameTheLineAndKeepTheValue(t *testing.T) {
	for text, want := range map[string]string{
		"A='1\n2'\nB=\"hunter2\nC=1":             ".env:3: a quoted value has no closing quote",
		"\n\nA B=hunter2":                        ".env:3: expected NAME=VALUE",
		"A=1\n=hunter2":                          ".env:2: a variable needs a name",
		"A=1\nB=hunter2${":                       `.env:2: "${" must start`,
		"A=1\nB=${C:?needed}":                    ".env:2: required variable C",
		"\xff\xfeA\x00":                          ".env:1:1: the file is UTF-16",
		"A=x\n" + strings.Repeat("A=$A$A\n", 64): ".env:18: the value is longer than 128 KiB",
	} {
		_, err := Resolve(config.Environment{dotenvLayer(t, text, false)}, nil, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q gives %.200v, want %s", text, err, want)
		}
	}
}

func TestOneFileGivesEachScopeItsOwnValues(t *testing.T) {
	layer := dotenvLayer(t, "B=$A", false)
	e := NewEvaluator(nil)
	e.Report = func(p Problem) { t.Error(p) }
	for _, want := range []string{"1", "1", "2"} {
		if got, _ := e.Apply(Inherit([]string{"A=" + want}), layer).Lookup("B"); got != want {
			t.Errorf("B is %q, want %q", got, want)
		}
	}
}
