package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

// detector works out the services of a repository from its files. Its paths are absolute.
type detector struct {
	root    string
	environ []string

	// dirs are the root and the directories below it that are looked into, those nearer to it first.
	dirs []string
	// apps has each directory before those that it holds.
	apps []*app
	// containers are the databases and the like, which programs on the host wait for.
	containers []*service
	// composeName is the name under which plain `docker compose` keeps the volumes of composeFile.
	composeName, composeFile string
	// contained are the directories of source that containers run, where those are the way to develop.
	contained []string
	// runsNode says that one of the containers is for JavaScript.
	runsNode bool
	// containerValues are the values of the containers' variables, among them their passwords. None is written.
	containerValues []string
	// addresses are those that stand in the source. They have no names.
	addresses []variable
	// services are in the order of writing.
	services []*service
	// scripts holds the actions of the root's package.json.
	scripts group
	notes   config.Diagnostics
}

// app is a directory that may hold a program.
type app struct {
	dir      string
	manifest *manifest
	// workspace is the root of the workspace that it is a member of, or nil.
	workspace *app
	// declared holds its scripts and tasks.
	declared map[runner]map[string]string
	// readme holds the commands of its README and guides, and those of the root's if they are for this directory.
	readme    []string
	framework framework
	// variables are those of its dotenv files and the root's, and of the caller. Those that win come first.
	variables []variable
	// danger says why none of its programs may run, if that is so.
	danger string
	// hasDatabase says that its database is shown to be in the stack.
	hasDatabase bool

	// servers stay up, and installs and migration run before them. env is for servers and migration.
	servers, installs []*service
	migration         *service
	env               map[string]string
}

// detectAll looks in the root, in its subdirectories, in those that its README changes to, and in the members of their workspaces.
func (d *detector) detectAll() error {
	visited := visitedDirectories(readmeCommands(d.root))
	nearby := lists.Filter(d.dirs, func(dir string) bool {
		return dir == d.root || filepath.Dir(dir) == d.root || slices.Contains(visited, filepath.Base(dir))
	})
	if err := d.readApps(nearby); err != nil {
		return err
	}
	d.findContainers()
	d.addDocumentedRedis()
	d.findDatabases()
	for _, a := range d.apps {
		if err := d.addServers(a); err != nil {
			return err
		}
	}
	if d.hasApplication() {
		return nil
	}
	return d.addProcfile(d.apps[0], firstFile(d.root, "Procfile"))
}

// finish adds what the servers need, once it is known which there are.
func (d *detector) finish() {
	d.startEachOnce()
	for _, a := range d.apps {
		d.addMigration(a)
		d.addInstalls(a)
		d.addActions(a)
		hasProgram := firstFile(a.dir, "go.mod", "Cargo.toml", "pom.xml", "build.gradle*", "*.csproj") != "" || a.documented(pythonModule) != ""
		isBackend := a.framework.launcher != "" || hasProgram && (a.dir == d.root || a.isNamedAsServer())
		if isBackend && len(a.servers) == 0 && d.hasApplication() && a.danger == "" && !d.apps[0].runs("go", "python", "uvicorn", "flask") {
			d.note(a.dir, 0, "Take its command from the README, and add its service.", "found nothing that starts the backend here")
		}
	}
	d.connect()
	if len(d.apps) > 0 && len(d.services) > 0 && !d.hasApplication() {
		d.note(d.root, 0, "Take the command from the README, and enable or add its service.", "found no application that is plainly for development")
	}
}

func (d *detector) hasApplication() bool {
	return d.contained != nil || slices.ContainsFunc(d.apps, (*app).isServed)
}

func (a *app) isServed() bool { return slices.ContainsFunc(a.servers, (*service).isEnabled) }

// directories returns the root and the directories below it that may hold a program or its source, those nearer to it first.
func directories(root string) []string {
	const most = 5000 // the root may be a home directory
	dirs := []string{root}
	for i := 0; i < len(dirs) && len(dirs) < most; i++ {
		entries, _ := os.ReadDir(dirs[i]) // what cannot be read is passed over
		for _, entry := range entries {
			if dir := filepath.Join(dirs[i], entry.Name()); entry.IsDir() && !isSkipped(entry.Name()) && !isLinkedWorktree(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// isSkipped reports whether a directory holds others' code, output, samples or a manual, going by its name.
func isSkipped(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{
		"node_modules", "vendor", "venv", "dist", "build", "tmp",
		"example", "examples", "fixtures", "template", "templates", "test", "tests", "testing", "e2e", "spec", "doc", "docs",
	}, name)
}

// isLinkedWorktree reports whether dir is a further checkout, which would double every service.
func isLinkedWorktree(dir string) bool {
	pointer, _ := environ.ReadFile(filepath.Join(dir, ".git")) // elsewhere it is missing, or a directory
	return filepath.Base(filepath.Dir(strings.TrimSpace(string(pointer)))) == "worktrees"
}

// tree returns what was detected as a native tree, which is empty if that is nothing.
func (d *detector) tree() (root *yaml.Node, err error) {
	root = yamlfile.Map()
	for _, s := range d.services {
		err = errors.Join(err, ensure(ensure(root, "services", yamlfile.Map()), s.name, new(yaml.Node)).Encode(s))
	}
	if len(d.scripts.Actions) > 0 {
		groups := map[string]group{d.freeName("scripts"): d.scripts}
		err = errors.Join(err, ensure(root, "action_groups", new(yaml.Node)).Encode(groups))
	}
	return root, err
}

// add makes a service that runs shell text in an app's directory, disabled if what it runs is in doubt.
// In the root it gets the name. Elsewhere the first server is named after the directory, and the rest after both.
func (d *detector) add(a *app, name, script string, isTask bool) *service {
	if dirName := config.Slug(filepath.Base(a.dir)); a.dir != d.root && !isTask && len(a.servers) == 0 {
		name = dirName
	} else if a.dir != d.root {
		name = dirName + "-" + name
	}
	s := &service{name: d.freeName(name), Command: foreign.Script(script), Dir: d.dirField(a.dir), Task: isTask, runs: a.expand(script)}
	s.disable(cmp.Or(a.danger, doubt(s.runs, a.hasDatabase)))
	d.services = append(d.services, s)
	return s
}

func (d *detector) addServer(a *app, name, script string) *service {
	s := d.add(a, name, script, false)
	a.servers = append(a.servers, s)
	return s
}

func (d *detector) addTask(a *app, name, script string) *service { return d.add(a, name, script, true) }

// freeName adds a number to a name that is in use. It compares port variables, which fold case and punctuation.
func (d *detector) freeName(name string) string {
	free := name
	isTaken := func(s *service) bool { return config.PortVariable(s.name, 0) == config.PortVariable(free, 0) }
	for i := 2; slices.ContainsFunc(d.services, isTaken); i++ {
		free = fmt.Sprintf("%s%d", name, i)
	}
	return free
}

// holds reports whether a path is within the root.
func (d *detector) holds(path string) bool {
	return path != "" && filepath.IsLocal(relative(d.root, path))
}

func (d *detector) dirField(dir string) string {
	if dir == d.root {
		return ""
	}
	way := foreign.Literal(relative(d.root, dir))
	if strings.HasPrefix(way, "~") { // not the home directory
		return "./" + way
	}
	return way
}

func (d *detector) note(path string, line int, hint, format string, args ...any) {
	d.notes.Add(config.Diagnostic{Position: config.Position{File: path, Line: line}, Code: foreign.Differs, Message: fmt.Sprintf(format, args...), Hint: hint})
}
