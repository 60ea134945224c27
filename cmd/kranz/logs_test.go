package main

import (
	"cmp"
	"strings"
	"testing"
)

func TestAfterLogsDashFFollows(t *testing.T) {
	for line, want := range map[string]string{
		"logs -f":                      "logs --follow",
		"logs web -f":                  "logs web --follow",
		"logs -f api":                  "logs --follow api",
		"logs -f example.com/build":    "logs --follow example.com/build",
		"logs show -f -n 5":            "logs show --follow -n 5",
		"-f dev logs -f tail":          "-f dev logs --follow tail",
		"logs -f --config=dev.yaml":    "logs --follow --config=dev.yaml",
		"logs --grep -f":               "",
		"logs clear -f web":            "",
		"exec logs -- tail -f the.log": "",
		"status logs -f web":           "",
	} {
		if got := strings.Join(spellOutFollow(commandTree(), strings.Fields(line)), " "); got != cmp.Or(want, line) {
			t.Errorf("%s becomes %s", line, got)
		}
	}
}
