package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"unicode"

	"kranz/translate/config"
)

const manifestName = "package.json"

func isManifest(path string) bool { return filepath.Base(path) == manifestName }

// manifest is a package.json or a composer.json.
type manifest struct {
	path string

	RawScripts map[string]json.RawMessage `json:"scripts"`
	// The rest is read leniently, as the package managers do.
	PackageManager  json.RawMessage `json:"packageManager"`
	Workspaces      json.RawMessage `json:"workspaces"`
	Dependencies    json.RawMessage `json:"dependencies"`
	DevDependencies json.RawMessage `json:"devDependencies"`
}

// readManifest returns an empty manifest for a file that is not there.
func readManifest(path string) (*manifest, error) {
	m := &manifest{path: path}
	if !isFile(path) {
		return m, nil
	}
	data, err := readSource(path)
	if err != nil {
		return nil, err
	}
	data, err = config.Text(path, data)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	err = json.Unmarshal(data, m)
	if err != nil {
		return nil, &config.Error{Code: InvalidSource, Faults: []config.Diagnostic{jsonFault(path, data, err)}}
	}
	return m, nil
}

// jsonFault words an error of the decoder, and names the usual causes that it does not.
func jsonFault(path string, data []byte, err error) config.Diagnostic {
	prefix := "it is not a valid " + filepath.Base(path) + ": "
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	if !isSyntax {
		return config.Diagnostic{Position: config.Position{File: path}, Message: prefix + `the file and its "scripts" must be objects`}
	}
	at := max(syntax.Offset-1, 0)
	before, rest := data[:at], data[at:]
	fault := config.Diagnostic{Position: config.PositionAfter(path, before), Message: prefix + err.Error()}
	switch {
	case bytes.HasPrefix(rest, []byte("<<<<<<<")):
		fault.Hint = "The file has the markers of a merge conflict; resolve it."
	case bytes.HasPrefix(rest, []byte("/")):
		fault.Hint = "JSON has no comments, and the package managers refuse them too."
	case bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")) && bytes.IndexAny(rest, "]}") == 0:
		fault.Hint = "Remove the comma before it."
	}
	return fault
}

// lenient decodes as much of a field as has the type.
func lenient[T any](field json.RawMessage) (value T) {
	_ = json.Unmarshal(field, &value)
	return value
}

// scripts leaves out the entries that are only comments. Composer's may be lists of commands.
func (m *manifest) scripts() map[string]string {
	all := map[string]string{}
	for name, raw := range m.RawScripts {
		command := lenient[string](raw) + strings.Join(lenient[[]string](raw), "\n")
		if strings.TrimSpace(command) != "" && name != "" && !strings.ContainsAny(name[:1], " /#-") && !strings.ContainsFunc(name, unicode.IsControl) {
			all[name] = command
		}
	}
	return all
}
