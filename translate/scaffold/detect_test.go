package scaffold_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kranz/translate/scaffold"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// withCompose is an environment in which the real Compose is found.
var withCompose = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}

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
	p := propose(t, scaffold.Options{Directory: dir, Environ: withCompose})
	text := ""
	for _, d := range p.Diagnostics {
		text += "# " + strings.ReplaceAll(d.String(), filepath.Dir(dir)+"/", "") + "\n"
	}
	return text + string(p.Content)
}

func TestRepositories(t *testing.T) { checkRepositories(t, "testdata/*.repo") }

func checkRepositories(t *testing.T, pattern string) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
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

// manifest returns a package.json with scripts, given as names and commands in turn.
func manifest(t *testing.T, scripts ...string) string {
	t.Helper()
	all := map[string]string{}
	for pair := range slices.Chunk(scripts, 2) {
		all[pair[0]] = pair[1]
	}
	text, err := json.Marshal(map[string]any{"scripts": all})
	must(t, err)
	return string(text)
}

func enabled(p scaffold.Proposal) string {
	var names []string
	for _, s := range p.Project.Services {
		if !s.Disabled {
			names = append(names, s.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestEachServerIsToldItsPort(t *testing.T) {
	for _, c := range []struct {
		script, arguments string
		port              int
		warns             bool
	}{
		{"vite", "--port $PORT --strictPort", 5173, false},
		{"tsc -b && vite --host --port 3000", "--port $PORT --strictPort", 3000, false},
		{"vite dev --port ${PORT:-3000}", "", 5173, false},
		{"cross-env NODE_ENV=dev react-router dev", "--port $PORT --strictPort", 5173, false},
		{"dotenv -e ../.env -- next dev -p 3001", "--port $PORT", 3001, false},
		{"PORT=3002 ./node_modules/.bin/next", "--port $PORT", 3002, false},
		{"npx nuxi dev", "--port $PORT", 3000, false},
		{"react-scripts start", "", 3000, false},
		{"astro dev --port=4000", "", 0, true},
		{"PORT=3005 react-scripts start", "", 0, true},
		{`concurrently "vite --port 3000" "tsc -w"`, "", 0, true},
		{"vite | tee log", "", 0, true},
		{"vite build --watch", "", 0, true},
		{"A=1", "", 0, true},
	} {
		t.Run(c.script, func(t *testing.T) {
			p := propose(t, scaffold.Options{Directory: checkout(t, files{"package.json": manifest(t, "dev", c.script)})})
			s := p.Project.Service("dev")
			check(t, s.Lifecycle.Start.Script, strings.TrimSuffix("npm run dev -- "+c.arguments, " -- "))
			port := 0
			for _, declared := range s.Ports {
				port = declared.Preferred
			}
			check(t, port, c.port)
			check(t, len(p.Diagnostics) > 0, c.warns)
		})
	}
}

func TestOnlyWhatIsPlainlyForDevelopmentIsEnabled(t *testing.T) {
	scripts := func(pairs ...string) files { return files{"package.json": manifest(t, pairs...)} }
	const workspace = `{"workspaces": ["apps/*"], "scripts": {"dev": "turbo dev"}}`
	const queue = "    php artisan queue:work"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a start that watches":                    {scripts("start", "nodemon app.js"), "start"},
		"a start that does not":                   {files{"package.json": manifest(t, "start", "node app"), "app.js": ""}, "start"},
		"a start that leaves it to a tool":        {scripts("start", "nps"), ""},
		"a start of what a build makes":           {scripts("start", "node dist/app.js"), ""},
		"a start beside make dev":                 {files{"package.json": manifest(t, "start", "node app.js"), "Makefile": "dev:\n\tnode --watch ."}, "make-dev"},
		"air that a task calls":                   {files{"go.mod": "", "Makefile": "dev:\n\t./bin/air", ".air.toml": "post_cmd = ['kill $(lsof -ti:80)']"}, ""},
		"go build beside a task build":            {files{"Makefile": "dev:\n\tgo build && go run .\nrun: build\nbuild:\n\tgo build -tags prod"}, "make-dev"},
		"a second Procfile.dev":                   {files{"Procfile.development": "a: vite", "saas/Procfile.dev": "b: vite"}, "a"},
		"Laravel's assets":                        {files{"artisan": "laravel", "composer.json": manifest(t, "post-autoload-dump", "@php artisan vendor:publish")}, "web composer"},
		"a start in a subdirectory":               {files{"importer/package.json": manifest(t, "start", "node import.js")}, ""},
		"a start beside Django":                   {files{"package.json": manifest(t, "start", "node app.js"), "manage.py": "django"}, "web"},
		"a start of other directories":            {files{"package.json": manifest(t, "start", "cd a && npm start"), "a/package.json": manifest(t, "dev", "vite")}, "a"},
		"a hook that asks for production":         {files{"package.json": manifest(t, "dev", "vite", "prepare", "test $NODE_ENV = production || husky"), "yarn.lock": ""}, "dev install"},
		"a trap for its children":                 {scripts("dev", "trap 'kill 0' EXIT; a & b"), "dev"},
		"a trap for strangers":                    {scripts("dev", "trap 'kill $(lsof -ti:80)' EXIT; a"), ""},
		"Task":                                    {files{"Taskfile.yml": "tasks: {live: {desc: no docker, deps: [a]}, a: go run ., ship: ssh box}"}, "task-live"},
		"a task that Task calls":                  {files{"Taskfile.yml": "tasks: {dev: {cmds: [{task: 'a:b'}]}, 'a:b': [ssh box]}"}, ""},
		"a variable of Task":                      {files{"Taskfile.yml": "vars: {DC: docker compose}\ntasks: {dev: '{{.DC}} up'}"}, ""},
		"Go's task before its assets":             {files{"go.mod": "", "Makefile": "watch:\n\tgo run .", "package.json": manifest(t, "dev", "vite")}, "make-watch dev"},
		"a Go task that builds its assets":        {files{"go.mod": "", "Makefile": "watch:\n\tnpm run dev & go run .", "package.json": manifest(t, "dev", "vite")}, "make-watch"},
		"a start of a web server":                 {files{"api/package.json": `{"scripts": {"start": "node app.js"}, "dependencies": {"express": "5"}}`, "api/app.js": ""}, "api api-install"},
		"a start beside a serve of the build":     {scripts("start", "vite", "serve", "http-server build"), "start"},
		"Go's run beside its assets":              {files{"go.mod": "", "Makefile": "run:\n\tgo run .", "package.json": manifest(t, "dev", "vite")}, "make-run dev"},
		"a lock file with no package.json":        {files{"manage.py": "django", "package-lock.json": ""}, "web"},
		"Poetry with no lock file":                {files{"manage.py": "django", "pyproject.toml": "[tool.poetry]"}, "web poetry"},
		"a queue in the stack":                    {files{"artisan": "laravel", "README.md": queue, ".env": "DB_CONNECTION=sqlite\nQUEUE_CONNECTION=database"}, "web worker migrate"},
		"a queue elsewhere":                       {files{"artisan": "laravel", "README.md": queue, ".env.example": "DB_CONNECTION=sqlite\nQUEUE_CONNECTION=sqs"}, ""},
		"a queue in another database":             {files{"artisan": "laravel", "README.md": queue, ".env.example": "DB_HOST=example.com\nQUEUE_CONNECTION=database"}, "web"},
		"a queue in another Redis":                {files{"artisan": "laravel", "README.md": queue, ".env.example": "REDIS_URL=redis://localhost.example.com:6379"}, "web"},
		"a queue in this machine's Redis":         {files{"artisan": "laravel", "README.md": queue, ".env.example": "REDIS_URL=redis://localhost:6379"}, "web worker"},
		"a worker that runs already":              {files{"artisan": "laravel", "README.md": queue, "composer.json": manifest(t, "dev", "php artisan queue:listen")}, "dev composer"},
		"a script that runs a directory's file":   {files{"package.json": manifest(t, "dev", "nodemon api/app.js"), "api/package.json": manifest(t, "dev", "nodemon app.js"), "api/app.js": ""}, "dev"},
		"a task that changes to a variable":       {files{"Makefile": "SRC := src\nrun:\n\tcd $(SRC); npm run watch", "src/package.json": manifest(t, "dev", "vite")}, "make-run"},
		"a task that runs manage.py":              {files{"justfile": "dev:\n  python manage.py runserver", "src/manage.py": "django"}, "just-dev"},
		"a remote database in the source":         {files{"package.json": manifest(t, "dev", "vite"), "db.js": "connect('mongodb+srv://me:x1@a.acme.invalid/db')"}, ""},
		"a remote database in an example":         {files{"package.json": manifest(t, "dev", "vite"), ".env.example": "DB_HOST=db.example.com"}, "dev"},
		"one whose host is named project":         {files{"package.json": manifest(t, "dev", "vite"), "db.js": "connect('postgres://me:x1@my-project.acme.invalid/db')"}, ""},
		"another Redis in .env":                   {files{"artisan": "laravel", "README.md": queue, ".env": "REDIS_URL=redis://localhost.example.com:6379"}, ""},
		"a real one in an example":                {files{"package.json": manifest(t, "dev", "vite"), ".env.example": "DB_HOST=db.acme.invalid"}, ""},
		"a hosted database's API":                 {files{"package.json": manifest(t, "dev", "node ."), ".env": "SUPABASE_URL=https://shop.example.com"}, ""},
		"a production mode in .env":               {files{"package.json": manifest(t, "dev", "node ."), ".env": "APP_ENV=production"}, ""},
		"air that the script runs":                {files{"go.mod": "", ".air.toml": "", "package.json": manifest(t, "dev", "vite & air")}, "dev"},
		"a workspace's dev that names one member": {files{"package.json": `{"workspaces": ["*"], "scripts": {"dev": "cd a && npm run dev"}}`, "a/package.json": manifest(t, "dev", "vite"), "b/package.json": manifest(t, "dev", "vite")}, "dev"},
		"an example of one":                       {files{"package.json": manifest(t, "dev", "vite"), "db.js": "hint('postgres://me:password@db.example.com')"}, "dev"},
		"a guide deep in the manual":              {files{"artisan": "laravel", "docs/dev/setup/jobs.md": queue}, "web worker"},
		"a Go server whose task is in doubt":      {files{"go.mod": "require github.com/go-chi/chi", "main.go": "package main", "Makefile": "run:\n\tssh box"}, ""},
		"production":                              {scripts("dev", "NODE_ENV=production node ."), ""},
		"a hook that migrates":                    {scripts("dev", "vite", "predev", "prisma migrate deploy"), ""},
		"a script that it calls":                  {scripts("dev", "npm run up && vite", "up", "docker compose up -d"), ""},
		"scripts that it matches":                 {scripts("dev", "run-p dev:*", "dev:a", "vite", "dev:b", "ngrok http 80"), ""},
		"a script that it does not":               {scripts("dev", "vite build --watch", "build", "prisma db push"), "dev"},
		"a shell file":                            {files{"package.json": manifest(t, "dev", "./go.sh"), "go.sh": "ssh box"}, ""},
		"a Procfile alone":                        {files{"Procfile": "web: gunicorn app"}, ""},
		"a Procfile beside Django":                {files{"Procfile": "heroku: gunicorn app", "manage.py": "django"}, "web"},
		"Procfile.dev":                            {files{"Procfile.dev": "a: vite\nrelease: x", "package.json": manifest(t, "dev", "vite")}, "a"},
		"make":                                    {files{"Makefile": "dev: css ## no docker\n\tgo run .\ncss:\n\tsass a\nship:\n\tssh box"}, "make-dev"},
		"a variable of make":                      {files{"Makefile": "DC := docker compose\ndev:\n\t$(DC) up"}, ""},
		"a prerequisite":                          {files{"justfile": "dev: wipe\n  go run .\n\nwipe:\n  dropdb shop"}, ""},
		"a make that installs":                    {files{"Makefile": "dev:\n\tpip install -e ."}, ""},
		"make run":                                {files{"Makefile": "run:\n\tgo run ."}, "make-run"},
		"mise":                                    {files{"mise.toml": "[tasks.dev]\nrun = 'go run .'\n[tasks.ship]\nrun = 'ssh box'"}, "mise-dev"},
		"a dependency in mise":                    {files{"mise.toml": "[tasks]\nup = 'docker run x'\ndev = {depends = ['up']}"}, ""},
		"air":                                     {files{".air.toml": "[build]\n  cmd = 'go build'\n  exclude_dir = ['deploy']\n  kill_delay = 0"}, "app"},
		"air that migrates":                       {files{".air.toml": "[build]\n  pre_cmd = [\n 'make up',\n]", "Makefile": "up:\n\tmigrate up"}, ""},
		"a workspace":                             {files{"package.json": workspace, "apps/a/package.json": manifest(t, "dev", "vite")}, "dev"},
		"a member in doubt":                       {files{"package.json": workspace, "apps/a/package.json": manifest(t, "dev", "vite"), "apps/b/package.json": manifest(t, "dev", "sst dev")}, "a"},
		"a task that Turborepo adds":              {files{"package.json": workspace, "turbo.json": `{"tasks": {"dev": {"dependsOn": ["^db:push"]}}}`}, ""},
		"an install that migrates":                {files{"package.json": manifest(t, "dev", "vite", "postinstall", "prisma migrate deploy"), "yarn.lock": ""}, "dev"},
	} {
		t.Run(name, func(t *testing.T) {
			p := propose(t, scaffold.Options{Directory: checkout(t, c.files)})
			check(t, enabled(p), c.want)
			check(t, strings.Contains(fmt.Sprint(p.Diagnostics), "found no application"), c.want == "")
			check(t, strings.Count(string(p.Content), "# Disabled: "), strings.Count(string(p.Content), "disabled: true"))
			for _, s := range p.Project.Services {
				for _, dependency := range s.Dependencies() {
					if !s.Disabled && p.Project.Service(dependency).Disabled {
						t.Errorf("%s would start %s", s.Name, dependency)
					}
				}
			}
		})
	}
}

func TestBrokenFilesAreNamedWithTheirCause(t *testing.T) {
	for _, c := range []struct{ name, text, message string }{
		{"web/package.json", "{\n  // dev\n}", "web/package.json:2:3"},
		{"web/package.json", "{/* a */}", "JSON has no comments"},
		{"package.json", `{"scripts": {"dev": "x",` + "\n}}", "no comma after a last entry"},
		{"package.json", "{\n<<<<<<< HEAD\n", "merge conflict"},
		{"package.json", "", "unexpected end"},
		{"package.json", `{"scripts": ["dev"]}`, "must be objects"},
		{"package.json", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"pnpm-workspace.yaml", "packages:\n\t- a", "a tab is used"},
		{"composer.json", "{", "not a valid composer.json"},
		{"Procfile.dev", "a: b\nc", "Procfile.dev:2:1"},
	} {
		_, err := scaffold.Propose(scaffold.Options{Directory: checkout(t, files{c.name: c.text})})
		checkCode(t, err, scaffold.InvalidSource, c.message)
	}
}

func TestADatabaseOnAnotherMachineDisablesItsPrograms(t *testing.T) {
	p := propose(t, scaffold.Options{Directory: checkout(t, files{"manage.py": "django", ".env": "DATABASE_URL=postgres://db.example.com/shop"})})
	check(t, enabled(p), "")
	check(t, strings.Contains(string(p.Content), "DATABASE_URL names a database or a queue on another machine"), true)
}

func TestAPythonTaskGetsItsPackages(t *testing.T) {
	p := propose(t, scaffold.Options{Directory: checkout(t, files{"Makefile": "dev:\n\tuvicorn shop:app", "requirements.txt": "starlette"})})
	check(t, p.Project.Service("make-dev").Dependencies(), []string{"pip"})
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
