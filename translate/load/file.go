package load

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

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
	// settings is the path of a Process Compose file's .pc_env, if it has one.
	settings string
	// withoutDotenv is set for a Process Compose file under PC_DISABLE_DOTENV.
	withoutDotenv bool
	// envCommands are the layers that its env_cmds make.
	envCommands config.Environment
}

func (f *file) dir() string    { return filepath.Dir(f.path) }
func (f *file) dotenv() string { return filepath.Join(f.dir(), ".env") }

// dotenvs returns the files that the file's own values see, lowest first.
func (f *file) dotenvs() (paths []string) {
	if f.settings != "" {
		paths = append(paths, f.settings)
	}
	if !f.withoutDotenv {
		paths = append(paths, f.dotenv())
	}
	return paths
}

// settingsScope returns the variables that Process Compose itself would run with.
func (l *loader) settingsScope(f *file) *environ.Scope {
	scope := environ.Inherit(l.Inherited(""))
	if f.settings == "" {
		return scope
	}
	return l.draft.Apply(scope, config.EnvLayer{File: f.settings, Adjacent: true})
}

// serviceID returns the id of the service that the file declares under a name.
func (f *file) serviceID(name string) string { return stableID(f.firstPath, name) }

// stableID returns 16 hex digits that depend on parts alone.
func stableID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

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
		l.abandonFile(f.path, err)
		return nil, nil
	}
	l.project.Sources = append(l.project.Sources, f.Source)
	for _, path := range parsed.Paths {
		l.watch(path)
	}
	for _, d := range parsed.Diagnostics {
		if d.Code != foreign.NotConverted {
			l.add(&l.warnings, d)
		}
	}
	l.keepEnvCommands(f, parsed.EnvCommands)
	b := builder{loader: l, file: f, paths: parsed.Files}
	// Counting first spares building the nodes of a file that is far too large.
	if key, services := entry(parsed.Root, servicesKey); key != nil && l.tooManyServices(len(services.Content)/2, b.position(key)) {
		return nil, nil
	}
	grammar := schema.Root()
	if f.patch {
		grammar = schema.Patch()
	}
	return f, b.build(parsed.Root, parsed.Root, "", grammar)
}

func (l *loader) tooManyServices(count int, at config.Position) bool {
	if count > config.MaxServices {
		l.abandon(config.InvalidConfig, at, "", config.TooManyServices)
	}
	return count > config.MaxServices
}

// parse returns a file of any format as a native mapping, and notes the format.
func (l *loader) parse(f *file, data []byte) (foreign.Result, error) {
	scope := sync.OnceValue(func() *environ.Scope { return l.fileDecoder(f).scope })
	input := foreign.Input{Path: f.path, Data: data, Read: l.read, Env: func(name string) (string, bool) {
		value, ok := scope().Lookup(name)
		if value != "" && config.IsSecret(name, value) {
			l.noteSecret(value)
		}
		return value, ok
	}}
	input.ServiceEnv = func(service, name string) (string, bool) { return l.fileScope(f, f.serviceID(service)).Lookup(name) }
	name := filepath.Base(f.path)
	if !f.patch && strings.HasPrefix(name, "Procfile") && !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
		f.Format = config.Procfile
		return foreign.Procfile(input)
	}
	root, err := yamlfile.Parse(f.path, data)
	if err != nil {
		return foreign.Result{}, err
	}
	processes, _ := entry(root, "processes")
	if processes == nil || f.patch {
		return foreign.Result{Root: root}, nil
	}
	if services, _ := entry(root, servicesKey); services != nil {
		return foreign.Result{}, config.Invalid(config.Diagnostic{
			Position: config.Position{File: f.path, Line: processes.Line, Column: processes.Column},
			Message:  `a file cannot have both "services" (kranz) and "processes" (Process Compose)`,
			Hint:     "Keep them in two files and include one from the other.",
		})
	}
	f.Format = config.ProcessCompose
	settings := filepath.Join(f.dir(), foreign.SettingsFile)
	if _, err := l.read(settings); !errors.Is(err, fs.ErrNotExist) {
		f.settings = settings
	}
	input.OwnEnv = l.settingsScope(f).Lookup
	_, f.withoutDotenv = input.OwnEnv(foreign.DisableDotenv)
	return foreign.ProcessCompose(input)
}

func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}
