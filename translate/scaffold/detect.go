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

	apps       []*app
	containers []*container
	// services are those of the apps, in the order of writing.
	services []*service
	// scripts are the actions of the root's package.json, which belong to scriptsApp.
	scripts    *yaml.Node
	scriptsApp *app
	// installs holds the task that installs packages, by the path of what it installs from.
	installs map[string]*service
	// taken holds the names in use, as port variables, which fold case and punctuation.
	taken map[string]bool
	notes []config.Diagnostic
}

// app is a program that runs on the host: a Django or Rails project, or a package.
type app struct {
	dir  string
	kind appKind
	// servers stay up, migration runs before them, and both get env and envFiles.
	servers   []*service
	migration *service
	env       map[string]string
	envFiles  []string
	// settings are the files that tell what it connects to.
	settings []sourceFile
	// libraries are the packages of its workspace that it uses.
	libraries []*app
}

type appKind int

const (
	djangoApp appKind = iota
	railsApp
	// A frontEnd is a package that runs a known development server.
	frontEnd
	otherPackage
)

func newDetector(root string, environ []string) *detector {
	return &detector{root: root, environ: environ, installs: map[string]*service{}, taken: map[string]bool{}}
}

// detectAll looks in the root, in its subdirectories and in the members of their workspaces.
func (d *detector) detectAll() error {
	dirs, err := d.directories()
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		d.django(dir)
		d.rails(dir)
	}
	if err := d.packages(dirs); err != nil {
		return err
	}
	var composeFiles []string
	for _, dir := range dirs {
		if path := findComposeFile(dir); path != "" {
			composeFiles = append(composeFiles, path)
		}
	}
	if len(composeFiles) == 0 {
		return nil
	}
	for _, path := range composeFiles[1:] {
		d.note(path, 0, "", "it is left out, since the containers come from %s", relative(d.root, composeFiles[0]))
	}
	return d.compose(composeFiles[0])
}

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

// isSkipped reports whether a directory holds others' code, output or samples, going by its name.
func isSkipped(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{
		"node_modules", "vendor", "venv", "dist", "build", "tmp",
		"example", "examples", "fixtures", "template", "templates", "test", "tests", "e2e",
	}, name)
}

// isLinkedWorktree reports whether dir is a further checkout, which would double every service.
func isLinkedWorktree(dir string) bool {
	pointer, _ := environ.ReadFile(filepath.Join(dir, ".git")) // elsewhere it is missing, or a directory
	return filepath.Base(filepath.Dir(strings.TrimSpace(string(pointer)))) == "worktrees"
}

// tree connects what was detected, and returns it as a native tree. It is nil if that is nothing.
func (d *detector) tree() (*yaml.Node, error) {
	all := make([]*service, 0, len(d.containers)+len(d.services))
	for _, c := range d.containers {
		all = append(all, c.service)
	}
	all = append(all, d.services...)
	if len(all) > config.MaxServices {
		return nil, refuse(InvalidSource, "", config.TooManyServices)
	}
	d.connect(all)

	root := mapping()
	var err error
	add := func(to *yaml.Node, name string, definition any) {
		err = errors.Join(err, set(to, name, new(yaml.Node)).Encode(definition))
	}
	if len(all) > 0 {
		services := set(root, "services", mapping())
		for _, s := range all {
			add(services, s.name, s)
		}
	}
	if d.scripts != nil {
		groups := set(root, "action_groups", mapping())
		add(groups, d.claim("scripts", "scripts-actions"), group{d.scriptsApp.envFiles, d.scriptsApp.env, d.scripts})
	}
	if len(root.Content) == 0 {
		return nil, nil
	}
	return root, err
}

func (d *detector) newApp(dir string, kind appKind) *app {
	a := &app{dir: dir, kind: kind, env: map[string]string{}}
	d.apps = append(d.apps, a)
	return a
}

// add makes a service that runs shell text in dir, under the first of the names that is free.
func (d *detector) add(dir, script string, names ...string) *service {
	s := &service{name: d.claim(names...), Command: foreign.Script(script), Dir: d.dirField(dir)}
	d.services = append(d.services, s)
	return s
}

// addTask is add for a step of the program in dir, such as migrate.
func (d *detector) addTask(dir, script, step string) *service {
	if dir != d.root {
		step = dirName(dir) + "-" + step
	}
	s := d.add(dir, script, step)
	s.Task = true
	return s
}

// install returns the task that installs what a file lists, for a checkout that lacks it.
// It is nil for a file outside the root, which may be a stray one in the home directory.
func (d *detector) install(file, script string) *service {
	if d.installs[file] == nil && d.holds(file) {
		d.installs[file] = d.addTask(filepath.Dir(file), script, "install")
	}
	return d.installs[file]
}

// serverNames returns names for the main server in dir: that of its directory, or those for the root.
func (d *detector) serverNames(dir string, atRoot ...string) []string {
	if dir == d.root {
		return atRoot
	}
	return []string{dirName(dir), dirName(filepath.Dir(dir)) + "-" + dirName(dir)}
}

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
