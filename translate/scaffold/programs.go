package scaffold

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

var devProcfiles = []string{"Procfile.dev", "Procfile.development"}

var signsOfDevelopment = []string{"dev", "develop", "development", "watch", "nodemon"}

// addServers takes the most specific way to start a directory that it declares.
func (d *detector) addServers(a *app) error {
	if d.isContained(a) {
		// Laravel's containers often have no Node, and leave the assets to the host.
		if a.framework.uses == "laravel" && !d.runsNode {
			d.addPackageServer(a)
		}
		a.danger = "the containers run this directory"
	}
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
	d.addWorkers(a)
	return nil
}

// addWorkers adds the README's commands for background jobs and their schedule, unless a server runs them already.
func (d *detector) addWorkers(a *app) {
	command := a.taskCommand(a.documentedTask(taskRunners, workerPart))
	if worker := a.documented(a.framework.worker); worker != "" {
		command = d.launch(a, worker)
	} else if script := a.firstScript(a.documentedTask(scriptRunners, workerPart)); script != "" {
		command = a.packageManager().run(script, "")
	}
	if command != "" && !a.runs("worker", "workers", "job", "jobs", "queue", "sidekiq", "horizon", "qcluster", "rqworker", "huey") {
		d.addServer(a, "worker", command).disable(doubtOfVariables(a.variables))
	}
	if other := a.documented(schedulers); other != "" && a.framework.launcher != "" && !a.runs("beat", "schedule", "scheduler", "consumer") {
		d.addServer(a, "scheduler", d.launch(a, other)).disable(doubtOfVariables(a.variables))
	}
}

// runs reports whether an enabled server's command, or one that it calls, has one of the words.
func (a *app) runs(words ...string) bool {
	return slices.ContainsFunc(a.servers, func(s *service) bool { return s.isEnabled() && among(letterWords(s.runs), words...) })
}

// addPrograms adds the server of a directory that has no one command for everything, and the script for its assets.
func (d *detector) addPrograms(a *app) {
	d.addFrameworkServer(a)
	if a.has(".air.toml") && !among(letterWords(a.expand("npm run dev")), "air") {
		d.addServer(a, "app", "air").offerPort(a.dotenvPort())
	}
	// The package.json of a Go or Python program only builds its assets, so the program's task comes first.
	isTaskFirst := a.has("go.mod") || a.framework.launcher == python
	if isTaskFirst {
		// A task such as `make api` may only generate code.
		if a.documented(`go run .*`) != "" && !among(letterWords(a.documentedTask(taskRunners, mainPart)), strings.Split(starts+"|watch", "|")...) {
			d.addGoProgram(a)
		}
		d.addDevTask(a)
		d.addGoProgram(a)
	}
	if !a.runs("npm", "pnpm", "yarn", "bun", "npx") {
		d.addPackageServer(a)
	}
	if !isTaskFirst {
		d.addDevTask(a)
	}
	d.addDocumentedServer(a)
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
		if command == "redis-server" && filepath.Base(path) != "Procfile" {
			d.addRedis(name, command+" "+portFlag)
			continue
		}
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
	forDevelopment := []string{a.documentedTask(taskRunners, mainPart), "dev", "watch", "live"}
	for _, name := range append(forDevelopment, "serve", "run", "start") {
		if command := a.taskCommand(name); command != "" {
			s := d.addServer(a, config.Slug(strings.NewReplacer("go tool ", "", "mise run", "mise").Replace(command)), command)
			s.isPlain = !slices.Contains(forDevelopment, name) && !a.has("go.mod") && !among(letterWords(s.runs), signsOfDevelopment...)
			s.disable(because(letterWords(s.runs), "may install programs, and not start one", "install"))
			s.offerPort(a.dotenvPort())
			return
		}
	}
}

