// Package layout_test holds the direction of imports between the top-level folders.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsPointOneWay(t *testing.T) {
	views := []string{"kranz/units", "kranz/translate/config"}
	// Each folder may import itself and these. A trailing slash admits sub-packages too.
	allowed := map[string][]string{
		"cmd":         {"kranz/"},
		"contrib":     {"kranz/"},
		"tui":         views,
		"mcp":         views,
		"units":       {"kranz/translate/", "kranz/dbusclient/", "kranz/journalread/"},
		"translate":   nil,
		"dbusclient":  nil,
		"journalread": nil,
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "kranz/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		folder := strings.Split(packages[0], "/")[1]
		admitted, known := allowed[folder]
		if !known {
			t.Errorf("%s is in a folder that the layout does not have", packages[0])
		}
		admitted = append(slices.Clone(admitted), "kranz/"+folder+"/")
		for _, imported := range packages[1:] {
			admits := func(rule string) bool {
				return rule == imported || strings.HasSuffix(rule, "/") && strings.HasPrefix(imported+"/", rule)
			}
			if strings.HasPrefix(imported, "kranz/") && !slices.ContainsFunc(admitted, admits) {
				t.Errorf("%s must not import %s", packages[0], imported)
			}
		}
	}
}
