package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"kranz/translate/config"
)

const manifestName = "package.json"

func isManifest(path string) bool { return filepath.Base(path) == manifestName }

// manifest is a package.json.
type manifest struct {
	path string

	Scripts scripts `json:"scripts"`
	// The rest is read leniently, as the package managers do.
	Name            json.RawMessage `json:"name"`
	PackageManager  json.RawMessage `json:"packageManager"`
	Workspaces      json.RawMessage `json:"workspaces"`
	Dependencies    json.RawMessage `json:"dependencies"`
	DevDependencies json.RawMessage `json:"devDependencies"`
}

func readManifest(path string) (*manifest, error) {
	data, err := readSource(path)
	if err != nil {
		return nil, err
	}
	data, err = config.Text(path, data)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	m := &manifest{path: path}
	err = json.Unmarshal(data, m)
	if err != nil {
		return nil, &config.Error{Code: InvalidSource, Faults: []config.Diagnostic{jsonFault(path, data, err)}}
	}
	m.Scripts = m.Scripts.withoutHooks()
	return m, nil
}

// jsonFault words an error of the decoder, and names the usual causes that it does not.
func jsonFault(path string, data []byte, err error) config.Diagnostic {
	const prefix = "it is not a valid package.json: "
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

func (m *manifest) dir() string { return filepath.Dir(m.path) }

// dependencies returns the sorted names of the packages that it uses.
func (m *manifest) dependencies() []string {
	names := slices.Collect(maps.Keys(lenient[map[string]string](m.Dependencies)))
	names = slices.AppendSeq(names, maps.Keys(lenient[map[string]string](m.DevDependencies)))
	slices.Sort(names)
	return names
}
