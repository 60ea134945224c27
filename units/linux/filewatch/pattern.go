package filewatch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern is one entry of paths or ignore, cut into the part that is a plain
// path and the part that is not.
type pattern struct {
	// base is absolute, with symbolic links resolved: inotify has one watch for
	// a directory, whatever the number of its names.
	base string
	// glob is relative to base, and steps is glob cut at its slashes.
	glob  string
	steps []string
}

const globCharacters = `*?[{\`

// compile reads text relative to dir. A pattern that ends in a plain name
// covers everything under that name.
func compile(dir, text string) (pattern, error) {
	base, glob := text, "**"
	// A name that exists, such as app/[id], means itself.
	if _, err := os.Lstat(config.Absolute(dir, text)); err != nil && strings.ContainsAny(text, globCharacters) {
		if !doublestar.ValidatePattern(text) {
			return pattern{}, fmt.Errorf("cannot use watch pattern %q: a bracket or brace is not closed", text)
		}
		base, glob = doublestar.SplitPattern(filepath.Clean(text))
		if strings.HasSuffix(text, "/") || !strings.ContainsAny(filepath.Base(glob), "*?[") {
			glob += "/**"
		}
	}
	return pattern{base: resolve(config.Absolute(dir, base)), glob: glob, steps: splitSteps(glob)}, nil
}

// resolve follows the symbolic links in as much of path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// splitSteps stops, with "**", at the first step that can span directories.
func splitSteps(glob string) []string {
	steps := strings.Split(glob, "/")
	for i, step := range steps {
		// A step is invalid alone when a slash inside braces cut it.
		if strings.Contains(step, "**") || !doublestar.ValidatePattern(step) {
			return append(steps[:i], "**")
		}
	}
	return steps
}

// within returns path relative to dir, which is "" for dir itself.
func within(dir, path string) (relative string, ok bool) {
	if path == dir {
		return "", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// matches reports whether the pattern selects a file. What is ignored by
// default can be had by naming it in the plain part of the pattern.
func (p pattern) matches(file string) bool {
	relative, ok := within(p.base, file)
	if !ok || relative == "" {
		return ok && p.glob == "**"
	}
	return !InIgnoredTree(relative) && !IsTemporary(filepath.Base(relative)) && doublestar.MatchUnvalidated(p.glob, relative)
}

// covers reports whether the pattern selects path or a directory above it.
func (p pattern) covers(path string) bool {
	relative, ok := within(p.base, path)
	if !ok || relative == "" {
		return ok && p.glob == "**"
	}
	return doublestar.MatchUnvalidated(p.glob, relative) || p.covers(filepath.Dir(path))
}

// reaches reports whether a file somewhere under dir could match.
func (p pattern) reaches(dir string) bool {
	if _, leadsToBase := within(dir, p.base); leadsToBase {
		return true
	}
	relative, ok := within(p.base, dir)
	if !ok || InIgnoredTree(relative) {
		return false
	}
	for i, name := range strings.Split(relative, "/") {
		if p.steps[i] == "**" {
			return true
		}
		if i == len(p.steps)-1 || !doublestar.MatchUnvalidated(p.steps[i], name) {
			return false
		}
	}
	return true
}

// InIgnoredTree reports whether a path leads through a directory that holds no source.
func InIgnoredTree(relative string) bool {
	for name := range strings.SplitSeq(relative, "/") {
		// Python fills __pycache__ as it starts, so each restart would cause another.
		if name == ".git" || name == ".kranz" || name == "node_modules" || name == "__pycache__" {
			return true
		}
	}
	return false
}

// temporaries are what Vim, Emacs, JetBrains IDEs, Kate, GNOME's editors and
// others write beside the file that is being edited.
var temporaries = []string{
	"*~", ".*.sw[a-px]", "4913", ".#*", "#*#", "*___jb_*___", "*.kate-swp",
	".goutputstream-*", "*.crswap", "*.tmp", "*.tmp.[0-9]*", ".DS_Store",
}

// IsTemporary reports whether a file's name is that of an editor's scratch file.
func IsTemporary(name string) bool {
	return slices.ContainsFunc(temporaries, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}
