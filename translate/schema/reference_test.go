package schema

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"kranz/contrib/docs"
)

func TestTheReferenceHasEveryKey(t *testing.T) {
	root := Root()
	service := root.Key("services").Values
	action := service.Key("actions").Values
	tables := []struct {
		title string
		of    *Field
	}{
		{"Root", root},
		{"Service", service},
		{"Probe", service.Key("healthcheck").Key("readiness")},
		{"Action", action},
		{"Parameter", action.Key("params").Values},
	}
	// A map with a section of its own is linked to, by its shared name or its key.
	sections := map[string]string{
		"service": "service", "probe": "probe", "action": "action", "lifecycleCommand": "action", "params": "parameter",
		"group": "groups-defaults-and-patches", "defaults": "groups-defaults-and-patches", "protected": "groups-defaults-and-patches",
	}

	var rows func(prefix string, parent *Field) string
	rows = func(prefix string, parent *Field) (text string) {
		for _, key := range parent.Keys {
			inner, name := key, prefix+key.Name
			if key.Values != nil && key.Values.Keys != nil {
				inner, name = key.Values, name+".NAME"
			} else if key.Items != nil && key.Scalar == 0 {
				inner, name = key.Items, name+"[]"
			}
			meaning := strings.ReplaceAll(key.Doc, "*", `\*`)
			if key.Enum != nil && key.Pattern == "" {
				meaning += " `" + strings.Join(key.Enum, "`, `") + "`."
			}
			if key.Default != "" {
				meaning += " Default: `" + key.Default + "`."
			}
			switch section := sections[cmp.Or(inner.shared, key.Name)]; {
			case section != "" && inner.Keys != nil:
				text += fmt.Sprintf("| [`%s`](#%s) | %s |\n", name, section, meaning)
			case key.Keys != nil && key.Scalar == 0:
				text += rows(name+".", inner) // its keys say it all
			default:
				text += fmt.Sprintf("| `%s` | %s |\n", name, meaning) + rows(name+".", inner)
			}
		}
		return text
	}
	text := ""
	for _, table := range tables {
		text += "\n## " + table.title + "\n\n| Key | Meaning |\n|---|---|\n" + rows("", table.of)
	}
	docs.Generated(t, "../../docs/keys.md", text)
}
