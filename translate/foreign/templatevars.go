package foreign

import (
	"maps"
	"strconv"
	"strings"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// variables are what a process's templates see.
type variables struct {
	// values has references as they are written.
	values map[string]any
	// referring holds the source of the values that have one.
	referring map[string]*yaml.Node
}

// vars decodes the section's template variables, which are free-form, on top of outer.
func (s *section) vars(outer variables) variables {
	v := variables{values: map[string]any{}, referring: map[string]*yaml.Node{}}
	maps.Copy(v.values, outer.values)
	maps.Copy(v.referring, outer.referring)
	source := s.take("vars", yaml.MappingNode)
	if source == nil {
		return v
	}
	own := map[string]any{}
	if err := source.Decode(&own); err != nil {
		s.fail(source, "", "%s: %v", s.name("vars"), err)
	}
	maps.Copy(v.values, own)
	for name, value := range yamlfile.Pairs(source) {
		delete(v.referring, name.Value)
		walk(value, func(n *yaml.Node) {
			if strings.Contains(n.Value, "${") {
				v.referring[name.Value] = value
			}
		})
	}
	return v
}

// filledIn returns the values with the references of those that text names passed through fill.
func (p *project) filledIn(v variables, text string, fill func(reference string) string) map[string]any {
	used := map[string]any{}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n.{}()|\"`", r) }) {
		// A "-" may be part of the name, or trim the space beside the action.
		for _, name := range []string{name, strings.TrimSuffix(name, "-")} {
			if _, done := used[name]; !done && v.referring[name] != nil {
				used[name] = p.decodeFilled(v.referring[name], fill)
			}
		}
	}
	if len(used) == 0 || p.budget.spend(len(v.values)*nodeCost) != nil {
		return v.values
	}
	values := maps.Clone(v.values)
	maps.Copy(values, used)
	return values
}

func (p *project) decodeFilled(source *yaml.Node, fill func(reference string) string) (value any) {
	filled := p.clone(source, p.in.Path)
	walk(filled, func(n *yaml.Node) {
		_ = p.budget.spend(len(n.Value)) // the template's next write reports it
		if !strings.Contains(n.Value, "${") {
			return
		}
		n.Value = rewrite(n.Value, Literal, fill)
		// With no quotes around it, what a reference gives may be a number or a boolean.
		if n.Style == 0 && n.Value != "" {
			n.Tag = ""
		}
	})
	_ = filled.Decode(&value) // vars has decoded the same tree
	return value
}

// fillActions passes the references between {{ and }} through fill. There they
// decide what a template gives, while those in its text only pass through it.
func fillActions(text string, fill func(reference string) string) string {
	var (
		out      strings.Builder
		inAction bool
		quote    byte
	)
	for i := 0; i < len(text); {
		rest := text[i:]
		token := rest[:1]
		switch {
		case strings.HasPrefix(rest, "$$"), strings.HasPrefix(rest, "${"):
			token = rest[:max(1, dollarLength(rest))]
		case !inAction && strings.HasPrefix(rest, "{{"):
			token, inAction = "{{", true
		case !inAction:
		case quote == 0 && strings.HasPrefix(rest, "}}"):
			token, inAction = "}}", false
		case quote == 0 && (token == `"` || token == "`"):
			quote = rest[0]
		case quote == '"' && token == `\`:
			token = rest[:min(2, len(rest))]
		case quote == rest[0]:
			quote = 0
		}
		i += len(token)
		switch {
		case !inAction:
		case token == "$$" && quote == 0:
			token = "$" // of a template's own variable, as in $$i
		case strings.HasPrefix(token, "${"):
			token = fillToken(token, quote, fill)
		}
		out.WriteString(token)
	}
	return out.String()
}

func fillToken(reference string, quote byte, fill func(reference string) string) string {
	value := fill(reference)
	if quote != '"' || value == reference {
		return value
	}
	quoted := strconv.Quote(value)
	return quoted[1 : len(quoted)-1]
}
