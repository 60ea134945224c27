package foreign

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

// section reads one mapping of a Process Compose file and remembers which keys
// were asked for, so that none is dropped silently. Methods that return a node
// return a native one, or nil where the field is unset.
type section struct {
	*conversion
	source *yaml.Node
	// owner and prefix name the section in messages: `process "web": ` and "shutdown.".
	owner, prefix string
	// render fills in templates; it is nil outside a process.
	render   func(*yaml.Node) string
	asked    []string
	children []*section
}

func (s *section) name(key string) string { return s.owner + s.prefix + key }

// take returns a field as written, if it is of this kind.
func (s *section) take(key string, kind yaml.Kind) *yaml.Node {
	s.asked = append(s.asked, key)
	n := child(s.source, key)
	if n != nil && n.Kind != kind {
		shapes := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a map"}
		s.fail(n, "", "%s must be %s", s.name(key), shapes[kind])
		return nil
	}
	return n
}

// sub returns a nested section, which is empty if the field is unset.
func (s *section) sub(key string) *section {
	return s.nested(key, s.take(key, yaml.MappingNode))
}

func (s *section) nested(key string, source *yaml.Node) *section {
	if source == nil {
		source = s.mapping(s.source)
	}
	nested := &section{conversion: s.conversion, source: source, owner: s.owner, prefix: s.prefix + key + ".", render: s.render}
	s.children = append(s.children, nested)
	return nested
}

func (s *section) isEmpty() bool { return len(s.source.Content) == 0 }

// rendered returns a scalar's text with its templates filled in.
func (s *section) rendered(n *yaml.Node) string {
	switch {
	case isBlank(n):
		return ""
	case s.render == nil:
		return n.Value
	}
	return s.render(n)
}

func (s *section) native(n *yaml.Node) *yaml.Node { return s.str(n, nativeValue(s.rendered(n))) }

func (s *section) text(key string) *yaml.Node {
	if n := s.take(key, yaml.ScalarNode); n != nil {
		return s.native(n)
	}
	return nil
}

func (s *section) textOr(key, fallback string) string {
	if n := s.text(key); n != nil {
		return n.Value
	}
	return fallback
}

// items returns a list's items as written. A lone value is a list of one.
func (s *section) items(key string) []*yaml.Node {
	if n := child(s.source, key); n != nil && n.Kind == yaml.ScalarNode {
		return []*yaml.Node{s.take(key, yaml.ScalarNode)}
	}
	if list := s.take(key, yaml.SequenceNode); list != nil {
		return list.Content
	}
	return nil
}

// scalars is items for a list of single values.
func (s *section) scalars(key string) []*yaml.Node {
	items := s.items(key)
	if i := slices.IndexFunc(items, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }); i >= 0 {
		s.fail(items[i], "", "an item of %s must be a single value", s.name(key))
		return nil
	}
	return items
}

func (s *section) texts(key string) []*yaml.Node { return lists.Map(s.scalars(key), s.native) }

// textMap returns a map of names to text, such as an environment.
func (s *section) textMap(key string) *yaml.Node {
	m := s.mapping(s.source)
	for name, value := range yamlfile.Pairs(s.take(key, yaml.MappingNode)) {
		if value.Kind != yaml.ScalarNode {
			s.fail(value, "", "%s.%s must be a single value", s.name(key), name.Value)
			continue
		}
		s.checkName(name)
		m.Content = append(m.Content, s.str(name, name.Value), s.native(value))
	}
	return m
}

func isTrue(text string) bool {
	return slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(text))
}

func isFalse(text string) bool {
	return slices.Contains([]string{"false", "no", "off", "n"}, strings.ToLower(text))
}

// flag returns true or a reference, and nil for false.
func (s *section) flag(key string) *yaml.Node {
	n := s.text(key)
	switch {
	case n == nil:
	case isTrue(n.Value):
		return s.yes(n)
	case strings.Contains(n.Value, "$"):
		return s.str(n, withDefault(n.Value, "false"))
	case !isFalse(n.Value):
		s.fail(n, "", "%s must be true or false", s.name(key))
	}
	return nil
}

// holds evaluates a flag now, for the few that decide what a process becomes.
func (c *conversion) holds(flag *yaml.Node) bool {
	return flag != nil && isTrue(c.evaluate(flag.Value))
}

// number returns a positive number or a reference. As in Process Compose,
// anything below or at zero means fallback; a fallback of zero gives nil.
func (s *section) number(key string, fallback int) *yaml.Node {
	if n := s.text(key); n != nil {
		if strings.Contains(n.Value, "$") {
			return s.str(n, withDefault(n.Value, strconv.Itoa(fallback)))
		}
		switch value, err := strconv.ParseFloat(n.Value, 64); {
		case err != nil, math.IsNaN(value), value > math.MaxInt32:
			s.fail(n, "", "%s must be a number, not %.40q", s.name(key), n.Value)
		case value > 0 && value == math.Trunc(value):
			return s.integer(n, int(value))
		case value > 0:
			return s.str(n, n.Value)
		}
	}
	if fallback == 0 {
		return nil
	}
	return s.integer(s.source, fallback)
}

// seconds is number as a duration.
func (s *section) seconds(key string, fallback int) *yaml.Node {
	if n := s.number(key, fallback); n != nil {
		return s.str(n, n.Value+"s")
	}
	return nil
}

// reportRest gives a diagnostic for each key, here or below, that nothing asked
// for. A reason says what makes the section's usual keys moot.
func (s *section) reportRest(reason string) {
	for key := range yamlfile.Pairs(s.source) {
		if !slices.Contains(s.asked, key.Value) && !strings.HasPrefix(key.Value, "x-") {
			s.addDiagnostic(Ignored, key, s.hint(key.Value), "%s is ignored%s", s.name(key.Value), reason)
		}
	}
	for _, nested := range s.children {
		nested.reportRest(reason)
	}
}

func (s *section) hint(key string) string {
	switch key {
	case "log_location", "log_configuration", "log_length", "log_level", "log_format", "truncate_log":
		return "Output goes to the journal; read it with kranz logs."
	case "is_elevated":
		return "The process runs as you."
	}
	return config.Suggest(key, s.asked)
}
