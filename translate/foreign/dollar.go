package foreign

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/environ"
	"kranz/translate/lazy"
)

// Literal escapes text so that a native file's expansion gives it back.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// dollars matches an escaped dollar or a reference, whose default may hold another.
var dollars = lazy.Regexp{Pattern: dollarPattern}

const dollarPattern = `\$(?:\$|[A-Za-z_]\w*|\{#?[A-Za-z_](?:[^{}]|\{[^{}]*\})*\})`

// rewrite passes the literal stretches of a Process Compose value, with $$
// resolved, through literal, and its references through reference.
func rewrite(text string, literal, reference func(string) string) string {
	var out strings.Builder
	end := 0
	for _, span := range dollars.Get().FindAllStringIndex(text, -1) {
		out.WriteString(literal(text[end:span[0]]))
		if found := text[span[0]:span[1]]; found == "$$" {
			out.WriteString(literal("$"))
		} else {
			out.WriteString(reference(found))
		}
		end = span[1]
	}
	return out.String() + literal(text[end:])
}

// leadingDollar is dollars at the start of a text.
var leadingDollar = lazy.Regexp{Pattern: "^" + dollarPattern}

// dollarLength returns the length of the $$ or reference that text starts with, or 0.
func dollarLength(text string) int { return len(leadingDollar.Get().FindString(text)) }

func unchanged(text string) string { return text }

// splitReference returns a reference's name and what follows it, such as ":-default".
func splitReference(reference string) (name, modifier string) {
	name = strings.TrimPrefix(reference, "$")
	if inner, ok := strings.CutPrefix(name, "{"); ok {
		name = strings.TrimSuffix(inner, "}")
	}
	if i := strings.IndexFunc(name, func(r rune) bool { return r != '_' && !isAlphanumeric(r) }); i >= 0 {
		return name[:i], name[i:]
	}
	return name, ""
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// nativeValue respells a Process Compose value for native expansion, which has
// ${A:-x} but not its synonym ${A:=x}.
func nativeValue(text string) string {
	return rewrite(text, Literal, func(reference string) string {
		name, modifier := splitReference(reference)
		if fallback, ok := strings.CutPrefix(strings.TrimPrefix(modifier, ":"), "="); ok {
			return "${" + name + ":-" + fallback + "}"
		}
		return reference
	})
}

// withDefault gives a lone reference a default, since a typed field cannot be empty.
func withDefault(text, fallback string) string {
	if name, modifier := splitReference(text); modifier == "" && name != "" && dollars.Get().FindString(text) == text {
		return "${" + name + ":-" + fallback + "}"
	}
	return text
}

// checkName warns of a reference in a key, which Process Compose would expand.
func (c *conversion) checkName(key *yaml.Node) {
	if strings.Contains(key.Value, "${") {
		c.warn(key, "Write the name out.", "the name %q is taken as written: only values are expanded", key.Value)
	}
}

// evaluate expands a native value now. One that cannot be expanded is returned as it is.
func (c *conversion) evaluate(text string) string {
	value, _, err := environ.Expand(text, c.in.Evaluator.Observed(c.scope.Lookup))
	if err != nil {
		return text
	}
	return value
}

// valueOf returns what Process Compose puts in a reference's place before it
// parses a file, with $ escaped. It leaves a $NAME with no braces alone.
func (c *conversion) valueOf(reference string) string {
	if !strings.HasPrefix(reference, "${") {
		return reference
	}
	return Literal(c.evaluate(nativeValue(reference)))
}

// substituted returns a value with valueOf in the place of each reference.
func (c *conversion) substituted(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return rewrite(text, Literal, c.valueOf)
}
