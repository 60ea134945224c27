// Package load finds configuration files and reads them into a project.
//
// Each file becomes a tree of nodes that is checked against the grammar in
// package schema. Composition gathers and patches those trees; decoding then
// expands their values and applies the rules that tie keys together. Every node
// knows its file and line, so faults and provenance survive the patching.
package load

import (
	"maps"
	"path/filepath"
	"slices"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// Limits beyond which a project is refused.
const (
	maxIncludeDepth = 32
	// maxEnvEntries bounds what defaults cost when every command repeats them.
	maxEnvEntries = 1_000_000
)

// Options say what to load.
type Options struct {
	// Directory is the base for relative paths.
	Directory string
	// Paths are files, directories or globs, at least one. The first is the root.
	Paths []string
	// NoFile allows Paths to be empty. The project is then its ad hoc services, if any.
	NoFile bool
	// AdHoc are services to add to those of the files.
	AdHoc []config.AdHoc
	// Overrides are patch files for the whole project.
	Overrides []string
	// FollowSymlinks makes every discovery follow symbolic links.
	FollowSymlinks bool
	// Inherited returns the NAME=VALUE environment that a service or group
	// inherits, by its id, or with "" the project's. Nil means an empty one.
	// If it has KRANZ_RUNTIME, references to that take it over the configured name.
	Inherited func(ownerID string) []string
	// AutoPort returns the number for the automatic port at this index of a
	// service's ports; preferred is the N of auto(N), or 0. Nil or 0 leaves the
	// port unallocated, and references to it stay as they are written.
	AutoPort func(serviceID string, index, preferred int) (int, error)
	// Overlay holds contents to use instead of the disk, by absolute real path.
	Overlay map[string][]byte
	// Moved keeps the ids of files, services and groups as they were before the project was moved.
	Moved Move
}

// Move is a change of a project's directory. With no From there has been none.
type Move struct{ From, To string }

// before returns the path that a file had.
func (m Move) before(path string) string {
	relative, err := filepath.Rel(m.To, path)
	if m.From == "" || err != nil {
		return path
	}
	return filepath.Join(m.From, relative)
}

// loader is the state of one Load.
type loader struct {
	Options
	report
	project *config.Project

	// Composition fills these in.
	files     map[string]*file // by real path
	root      *node            // the first root's keys, then the whole project's
	owners    []*node          // services and groups, in order
	protected []*node
	names     map[string]*namespace // by section
	watched   map[string]bool
	services  int
	// listsServices says that a file has the key, even with nothing under it, as it has once the last one is deleted.
	listsServices bool
	// incomplete is set once a file is missing from the project.
	incomplete bool

	contents   map[string][]byte
	secrets    map[string]bool
	variables  map[string]bool
	envEntries int
	// computed holds the variables that env_cmds will set at a start.
	computed map[string]bool
	// ownPorts holds, by file, the port variables of its services by the names that they had before a clash.
	ownPorts map[*file][]config.Var
	// containers holds the services that have a compose key.
	containers map[*node]*container
	// final evaluates environments. draft does so in silence, for the values
	// that an environment itself depends on.
	final, draft *environ.Evaluator
	// expanding is the value, or the env map, that final is at.
	expanding *node
}

// Load reads, composes and validates a project. Errors are *config.Error,
// except those that AutoPort returns.
func Load(options Options) (*config.Project, error) {
	return newLoader(options).load()
}

// LoadWithProvenance is Load, and also tells which file set each field.
func LoadWithProvenance(options Options) (*config.Project, []Origin, error) {
	l := newLoader(options)
	project, err := l.load()
	if err != nil {
		return nil, nil, err
	}
	return project, l.origins(), nil
}

// RootDirectory returns the Directory of the project that Load would give,
// without reading any file.
func RootDirectory(options Options) (string, error) {
	l := newLoader(options)
	l.Paths = l.Paths[:min(1, len(l.Paths))]
	if l.roots(); l.failed() {
		return "", l.refusal()
	}
	return l.project.Directory, nil
}

func newLoader(options Options) *loader {
	options.Directory = RealPath(options.Directory)
	if options.Inherited == nil {
		options.Inherited = func(string) []string { return nil }
	}
	l := &loader{
		Options:   options,
		project:   &config.Project{Directory: options.Directory},
		files:     map[string]*file{},
		watched:   map[string]bool{},
		contents:  map[string][]byte{},
		secrets:   map[string]bool{},
		variables: map[string]bool{},
		computed:  map[string]bool{},
	}
	l.containers = map[*node]*container{}
	l.final = l.newEvaluator()
	l.final.Report = l.reportProblem
	l.draft = l.newEvaluator()
	return l
}

func (l *loader) newEvaluator() *environ.Evaluator {
	e := environ.NewEvaluator(nil)
	e.Read = l.read
	e.Secret = l.noteSecret
	return e
}

func (l *loader) load() (*config.Project, error) {
	if l.compose(); !l.incomplete {
		if err := l.decode(); err != nil {
			return nil, err
		}
	}
	if l.failed() {
		return nil, l.refusal()
	}
	l.project.NoteVariables(slices.Sorted(maps.Keys(l.variables)))
	l.project.Diagnostics = l.present(l.warnings)
	return l.project, nil
}

// display returns a path as messages show it: from the project's directory.
func (l *loader) display(path string) string { return config.RelativePath(l.project.Directory, path) }
