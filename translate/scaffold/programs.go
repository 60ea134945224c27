package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/environ"
	"kranz/translate/foreign"
)

var devProcfiles = []string{"Procfile.dev", "Procfile.development"}

func (a *app) isDjango() bool {
	// Other frameworks have a manage.py too.
	return strings.Contains(strings.ToLower(readText(filepath.Join(a.dir, "manage.py"))), "django")
}

// isRails is false for an engine, which has bin/rails but no config/application.rb.
func (a *app) isRails() bool { return a.has("bin/rails") && a.has("config/application.rb") }

func (a *app) isLaravel() bool { return a.has("artisan") }

func (a *app) has(name string) bool { return isFile(filepath.Join(a.dir, name)) }

// addServers takes the most specific way to start a directory that it declares.
func (d *detector) addServers(a *app) error {
	if procfile := firstFile(a.dir, devProcfiles...); procfile != "" {
		if err := d.addProcfile(a, procfile); err != nil || a.isServed() {
			return err
		}
	}
	if a.declared[composer]["dev"] != "" {
		s := d.addServer(a, "dev", "composer run-script --timeout=0 dev")
		if strings.Contains(s.runs, "artisan serve") && !strings.Contains(s.runs, "--port") {
			s.serveHTTP(8000)
			s.Env = map[string]string{"SERVER_PORT": "$PORT"}
		}
	}
	// A Go module's package.json only builds its assets, so its task comes first, unless air runs it.
	isGo := a.has("go.mod") && !a.has(".air.toml")
	if isGo {
		d.addDevTask(a, "dev", "watch", "live")
	}
	if a.isServed() {
		return nil
	}
	switch {
	case a.isDjango():
		d.addServer(a, "web", d.python(a)+" manage.py runserver $PORT").serveHTTP(8000)
	case a.isRails():
		d.addServer(a, "web", "bin/rails server -p $PORT").serveHTTP(3000)
	case a.isLaravel():
		d.addServer(a, "web", "php artisan serve --port $PORT").serveHTTP(8000)
		if queue := a.variable("QUEUE_CONNECTION").value; queue != "" && queue != "sync" {
			worker := d.addServer(a, "queue", "php artisan queue:listen")
			if queue != "database" || !a.hasDatabase {
				worker.disable("it would take jobs from a queue that is not shown to be in this stack")
			}
		}
	case a.has(".air.toml"):
		d.addServer(a, "app", "air").offerPort(a.dotenvPort())
	case isGo:
		d.addDevTask(a, "serve", "run", "start")
	}
	d.addPackageServer(a)
	if !isGo {
		d.addDevTask(a, "dev", "watch", "live", "serve", "run", "start")
	}
	return nil
}

// addProcfile adds the lines of a Procfile.dev, or those of a plain Procfile, disabled.
func (d *detector) addProcfile(a *app, path string) error {
	data, err := readSource(path)
	if err != nil {
		return err
	}
	alone := environ.NewEvaluator(nil)
	alone.Read = func(string) ([]byte, error) { return nil, nil } // only its lines are wanted
	result, err := foreign.Procfile(foreign.Input{Path: path, Data: data, Inherited: func(string) []string { return nil }, Evaluator: alone})
	if err != nil {
		return asInvalidSource(err)
	}
	for line := range slices.Chunk(get(result.Root, "services").Content, 2) {
		name := line[0].Value
		command := get(line[1], "command").Value
		s := d.addServer(a, name, command)
		s.Command = command // it is escaped already
		switch {
		case filepath.Base(path) == "Procfile":
			s.disable("a Procfile is usually for a deployment; `kranz init --force --from Procfile` converts it as it is")
		case name == "release":
			s.disable("it is a step of a deployment")
		case a.dir != d.root && firstFile(d.root, devProcfiles...) != "":
			s.disable("its Procfile may be meant in place of the root's")
		}
		switch {
		case portArgument(command) != 0:
			s.hasOwnPort = true
		case a.isRails() && among(commandWords(command), "server", "s", "puma") && among(letterWords(command), "rails", "puma"):
			s.offerPort(cmp.Or(a.dotenvPort(), 3000)) // as bin/dev does
		case name == "web":
			s.offerPort(cmp.Or(a.dotenvPort(), 5000))
		case namesPort(command):
			s.OfferedPort = "auto"
		}
	}
	return nil
}

