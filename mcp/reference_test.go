package mcp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kranz/contrib/docs"
)

func TestReferenceIsInStepWithTheSchemas(t *testing.T) {
	docs.Generated(t, "../docs/mcp-reference.md", toolSections()+resourceSection())
}

func TestGuideListsExactlyTheReadOnlyTools(t *testing.T) {
	var names []string
	for _, tool := range allTools(false) {
		if tool.effect == reads {
			names = append(names, "`"+tool.name+"`")
		}
	}
	if line := strings.Join(names, ", "); !strings.Contains(read(t, "../docs/agents.md"), "\n"+line+"\n") {
		t.Errorf("docs/agents.md should offer these for auto-approval:\n%s", line)
	}
}

func toolSections() string {
	text := ""
	for _, t := range allTools(false) {
		effect := map[effect]string{reads: " Read-only.", destroys: " May be destructive."}[t.effect]
		text += fmt.Sprintf("\n### %s\n\n%s%s\n\n", t.name, t.description, effect)
		for _, a := range argumentsOf(t.arguments) {
			switch {
			case (a.name == "runtime" || a.name == "detail") && !a.required:
			case a.name == "confirmation_token" || a.schema().Description == "Services or tags. Default: all":
				text += "- `" + a.name + "`\n" // the page explains these once
			default:
				text += argumentRow(a)
			}
		}
		text += "- Returns `" + fieldsOf(t.result) + "`\n"
	}
	return text
}

func argumentRow(a argument) string {
	s := a.schema()
	name, value := "`"+a.name+"`", s
	if a.required {
		name += `\*`
	}
	if s.Items != nil {
		value = *s.Items
	}
	kind := value.Type
	switch {
	case value.Enum != nil:
		kind = "`" + strings.Join(value.Enum, "`, `") + "`"
	case value.Maximum != "":
		kind += fmt.Sprintf(", %s to %s", value.Minimum, value.Maximum)
	case value.Minimum != "":
		kind += fmt.Sprintf(", from %s", value.Minimum)
	}
	if s.Items != nil {
		kind = kind + " list"
	}
	return fmt.Sprintf("- %s (%s): %s\n", name, kind, s.Description)
}

func resourceSection() string {
	text := "\n## Resources\n\nAll but the first three also have the template `kranz://runtimes/{runtime}/NAME`.\n\n| URI | Holds | Data |\n|---|---|---|\n"
	for _, r := range allResources() {
		data := "`" + fieldsOf(r.result) + "`"
		if strings.Contains(r.description, " tool ") {
			data = "As the tool"
		}
		text += fmt.Sprintf("| `%s%s` | %s | %s |\n", scheme, r.name, r.description, data)
	}
	return text
}

// fieldsOf lists the JSON fields of a type, and of the items of its lists, down to the named shapes.
func fieldsOf(t reflect.Type) string {
	switch t.Name() {
	case "service", "plan", "event", "change", "Run":
		return strings.ToLower(t.Name())
	case "Problem":
		return "error"
	case "Explanation":
		return "explanation"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return fieldsOf(t.Elem())
	case reflect.Slice:
		return "[" + fieldsOf(t.Elem()) + "]"
	case reflect.Map:
		return "{NAME: " + fieldsOf(t.Elem()) + "}"
	case reflect.Struct:
	default:
		return ""
	}
	var fields []string
	all := reflect.VisibleFields(t)
	for _, f := range all {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		hides := func(outer reflect.StructField) bool {
			return len(outer.Index) < len(f.Index) && outer.Tag.Get("json") == f.Tag.Get("json")
		}
		if name == "" || name == "-" || slices.ContainsFunc(all, hides) {
			continue
		}
		if option != "" {
			name += "?"
		}
		if jsonType(f.Type) == "array" {
			name += fieldsOf(f.Type)
		}
		fields = append(fields, name)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
