package edits_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"kranz/contrib/harness"
)

// setup is a file of testdata: a small project, and the edits to make in it.
type setup struct {
	name string
	// Group is "quick" for what CI runs, and "held-out" for programs that no rule or pattern was tuned to.
	Group string `yaml:"group"`
	// Prepare is a command that runs once before the start, as to fill a compiler's cache.
	Prepare string            `yaml:"prepare"`
	Stories []story           `yaml:"stories"`
	Files   map[string]string `yaml:"files"`
}

// story is the edits to one service.
type story struct {
	Service string `yaml:"service"`
	// Dir has the service's README.
	Dir string `yaml:"dir"`
	// Get is the path that makes a lazy program load Code.
	Get string `yaml:"get"`
	// Code is loaded with the program, and Handler, if there is one, runs only for a request.
	Code    fragment `yaml:"code"`
	Handler fragment `yaml:"handler"`
}

// fragment is a piece of a file, and the texts that take its place.
type fragment struct {
	File        string `yaml:"file"`
	Get         string `yaml:"get"`
	Good        string `yaml:"good"`
	Broken      string `yaml:"broken"`
	StillBroken string `yaml:"still_broken"`
}

func readSetups(t *testing.T) []setup {
	paths, err := filepath.Glob("testdata/*.yaml")
	must(t, err)
	var setups []setup
	for _, file := range paths {
		data, err := os.ReadFile(file)
		must(t, err)
		s := setup{name: strings.TrimSuffix(filepath.Base(file), ".yaml")}
		if err := yaml.Load(data, &s, yaml.WithKnownFields()); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		setups = append(setups, s)
	}
	return setups
}

// offline turns off the programs' telemetry and their checks for updates.
var offline = []string{
	"NEXT_TELEMETRY_DISABLED=1", "NUXT_TELEMETRY_DISABLED=1", "ASTRO_TELEMETRY_DISABLED=1", "ASTRO_DISABLE_UPDATE_CHECK=true",
	"NO_UPDATE_NOTIFIER=1", "GOTOOLCHAIN=local", "GOPROXY=off",
}

// checkOut writes the project and commits it. tools is the directory that ./install filled, or "".
func (s setup) checkOut(t *testing.T, tools string) *harness.Project {
	files := maps.Clone(s.Files)
	files[".gitignore"] += "node_modules\n"
	for _, story := range s.Stories {
		files[story.readme()] = "# Shop\n"
	}
	p := harness.New(t).Project(files)
	p.Environ = append(p.Environ, offline...)
	if tools != "" {
		cache, err := os.UserCacheDir()
		must(t, err)
		search := []string{filepath.Dir(harness.Binary()), p.Path("node_modules/.bin"), filepath.Join(tools, "bin"), os.Getenv("PATH")}
		p.Environ = append(p.Environ, "PATH="+strings.Join(search, ":"), "GOCACHE="+filepath.Join(cache, "go-build"))
		linkPackages(t, filepath.Join(tools, "node_modules"), p.Path("node_modules"))
	}
	// The harness would not wait for as long as a first compilation takes.
	commit := "git init -q\ngit add .\ngit -c user.name=trial -c user.email=trial@example.com commit -qm first\n"
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", commit+s.Prepare)
	cmd.Dir = p.Dir
	cmd.Env = p.Environ
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("cannot prepare the checkout: %v\n%s", err, output)
	}
	return p
}

// linkPackages links each package by itself, since bundlers write their caches beside them.
func linkPackages(t *testing.T, installed, dir string) {
	entries, err := os.ReadDir(installed)
	must(t, err)
	must(t, os.Mkdir(dir, 0o700))
	for _, entry := range entries {
		must(t, os.Symlink(filepath.Join(installed, entry.Name()), filepath.Join(dir, entry.Name())))
	}
}

func (s story) readme() string { return path.Join(s.Dir, "README.md") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
