package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/lazy"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

// maxDepth is well past any real service; indenting costs the square of it.
const maxDepth = 32

// step names the child at index i in a path of fields.
func step(parent *yaml.Node, i int) string {
	if parent.Kind == yaml.MappingNode {
		return parent.Content[i-1].Value
	}
	return strconv.Itoa(i)
}

// loneReference gives away no secret, since it only says where one is.
var loneReference = lazy.Regexp{Pattern: `^\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*(?::?\?[^}]*)?\})$`}

// masked returns a copy of the tree at path with its secret literals hidden.
func masked(n *yaml.Node, path []string) *yaml.Node {
	if n.Kind != yaml.ScalarNode {
		out := &yaml.Node{Kind: n.Kind, Content: slices.Clone(n.Content)}
		for i, item := range n.Content {
			switch {
			case yamlfile.IsKey(n, i):
			case step(n, i) == "default" && tells(item) && isSecretParam(n, path):
				out.Content[i] = yamlfile.Text(config.Redacted)
			default:
				out.Content[i] = masked(item, append(path, step(n, i)))
			}
		}
		if isArgv(n, path) {
			maskArguments(out, n)
		}
		return out
	}
	if !tells(n) {
		return n
	}
	if name, ok := namedValue(path); ok && config.IsSecret(name, n.Value) {
		return yamlfile.Text(config.Redacted)
	}
	if hidden := new(config.Project).Mask(n.Value); hidden != n.Value {
		return yamlfile.Text(hidden)
	}
	return n
}

func isArgv(n *yaml.Node, path []string) bool {
	return n.Kind == yaml.SequenceNode && len(path) > 0 && slices.Contains([]string{"argv", "run", "args"}, path[len(path)-1])
}

// maskArguments hides, in a copy of an argument vector, what is secret given the words around it.
func maskArguments(out, argv *yaml.Node) {
	words := lists.Map(argv.Content, func(item *yaml.Node) string { return item.Value })
	for i, word := range new(config.Project).MaskWords(words) {
		if tells(argv.Content[i]) && word != words[i] {
			out.Content[i] = yamlfile.Text(word)
		}
	}
}

// tells reports whether a node is a scalar that could give a secret away.
func tells(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value != "" && literal(n) != "null" && !loneReference.Get().MatchString(n.Value)
}

// isSecretParam reports whether the map at path is a parameter that is passed as a secret variable or option.
func isSecretParam(n *yaml.Node, path []string) bool {
	if len(path) < 2 || path[len(path)-2] != "params" {
		return false
	}
	field := func(key string) string { return cmp.Or(yamlfile.Get(n, key), yamlfile.Text("")).Value }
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
// stored scalar, so that neither a secret nor a spelling is lost. shown is
// stored as Get shows it.
func unmask(n, stored, shown *yaml.Node, path []string) error {
	if len(path) > maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	if n.Kind == yaml.ScalarNode {
		kept := stored != nil && stored.Kind == yaml.ScalarNode
		if kept && (n.Value == config.Redacted || equal(n, shown)) {
			*n = *stored
		} else if strings.Contains(n.Value, config.Redacted) && (standsForSecret(n.Value, path) || kept && !equal(stored, shown)) {
			return fmt.Errorf("%s holds %s, but no stored value matches it; give the value in full", strings.Join(path, "."), config.Redacted)
		}
		return nil
	}
	// Unquoted in YAML, the marker reads as a list of one word.
	for i, item := range n.Content {
		if yamlfile.IsKey(n, i) || !equal(item, yamlfile.List(yamlfile.Text(strings.Trim(config.Redacted, "[]")))) {
			continue
		}
		if _, named := namedValue(append(path, step(n, i))); named || isArgv(n, path) {
			*item = *yamlfile.Text(config.Redacted)
		}
	}
	storedFields, shownFields := fields(stored), fields(shown)
	var places []int
	if n.Kind == yaml.SequenceNode && stored != nil && stored.Kind == n.Kind {
		places = storedPlaces(n, shown)
	}
	for i, item := range n.Content {
		if yamlfile.IsKey(n, i) {
			continue
		}
		name := step(n, i)
		storedItem, shownItem := storedFields[name], shownFields[name]
		if places != nil && places[i] >= 0 {
			storedItem, shownItem = stored.Content[places[i]], shown.Content[places[i]]
		}
		if err := unmask(item, storedItem, shownItem, append(path, name)); err != nil {
			return err
		}
	}
	return nil
}

// standsForSecret reports whether the marker in a value is where a secret would be.
func standsForSecret(value string, path []string) bool {
	const sample = "S4mpleS3cretV4lue"
	name, _ := namedValue(path)
	filled := strings.ReplaceAll(value, config.Redacted, sample)
	return value == config.Redacted || config.IsSecret(name, "") ||
		strings.Count(new(config.Project).Mask(filled), sample) < strings.Count(filled, sample)
}

// storedPlaces returns, for each item of a list, the index of the stored one that
// it stands for, or -1: one that Get has shown so, even if it has moved, or else
// the one in its place.
func storedPlaces(list, shown *yaml.Node) []int {
	places := make([]int, len(list.Content))
	next := 0
	for i, item := range list.Content {
		// Hidden arguments all look alike, and only the option before each tells them apart.
		hidden := item.Value == config.Redacted
		matches := func(j int) bool {
			return same(item, shown.Content[j]) &&
				(!hidden || i == 0 && j == 0 || i > 0 && j > 0 && same(list.Content[i-1], shown.Content[j-1]))
		}
		places[i] = -1
		if i < len(shown.Content) && !hidden {
			places[i] = i
		}
		// Items that look alike keep their order, so the search goes on from the last match.
		for offset := range len(shown.Content) {
			if j := (next + offset) % len(shown.Content); matches(j) {
				places[i], next = j, j+1
				break
			}
		}
	}
	return places
}
