package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
)

// detector works out the services of a repository from its files. Its paths are absolute.
type detector struct {
	root    string
	environ []string

	// apps has each directory before those that it holds.
	apps           []*app
	containers     []*container
	composeProject composeProject
	// containerValues are the values of the containers' variables, among them their passwords. None is written.
	containerValues []string
	// services are in the order of writing.
	services []*service
	// scripts holds the actions of the root's package.json.
	scripts group
	// taken holds the names in use, as port variables, which fold case and punctuation.
	taken map[string]bool
	notes []config.Diagnostic
}

// app is a directory that may hold a program.
type app struct {
	dir      string
	manifest *manifest
	// workspace is the root of the workspace that it is a member of, or nil.
	workspace *app
	// declared holds its scripts and tasks.
	declared map[runner]map[string]string
	// variables are those of its dotenv files and the root's, and of the caller. Those that win come first.
	variables []variable
	// hasDatabase says that its database is shown to be in the stack.
	hasDatabase bool

	// servers stay up, and installs and migration run before them. env is for servers and migration.
	servers, installs []*service
	migration         *service
	env               map[string]string
}

// detectAll looks in the root, in its subdirectories and in the members of their workspaces.
func (d *detector) detectAll() error {
	dirs, err := d.directories()
	if err != nil {
		return err
	}
	if d.apps, err = readApps(dirs); err != nil {
		return err
	}
	d.findContainers(dirs)
	d.findDatabases()
	for _, a := range d.apps {
		if err := d.addServers(a); err != nil {
			return err
		}
	}
	if procfile := firstFile(d.root, "Procfile"); procfile != "" && !d.hasApplication() {
		if err := d.addProcfile(d.apps[0], procfile); err != nil {
			return err
		}
	}
	d.finish()
	return nil
}

// detectPackage goes by the root's package.json, and by those of its workspace.
func (d *detector) detectPackage() (err error) {
	if d.apps, err = readApps([]string{d.root}); err != nil {
		return err
	}
	d.findDatabases()
	for _, a := range d.apps {
		d.addPackageServer(a)
	}
	d.finish()
	return nil
}

// finish adds what the servers need, once it is known which there are.
func (d *detector) finish() {
	d.startEachOnce()
	for _, a := range d.apps {
		d.addMigration(a)
		d.addInstalls(a)
		d.addActions(a)
	}
	d.connect()
	if len(d.services) > 0 && !d.hasApplication() {
		d.note(d.root, 0, "Take the command from the README, and enable or add its service.", "found no application that is plainly for development")
	}
}

func (d *detector) hasApplication() bool { return slices.ContainsFunc(d.apps, (*app).isServed) }

func (a *app) isServed() bool { return slices.ContainsFunc(a.servers, (*service).isEnabled) }

// directories returns the root and those of its subdirectories that may hold a program.
func (d *detector) directories() ([]string, error) {
	entries, err := os.ReadDir(d.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, refuse(InvalidSource, "", "cannot read %s: %s", d.root, environ.Cause(err))
	}
	dirs := []string{d.root}
	for _, entry := range entries {
		dir := filepath.Join(d.root, entry.Name())
		if entry.IsDir() && !isSkipped(entry.Name()) && !isLinkedWorktree(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

// isSkipped reports whether a directory holds others' code, output, samples or a manual, going by its name.
func isSkipped(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{
		"node_modules", "vendor", "venv", "dist", "build", "tmp",
		"example", "examples", "fixtures", "template", "templates", "test", "tests", "e2e", "spec", "doc", "docs",
	}, name)
}

// isLinkedWorktree reports whether dir is a further checkout, which would double every service.
func isLinkedWorktree(dir string) bool {
	pointer, _ := environ.ReadFile(filepath.Join(dir, ".git")) // elsewhere it is missing, or a directory
	return filepath.Base(filepath.Dir(strings.TrimSpace(string(pointer)))) == "worktrees"
}

// tree returns what was detected as a native tree, which is empty if that is nothing.
func (d *detector) tree() (*yaml.Node, error) {
	root := mapping()
	var err error
	if len(d.services) > 0 {
		services := set(root, "services", mapping())
		for _, s := range d.services {
			err = errors.Join(err, set(services, s.name, new(yaml.Node)).Encode(s))
		}
	}
	if len(d.scripts.Actions) > 0 {
		groups := map[string]group{d.claim("scripts", "scripts-actions"): d.scripts}
		err = errors.Join(err, set(root, "action_groups", new(yaml.Node)).Encode(groups))
	}
	return root, err
}

// add makes a service that runs shell text in an app's directory, disabled if what it runs is in doubt.
// In the root it gets the name. Elsewhere the first server is named after the directory, and the rest after both.
func (d *detector) add(a *app, name, script string, isTask bool) *service {
	names := []string{name}
	if a.dir != d.root {
		names = []string{dirName(a.dir) + "-" + name}
		if !isTask && len(a.servers) == 0 {
			names = []string{dirName(a.dir), dirName(filepath.Dir(a.dir)) + "-" + dirName(a.dir)}
		}
	}
	s := &service{name: d.claim(names...), Command: foreign.Script(script), Dir: d.dirField(a.dir), Task: isTask, runs: a.expand(script)}
	s.disable(doubt(s.runs, a.hasDatabase))
	d.services = append(d.services, s)
	return s
}

func (d *detector) addServer(a *app, name, script string) *service {
	s := d.add(a, name, script, false)
	a.servers = append(a.servers, s)
	return s
}

func (d *detector) addTask(a *app, name, script string) *service { return d.add(a, name, script, true) }

func dirName(dir string) string { return config.Slug(filepath.Base(dir)) }

// claim takes the first of the names that is free, or else the first with a number.
func (d *detector) claim(names ...string) string {
	for i := 0; ; i++ {
		name := fmt.Sprintf("%s%d", names[0], i-len(names)+2)
		if i < len(names) {
			name = names[i]
		}
		if key := config.PortVariable(name, 0); !d.taken[key] {
			d.taken[key] = true
			return name
		}
	}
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
	note := config.Diagnostic{Position: config.Position{File: path, Line: line}, Code: foreign.Differs, Message: fmt.Sprintf(format, args...), Hint: hint}
	if len(d.notes) < config.MaxFaults && !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}
