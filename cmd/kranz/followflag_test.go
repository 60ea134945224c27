package main

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"testing"
)

func TestDashFFollowsLogsUnlessAFileComesNext(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("db/migrate", 0o700), os.WriteFile("api", nil, 0o700), os.WriteFile("stack.conf", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"logs -f":                      "logs --follow",
		"logs web -f":                  "logs web --follow",
		"logs -f api":                  "logs --follow api",
		"logs -f db":                   "logs --follow db",
		"logs -f db/migrate":           "logs --follow db/migrate",
		"logs show -f -n 5":            "logs show --follow -n 5",
		"-f dev logs -f tail":          "-f dev logs --follow tail",
		"logs -f dev.yaml -f web":      "logs -f dev.yaml --follow web",
		"logs -f --config=dev.yaml":    "logs --follow --config=dev.yaml",
		"logs -f Procfile.dev":         "",
		"logs -f stack.conf":           "",
		"logs -f ./db":                 "",
		"logs -f apps/*":               "",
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
