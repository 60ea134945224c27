package load

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// decoder reads values in one environment. Its methods report what is wrong
// with a value and return a stand-in, so that one pass finds every fault.
type decoder struct {
	*loader
	evaluator *environ.Evaluator
	scope     *environ.Scope
	// home is the file that declared what is being read.
	home *file
}

// fileDecoder reads the values of a file that belong to no service.
func (l *loader) fileDecoder(f *file) decoder {
	return decoder{loader: l, evaluator: l.final, scope: l.draft.Apply(environ.Inherit(l.Inherited("")), f.dotenvs...), home: f}
}

func (l *loader) noteSecret(value string) {
	if l.secrets[value] {
		return
	}
	l.secrets[value] = true
	l.project.Secrets = append(l.project.Secrets, value)
	// A secret must be found inside a quoted message too.
	if quoted := strconv.Quote(value); quoted != `"`+value+`"` {
		l.project.Secrets = append(l.project.Secrets, quoted[1:len(quoted)-1])
	}
}

// foreignDotenv returns the .env that a value sees in place of its owner's, or "".
func (d decoder) foreignDotenv(n *node) string {
	if n.file == d.home || n.file.dir() == d.home.dir() {
		return ""
	}
	return n.file.dotenv()
}

func (d decoder) expand(n *node, text string) string {
	d.expanding = n
	return d.evaluator.Expand(text, d.scope, d.foreignDotenv(n))
}

// text returns a value with its references expanded, or its default.
func (d decoder) text(n *node) string { return d.expand(n, n.text) }

// word is text for a value in which spaces around it can mean nothing.
func (d decoder) word(n *node) string { return strings.TrimSpace(d.text(n)) }

// script returns shell text, whose references are the shell's to expand.
func script(n *node) string {
	if strings.TrimSpace(n.text) == "" {
		return ""
	}
	return environ.Script(n.text)
}

// path is text, with a leading ~ standing for the home directory.
func (d decoder) path(n *node) string {
	if n.text != "~" && !strings.HasPrefix(n.text, "~/") {
		return d.text(n)
	}
	home, _ := d.scope.Inherited().Lookup("HOME")
	if home == "" {
		d.fail(n, "%s starts with ~, but HOME is not set", n.key)
	}
	return home + d.expand(n, n.text[1:])
}

func (d decoder) enum(n *node) string {
	value := d.word(n)
	if n.isSet() && !slices.Contains(n.field.Enum, value) {
		d.failHint(n, d.suggest(value, n.field.Enum), "%s must be one of %s, not %q", n.key, strings.Join(n.field.Enum, ", "), value)
		return n.field.Default
	}
	return value
}

func (d decoder) boolean(n *node) bool { return d.booleanOr(n, false) }

func (d decoder) booleanOr(n *node, fallback bool) bool {
	if !n.isSet() {
		return fallback
	}
	text := d.word(n)
	value, ok := config.ParseBool(text)
	if !ok {
		d.fail(n, "%s must be true or false, not %q", n.key, text)
		return fallback
	}
	return value
}

func (d decoder) integer(n *node) int {
	if !n.isSet() && n.text == "" {
		return 0
	}
	return d.parseInteger(n, d.word(n))
}

func (d decoder) parseInteger(n *node, text string) int {
	value, err := strconv.Atoi(text)
	low, high := n.field.Min, n.field.Max
	if err == nil && low <= int64(value) && int64(value) <= high {
		return value
	}
	want := "a whole number"
	switch {
	case high < math.MaxInt32 || err == nil && int64(value) > high:
		want += fmt.Sprintf(" from %d to %d", low, high)
	case low == 0:
		want += ", 0 or more"
	}
	for _, word := range n.field.Enum {
		want += " or " + word
	}
	hint := ""
	if text == "" && strings.Contains(n.text, "$") {
		hint = n.text + " expands to nothing."
	}
	d.failHint(n, hint, "%s must be %s, not %q", n.key, want, text)
	return 0
}

// optionalInteger is integer for a field in which 0 is not the same as unset.
func (d decoder) optionalInteger(n *node) *int {
	if !n.isSet() {
		return nil
	}
	return new(d.integer(n))
}

// duration returns the default for a value that is unset or 0.
func (d decoder) duration(n *node) time.Duration {
	text := d.word(n)
	value, err := time.ParseDuration(text)
	if n.isSet() && err != nil {
		hint := "Write it like 500ms, 5s or 1h30m."
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			hint = fmt.Sprintf("Add a unit, as in %ss.", text)
		}
		d.failHint(n, hint, "%s must be a duration, not %q", n.key, text)
	}
	if value < 0 {
		d.fail(n, "%s cannot be negative", n.key)
	}
	if value <= 0 {
		value, _ = time.ParseDuration(n.field.Default) // no default is 0
	}
	return value
}

func (d decoder) regexp(n *node) string {
	pattern := d.text(n)
	if pattern == "" {
		return ""
	}
	if _, err := regexp.Compile(pattern); err != nil {
		d.fail(n, "%s is not a valid regular expression: %s", n.key, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		return ""
	}
	return pattern
}

// items returns a list's items; a single value counts as a list of one.
func items(n *node) []*node {
	if n.shape == scalar {
		return []*node{n}
	}
	return n.children
}

// each decodes the items of a list. An empty list gives nil.
func each[T any](n *node, decode func(*node) T) []T {
	var values []T
	for _, item := range items(n) {
		values = append(values, decode(item))
	}
	return values
}

// distinct drops repeats and keeps the order.
func distinct[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(v T) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

// ignored warns of the keys of n that mean nothing where they stand.
func (d decoder) ignored(n *node, where string, keys ...string) {
	for _, key := range keys {
		if value := n.get(key); value.isSet() {
			d.warn(value.keyAt, "no_effect", "%s has no effect %s", key, where)
		}
	}
}
