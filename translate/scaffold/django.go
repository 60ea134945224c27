package scaffold

import (
	"fmt"
	"path/filepath"
	"strings"

	"kranz/translate/config"
	"kranz/translate/foreign"
)

// django detects a Django project. Other frameworks have a manage.py too.
func (d *detector) django(dir string) {
	if !strings.Contains(strings.ToLower(joinSources(readSources(dir, "manage.py"))), "django") {
		return
	}
	a := d.newApp(dir, djangoApp)
	a.settings = readSources(dir, "settings.py", "*/settings.py", "*/*/settings.py", "*/*_settings.py",
		"settings/*.py", "*/settings/*.py", "*/*/settings/*.py")
	python, install := d.python(a)
	a.migration = d.addTask(dir, python+" manage.py migrate --noinput", "migrate")
	a.migration.dependOn(install)
	server := d.add(dir, python+" manage.py runserver $PORT", d.serverNames(dir, "web", "django")...)
	server.serveHTTP(8000)
	a.servers = append(a.servers, server)
}

// python returns the command for an app's interpreter, and the task that gives a new checkout its packages.
func (d *detector) python(a *app) (python string, install *service) {
	lock := nearest(a.dir, "uv.lock", "poetry.lock", "Pipfile.lock")
	venv := ""
	if filepath.Base(lock) == "uv.lock" {
		venv = filepath.Join(filepath.Dir(lock), ".venv")
	} else if marker := nearest(a.dir, ".venv/pyvenv.cfg", "venv/pyvenv.cfg", "env/pyvenv.cfg"); d.holds(marker) {
		venv = filepath.Dir(marker)
	}
	if venv != "" {
		// On PATH, it also serves the actions and other commands that run in the service's environment.
		a.env["PATH"] = foreign.Literal(relative(a.dir, venv)) + "/bin:$PATH"
	}
	switch filepath.Base(lock) {
	case "uv.lock":
		return "uv run python", nil // it installs by itself
	case "poetry.lock":
		return "poetry run python", d.install(lock, "poetry install --no-root")
	case "Pipfile.lock":
		return "pipenv run python", d.install(lock, "pipenv --venv || pipenv sync --dev")
	}
	requirements := nearest(a.dir, "requirements-dev.txt", "requirements/dev.txt", "requirements/local.txt", "requirements.txt")
	if venv == "" || !d.holds(requirements) {
		return "python3", nil
	}
	// Half an environment would pass the test at the next start.
	const script = `test -e %[1]s && exit
python3 -m venv %[1]s && %[1]s/bin/pip install %[2]s || { rm -rf %[1]s; exit 1; }
`
	home := filepath.Dir(venv)
	arguments := []string{"-r", relative(home, requirements)}
	if base := filepath.Join(filepath.Dir(requirements), "requirements.txt"); base != requirements && isFile(base) {
		arguments = append(arguments, "-r", relative(home, base))
	}
	return "python3", d.install(venv, fmt.Sprintf(script, filepath.Base(venv), config.QuoteWords(arguments)))
}
