package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kranz/translate/environ"
)

// firstFile returns the first of the names that is a file in dir, or "".
func firstFile(dir string, names ...string) string {
	for _, name := range names {
		if path := filepath.Join(dir, name); isFile(path) {
			return path
		}
	}
	return ""
}

// nearest returns the path of the first of the names in dir, or else in the
// nearest parent within the repository that has one. It is "" if there is none.
func nearest(dir string, names ...string) string {
	for ; ; dir = filepath.Dir(dir) {
		if path := firstFile(dir, names...); path != "" {
			return path
		}
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		if err == nil || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// glob returns the paths below dir that match the patterns, in the order of those.
func glob(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// readText returns the files' text with their comment lines emptied. It is only searched
// for clues, so a file that cannot be read is passed over, and any encoding will do.
func readText(paths ...string) string {
	var all strings.Builder
	for _, path := range paths {
		if data, err := environ.ReadFile(path); err == nil {
			all.WriteString(withoutComments(string(data)) + "\n")
		}
	}
	return all.String()
}

func withoutComments(text string) string {
	lines := strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// readSource reads a file that the result depends on.
func readSource(path string) ([]byte, error) {
	data, err := environ.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, refuse(SourceNotFound, "", "%s does not exist", path)
	case err != nil:
		return nil, refuse(InvalidSource, "", "cannot read %s: %s", path, environ.Cause(err))
	}
	return data, nil
}
