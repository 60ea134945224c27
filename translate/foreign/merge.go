package foreign

import (
	"slices"
	"strconv"
	"strings"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// merge lays the fields of over on those of base, as Process Compose does for an
// override file and for both kinds of extends. Either may be nil.
func (c *conversion) merge(base, over *yaml.Node) *yaml.Node {
	return c.mergeEntries(base, over, c.mergeField)
}

// mergeEntries joins two maps; both decides for a key that each of them has.
// Anything but a map replaces base, unless it is empty.
func (c *conversion) mergeEntries(base, over *yaml.Node, both func(key string, base, over *yaml.Node) *yaml.Node) *yaml.Node {
	switch {
	case over == nil:
		return base
	case base == nil:
		return over
	case over.Kind == yaml.ScalarNode && (isBlank(over) || c.substituted(over.Value) == ""):
		return base
	case over.Kind != yaml.ScalarNode && len(over.Content) == 0:
		return base
	case base.Kind != yaml.MappingNode, over.Kind != yaml.MappingNode:
		return over
	}
	merged := c.mapping(base)
	merged.Content = slices.Clone(base.Content)
	index := map[string]int{}
	for i := 0; i < len(base.Content); i += 2 {
		index[base.Content[i].Value] = i + 1
	}
	for key, value := range yamlfile.Pairs(over) {
		if i, found := index[key.Value]; found {
			merged.Content[i] = both(key.Value, merged.Content[i], value)
		} else {
			merged.Content = append(merged.Content, key, value)
		}
	}
	return merged
}

func (c *conversion) mergeField(key string, base, over *yaml.Node) *yaml.Node {
	switch key {
	case "processes":
		return c.mergeEntries(base, over, func(_ string, base, over *yaml.Node) *yaml.Node { return c.merge(base, over) })
	case "environment", "env_cmds", "headers", "depends_on":
		return c.mergeEntries(base, over, func(_ string, _, over *yaml.Node) *yaml.Node { return over })
	case "vars":
		return c.mergeEntries(base, over, c.mergeVariable)
	case "entrypoint", "success_exit_codes":
		if base.Kind == yaml.SequenceNode && over.Kind == yaml.SequenceNode {
			return c.list(over, slices.Concat(base.Content, over.Content)...)
		}
	}
	if !c.isZero(key, over) || isBlank(base) || c.isZero(key, base) {
		return c.merge(base, over)
	}
	hint := "Take it out of the definition that this one builds on."
	if key == "disabled" {
		hint = `Write is_disabled: "false".`
	}
	c.warn(over, hint, "%s: %s is ignored, as in Process Compose, where it cannot undo an earlier value", key, over.Value)
	return base
}

func (c *conversion) mergeVariable(_ string, base, over *yaml.Node) *yaml.Node {
	if over.Kind != yaml.MappingNode {
		return over
	}
	return c.mergeEntries(base, over, c.mergeVariable)
}

// isZero reports a false, 0 or "restart: no", which Process Compose cannot tell from a missing field.
func (c *conversion) isZero(key string, n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode {
		return false
	}
	switch key {
	case "disabled", "is_daemon", "is_foreground", "is_tty", "is_interactive", "is_dotenv_disabled", "is_template_disabled",
		"exit_on_end", "exit_on_skipped", "parent_only", "disable_default_excludes", "restart":
		return isFalse(c.substituted(n.Value))
	case "replicas", "max_restarts", "signal", "status_code", "failure_threshold":
	default:
		if !strings.HasSuffix(key, "_seconds") {
			return false
		}
	}
	number, err := strconv.Atoi(c.substituted(n.Value))
	return err == nil && number == 0
}
