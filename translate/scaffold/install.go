package scaffold

import (
	"cmp"
	"path/filepath"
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
	d.installPackages(a)
	if a.has("Gemfile") {
		d.install(a, firstFile(a.dir, "Gemfile.lock", "Gemfile"), "bundle", "bundle install")
	}
	if a.has("composer.json") {
		task := d.install(a, firstFile(a.dir, "composer.lock", "composer.json"), "composer", "composer install --no-interaction", "vendor")
		hooks := a.expand("composer pre-install-cmd post-install-cmd post-autoload-dump")
		task.disable(doubt(hooks, false))
	}
	if a.isDjango() {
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
		input = top.manifest.path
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

// pythonTools has, for each file that lists Python packages, the tool that installs them and runs Python.
var pythonTools = map[string]struct{ name, install, output string }{
	"uv.lock":        {"uv", "uv sync --inexact", ".venv"},
	"poetry.lock":    {"poetry", "poetry install --no-root", ""},
	"pyproject.toml": {"poetry", "poetry install --no-root", ""},
	"Pipfile.lock":   {"pipenv", "pipenv sync --dev", ""},
}

// pythonLock returns the lock file of an app's Python packages, or else their list, or "".
func (d *detector) pythonLock(a *app) string {
	project := nearest(a.dir, "pyproject.toml")
	if !strings.Contains(readText(project), "[tool.poetry") {
		project = ""
	}
	list := nearest(a.dir, "requirements-dev.txt", "requirements/dev.txt", "requirements/development.txt", "requirements/local.txt", "requirements.txt")
	for _, path := range []string{nearest(a.dir, "uv.lock", "poetry.lock", "Pipfile.lock"), project, list} {
		if d.holds(path) {
			return path
		}
	}
	return ""
}

// python returns the command for an app's interpreter. installPython sees to it that python3 is the right one.
func (d *detector) python(a *app) string {
	if tool, found := pythonTools[filepath.Base(d.pythonLock(a))]; found {
		return tool.name + " run python"
	}
	return "python3"
}

func (d *detector) installPython(a *app) {
	lock := d.pythonLock(a)
	venv := filepath.Join(a.dir, ".venv")
	if marker := nearest(a.dir, ".venv/pyvenv.cfg", "venv/pyvenv.cfg", "env/pyvenv.cfg"); d.holds(marker) {
		venv = filepath.Dir(marker)
	}
	switch tool, hasTool := pythonTools[filepath.Base(lock)]; {
	case hasTool:
		d.install(a, lock, tool.name, tool.install, strings.Fields(tool.output)...)
		if tool.output == "" {
			return
		}
		venv = filepath.Join(filepath.Dir(lock), tool.output)
	case lock == "":
		if !isDirectory(venv) {
			return
		}
	default:
		lists := []string{"-r", relative(a.dir, lock)}
		if base := filepath.Join(filepath.Dir(lock), "requirements.txt"); base != lock && isFile(base) {
			lists = append(lists, "-r", relative(a.dir, base))
		}
		path := config.QuoteWords([]string{relative(a.dir, venv)})
		task := d.addTask(a, "pip", "test -e "+path+" || python3 -m venv "+path+"\n"+path+"/bin/python -m pip install "+config.QuoteWords(lists)+"\n")
		// One list may include the others.
		pattern := "requirements*.txt"
		if filepath.Base(filepath.Dir(lock)) == "requirements" {
			pattern = "*.txt"
		}
		task.Inputs = []string{foreign.Literal(filepath.Join(relative(a.dir, filepath.Dir(lock)), pattern))}
		task.Outputs = []string{foreign.Literal(relative(a.dir, venv))}
		a.installs = append(a.installs, task)
	}
	// On PATH, it also serves a Procfile's lines, and the commands that run in the service's environment.
	a.env["PATH"] = foreign.Literal(relative(a.dir, venv)) + "/bin:$PATH"
}
