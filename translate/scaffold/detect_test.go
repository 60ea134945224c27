package scaffold_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/translate/scaffold"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// readRepository reads a fixture, in which a line "-- NAME" begins each file.
func readRepository(t *testing.T, path string) files {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	all, name := files{}, ""
	for line := range strings.Lines(string(text)) {
		if next, begins := strings.CutPrefix(line, "-- "); begins {
			name, line = strings.TrimSpace(next), ""
		}
		all[name] += line
	}
	return all
}

// outcome returns the warnings and the file that init has for a repository.
func outcome(t *testing.T, all files) string {
	t.Helper()
	dir := checkout(t, all)
	p := propose(t, scaffold.Options{Directory: dir, Environ: []string{"PATH=/bin"}})
	text := ""
	for _, d := range p.Diagnostics {
		text += "# " + strings.ReplaceAll(d.String(), filepath.Dir(dir)+"/", "") + "\n"
	}
	return text + string(p.Content)
}

func TestRepositories(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.repo")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			all := readRepository(t, path)
			got, golden := outcome(t, all), strings.TrimSuffix(path, ".repo")+".golden"
			if *update {
				must(t, os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			must(t, err)
			check(t, got, string(want))
			if strings.Contains(got, "hunter2") {
				t.Error("a secret of a dotenv file was copied")
			}

			for name, text := range all {
				all[name] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			check(t, outcome(t, all), got)
		})
	}
}

func TestEachServerIsToldItsPort(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		script, arguments string
		port              int
		fixed             bool
	}{
		{"vite", "--port $PORT --strictPort", 5173, false},
		{"tsc -b && vite --host --port 3000", "--port $PORT --strictPort", 3000, false},
		{"vite dev --port ${PORT:-3000}", "--strictPort", 5173, false},
		{"cross-env NODE_ENV=dev react-router dev", "--port $PORT --strictPort", 5173, false},
		{"dotenv -e ../.env -- next dev -p 3001", "--port $PORT", 3001, false},
		{"PORT=3002 ./node_modules/.bin/next", "--port $PORT", 3002, false},
		{"astro dev", "--port $PORT", 4321, false},
		{"astro dev --port=4000", "", 4000, true},
		{"npx nuxi dev", "--port $PORT", 3000, false},
		{"ng serve", "--port $PORT", 4200, false},
		{"webpack serve --mode development", "--port $PORT", 8080, false},
		{"storybook dev -p 6006", "--port $PORT", 6006, false},
		{"react-scripts start", "", 3000, false},
		{"PORT=3005 react-scripts start", "", 3005, true},
		{"vite build --watch", "", none, false},
		{"ng serve --port $MINE", "", none, false},
		{"A=1", "", none, false},
	} {
		t.Run(c.script, func(t *testing.T) {
			quoted, err := json.Marshal(c.script)
			must(t, err)
			p := propose(t, scaffold.Options{Directory: checkout(t, files{"package.json": `{"scripts": {"dev": ` + string(quoted) + `}}`})})
			s := p.Project.Service("dev")
			check(t, s.Lifecycle.Start.Script, strings.TrimSuffix("npm run dev -- "+c.arguments, " -- "))
			port, fixed := none, false
			for _, declared := range s.Ports {
				port, fixed = declared.Number+declared.Preferred, !declared.Auto
			}
			check(t, port, c.port)
			check(t, fixed, c.fixed)
			check(t, len(p.Diagnostics) > 0, c.fixed)
		})
	}
}

func TestAPortThatNoArgumentReachesIsNamed(t *testing.T) {
	for script, want := range map[string]string{
		"vite | tee log":                            "the port 5173",
		"vite && echo done":                         "the port 5173",
		"PORT=3005 node server.js":                  "the port 3005",
		`concurrently "vite --port 3000" "tsc -w"`:  "the port 3000",
		"npm run ui":                                "the port 4200",
		"concurrently npm:ui":                       "the port 4200",
		`concurrently "vite --port $PORT" "tsc -w"`: "",
		"react-scripts start | cat":                 "",
		"node server.js ui":                         "",
	} {
		quoted, err := json.Marshal(script)
		must(t, err)
		manifest := `{"scripts": {"dev": ` + string(quoted) + `, "ui": "ng serve"}}`
		p := propose(t, scaffold.Options{Directory: checkout(t, files{"package.json": manifest})})
		got := fmt.Sprint(p.Diagnostics)
		if !strings.Contains(got, want) || want == "" && len(p.Diagnostics) > 0 {
			t.Errorf("%s gives the warnings %s, want %q", script, got, want)
		}
		check(t, p.Project.Service("dev").Lifecycle.Start.Script, "npm run dev")
	}
}

