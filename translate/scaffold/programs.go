package scaffold

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/yamlfile"
)

const taskRunners = "mise|just|task|make"

var devProcfiles = []string{"Procfile.dev", "Procfile.development"}

// addServers takes the most specific way to start a directory that it declares.
func (d *detector) addServers(a *app) error {
	a.framework = a.findFramework()
	if err := d.addProcfile(a, firstFile(a.dir, devProcfiles...)); err != nil {
		return err
	}
	if !a.isServed() && a.declared[composer]["dev"] != "" {
		s := d.addServer(a, "dev", "composer run-script --timeout=0 dev")
		if strings.Contains(s.runs, "artisan serve") && !strings.Contains(s.runs, "--port") {
			s.serveHTTP(8000)
			s.Env = map[string]string{"SERVER_PORT": "$PORT"}
		}
	}
	if !a.isServed() {
		d.addPrograms(a)
	}
	if worker := a.documented(a.framework.worker); worker != "" && !a.runs("worker", "job", "jobs", "queue", "sidekiq", "horizon", "qcluster", "rqworker", "huey") {
		d.addServer(a, "worker", d.launch(a, worker)).disable(d.doubtOfQueue(a))
	}
	return nil
}

// runs reports whether an enabled server's command, or one that it calls, has one of the words.
func (a *app) runs(words ...string) bool {
	return slices.ContainsFunc(a.servers, func(s *service) bool { return s.isEnabled() && among(letterWords(s.runs), words...) })
}

// addPrograms adds the server of a directory that has no one command for everything, and the script for its assets.
func (d *detector) addPrograms(a *app) {
	d.addFrameworkServer(a)
	if a.has(".air.toml") {
		d.addServer(a, "app", "air").offerPort(a.dotenvPort())
	}
	// The package.json of a Go or Python program only builds its assets, so the program's task comes first.
	isTaskFirst := a.has("go.mod") || a.framework.launcher == python
	if isTaskFirst {
		d.addDevTask(a)
		d.addGoProgram(a)
	}
	if !a.runs("npm", "pnpm", "yarn", "bun", "npx") {
		d.addPackageServer(a)
	}
	if !isTaskFirst {
		d.addDevTask(a)
	}
}

// addProcfile adds the lines of a Procfile, unless path is "". Those of a plain Procfile are disabled.
func (d *detector) addProcfile(a *app, path string) error {
	if path == "" {
		return nil
	}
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
	for key, line := range yamlfile.Pairs(yamlfile.Get(result.Root, "services")) {
		name := key.Value
		command := yamlfile.Get(line, "command").Value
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
		case name == "web" || namesPort(command):
			s.offerPort(cmp.Or(a.dotenvPort(), 5000))
		}
	}
	return nil
}

// addDevTask adds a task of mise, just, Task or make: the README's, or else the first with a usual name.
// It would only be another way to start a directory that is started already.
func (d *detector) addDevTask(a *app) {
	if slices.ContainsFunc(a.servers, func(s *service) bool { return s.isEnabled() && !s.isPlain }) {
		return
	}
	forDevelopment := []string{a.documentedTask(taskRunners), "dev", "watch", "live"}
	for _, name := range append(forDevelopment, "serve", "run", "start") {
		for _, r := range []runner{mise, just, goTask, gnuMake} {
			if _, isDeclared := a.declared[r][name]; !isDeclared || name == "" {
				continue
			}
			command := string(r) + " " + name
			if r == mise {
				command = "mise run " + name
			} else if r == goTask && strings.Contains(readText(filepath.Join(a.dir, "go.mod")), "/cmd/task\n") {
				command = "go tool " + command
			}
			s := d.addServer(a, string(r)+"-"+name, command)
			s.isPlain = !slices.Contains(forDevelopment, name) && !a.has("go.mod")
			if among(letterWords(s.runs), "install") {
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
			// A plain `start` counts only as the root's own program or a web server, where nothing else starts that.
			hasRival := slices.ContainsFunc(above.servers, func(other *service) bool { return other != s && other.isEnabled() })
			if s.isPlain && (above.dir != d.root && !above.isWebServer() || started != nil || hasRival) {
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

// namesDirectory reports whether a command changes to a directory, or runs its manage.py or Makefile.
func namesDirectory(command, dir string) bool {
	way := `(\./)?` + regexp.QuoteMeta(dir)
	pattern := regexp.MustCompile(` ((cd|-C|--prefix|--cwd|--dir|--directory) ` + way + `/?|` + way + `/(manage\.py|Makefile)) `)
	return pattern.MatchString(" " + strings.Join(commandWords(command), " ") + " ")
}

// addMigration adds the task that applies migrations. It is enabled only if a.hasDatabase.
func (d *detector) addMigration(a *app) {
	switch script := a.firstScript("db:migrate", "migrate", "migrate:up", "migrate:latest", "migration:run"); {
	case a.framework.uses == "django":
		a.migration = d.addTask(a, "migrate", d.launch(a, "manage.py migrate --noinput"))
	case a.framework.launcher == python && a.has("alembic.ini"):
		a.migration = d.addTask(a, "migrate", d.launch(a, "alembic upgrade head"))
		a.migration.disable("Alembic has settings of its own, which may name another database")
	case a.framework.uses == "flask" && a.has("migrations/alembic.ini"):
		a.migration = d.addTask(a, "migrate", d.launch(a, "flask db upgrade"))
	case a.isRails() && a.has("config/database.yml"):
		// Unlike db:migrate, it also creates the database that a new worktree lacks.
		a.migration = d.addTask(a, "migrate", "bin/rails db:prepare")
	case a.has("artisan"):
		a.migration = d.addTask(a, "migrate", "php artisan migrate")
	case a.has("prisma/migrations/migration_lock.toml"):
		// `migrate dev`, which the scripts usually run, asks questions and offers to reset the database.
		a.migration = d.addTask(a, "migrate", a.packageManager().exec+" prisma migrate deploy")
	case script != "" && !slices.ContainsFunc(d.apps, func(member *app) bool { return member.workspace == a }):
		a.migration = d.addTask(a, "migrate", a.packageManager().run(script, ""))
		if among(letterWords(a.migration.runs), "dev", "down", "rollback", "generate") {
			a.migration.disable("it may do more than apply migrations")
		}
	}
}
