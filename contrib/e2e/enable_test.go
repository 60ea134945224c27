package e2e_test

import (
	_ "embed"
	"path/filepath"
	"testing"

	"kranz/contrib/harness"
)

//go:embed testdata/enable.sh
var enableScenario string

func TestEnableBringsTheStackUpUnderAFreshManager(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	const odd = `100% $odd "it's" \ ;é`
	p := env.Project(map[string]string{
		odd + "/stack.yaml": `project: other
services:
  db: {command: sleep 600}
  api: {command: exec tool, depends_on: [db], env: {KEY: $API_TOKEN}}
  spare: {command: sleep 600}
`,
		odd + "/patch.yaml": "services:\n  api: {env: {WORD: patched}}\n",
		"bin/tool":          "#!/bin/sh\necho \"$WORD $KRANZ_RUNTIME token=$API_TOKEN\" > started\nexec sleep 600\n",
	})
	// The box clears the XDG variables.
	argv := []string{"env", "XDG_STATE_HOME=" + p.Path("my state"), "bash", "-c", enableScenario, "enable.sh", p.Path(odd), p.Name}
	if env.Embedded {
		box, err := filepath.Abs("../box")
		if err != nil {
			t.Fatal(err)
		}
		argv = append([]string{box, "run"}, argv...)
	}
	result := p.Exec(argv[0], argv[1:]...)
	if result.Code != 0 {
		t.Fatal(result)
	}
	if got, want := p.Read(odd+"/started"), "patched "+p.Name+" token=\n"; got != want {
		t.Errorf("api saw %q, not %q", got, want)
	}
	exampleHas(t, result.Stdout, "Enabled kranz-up-", "is already enabled", `"enabled":true`, "running: db api\n", "Removed kranz-up-", "is not enabled")
	exampleHas(t, result.Stderr, "variables of this shell")
	if env.OwnsManager() {
		exampleHas(t, result.Stderr, "does not linger")
	}
}

func TestEnableRefusesWhatCouldNotWork(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	p := env.Project(map[string]string{"kranz.yaml": `project: @NAME@
services:
  api: {command: sleep 600}
  risky:
    lifecycle:
      start: {command: sleep 600, confirm: true}
`})
	p.Fail(4, "enable", "nope")
	if failure := p.Fail(2, "enable"); failure.Code != "confirmation_required" {
		t.Errorf("enabling risky gave %+v", failure)
	}
	if env.Embedded {
		exampleHas(t, p.Fail(6, "enable", "api").Hint, "up -d")
	}
	exampleHas(t, p.OK("disable"), "is not enabled")
}
