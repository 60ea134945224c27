package load

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// The kinds of source.
const (
	explicitKind  = "explicit"
	globKind      = "glob"
	discoveryKind = "discovery"
	includeKind   = "nested_include"
	overrideKind  = "override"
	adHocKind     = "run"
)

// match is a file that is to be loaded.
type match struct {
	// path has a real directory; the file itself may be a link.
	path string
	kind string
	// at is the place that asked for it.
	at config.Position
}

func newMatch(path, kind string, at config.Position) match {
	return match{path: filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path)), kind: kind, at: at}
}

// roots returns the files that Paths name, and sets the project's directory.
func (l *loader) roots() []match {
	var roots []match
	for _, path := range l.Paths {
		if strings.ContainsAny(path, "*?[{") && !l.exists(config.Absolute(l.Directory, path)) && !isURL(path) {
			roots = append(roots, l.glob(l.Directory, path, config.Position{})...)
		} else {
			roots = append(roots, l.named(l.Directory, path, explicitKind, config.Position{})...)
		}
	}
	if len(roots) > 0 {
		l.project.Directory = filepath.Dir(roots[0].path)
	} else if !l.failed() && !l.NoFile {
		l.abandon(config.ConfigNotFound, config.Position{}, "", "no configuration file was named")
	}
	return roots
}

func isURL(path string) bool { return strings.Contains(path, "://") }

func (l *loader) exists(path string) bool {
	_, err := os.Stat(path)
	_, overlaid := l.Overlay[RealPath(path)]
	return err == nil || overlaid
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// named returns the one file that a path stands for, or none.
func (l *loader) named(base, written, kind string, at config.Position) []match {
	path := config.Absolute(base, written)
	switch {
	case isURL(written):
		l.abandon(config.InvalidConfig, at, "Download the file and give its path.", "%s is a URL; only local files are read", written)
		return nil
	case !l.exists(path):
		l.abandon(config.ConfigNotFound, at, "", "%s does not exist", path)
		return nil
	case isDir(path) && kind != overrideKind:
		root, ok := l.rootFile(path)
		if !ok {
			l.abandon(config.ConfigNotFound, at, "", "directory %s has no configuration file", path)
			return nil
		}
		path = root
	}
	return []match{newMatch(path, kind, at)}
}

// rootFile is RootFile for a directory whose answer is part of the project.
func (l *loader) rootFile(dir string) (string, bool) {
	l.watch(dir)
	return RootFile(dir)
}

// glob returns the sorted matches of a pattern; a directory stands for its root file.
func (l *loader) glob(base, pattern string, at config.Position) []match {
	// Only what the user wrote is a pattern: base may hold * or [ itself.
	fixed, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	tree := watchedTree{loader: l, root: config.Absolute(base, fixed)}
	var options []doublestar.GlobOption
	if strings.Contains(rest, "**") {
		options = append(options, doublestar.WithNoFollow()) // a link may lead in a circle
	}
	names, err := doublestar.Glob(tree, rest, options...)
	if err != nil {
		l.abandon(config.InvalidConfig, at, "", "%q is not a valid glob", pattern)
		return nil
	}
	slices.Sort(names)
	var matches []match
	for _, name := range names {
		path, ok := filepath.Join(tree.root, name), true
		if isDir(path) {
			path, ok = l.rootFile(path)
		}
		if ok {
			matches = append(matches, newMatch(path, globKind, at))
		}
	}
	if matches == nil {
		l.abandon(config.GlobEmpty, at, "", "no configuration file matches %q", pattern)
	}
	return matches
}

// watchedTree is a directory that notes what a glob looked at.
type watchedTree struct {
	*loader
	root string
}

func (t watchedTree) look(name string) string {
	path := filepath.Join(t.root, name)
	t.watch(path)
	return path
}

func (t watchedTree) Open(name string) (fs.File, error)          { return os.Open(t.look(name)) }
func (t watchedTree) Stat(name string) (fs.FileInfo, error)      { return os.Stat(t.look(name)) }
func (t watchedTree) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(t.look(name)) }

// search finds the root file of each directory in a tree, in sorted order.
type search struct {
	*loader
	at      config.Position
	follow  bool
	visited map[string]bool
	matches []match
}

func (s *search) walk(dir string, levels int) {
	real := RealPath(dir)
	if s.visited[real] {
		return
	}
	s.visited[real] = true
	if path, ok := s.rootFile(dir); ok {
		if _, err := os.Readlink(path); err != nil || s.follow {
			s.matches = append(s.matches, newMatch(path, discoveryKind, s.at))
		}
	}
	if levels == 0 {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.warn(s.at, "directory_unreadable", "cannot search %s: %s", s.display(dir), environ.Cause(err))
	}
	for _, e := range entries {
		name, path := e.Name(), filepath.Join(dir, e.Name())
		if strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor" {
			continue
		}
		if e.IsDir() || s.follow && e.Type() == fs.ModeSymlink && isDir(path) {
			s.walk(path, levels-1)
		}
	}
}
