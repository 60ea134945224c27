package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kranz/translate/environ"
	"kranz/units/lists"
)

// firstFile returns the first of the names that is a file in dir, or "".
func firstFile(dir string, names ...string) string {
	return cmp.Or(lists.Filter(glob(dir, names...), isFile)...)
}

// nearest returns the path of the first of the names in dir, or else in the
// nearest parent within the repository that has one. It is "" if there is none.
func nearest(dir string, names ...string) string {
	for ; ; dir = filepath.Dir(dir) {
		if path := firstFile(dir, names...); path != "" {
			return path
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// glob returns the paths below dir that match the patterns, in the order of those.
func glob(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithNoFollow()) // the patterns are valid
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// readClues returns the text of a file that is only searched for clues, so one that cannot be read is empty.
// PowerShell's `pip freeze >` writes UTF-16.
func readClues(path string) string {
	data, _ := environ.ReadFile(path)
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text)
}

// readText returns the clues of files with their comment lines emptied.
func readText(paths ...string) string {
	var all strings.Builder
	for _, path := range paths {
		for line := range strings.Lines(readClues(path)) {
			if start := strings.TrimSpace(line); !strings.HasPrefix(start, "#") && !strings.HasPrefix(start, "//") {
				all.WriteString(strings.TrimRight(line, "\r\n"))
			}
			all.WriteByte('\n')
		}
	}
	return all.String()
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
