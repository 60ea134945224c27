package load

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/schema"
	"kranz/translate/yamlfile"
)

// file is one source of the project.
type file struct {
	config.Source
	// path is where the file was found, which for a link is not Source.Path.
	// Its directory is the base for relative paths and holds the .env.
	path string
	// firstPath is the real path that it had before any move of the project, from which ids derive.
	firstPath string
	parent    *file
	// patch is set for an override file, and for the nodes under `protected`.
	patch bool
	// home is the file in which references resolve first; --override has none.
	home     *file
	defaults *node
	// dotenvs are the layers that the file's own values see, and envCommands those that its env_cmds make.
	dotenvs, envCommands config.Environment
}

func (f *file) dir() string    { return filepath.Dir(f.path) }
func (f *file) dotenv() string { return filepath.Join(f.dir(), ".env") }

// serviceID returns the id of the service that the file declares under a name.
func (f *file) serviceID(name string) string { return stableID(f.firstPath, name) }

// stableID returns 16 hex digits that depend on parts alone.
func stableID(parts ...string) string { return translate.Digest(strings.Join(parts, "\x00")) }

func (l *loader) watch(path string) {
	if !l.watched[path] {
		l.watched[path] = true
		l.project.WatchPaths = append(l.project.WatchPaths, path)
	}
}

// read returns a file's contents, the same for the whole of one load.
func (l *loader) read(path string) ([]byte, error) {
	l.watch(path)
	data, known := l.contents[path]
	if !known && len(l.Overlay) > 0 {
		data, known = l.Overlay[RealPath(path)]
	}
	if !known {
		var err error
		if data, err = environ.ReadFile(path); err != nil {
			return nil, err
		}
	}
	l.contents[path] = data
	return data, nil
}

// open reads a file and lists it among the sources. It returns nil if it cannot.
func (l *loader) open(m match, parent *file) (*file, *node) {
	data, err := l.read(m.path)
	if err != nil {
		code := config.InvalidConfig
		if errors.Is(err, fs.ErrNotExist) {
			code = config.ConfigNotFound
		}
		l.abandon(code, m.at, "", "cannot read %s: %s", m.path, environ.Cause(err))
		return nil, nil
	}
	real := RealPath(m.path)
	f := &file{path: m.path, firstPath: l.Moved.before(real), parent: parent, patch: m.kind == overrideKind, Source: config.Source{
		ID: stableID(l.Moved.before(real)), Path: real, DisplayPath: l.display(m.path),
		Kind: m.kind, Format: config.Native, Order: len(l.project.Sources),
	}}
	f.defaults = &node{field: schema.Root().Key("defaults"), file: f}
	if f.home = f; f.patch {
		f.home = parent
	}
	if parent != nil {
		f.ParentID, f.Depth = parent.ID, parent.Depth+1
	}
	parsed, err := l.parse(f, data)
	if err != nil {
		l.incomplete = true
		l.fault(config.InvalidConfig, config.FaultsOf(f.path, err)...)
		return nil, nil
	}
	l.project.Sources = append(l.project.Sources, f.Source)
	for _, d := range parsed.Diagnostics {
		if d.Code != foreign.NotConverted {
			l.warnings.Add(d)
		}
	}
	f.dotenvs = parsed.Dotenvs
	f.envCommands = parsed.EnvCommands
	for _, c := range f.envCommands.Commands() {
		l.computed[c.Name] = true
	}
	b := builder{loader: l, file: f, paths: parsed.Files}
	grammar := schema.Root()
	if f.patch {
		grammar = schema.Patch()
	}
	return f, b.build(parsed.Root, parsed.Root, "", grammar)
}

func (l *loader) limitServices(count int, at config.Position) {
	if count > config.MaxServices {
		l.abandon(config.InvalidConfig, at, "", config.TooManyServices)
	}
}

// parse returns a file of any format as a native mapping, and notes the format.
func (l *loader) parse(f *file, data []byte) (foreign.Result, error) {
	input := foreign.Input{Path: f.path, Data: data, Evaluator: l.draft, Inherited: func(service string) []string {
		if service == "" {
			return l.Inherited("")
		}
		return l.Inherited(f.serviceID(service))
	}}
	name := filepath.Base(f.path)
	if !f.patch && strings.HasPrefix(name, "Procfile") && !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
		f.Format = config.Procfile
		return foreign.Procfile(input)
	}
	root, err := yamlfile.Parse(f.path, data)
	processes, _ := yamlfile.Entry(root, "processes")
	if err != nil || processes == nil || f.patch {
		return foreign.Result{Root: root, Dotenvs: config.Environment{{File: f.dotenv(), Adjacent: true}}}, err
	}
	if yamlfile.Get(root, servicesKey) != nil {
		return foreign.Result{}, config.Invalid(config.Fault(yamlfile.Position(f.path, processes),
			"Keep them in two files and include one from the other.", `a file cannot have both "services" (kranz) and "processes" (Process Compose)`))
	}
	f.Format = config.ProcessCompose
	return foreign.ProcessCompose(input)
}
