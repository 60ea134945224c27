package describe

import (
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

// field is one entry of a map. One with a nil value is left out.
type field struct {
	key   string
	value *yaml.Node
}

// object returns nil if no field has a value.
func object(fields ...field) *yaml.Node {
	n := yamlfile.Map()
	for _, f := range fields {
		if f.value != nil {
			n.Content = append(n.Content, literal(f.key), f.value)
		}
	}
	if n.Content == nil {
		return nil
	}
	return n
}

// mapOf makes a map of a list, or nil of an empty one.
func mapOf[T any](items []T, entry func(T) field) *yaml.Node {
	return object(lists.Map(items, entry)...)
}

// listOf makes a list, on one line if its items are scalars, or nil of an empty one.
func listOf[T any](items []T, item func(T) *yaml.Node) *yaml.Node {
	if len(items) == 0 {
		return nil
	}
	n := yamlfile.List(lists.Map(items, item)...)
	if n.Content[0].Kind == yaml.ScalarNode {
		n.Style = yaml.FlowStyle
	}
	return n
}

// literal is text that cannot hold a secret.
func literal[S ~string](text S) *yaml.Node {
	n := yamlfile.Text(strings.ToValidUTF8(string(text), "\uFFFD"))
	if _, isBool := config.ParseBool(n.Value); isBool {
		n.Style = yaml.SingleQuotedStyle // YAML 1.1 readers take a bare no for false
	}
	return n
}

func number(n int) *yaml.Node             { return yamlfile.Scalar("!!int", strconv.Itoa(n)) }
func boolean(b bool) *yaml.Node           { return yamlfile.Scalar("!!bool", strconv.FormatBool(b)) }
func duration(d time.Duration) *yaml.Node { return literal(d.String()) }

// nonZero shows a value unless it is the zero of its type.
func nonZero[T comparable](value T, show func(T) *yaml.Node) *yaml.Node {
	var zero T
	if value == zero {
		return nil
	}
	return show(value)
}

func optionalNumber(n *int) *yaml.Node {
	return nonZero(n, func(n *int) *yaml.Node { return number(*n) })
}
