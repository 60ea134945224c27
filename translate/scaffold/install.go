package scaffold

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/foreign"
)

// installHooks are the scripts that npm and its kind run during an install.
var installHooks = []string{"preinstall", "install", "postinstall", "prepare"}

// addInstalls gives an app the tasks that install what its services use.
func (d *detector) addInstalls(a *app) {
	if len(a.servers) == 0 && a.migration == nil {
		return
	}
	if a.has(manifestName) {
		d.installPackages(a)
	}
	if a.has("Gemfile") {
		d.install(a, firstFile(a.dir, "Gemfile.lock", "Gemfile"), "bundle", "bundle install")
	}
	if a.has("composer.json") {
		task := d.install(a, firstFile(a.dir, "composer.lock", "composer.json"), "composer", "composer install --no-interaction", "vendor")
		hooks := a.expand("composer pre-install-cmd post-install-cmd post-autoload-dump")
		task.disable(doubt(hooks, false))
	}
	if a.has("mix.exs") {
		d.install(a, firstFile(a.dir, "mix.lock", "mix.exs"), "mix", "mix deps.get", "deps")
	}
	if a.framework.launcher == python || a.runs("python", "uvicorn") && a.requirements() != "" {
		d.installPython(a)
	}
}

// install gives an app the task that installs what a file lists, in that file's directory. Apps share it.
func (d *detector) install(a *app, input, name, script string, outputs ...string) *service {
	home := &app{dir: filepath.Dir(input)}
	inputs := []string{foreign.Literal(filepath.Base(input))}
	i := slices.IndexFunc(d.services, func(s *service) bool { return s.Dir == d.dirField(home.dir) && slices.Equal(s.Inputs, inputs) })
	if i < 0 {
		i = len(d.services)
		task := d.addTask(home, name, script)
		task.Inputs = inputs
		task.Outputs = outputs
	}
	a.installs = append(a.installs, d.services[i])
	return d.services[i]
}

func (d *detector) installPackages(a *app) {
	manager := a.packageManager()
	top := cmp.Or(a.workspace, a)
	input, script := firstFile(top.dir, manager.locks...), manager.install
	if input == "" {
		// A lock file further up is that of a workspace which init was not asked about.
		if a.manifest.Dependencies == nil && a.manifest.DevDependencies == nil || nearest(top.dir, manager.locks...) != "" && top.dir == d.root {
			return
		}
		input = filepath.Join(top.dir, manifestName)
		script = manager.name + " install"
	}
	outputs := []string{manager.output}
	if top.has(".yarnrc.yml") {
		outputs = nil // Yarn's Plug'n'Play makes none
	}
	task := d.install(a, input, "install", script, outputs...)
	for _, member := range d.apps {
		for _, hook := range installHooks {
			// A hook often asks whether it is in production, to leave out the tools for development.
			runs := strings.ReplaceAll(member.expand(member.declared[npm][hook]), "production", "")
			if reason := doubt(runs, false); reason != "" && cmp.Or(member.workspace, member) == top {
				task.disable("an install runs the script " + hook + ", and " + reason)
			}
		}
	}
}

// pythonTool installs the Python packages that a file lists.
type pythonTool struct {
	// file is relative in pythonTools, and absolute for an app. python runs the interpreter that has the packages.
	file, name, install, python string
}

var pythonTools = []pythonTool{
	{"uv.lock", "uv", "uv sync --inexact", "uv run python"},
	{"poetry.lock", "poetry", "poetry install --no-root", "poetry run python"},
	{"Pipfile.lock", "pipenv", "pipenv sync --dev", "pipenv run python"},
	{"pyproject.toml", "poetry", "poetry install --no-root", "poetry run python"},
}

// pythonToolOf returns the tool of the nearest lock file, or else pip, with no file.
func (d *detector) pythonToolOf(a *app) pythonTool {
	for _, tool := range pythonTools {
		tool.file = nearest(a.dir, tool.file)
		if d.holds(tool.file) && (filepath.Ext(tool.file) == ".lock" || strings.Contains(readText(tool.file), "[tool.poetry")) {
			return tool
		}
	}
	return pythonTool{name: "pip", python: "python3"}
}

func (d *detector) installPython(a *app) {
	if firstFile(a.dir, "src/*/__init__.py") != "" {
		a.env["PYTHONPATH"] = "src" // only uv installs the project itself
	}
	venv := filepath.Join(a.dir, ".venv")
	if marker := nearest(a.dir, ".venv/pyvenv.cfg", "venv/pyvenv.cfg", "env/pyvenv.cfg"); d.holds(marker) {
		venv = filepath.Dir(marker)
	}
	list := a.requirements()
	switch tool := d.pythonToolOf(a); {
	case tool.name == "uv":
		d.install(a, tool.file, tool.name, tool.install, ".venv")
		venv = filepath.Join(filepath.Dir(tool.file), ".venv")
	case tool.name != "pip":
		d.install(a, tool.file, tool.name, tool.install)
		return
	case d.holds(list):
		arguments := []string{"-r", relative(a.dir, list)}
		if base := filepath.Join(filepath.Dir(list), "requirements.txt"); base != list && isFile(base) {
			arguments = append(arguments, "-r", relative(a.dir, base))
		}
		path := config.QuoteWords([]string{relative(a.dir, venv)})
		task := d.addTask(a, "pip", "test -e "+path+" || python3 -m venv "+path+"\n"+path+"/bin/python -m pip install "+config.QuoteWords(arguments)+"\n")
		// One list may include the others beside it.
		task.Inputs = []string{regexp.MustCompile(`(requirements/?)[\w-]*\.txt$`).ReplaceAllString(relative(a.dir, list), "$1*.txt")}
		task.Outputs = []string{relative(a.dir, venv)}
		a.installs = append(a.installs, task)
	}
	// On PATH, it also serves a Procfile's lines, and the commands that run in the service's environment.
	a.env["PATH"] = relative(a.dir, venv) + "/bin:$PATH"
}
