package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/environ"
	"kranz/translate/yamlfile"
)

// sourceFile is the text of a file, with its comment lines emptied.
type sourceFile struct{ path, text string }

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

// readSources returns the files below dir that match the patterns. They are only
// searched for clues, so one that cannot be read is passed over, and any encoding will do.
func readSources(dir string, patterns ...string) []sourceFile {
	var files []sourceFile
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		for _, name := range names {
			path := filepath.Join(dir, name)
			data, err := environ.ReadFile(path)
			if first, _, nested := strings.Cut(name, "/"); err == nil && (!nested || !isSkipped(first)) {
				files = append(files, sourceFile{path, withoutComments(string(data))})
			}
		}
	}
	return files
}

func withoutComments(text string) string {
	lines := strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			line = ""
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

func joinSources(files []sourceFile) string {
	var all strings.Builder
	for _, file := range files {
		all.WriteString(file.text + "\n")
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

// readYAML returns the root mapping of a file, which is empty if the file has only comments.
func readYAML(path string) (*yaml.Node, error) {
	data, err := readSource(path)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(withoutComments(string(data))) == "" {
		return mapping(), nil
	}
	root, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	return root, nil
}
