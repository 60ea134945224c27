package scaffold

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/lists"
)

// framework is a web framework. Its commands are without the launcher.
type framework struct {
	// A directory has it if it has one of the files and uses the package. Either may be missing.
	files []string
	uses  string
	// launcher goes before each command. For Python it depends on the directory's tool.
	launcher string
	// server listens on $PORT if it names that, and port is its usual one.
	server string
	port   int
	// ownServer and worker are patterns of the README's commands that take the server's place, and that run background jobs.
	ownServer, worker string
}

const (
	python        = "python"
	pythonWorker  = `(celery( .*)? worker|rq worker|manage\.py (qcluster|rqworker|run_huey|db_worker))( .*)?`
	schedulers    = `(celery( .*)? beat|manage\.py \w*(scheduler|consumer)|artisan schedule:work)( -.*)?`
	pythonProgram = `|(?P<file>(\w+/)?(app|main|run|server|wsgi)\.py)|(?P<server>(\w+/)?\w+\.py)`
	pythonModule  = `uvicorn (--reload )?(?P<file>[\w.]+):\w+( -.*)?` + pythonProgram
	fastAPIServer = `fastapi dev( .*)?|` + pythonModule
	flaskServer   = `flask (-.* )?run( -.*)?` + pythonProgram
)

var frameworks = []framework{
	// An engine has bin/rails too, but no config/application.rb.
	{[]string{"config/application.rb"}, "", "bundle exec", "rails server -p $PORT", 3000, "", `(sidekiq|bin/jobs|good_job start|(bin/)?(rails|rake) (jobs:work|solid_queue:start))( -.*)?`},
	{[]string{"artisan"}, "laravel", "php", "artisan serve --port $PORT", 8000, "", `artisan (horizon|queue:work|queue:listen)( -.*)?`},
	{[]string{"config/dev.exs"}, "phoenix", "mix", "phx.server", 4000, "", ""},
	{[]string{"manage.py"}, "django", python, "manage.py runserver $PORT", 8000, "", pythonWorker},
	{[]string{"main.py"}, "fastapi", python, "uvicorn main:app --reload", 8000, fastAPIServer, pythonWorker},
	{[]string{"app/main.py"}, "fastapi", python, "uvicorn app.main:app --reload", 8000, fastAPIServer, pythonWorker},
	{nil, "fastapi", python, "", 8000, fastAPIServer, pythonWorker},
	{[]string{".flaskenv", "app.py", "wsgi.py"}, "flask", python, "flask run", 5000, flaskServer, pythonWorker},
	{nil, "flask", python, "", 5000, flaskServer, pythonWorker},
	{nil, "streamlit", python, "", 8501, `streamlit run (?P<file>\S+)`, pythonWorker},
}

func (a *app) has(name string) bool { return isFile(filepath.Join(a.dir, name)) }

// uses reports whether the directory's lists of packages name one of these. Where the README runs
// a Python module of the directory, its `pip install` and the requirements nearby count too.
func (a *app) uses(packages ...string) bool {
	paths := glob(a.dir, "pyproject.toml", "Pipfile", "requirements*.txt", "requirements/*.txt", "mix.exs", "go.mod", "Cargo.toml", "composer.json")
	names := readText(paths...) + string(a.manifest.Dependencies)
	if a.documented(pythonModule) != "" {
		names += readText(a.requirements()) + a.documented(`pip3? install [^-].*`)
	}
	return among(letterWords(names), packages...)
}

// requirements returns the nearest list for pip, or else the one in a subdirectory whose module the README runs from here. It is "" if there is none.
func (a *app) requirements() string {
	module := lists.Without(letterWords(a.documented(pythonModule)), visitedDirectories(a.readme))
	below := lists.Filter(glob(a.dir, "*/requirements.txt"), func(path string) bool { return among(module, filepath.Base(filepath.Dir(path))) })
	return cmp.Or(nearest(a.dir, "requirements-dev.txt", "requirements/dev.txt", "requirements/development.txt", "requirements/local.txt", "requirements.txt"), cmp.Or(below...))
}

// isWebServer reports whether a Go module, a crate or a package uses a library for serving HTTP.
func (a *app) isWebServer() bool {
	return a.uses("gin", "echo", "chi", "fiber", "mux", "httprouter", "templ", "express", "fastify", "koa", "hono", "axum", "actix", "rocket")
}

func (a *app) isNamedAsServer() bool {
	return among(strings.Split(serverPart, "|"), filepath.Base(a.dir))
}

func (a *app) isRails() bool { return a.has("config/application.rb") }

// findFramework returns an empty one if the directory has none.
func (a *app) findFramework() framework {
	for _, f := range frameworks {
		// The list of packages is often further up, and other frameworks have a manage.py or an artisan too.
		isNamedInFile := among(letterWords(readText(glob(a.dir, f.files...)...)), f.uses)
		if (f.files == nil || slices.ContainsFunc(f.files, a.has)) && (f.uses == "" || isNamedInFile || a.uses(f.uses)) {
			return f
		}
	}
	return framework{}
}

