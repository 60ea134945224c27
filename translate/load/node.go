package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/schema"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

type shape int

const (
	absent shape = iota
	null
	scalar
	list
	mapping
)

func (s shape) String() string {
	return [...]string{absent: "nothing", null: "null", scalar: "a single value", list: "a list", mapping: "a map"}[s]
}

// node is a value of a file that fits the grammar.
type node struct {
	shape shape
	// key is the node's key in its map; an item has its list's.
	key      string
	text     string
	children []*node
	field    *schema.Field

	file      *file
	at, keyAt config.Position
	// owner is set on a service or a group.
	owner *owner

	// faulty is set once the node has a fault, and suspect on a map that lost a key to one.
	faulty, suspect bool
	// patched is set on a value that an override or `protected` has put in.
	patched bool
}

func (n *node) isSet() bool { return n.shape > null }

// child returns a map's entry, which may be null, or nil.
func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 && n.shape == mapping {
		return n.children[i]
	}
	return nil
}

// get returns a map's entry. If it is not set, the result is an absent node at
// the map's place that holds the default, so lookups chain without nil checks.
func (n *node) get(key string) *node {
	if child := n.child(key); child != nil && child.isSet() {
		return child
	}
	field := n.field.Key(key)
	return &node{key: key, text: field.Default, field: field, file: n.file, at: n.keyAt, keyAt: n.keyAt, suspect: n.suspect}
}

// entries returns a map's entries, less those that a patch has unset.
func (n *node) entries() []*node {
	return slices.DeleteFunc(slices.Clone(n.children), (*node).isUnset)
}

// isUnset tells a patch's null from a key that was written with no value.
func (n *node) isUnset() bool { return n.shape == null && n.file.patch }

// isOff reports whether an optional map is not set, or was emptied by a patch.
func (n *node) isOff() bool { return !n.isSet() || n.file.patch && len(n.children) == 0 }

func (n *node) remove(key string) {
	n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c.key == key })
}

// builder turns one YAML tree into nodes, leaving out what does not fit the grammar.
type builder struct {
	*loader
	file *file
	// paths names the nodes that a foreign format took from another file.
	paths map[*yaml.Node]string
}

func (b builder) position(y *yaml.Node) config.Position {
	return yamlfile.Position(cmp.Or(b.paths[y], b.file.path), y)
}

// build returns nil for a value of the wrong shape.
func (b builder) build(y, key *yaml.Node, name string, field *schema.Field) *node {
	n := &node{key: name, field: field, file: b.file, at: b.position(y), keyAt: b.position(key)}
	switch {
	case y.Kind == yaml.MappingNode:
		n.shape = mapping
	case y.Kind == yaml.SequenceNode:
		n.shape = list
	case y.ShortTag() == "!!null":
		n.shape = null
	default:
		n.shape, n.text = scalar, y.Value
	}
	if n.shape == null || field.Scalar == schema.Anything {
		return n
	}
	if !slices.Contains(shapes(field), n.shape) {
		b.wrongShape(n)
		return nil
	}
	if strings.HasPrefix(y.Tag, "!") && !strings.HasPrefix(y.Tag, "!!") {
		b.failHint(n, `Quote a value that starts with "!".`, "%s starts with a YAML tag", name)
	}
	if strings.Contains(n.text, "\x00") {
		b.fail(n, "%s holds a NUL character", name)
	}
	if isCutByComment(y) {
		b.warn(n.at, "cut_by_comment", `%s ends at " #", which starts a comment unless the whole value is in quotes`, name)
	}
	if n.shape == mapping {
		b.buildEntries(n, y)
		return n
	}
	for _, item := range y.Content {
		child := b.build(item, item, name, field.Items)
		if child != nil && child.shape == null {
			b.fail(child, "%s has an empty item", name)
		} else if child != nil {
			n.children = append(n.children, child)
		}
	}
	return n
}

func (b builder) buildEntries(n *node, y *yaml.Node) {
	for key, value := range yamlfile.Pairs(y) {
		field, within := n.field.Key(key.Value), b
		if field == schema.Patch() {
			protected := *b.file
			protected.patch = true
			within.file = &protected
		}
		if field == nil {
			b.unknownKey(n, key)
		} else if child := within.build(value, key, key.Value, field); child != nil {
			n.children = append(n.children, child)
			continue
		}
		n.suspect = true
	}
}

func (b builder) unknownKey(n *node, key *yaml.Node) {
	d := config.Diagnostic{Position: b.position(key), Message: fmt.Sprintf("unknown field %q", key.Value)}
	if n.key != "" {
		d.Message += fmt.Sprintf(" in %q", n.key)
	}
	if n.field == schema.Patch() && schema.Root().Key(key.Value) != nil {
		d.Message = fmt.Sprintf("an override or protected patch cannot hold %q", key.Value)
	} else {
		d.Hint = b.keyHint(n.field, key.Value)
	}
	b.fault(config.InvalidConfig, d)
}

func (b builder) wrongShape(n *node) {
	allowed := shapes(n.field)
	names := lists.Map(allowed, shape.String)
	b.failHint(n, shapeHint(n, allowed[0]), "expected %s for %q, found %s", strings.Join(names, " or "), n.key, n.shape)
}

func shapes(field *schema.Field) []shape {
	allowed := make([]shape, 0, 3)
	if field.Scalar != 0 {
		allowed = append(allowed, scalar)
	}
	if field.Items != nil {
		allowed = append(allowed, list)
	}
	if field.Keys != nil || field.Values != nil {
		allowed = append(allowed, mapping)
	}
	return allowed
}