// addDevTask adds the first of the names that is a task of mise, just, Task or make.
func (d *detector) addDevTask(a *app, names ...string) {
	isServed := slices.ContainsFunc(a.servers, func(s *service) bool { return s.isEnabled() && !s.isPlain })
	for _, name := range names {
		for _, r := range []runner{mise, just, goTask, gnuMake} {
			if _, isDeclared := a.declared[r][name]; !isDeclared {
				continue
			}
			command := string(r) + " " + name
			if r == mise {
				command = "mise run " + name
			} else if r == goTask && strings.Contains(readText(filepath.Join(a.dir, "go.mod")), "/cmd/task\n") {
				command = "go tool " + command
			}
			s := d.addServer(a, string(r)+"-"+name, command)
			s.isPlain = !slices.Contains([]string{"dev", "watch", "live"}, name) && (!a.has("go.mod") || a.dir != d.root)
			if isServed {
				s.disable("it may be another way to start the same program")
			} else if among(letterWords(s.runs), "install") {
				s.disable("it may install programs, and not start one")
			}
			s.offerPort(a.dotenvPort())
			return
		}
	}
}

// startEachOnce settles who starts a directory that the command of one above it starts too, as `turbo dev` does.
// The one above does, being the repository's own way, unless something that it would start is in doubt.
func (d *detector) startEachOnce() {
	for i, above := range d.apps {
		for _, s := range above.servers {
			var started []*app
			for _, a := range d.apps[i+1:] {
				isMember := a.workspace == above && among(commandWords(s.runs), "turbo", "nx", "lerna", "workspace", "workspaces",
					"--workspace", "--workspaces", "-w", "-r", "--recursive", "--filter", "-F", "--parallel")
				if !isMember && !namesDirectory(s.runs, relative(above.dir, a.dir)) {
					continue
				}
				// Its dev script would run with none of the variables that point it at this stack's database.
				if reason := doubt(a.expand("npm run dev"), false); reason != "" {
					s.disable("it starts other directories, and in one of them " + reason)
				}
				started = append(started, a)
			}
			// A plain `start` counts only as the root's own program, where nothing else starts that.
			hasRival := slices.ContainsFunc(above.servers, func(other *service) bool { return other != s && other.isEnabled() })
			if s.isPlain && (above.dir != d.root || started != nil || hasRival) {
				s.disable("nothing says that it is for development")
			}
			if s.isEnabled() {
				s.starts = started
			}
			for _, a := range s.starts {
				for _, other := range a.servers {
					other.disable(s.name + " seems to start it already. To run it apart, on a port of its own, enable it and disable " + s.name)
				}
			}
		}
	}
}

func namesDirectory(command, dir string) bool {
	words := commandWords(command)
	for i, word := range words {
		word = filepath.Clean(word)
		isArgument := i > 0 && slices.Contains([]string{"cd", "-C", "--prefix", "--cwd", "--dir", "--directory"}, words[i-1])
		if word == dir && isArgument || word == filepath.Join(dir, "manage.py") || word == filepath.Join(dir, "Makefile") {
			return true
		}
	}
	return false
}

// addMigration adds the task that applies migrations. It is enabled only if a.hasDatabase.
func (d *detector) addMigration(a *app) {
	command := ""
	switch script := a.firstScript("db:migrate", "migrate", "migrate:up", "migrate:latest", "migration:run"); {
	case a.isDjango():
		command = d.python(a) + " manage.py migrate --noinput"
	case a.isRails() && a.has("config/database.yml"):
		// Unlike db:migrate, it also creates the database that a new worktree lacks.
		command = "bin/rails db:prepare"
	case a.isLaravel():
		command = "php artisan migrate"
	case a.has("prisma/migrations/migration_lock.toml"):
		// `migrate dev`, which the scripts usually run, asks questions and offers to reset the database.
		command = a.packageManager().exec + " prisma migrate deploy"
	case script != "" && !slices.ContainsFunc(d.apps, func(member *app) bool { return member.workspace == a }):
		a.migration = d.addTask(a, "migrate", a.packageManager().run(script, ""))
		if among(letterWords(a.migration.runs), "dev", "down", "rollback", "generate") {
			a.migration.disable("it may do more than apply migrations")
		}
	}
	if command != "" {
		a.migration = d.addTask(a, "migrate", command)
	}
}
