package scaffold

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"unicode"

	"kranz/translate/config"
)

const manifestName = "package.json"

// manifest is a package.json or a composer.json.
type manifest struct {
	RawScripts map[string]json.RawMessage `json:"scripts"`
	// The rest is read leniently, as the package managers do.
	PackageManager  json.RawMessage `json:"packageManager"`
	Workspaces      json.RawMessage `json:"workspaces"`
	Dependencies    json.RawMessage `json:"dependencies"`
	DevDependencies json.RawMessage `json:"devDependencies"`
}

// readManifest returns an empty manifest for a file that is not there.
func readManifest(path string) (*manifest, error) {
	m := &manifest{}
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
	if err == nil {
		return m, nil
	}
	at := config.Position{File: path}
	cause := `the file and its "scripts" must be objects`
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		at = config.PositionAfter(path, data[:max(syntax.Offset-1, 0)])
		cause = err.Error()
	}
	const hint = "JSON has no comments, no comma after a last entry, and no markers of a merge conflict."
	return nil, asInvalidSource(config.Invalid(config.Fault(at, hint, "it is not a valid %s: %s", filepath.Base(path), cause)))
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
