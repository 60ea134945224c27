package foreign

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
)

// maxExtends bounds a chain of extends, which symlinks can make endless.
const maxExtends = 32

// overrideFile is the name, less its extension, of the file that is laid over process-compose.yaml.
const overrideFile = "process-compose.override"

// readProject returns the Input merged over what it extends and under its override file.
func (c *conversion) readProject() *yaml.Node {
	root := c.readLayer([]string{c.in.Path}, c.in.Data)
	if root == nil || filepath.Base(c.in.Path) != "process-compose"+filepath.Ext(c.in.Path) {
		return root
	}
	for _, extension := range []string{".yml", ".yaml"} {
		path := c.beside(overrideFile + extension)
		data, err := c.in.Evaluator.Read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			c.fail(&yaml.Node{}, "", "cannot read the override file: %v", err)
		default:
			root = c.merge(root, c.readLayer([]string{c.in.Path, path}, data))
		}
		return root
	}
	return root
}

// readLayer parses the last file of chain and merges it over what it extends.
func (c *conversion) readLayer(chain []string, data []byte) *yaml.Node {
	path := chain[len(chain)-1]
	parsed, err := yamlfile.Parse(path, data)
	if err != nil {
		// An override file may well be all commented out.
		if faults := config.FaultsOf(path, err); faults[0].Message != yamlfile.Empty || !strings.HasPrefix(filepath.Base(path), overrideFile) {
			c.faults.Add(faults...)
		}
		return nil
	}
	root := c.clone(parsed, path)
	if n := child(root, "disable_env_expansion"); n != nil && isTrue(c.evaluate(n.Value)) {
		walk(root, func(n *yaml.Node) { n.Value = Literal(n.Value) })
	}
	c.listToMap(root, "environment", c.variable)
	for _, process := range yamlfile.Pairs(child(root, "processes")) {
		c.listToMap(process, "environment", c.variable)
		c.listToMap(process, "depends_on", func(name *yaml.Node) (key, value *yaml.Node) {
			return name, c.single("condition", c.str(name, "process_started"))
		})
	}
	if extends := child(root, "extends"); extends != nil {
		return c.merge(c.readBase(chain, extends), root)
	}
	return root
}

// readBase reads the file that extends names.
func (c *conversion) readBase(chain []string, extends *yaml.Node) *yaml.Node {
	path := config.Absolute(filepath.Dir(chain[len(chain)-1]), c.evaluate(nativeValue(extends.Value)))
	looped := slices.Contains(chain, path)
	if chain = append(slices.Clip(chain), path); looped || len(chain) > maxExtends {
		c.fail(extends, "", "extends goes in a circle or over %d files deep: %s", maxExtends, strings.Join(chain, " -> "))
		return nil
	}
	data, err := c.in.Evaluator.Read(path)
	if err != nil {
		c.fail(extends, "", "cannot read the file that extends names: %v", err)
		return nil
	}
	base := c.readLayer(chain, data)
	for _, process := range yamlfile.Pairs(child(base, "processes")) {
		c.anchorDir(process, path)
	}
	return base
}

// anchorDir makes a process of an extended file run relative to that file.
func (c *conversion) anchorDir(process *yaml.Node, path string) {
	home, err := filepath.Rel(filepath.Dir(c.in.Path), filepath.Dir(path))
	if err != nil || process.Kind != yaml.MappingNode {
		return
	}
	dir := child(process, "working_dir")
	switch {
	case dir == nil:
		*process = *c.merge(process, c.single("working_dir", c.str(process, Literal(home))))
	// A directory from further down the chain is anchored already.
	case c.result.Files[dir] == path && !c.isAbsolute(dir.Value):
		dir.Value = filepath.Join(Literal(home), dir.Value)
	}
}

func (c *conversion) isAbsolute(dir string) bool {
	return strings.HasPrefix(dir, "~") || filepath.IsAbs(c.evaluate(nativeValue(dir)))
}

// clone copies a tree, so that what is shared can be changed apart. Unless path
// is the Input's, the copy is marked as coming from there.
func (c *conversion) clone(n *yaml.Node, path string) *yaml.Node {
	out := c.node(n, n.Kind, n.ShortTag(), n.Value)
	out.Style = n.Style
	if path != c.in.Path {
		c.result.Files[out] = path
	}
	for _, item := range n.Content {
		out.Content = append(out.Content, c.clone(item, path))
	}
	return out
}

// listToMap rewrites a field that may be a list or a map as the map, in which a later item wins.
func (c *conversion) listToMap(m *yaml.Node, field string, entry func(item *yaml.Node) (key, value *yaml.Node)) {
	list := child(m, field)
	if list == nil || list.Kind != yaml.SequenceNode {
		return
	}
	items := list.Content
	list.Kind, list.Tag, list.Content = yaml.MappingNode, "!!map", nil
	index := map[string]int{}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			c.fail(item, "Quote it if it holds a colon.", "an item of %s must be a string", field)
			continue
		}
		key, value := entry(item)
		if key == nil {
			continue
		}
		if i, repeated := index[key.Value]; repeated {
			list.Content[i] = value
			continue
		}
		list.Content = append(list.Content, key, value)
		index[key.Value] = len(list.Content) - 1
	}
}

// variable splits NAME=VALUE.
func (c *conversion) variable(item *yaml.Node) (key, value *yaml.Node) {
	name, text, found := strings.Cut(item.Value, "=")
	if !found || name == "" {
		c.warn(item, "Write it as NAME=VALUE.", "this environment item sets nothing and is ignored")
		return nil, nil
	}
	return c.str(item, name), c.str(item, text)
}
