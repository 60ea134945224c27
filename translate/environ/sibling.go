package environ

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/lazy"
)

// A sibling of .env that kranz does not read, such as .env.test, shows that a program loads dotenv files
// itself. Those loaders never override the environment, so an exported .env would beat the sibling.

// notLoaded are the words in the names of templates, backups and encrypted copies, which no loader prefers to .env.
var notLoaded = []string{
	"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema",
	"bak", "backup", "copy", "old", "orig", "save", "swp", "enc", "encrypted", "sops", "vault",
}

// isSibling reports whether a file of this name is one that a program's own loader may read.
func isSibling(name string) bool {
	if name != ".env" && !strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, "~") {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	return !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(notLoaded, word) })
}

// sibling is such a file. It is read when its variables are first asked for.
type sibling struct {
	path, name string
	vars       func() map[string]string
}

// siblingsIn returns the siblings in a directory.
func (e *Evaluator) siblingsIn(dir string) []sibling {
	if found, known := e.siblings[dir]; known {
		return found
	}
	var found []sibling
	entries, _ := os.ReadDir(dir) // a start reports a directory that is missing
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !isSibling(entry.Name()) {
			continue
		}
		// Reading a FIFO would take its content from the program, and .env may be a virtual environment.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			found = append(found, sibling{path, entry.Name(), sync.OnceValue(func() map[string]string { return e.varsIn(path) })})
		}
	}
	e.siblings[dir] = found
	return found
}

// varsIn returns the names that a dotenv file sets, each with a text that changes with its value.
// It passes on the file's secrets, which the program may print.
func (e *Evaluator) varsIn(path string) map[string]string {
	data, _ := e.Read(path) // a fault in it is for its own loader to report
	data, _ = config.Text(path, data)
	all := map[string]string{}
	for _, s := range statements(string(data)) {
		vars, _, _ := s.evaluate(func(string) (string, bool) { return "", false })
		for name, value := range vars {
			e.noteSecret(name, value, value)
		}
		if name := s.name(); name != "" {
			all[name] = vars[name] + strings.Join(References(s.text), "$")
		}
	}
	return all
}

// developmentFiles are those that Vite, Next and Rails load for a development server. An edit of .env.test must not restart one.
var developmentFiles = []string{".env", ".env.local", ".env.development", ".env.development.local"}

// Digests returns a digest of each variable that a command gets from some layers, whose scope is
// given, or that its own loader finds in its directory.
func (e *Evaluator) Digests(s *Scope, layers config.Environment) map[string]string {
	withheld := e.Withheld(layers)
	values := map[string]string{}
	for _, name := range s.Names() {
		values[name], _ = s.Lookup(name)
		if s.withholds(name, withheld) {
			values[name] += "\x00" // the command does not get it
		}
	}
	for _, layer := range layers {
		if layer.Reader == nil {
			continue
		}
		for _, file := range e.siblingsIn(layer.Reader.Dir) {
			if file.path == layer.File || !slices.Contains(developmentFiles, file.name) {
				continue
			}
			for name, value := range file.vars() {
				// No loader overrides the environment.
				if _, set := s.Lookup(name); !set || s.withholds(name, withheld) {
					values[name] += "\x00" + value
				}
			}
		}
	}
	if len(values) == 0 {
		return nil
	}
	for name, value := range values {
		values[name] = translate.Digest(value)
	}
	return values
}

// mayRunIn reports whether a command's own loader may read the files of a mode, such as test. Those of the mode "" are always read.
func mayRunIn(mode string, reader *config.DotenvReader, layers config.Environment) bool {
	if reader.Service == "" || mode == "development" || strings.Contains(reader.Service, mode) {
		return true
	}
	return slices.ContainsFunc(layers, func(layer config.EnvLayer) bool {
		return slices.ContainsFunc(layer.Vars, func(v config.Var) bool { return v.Value == mode })
	})
}

// Withheld returns the names of the .env among some layers that are left to the program's
// own loader: those that a sibling sets which the program may read, and those that .env builds from one of them.
func (e *Evaluator) Withheld(layers config.Environment) map[string]bool {
	at := slices.IndexFunc(layers, func(layer config.EnvLayer) bool { return layer.Reader != nil })
	if at < 0 {
		return nil
	}
	layer := layers[at]
	reader := layer.Reader
	statements := e.readDotenv(layer.File, true).statements
	if statements == nil {
		return nil
	}
	names := map[string]bool{}
	for _, file := range slices.Concat(e.siblingsIn(filepath.Dir(layer.File)), e.siblingsIn(reader.Dir)) {
		name := strings.TrimSuffix(file.name, LocalSuffix)
		mode := strings.TrimPrefix(strings.TrimPrefix(name, ".env"), ".")
		isOurs := strings.TrimSuffix(file.path, LocalSuffix) == layer.File
		if isOurs || slices.Contains(reader.Files, file.name) || !mayRunIn(mode, reader, layers) {
			continue
		}
		for name := range file.vars() {
			names[name] = true
		}
	}
	for _, s := range statements {
		if s.uses(names) {
			names[s.name()] = true
		}
	}
	// Rails and Next run tests without .env.local, whose DATABASE_URL would have them empty the development database.
	if mayRunIn("test", reader, layers) {
		inBase := map[string]bool{}
		for _, s := range statements {
			if s.file == layer.File {
				inBase[s.name()] = true
			} else if s.name() != "" && !inBase[s.name()] {
				names[s.name()] = true
			}
		}
	}
	for _, name := range reader.Names {
		delete(names, name)
	}
	return names
}

var referencePattern = lazy.Regexp{Pattern: `\$(?:\{#?)?([A-Za-z_]\w*)`}

// References returns the variables that text names as $NAME or ${NAME…}.
func References(text string) []string {
	if !strings.Contains(text, "$") {
		return nil
	}
	var names []string
	for _, match := range referencePattern.Get().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// WithheldNames returns, sorted, the variables that a sibling has kept out of an environment which the layers gave.
func WithheldNames(layers config.Environment, resolved []string) []string {
	withheld := NewEvaluator(nil).Withheld(layers)
	for _, v := range Split(resolved) {
		delete(withheld, v.Name)
	}
	return slices.Sorted(maps.Keys(withheld))
}
