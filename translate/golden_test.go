package translate_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/export"
	"kranz/translate/load"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	proxy  = "/lib/systemd/systemd-socket-proxyd"
	secret = "it's-a-secret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachFixture runs a test for each project in testdata.
func eachFixture(t *testing.T, test func(t *testing.T, p *config.Project)) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".yaml"), func(t *testing.T) {
			t.Parallel()
			absolute, err := filepath.Abs(path)
			must(t, err)
			p, err := load.Load(load.Options{
				Paths:     []string{absolute},
				Inherited: func(string) []string { return []string{"API_TOKEN=" + secret} },
				AutoPort:  func(string, int, int) (int, error) { return 20000, nil },
			})
			must(t, err)
			test(t, p)
		})
	}
}

// golden compares text with the fixture's file that has this extension.
func golden(t *testing.T, p *config.Project, extension, text string) {
	t.Helper()
	compare(t, filepath.Base(t.Name())+extension, strings.ReplaceAll(text, p.Directory, "/project"))
}

func compare(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), text); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, diff)
	}
}

// verify has systemd itself read files, and fails on any remark.
func verify(t *testing.T, dir string, files []export.File) {
	t.Helper()
	args := []string{"--user", "--man=no", "verify"}
	for _, file := range files {
		must(t, os.WriteFile(filepath.Join(dir, file.Name), []byte(file.Text), 0o600))
		if !slices.Contains([]string{".env", ".sh"}, filepath.Ext(file.Name)) {
			args = append(args, filepath.Join(dir, file.Name))
		}
	}
	cmd := exec.Command("systemd-analyze", args...)
	cmd.Env = []string{"XDG_RUNTIME_DIR=" + t.TempDir(), "HOME=" + t.TempDir()}
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), dir) {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
}

func transientUnits(p *config.Project, dir string) []translate.Previewed {
	rt, graph := translate.Runtime{Name: p.RuntimeName, Dir: dir}, translate.ProjectGraph(p)
	var all []translate.Previewed
	for i := range p.Services {
		s := &p.Services[i]
		all = append(all, translate.Preview(rt, p, s, graph.Ordering(s.Name))...)
	}
	for _, group := range p.Groups {
		all = append(all, translate.PreviewSchedules(rt, p, group.Actions)...)
	}
	for _, a := range p.Actions() {
		if a.Schedule == "" {
			all = append(all, translate.Previewed{Unit: translate.Action(rt, a.ID(), 1, a.Timeout)})
		}
	}
	return all
}

func show(units []translate.Previewed) string {
	var text strings.Builder
	for _, u := range units {
		fmt.Fprintf(&text, "==> %s\n", u.Unit.Name)
		for _, c := range u.Commands {
			fmt.Fprintf(&text, "# %s in %q: %q\n", c.Setting, c.Dir, c.Command)
		}
		text.WriteString(translate.Render(u.Unit) + "\n")
	}
	return text.String()
}

func TestTransientUnits(t *testing.T) {
	eachFixture(t, func(t *testing.T, p *config.Project) {
		text := show(transientUnits(p, "/run/rt"))
		golden(t, p, ".units", text)
		if strings.Contains(text, "a-secret") {
			t.Error("a secret shows")
		}

		dir := t.TempDir()
		must(t, os.Symlink("/bin/sh", filepath.Join(dir, translate.Binary)))
		var files []export.File
		for _, u := range transientUnits(p, dir) {
			// systemd-analyze splits a path at a colon.
			files = append(files, export.File{Name: strings.ReplaceAll(u.Unit.Name, ":", "_"), Text: translate.Render(u.Unit)})
		}
		verify(t, dir, files)
	})
}

func TestUnitsOfTheRuntimeItself(t *testing.T) {
	rt := translate.Runtime{Name: "shop", Dir: "/run/rt"}
	journald := translate.Journald("/lib/systemd/systemd-journald", "/run/j", "/home/my logs")
	var units []translate.Previewed
	for _, u := range []translate.Unit{
		translate.Root(), translate.Monitor(rt, translate.Root()), translate.Operation(rt, "id"),
		translate.Submission(rt, "id", []translate.Unit{{Name: "a.service"}, {Name: "b.service"}}),
		translate.Drain(rt, "shop-id", journald), journald,
		translate.OverflowJournald("/lib/systemd/systemd-journald", "/run/o", "/home/my floods", true),
		translate.Boot("/home/me/100% $hop", []string{"/my bin/kranz", "up", "--directory=/home/me/100% $hop"}, []string{"PATH=/my bin:/$x%"}),
	} {
		units = append(units, translate.Previewed{Unit: u})
	}
	compare(t, "runtime.units", show(units))
}

func TestExportedUnits(t *testing.T) {
	eachFixture(t, func(t *testing.T, p *config.Project) {
		exportTo := func(dir string) export.Stack {
			return export.Project(p, export.Options{
				Name: p.RuntimeName, Dir: dir, Bash: "/bin/bash", Proxy: proxy,
				Environment: func(_ string, c config.Context) (vars []config.Var) {
					entries, err := environ.Resolve(c.Environment, []string{"PYTHONUNBUFFERED="}, p.PortEnv)
					must(t, err)
					for _, entry := range entries[1:] {
						name, value, _ := strings.Cut(entry, "=")
						vars = append(vars, config.Var{Name: name, Value: value})
					}
					return vars
				},
			})
		}
		stack := exportTo("/out")
		var text strings.Builder
		for _, o := range stack.Omissions {
			fmt.Fprintf(&text, "# %s: %s\n", o.Subject, o.Detail)
		}
		for _, file := range stack.Files {
			body, marked := strings.CutPrefix(file.Text, export.Mark(p.RuntimeName, file.Name))
			if !marked {
				t.Errorf("%s lacks its mark", file.Name)
			}
			if strings.Contains(body, "a-secret") && filepath.Ext(file.Name) != ".env" {
				t.Errorf("a secret shows in %s", file.Name)
			}
			if filepath.Ext(file.Name) != ".sh" {
				fmt.Fprintf(&text, "==> %s\n%s\n", file.Name, body)
			}
		}
		golden(t, p, ".export", text.String())

		dir := t.TempDir()
		verify(t, dir, exportTo(dir).Files)
	})
}
