package foreign

import (
	"regexp"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/template"
)

// Literal escapes text so that a native file's expansion gives it back.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// escapeLike matches what a native command would read as an escaped dollar.
var escapeLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$[A-Za-z0-9_{(?!@#*]`) })

// Script escapes shell text so that a native command passes it on unchanged.
func Script(text string) string { return escapeLike().ReplaceAllString(text, "$$$0") }

// dollars matches an escaped dollar or a reference, whose default may hold another.
var dollars = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(?:\$|[A-Za-z_]\w*|\{[A-Za-z_](?:[^{}]|\{[^{}]*\})*\})`)
})

// rewrite passes the literal stretches of a Process Compose value, with $$
// resolved, through literal, and its references through reference.
func rewrite(text string, literal, reference func(string) string) string {
	var out strings.Builder
	end := 0
	for _, span := range dollars().FindAllStringIndex(text, -1) {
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
	if name, modifier := splitReference(text); modifier == "" && name != "" && dollars().FindString(text) == text {
		return "${" + name + ":-" + fallback + "}"
	}
	return text
}

// evaluate expands a native value now. One that cannot be expanded is returned as it is.
func (c *conversion) evaluate(text string) string {
	value, err := template.SubstituteWithOptions(text, c.in.Env, template.WithoutLogging)
	if err != nil {
		return text
	}
	return value
}

// shellWord turns a Process Compose value into one shell word with its references live.
func shellWord(text string) string {
	special := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-./:,=@%+", r) }
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$", `\$`)
	return `"` + rewrite(text, escape.Replace, unchanged) + `"`
}

// quotedReference returns the name in the first ${NAME} that stands between
// single quotes, where Process Compose expands it and a shell does not.
func quotedReference(command string) string {
	var quote byte
	for i := 0; i < len(command); i++ {
		switch b := command[i]; {
		case b == '\\' && quote != '\'', strings.HasPrefix(command[i:], "$$"):
			i++
		case quote == 0 && (b == '\'' || b == '"'):
			quote = b
		case b == quote:
			quote = 0
		case quote == '\'' && strings.HasPrefix(command[i:], "${"):
			name, _ := splitReference(command[i:])
			return name
		}
	}
	return ""
}
