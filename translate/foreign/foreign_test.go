package foreign_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"kranz/translate/config"
	"kranz/translate/load"
)

func TestMain(m *testing.M) {
	// Set before parsing, so that -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type files map[string]string

// home is a directory that exists only in an overlay.
const home = "/nowhere/shop"

func tryLoad(root string, all files, env ...string) (*config.Project, error) {
	overlay := map[string][]byte{}
	for name, content := range all {
		overlay[filepath.Join(home, name)] = []byte(content)
	}
	return load.Load(load.Options{Directory: home, Paths: []string{root}, Overlay: overlay, Inherited: func(string) []string { return env }})
}

func mustLoad(t *testing.T, root string, all files, env ...string) *config.Project {
	t.Helper()
	project, err := tryLoad(root, all, env...)
	if err != nil {
		t.Fatal(err)
	}
	return project
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// checkRemarks wants one diagnostic for each of want, which it must contain.
func checkRemarks(t *testing.T, got []config.Diagnostic, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(d config.Diagnostic, part string) bool { return strings.Contains(d.String(), part) }) {
		t.Errorf("got:\n%v\nwant:\n%s", config.Invalid(got...), strings.Join(want, "\n"))
	}
}

func checkRefusal(t *testing.T, err error, want ...string) {
	t.Helper()
	invalid, ok := errors.AsType[*config.Error](err)
	if !ok || invalid.Code != config.InvalidConfig {
		t.Fatalf("got %v, want invalid_config with %q", err, want)
	}
	checkRemarks(t, invalid.Faults, want...)
}

func envOf(c config.Context) map[string]string {
	env := map[string]string{}
	for _, v := range c.ShownEnv {
		env[v.Name] = v.Value
	}
	return env
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := files{
		"Procfile":             "# café\nweb: echo déjà vu\n\njobs: ./jobs\n",
		"process-compose.yaml": "name: Café\nprocesses:\n  web:\n    command: echo déjà vu\n    environment:\n      - WHO=Zoë\n",
	}
	variants := map[string]func(string) string{
		"BOM":              func(s string) string { return "\uFEFF" + s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", "  \n") },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	}
	for name, content := range clean {
		want := mustLoad(t, name, files{name: content})
		check(t, "command", want.Services[0].Lifecycle.Start.Script, "echo déjà vu")
		for variant, save := range variants {
			check(t, name+" with "+variant, mustLoad(t, name, files{name: save(content)}), want)
		}
		var wide []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + content)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		_, err := tryLoad(name, files{name: string(wide)})
		checkRefusal(t, err, "UTF-16. Save the file as UTF-8.")
	}
}
