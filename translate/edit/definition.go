package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
)

// definitionLabel stands where a file name would in errors about a definition.
const definitionLabel = "definition"

// maxDepth is well past any real service; indenting costs the square of it.
const maxDepth = 32

// parseDefinition reads a service as JSON or YAML, and fills in what it left
// redacted from stored, which may be nil.
func parseDefinition(data []byte, stored *yaml.Node) (*yaml.Node, error) {
	data, err := config.Text(definitionLabel, data)
	if err != nil {
		return nil, err
	}
	var n *yaml.Node
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if n, err = decodeJSON(decoder); err == nil && n.Kind != yaml.MappingNode {
			err = errors.New("it must be a map of a service's fields")
		}
		// The order of a JSON object says nothing, and many clients sort it.
		n = orderedLike(n, stored)
	} else if n, err = yamlfile.Parse(definitionLabel, data); err != nil {
		return nil, err
	}
	if err == nil {
		err = unmask(n, stored, nil)
	}
	if err != nil {
		return nil, config.Invalid(config.Diagnostic{Position: config.Position{File: definitionLabel}, Message: err.Error()})
	}
	return n, nil
}

// step names the child at index i in a path of fields.
func step(parent *yaml.Node, i int) string {
	if parent.Kind == yaml.MappingNode {
		return parent.Content[i-1].Value
	}
	return strconv.Itoa(i)
}

// loneReference gives away no secret, since it only says where one is.
var loneReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*(?::?\?[^}]*)?\})$`)
})

// masked returns a copy of the tree at path with its secret literals hidden.
func masked(n *yaml.Node, path []string) *yaml.Node {
	if n.Kind != yaml.ScalarNode {
		out := &yaml.Node{Kind: n.Kind, Content: slices.Clone(n.Content)}
		for i, item := range n.Content {
			switch {
			case isKey(n, i):
			case step(n, i) == "default" && tells(item) && isSecretParam(n, path):
				out.Content[i] = text(config.Redacted)
			default:
				out.Content[i] = masked(item, append(path, step(n, i)))
			}
		}
		return out
	}
	if !tells(n) {
		return n
	}
	if name, ok := namedValue(path); ok && config.IsSecret(name, n.Value) {
		return text(config.Redacted)
	}
	if hidden := new(config.Project).Mask(n.Value); hidden != n.Value {
		return text(hidden)
	}
	return n
}

// tells reports whether a node is a scalar that could give a secret away.
func tells(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value != "" && literal(n) != "null" && !loneReference().MatchString(n.Value)
}

// isSecretParam reports whether the map at path is a parameter that is passed as a secret variable or option.
func isSecretParam(n *yaml.Node, path []string) bool {
	if len(path) < 2 || path[len(path)-2] != "params" {
		return false
	}
	field := func(key string) string { return cmp.Or(child(n, key), text("")).Value }
	return (&config.Param{Env: field("env"), Arg: field("arg")}).IsSecret("")
}

// namedValue returns the name of the variable, header or parameter whose value is at path.
func namedValue(path []string) (string, bool) {
	switch last := len(path) - 1; {
	case last >= 1 && slices.Contains([]string{"env", "headers", "params"}, path[last-1]):
		// An action may itself be called env.
		return path[last], last < 2 || path[last-2] != "actions"
	case last >= 2 && path[last-2] == "params" && path[last] == "default":
		return path[last-1], true
	}
	return "", false
}

// unmask gives each scalar that Get would have shown for a stored one that
// stored scalar, so that neither a secret nor a spelling is lost.
func unmask(n, stored *yaml.Node, path []string) error {
	if len(path) > maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	if n.Kind == yaml.ScalarNode {
		name, named := namedValue(path)
		switch kept := stored != nil && stored.Kind == yaml.ScalarNode; {
		case kept && (n.Value == config.Redacted || equal(n, masked(stored, path))):
			*n = *stored
		case n.Value == config.Redacted, strings.Contains(n.Value, ":"+config.Redacted+"@"),
			strings.Contains(n.Value, config.Redacted) && (named && config.IsSecret(name, "") || kept && !equal(stored, masked(stored, path))):
			return fmt.Errorf("%s holds %s, but no stored value matches it; give the value in full", strings.Join(path, "."), config.Redacted)
		}
		return nil
	}
	storedFields := fields(stored)
	for i, item := range n.Content {
		if isKey(n, i) {
			continue
		}
		name := step(n, i)
		counterpart := storedFields[name]
		if stored != nil && stored.Kind == yaml.SequenceNode && n.Kind == stored.Kind {
			counterpart = storedItem(stored, item, i, path)
		}
		// Unquoted in YAML, the marker reads as a list of one word.
		if _, named := namedValue(append(path, name)); named && equal(item, sequence(text(strings.Trim(config.Redacted, "[]")))) {
			*item = *text(config.Redacted)
		}
		if err := unmask(item, counterpart, append(path, name)); err != nil {
			return err
		}
	}
	return nil
}

// storedItem returns the item of a stored list that the one now at index i stands
// for: one that Get would have shown so, even if it has moved, or else the one in its place.
func storedItem(list, item *yaml.Node, i int, path []string) *yaml.Node {
	shownSo := func(old *yaml.Node) bool { return same(item, masked(old, append(path, strconv.Itoa(i)))) }
	if i >= len(list.Content) || !shownSo(list.Content[i]) {
		if moved := slices.IndexFunc(list.Content, shownSo); moved >= 0 {
			return list.Content[moved]
		}
	}
	if i < len(list.Content) {
		return list.Content[i]
	}
	return nil
}
