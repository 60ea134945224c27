// Package layout_test holds the direction of imports between the packages.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Anyone may import these.
var everywhere = []string{"kranz/translate/ansi", "kranz/translate/config", "kranz/translate/lazy", "kranz/units/fault", "kranz/units/lists", "kranz/units/words"}

// below is what the engine and those above it may import.
var below = []string{
	"kranz/translate", "kranz/translate/environ", "kranz/dbusclient", "kranz/journalread",
	"kranz/units/record", "kranz/units/history", "kranz/units/live", "kranz/units/plan", "kranz/units/assess", "kranz/units/linux/proc", "kranz/units/output/diagnose",
	"kranz/units/output/relay", "kranz/units/output/stream", "kranz/units/probe", "kranz/units/linux/ports", "kranz/units/linux/usage",
	"kranz/units/linux/filewatch", "kranz/units/linux/datadir", "kranz/units/linux/terminal", "kranz/units/linux/place", "kranz/units/command",
	"kranz/units/container", "kranz/translate/compose",
}

var engineAndBelow = append([]string{"kranz/units/engine"}, below...)

var checkoutAndBelow = append([]string{"kranz/units/checkout", "kranz/translate/"}, engineAndBelow...)

// forViews is the API, and the packages whose types appear in it.
var forViews = []string{
	"kranz/units", "kranz/units/command", "kranz/units/report", "kranz/units/logs", "kranz/units/assess", "kranz/units/plan", "kranz/units/record",
	"kranz/units/output/diagnose", "kranz/units/linux/ports", "kranz/units/linux/usage",
	"kranz/units/checkout", "kranz/units/editing", "kranz/units/doctor", "kranz/units/install", "kranz/translate/describe", "kranz/translate/schema",
}

// allowed holds what each package may import of ours. A name that ends in a slash
// stands for a folder and all that is in it, and a package's own name comes first.
var allowed = map[string][]string{
	"kranz/cmd/":        {"kranz/"},
	"kranz/contrib/":    {"kranz/"},
	"kranz/tui/":        append([]string{"kranz/tui/"}, forViews...),
	"kranz/mcp":         forViews,
	"kranz/translate/":  {"kranz/translate/"},
	"kranz/dbusclient":  nil,
	"kranz/journalread": {"kranz/units/output/diagnose"},

	"kranz/units":             append([]string{"kranz/units/report", "kranz/units/logs", "kranz/units/editing", "kranz/units/doctor", "kranz/units/install"}, checkoutAndBelow...),
	"kranz/units/report":      append([]string{"kranz/units/logs", "kranz/units/doctor", "kranz/units/install"}, checkoutAndBelow...),
	"kranz/units/doctor":      append([]string{"kranz/units/install"}, checkoutAndBelow...),
	"kranz/units/editing":     checkoutAndBelow,
	"kranz/units/install":     checkoutAndBelow,
	"kranz/units/checkout":    checkoutAndBelow,
	"kranz/units/logs":        engineAndBelow,
	"kranz/units/launcher":    engineAndBelow,
	"kranz/units/monitor":     append([]string{"kranz/units/judge"}, engineAndBelow...),
	"kranz/units/judge":       append([]string{"kranz/units/linux/edits"}, below...),
	"kranz/units/linux/edits": {"kranz/units/linux/filewatch", "kranz/units/linux/place"},
	"kranz/units/proxy":       engineAndBelow,
	"kranz/units/engine":      below,
	"kranz/units/assess":      {"kranz/translate", "kranz/units/plan", "kranz/units/record", "kranz/units/output/diagnose"},
	"kranz/units/words":       nil,
	"kranz/units/lists":       nil,
	"kranz/units/plan":        {"kranz/translate", "kranz/units/record"},
	"kranz/units/command":     {"kranz/translate/environ", "kranz/units/live", "kranz/units/plan", "kranz/units/probe", "kranz/units/linux/proc"},
	"kranz/units/container":   {"kranz/units/command", "kranz/units/history", "kranz/units/probe", "kranz/units/linux/ports", "kranz/units/linux/proc", "kranz/units/output/stream"},
	"kranz/units/live": {
		"kranz/translate", "kranz/dbusclient", "kranz/journalread", "kranz/units/assess",
		"kranz/units/record", "kranz/units/history", "kranz/units/output/stream", "kranz/units/linux/proc", "kranz/units/probe", "kranz/units/linux/place",
	},
	"kranz/units/history":         {"kranz/translate", "kranz/journalread", "kranz/units/record", "kranz/units/linux/proc", "kranz/units/linux/place"},
	"kranz/units/record":          {"kranz/translate"},
	"kranz/units/output/relay":    {"kranz/journalread", "kranz/units/output/stream", "kranz/units/linux/proc", "kranz/units/output/diagnose"},
	"kranz/units/output/stream":   {"kranz/journalread", "kranz/units/linux/proc"},
	"kranz/units/probe":           {"kranz/units/output/diagnose", "kranz/units/record", "kranz/units/linux/ports", "kranz/units/linux/proc"},
	"kranz/units/linux/ports":     {"kranz/units/linux/proc"},
	"kranz/units/linux/usage":     {"kranz/units/linux/proc"},
	"kranz/units/linux/terminal":  {"kranz/units/linux/proc"},
	"kranz/units/linux/filewatch": nil,
	"kranz/units/linux/datadir":   {"kranz/units/linux/proc"},
	"kranz/units/output/diagnose": nil,
	"kranz/units/linux/place":     nil,
	"kranz/units/linux/proc":      nil,
	"kranz/units/fault":           nil,
}

// imports returns what each of our packages imports.
func imports(t *testing.T) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "kranz/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		all[packages[0]] = packages[1:]
	}
	return all
}

func TestImportsPointOneWay(t *testing.T) {
	for name, imported := range imports(t) {
		rules, known := allowed[name]
		if !known {
			rules, known = allowed["kranz/"+strings.Split(name, "/")[1]+"/"]
		}
		if !known {
			t.Errorf("the layout has no place for %s", name)
		}
		for _, other := range imported {
			admits := func(rule string) bool {
				return rule == other || strings.HasSuffix(rule, "/") && strings.HasPrefix(other+"/", rule)
			}
			if strings.HasPrefix(other, "kranz/") && !slices.ContainsFunc(slices.Concat(rules, everywhere), admits) {
				t.Errorf("%s must not import %s", name, other)
			}
		}
	}
}

func TestTheCoreDoesNoIO(t *testing.T) {
	all := imports(t)
	for _, name := range []string{"kranz/units/assess", "kranz/units/record", "kranz/units/plan", "kranz/units/fault"} {
		for _, other := range all[name] {
			if top, _, _ := strings.Cut(other, "/"); slices.Contains([]string{"os", "io", "net", "log", "context", "golang.org"}, top) {
				t.Errorf("%s must not import %s", name, other)
			}
		}
	}
}

// A template of the standard library can call any method by its name, so the linker would keep them all.
func TestNoStandardTemplates(t *testing.T) {
	for name, imported := range imports(t) {
		if slices.Contains(imported, "text/template") || slices.Contains(imported, "html/template") {
			t.Errorf("%s must use github.com/DataDog/datadog-agent/pkg/template, or the binary grows by 3 MB", name)
		}
	}
}