// taskCommand returns the command for a task of mise, just, Task or make, or "" if there is no such task.
func (a *app) taskCommand(name string) string {
	for _, r := range []runner{mise, just, goTask, gnuMake} {
		switch _, isDeclared := a.declared[r][name]; {
		case !isDeclared || name == "":
		case r == mise:
			return "mise run " + name
		case r == goTask && strings.Contains(readText(filepath.Join(a.dir, "go.mod")), "/cmd/task\n"):
			return "go tool task " + name
		default:
			return string(r) + " " + name
		}
	}
	return ""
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
				if !isMember && !a.isStartedBy(s.runs, relative(above.dir, a.dir)) {
					continue
				}
				// Its dev script would run with none of the variables that point it at this stack's database.
				if reason := cmp.Or(a.danger, doubt(a.expand("npm run dev"), false)); reason != "" {
					s.disable("it starts other directories, and in one of them " + reason)
				}
				started = append(started, a)
			}
			// A plain `start` counts only as the root's own program or a web server, where nothing else starts that.
			// Unless it runs a file of the checkout, some tool's own settings decide what it does.
			runsFile := slices.ContainsFunc(commandWords(s.runs), func(word string) bool { return word == "." || above.has(word) || above.has(word+".js") })
			hasRival := slices.ContainsFunc(above.servers, func(other *service) bool { return other != s && other.isEnabled() })
			if s.isPlain && (above.dir != d.root && !above.isWebServer() || started != nil || hasRival || !runsFile) {
				s.disable("nothing says that it is for development")
			}
			if s.isEnabled() {
				s.starts = started
			}
			isForWorkspace := s.isEnabled() && strings.Contains(s.Command, " run dev")
			for _, a := range lists.Filter(d.apps, func(a *app) bool { return slices.Contains(s.starts, a) || isForWorkspace && a.workspace == above }) {
				for _, other := range a.servers {
					other.disable(s.name + " stands for its workspace or directory, and may start it. To run it apart, on a port of its own, enable it and disable " + s.name)
				}
			}
		}
	}
}

// isStartedBy reports whether a command changes to its directory, perhaps through a variable,
// or runs its Makefile or a file that its own server runs.
func (a *app) isStartedBy(command, dir string) bool {
	files := "Makefile"
	for _, s := range a.servers {
		for _, word := range lists.Filter(commandWords(s.runs), a.has) {
			files += "|" + regexp.QuoteMeta(filepath.Clean(word))
		}
	}
	way := `(\./)?` + regexp.QuoteMeta(dir)
	pattern := regexp.MustCompile(` ((cd|-C|--prefix|--cwd|--dir|--directory|cd [A-Z_]+( .*)?) ` + way + `/?|` + way + `/(` + files + `)) `)
	return pattern.MatchString(" "+strings.Join(commandWords(command), " ")+" ") || a.has("manage.py") && strings.Contains(command, "manage.py")
}

// addMigration adds the task that applies migrations. It is enabled only if a.hasDatabase.
func (d *detector) addMigration(a *app) {
	switch {
	case a.framework.uses == "django":
		a.migration = d.addTask(a, "migrate", d.launch(a, "manage.py migrate --noinput"))
	case a.isRails() && a.has("config/database.yml"):
		// Unlike db:migrate, it also creates the database that a new worktree lacks.
		a.migration = d.addTask(a, "migrate", d.launch(a, "rails db:prepare"))
	case a.framework.uses == "laravel":
		a.migration = d.addTask(a, "migrate", d.launch(a, "artisan migrate"))
	case a.has("prisma/migrations/migration_lock.toml"):
		// `migrate dev`, which the scripts usually run, asks questions and offers to reset the database.
		a.migration = d.addTask(a, "migrate", a.packageManager().exec+" prisma migrate deploy")
	}
	if a.migration != nil && a.migration.Disabled && a.danger == "" {
		a.migration.reason = "its database is not shown to be in this stack. If it is, enable this and add it to the server's depends_on"
	}
}