// launch returns the shell text for a command of an app's framework.
func (d *detector) launch(a *app, command string) string {
	if a.framework.launcher != python {
		return a.framework.launcher + " " + command
	}
	if program, _, _ := strings.Cut(command, " "); !strings.HasSuffix(program, ".py") {
		command = "-m " + command
	}
	return d.pythonToolOf(a).python + " " + command
}

// addFrameworkServer prefers the README's command or task to a guess, since Flask and FastAPI have no fixed layout.
func (d *detector) addFrameworkServer(a *app) {
	f := a.framework
	own := a.documented(f.ownServer)
	server := cmp.Or(own, f.server)
	if server == "" || f.ownServer != "" && own == "" && a.documentedTask(taskRunners, mainPart) != "" {
		return
	}
	if among(strings.Fields(server), "uvicorn", "fastapi", "flask") {
		server = regexp.MustCompile(` (--port|-p)[ =]\d+`).ReplaceAllString(server, "") + " " + portFlag
	}
	if setting := a.documented(`(export )?FLASK_APP=[\w./:]+`); setting != "" && a.variable("FLASK_APP").file == "" {
		a.env["FLASK_APP"] = strings.TrimPrefix(setting[strings.IndexByte(setting, '=')+1:], "/path/to/")
	}
	s := d.addServer(a, "web", d.launch(a, server))
	if f.ownServer != "" && own == "" && !a.has(".flaskenv") {
		s.disable("the README does not start it so, and its settings may default to those of a deployment")
	}
	if namesPort(server) {
		s.serveHTTP(cmp.Or(portArgument(own), f.port))
	} else {
		s.offerPort(cmp.Or(a.dotenvPort(), f.port))
	}
}

// addGoProgram runs a Go module's program, unless something else does: the package main in the root,
// the only one in cmd, or the one there that is named as a server or as the module's directory.
func (d *detector) addGoProgram(a *app) {
	mains := slices.DeleteFunc(glob(a.dir, ".", "cmd", "cmd/*"), func(dir string) bool {
		return !strings.Contains("\n"+readText(glob(dir, "*.go")...), "\npackage main\n")
	})
	i := slices.IndexFunc(mains, func(dir string) bool {
		return dir == a.dir || len(mains) == 1 || among([]string{"server", "api", "web", "app", filepath.Base(a.dir)}, filepath.Base(dir))
	})
	if i < 0 || !a.has("go.mod") || a.isServed() {
		return
	}
	way := strings.TrimPrefix(mains[i], a.dir)
	path := strings.ReplaceAll(regexp.QuoteMeta(way+"/"), "/", "/?")
	plain := `(\w+=[\w-]+ )*go run (-tags[ =]\S+ )?\.?` + path + `(\w+\.go)?( serve| server| start| web)?`
	if command := cmp.Or(a.documented(plain), a.documented(plain+" -.*")); command != "" {
		d.addServer(a, "app", command).offerPort(a.dotenvPort())
	} else if a.isWebServer() && len(a.servers) == 0 && filepath.Base(way) != filepath.Base(a.dir) { // one of that name usually needs a subcommand
		d.addServer(a, "app", "go run "+config.QuoteWords([]string{"." + way})).offerPort(a.dotenvPort())
	}
}

// addDocumentedServer adds the README's command for a web server that declares none.
func (d *detector) addDocumentedServer(a *app) {
	var command string
	static := a.documented(`http\.server( \d+)?`)
	switch {
	case len(a.servers) > 0:
	case a.isWebServer() && a.has("Cargo.toml") && !d.apps[0].runs("cargo"): // the root's runs a member of its workspace
		command = a.documented(`cargo (run|watch -x run)( -.*)?`)
	case a.isWebServer() && a.has(manifestName):
		command = a.documented(`node (?P<file>\S+)`)
	case firstFile(a.dir, "pom.xml", "build.gradle*") != "":
		command = a.documented(`mvnw? spring-boot:run|gradlew? bootRun`)
	case a.has("index.html") && static != "":
		port := cmp.Or(parsePort(lastWord(static)), 8000)
		d.addServer(a, "web", "python3 -m http.server --bind 127.0.0.1 $PORT").serveHTTP(port)
	default:
		d.addPHPServer(a)
	}
	if command == "" {
		return
	}
	if a.has(strings.Fields(command)[0]) {
		command = "bash " + command // a wrapper, such as mvnw, is often committed without its executable bit
	}
	s := d.addServer(a, "app", command)
	s.disable(doubtOfVariables(a.variables)) // it may migrate as it starts
	s.offerPort(a.dotenvPort())
}

// addPHPServer adds PHP's own server where the README has it, in the directory that has the index page.
func (d *detector) addPHPServer(a *app) {
	words := strings.Fields(a.documented(`-S [\w.]+:\d+( -t \S+)?( (?P<file>\S+))?`))
	if len(words) == 0 || !a.has("index.php") && !a.has(words[len(words)-1]) && !a.has(words[len(words)-1]+"/index.php") {
		return
	}
	host, port, _ := strings.Cut(words[1], ":")
	words[1] = host + ":$PORT"
	d.addServer(a, "web", "php "+strings.Join(words, " ")).serveHTTP(parsePort(port))
}
