package load

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/schema"
)

// keyHint says what was probably meant by a key that a map cannot have.
func (r *report) keyHint(field *schema.Field, key string) string {
	known := field.KeyNames()
	// Our names for keys of Docker Compose, Process Compose and pm2.
	synonyms := map[string]string{
		"environment": "env", "port": "ports", "name": "project",
		"cwd": "dir", "working_dir": "dir", "workdir": "dir",
		"cmd": "command", "script": "command", "entrypoint": "command",
		"health": "healthcheck", "readiness_probe": "healthcheck", "liveness_probe": "healthcheck",
	}
	if ours := synonyms[key]; slices.Contains(known, ours) {
		return fmt.Sprintf("Did you mean %q?", ours)
	}
	var homes []string
	for _, nested := range field.Keys {
		if slices.Contains(nested.KeyNames(), key) && nested != schema.Patch() {
			homes = append(homes, nested.Name)
		}
	}
	if homes != nil {
		return "It goes under " + strings.Join(homes, " or ") + "."
	}
	if hint := r.suggest(key, known); hint != "" {
		return hint
	}
	return "The fields here are " + strings.Join(slices.Sorted(slices.Values(known)), ", ") + "."
}

// shapeHint says how to write a value that has the wrong shape, and should have want.
func shapeHint(n *node, want shape) string {
	switch {
	case n.shape == scalar && want == list:
		return "Put it in [ ]."
	case n.shape == list && want == mapping:
		return `Write "NAME: VALUE" lines, with no "-".`
	case n.shape == mapping && want == scalar:
		return `Quote a value that contains ": " or starts with "{".`
	case n.shape == list && want == scalar:
		return `Write it as one value, in quotes if it starts with "[".`
	case want != mapping:
		return ""
	}
	keys := n.field.KeyNames()
	if key, _, found := strings.Cut(n.text, ":"); found && slices.Contains(keys, key) {
		return fmt.Sprintf("Put a space after %q.", key+":")
	}
	for _, main := range []string{"command", "path", "action", "condition"} {
		if slices.Contains(keys, main) {
			return fmt.Sprintf("Check the indentation, or write it as {%s: …}.", main)
		}
	}
	return ""
}

// isCutByComment reports whether a "#" that was meant to be between quotes, as in
// echo "step #1", ended an unquoted value.
func isCutByComment(y *yaml.Node) bool {
	odd := func(text, quote string) bool { return strings.Count(text, quote)%2 == 1 }
	return y.Style == 0 && y.LineComment != "" && slices.ContainsFunc([]string{`"`, "'"}, func(quote string) bool {
		return odd(y.Value, quote) && odd(y.LineComment, quote)
	})
}