func TestBrokenFilesAreNamedWithTheirCause(t *testing.T) {
	for _, c := range []struct{ name, text, message string }{
		{"web/package.json", "{\n  // dev\n}", "web/package.json:2:3"},
		{"web/package.json", "{/* a */}", "JSON has no comments"},
		{"package.json", `{"scripts": {"dev": "x",` + "\n}}", "Remove the comma"},
		{"package.json", "{\n<<<<<<< HEAD\n", "merge conflict"},
		{"package.json", "", "unexpected end"},
		{"package.json", `{"scripts": ["dev"]}`, "must be objects"},
		{"package.json", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"pnpm-workspace.yaml", "packages:\n\t- a", "a tab is used"},
		{"compose.yaml", "services:\n  db: {image: a", "invalid YAML"},
		{"compose.yaml", "services: [db]", "compose.yaml:1:11: services must be a map"},
		{"compose.yaml", "services: {db: postgres}", "db must be a map"},
		{"compose.yaml", "services: {'a; b': {image: x}}", "a service's name"},
		{"compose.yaml", "services: {'-f': {image: x}}", "a service's name"},
	} {
		_, err := scaffold.Propose(scaffold.Options{Directory: checkout(t, files{c.name: c.text})})
		checkCode(t, err, scaffold.InvalidSource, c.message)
	}
}

func TestNothingIsInstalledOutsideTheDirectory(t *testing.T) {
	dir := checkout(t, files{"package-lock.json": "", "web/package.json": `{"scripts": {"dev": "vite"}}`})
	check(t, len(propose(t, scaffold.Options{Directory: filepath.Join(dir, "web")}).Project.Services), 1)
}

func TestOddDirectoriesStayText(t *testing.T) {
	const dev = `{"scripts": {"dev": "vite"}}`
	names := []string{"$HOME", "a b", "a-b", "~", "é[x]"}
	all := files{".env/pyvenv.cfg": "", "pnpm-workspace.yaml": "# none yet\n"}
	for _, name := range names {
		all[name+"/package.json"] = dev
	}
	p := propose(t, scaffold.Options{Directory: checkout(t, all)})
	var dirs []string
	for _, s := range p.Project.Services {
		dirs = append(dirs, strings.TrimPrefix(s.Context.Dir, p.Project.Directory+"/"))
	}
	check(t, dirs, names)
	check(t, len(p.Diagnostics), 0)
}

func TestFromChoosesWhatIsRead(t *testing.T) {
	dir := checkout(t, files{
		"Procfile": "heroku: gunicorn", "manage.py": "django", "compose.yaml": "services: {db: {image: postgres}}",
		"ops/dev.yml": "services: {mail: {image: mailpit}}", "ui/package.json": `{"scripts": {"dev": "vite"}}`,
	})
	for from, want := range map[string]string{
		"": "heroku", ".": "db migrate web ui", "ops/dev.yml": "mail", "ui": "dev", "ui/package.json": "dev",
	} {
		p := propose(t, scaffold.Options{Directory: dir, From: from})
		var names []string
		for _, s := range p.Project.Services {
			names = append(names, s.Name)
		}
		check(t, strings.Join(names, " "), want)
		switch from {
		case "":
			check(t, p.Diagnostics[0].Hint, "`kranz init --from .` goes by the other files instead.")
		case "ui", "ui/package.json":
			check(t, p.Project.Services[0].Context.Dir, filepath.Join(p.Project.Directory, "ui"))
		}
	}
}
