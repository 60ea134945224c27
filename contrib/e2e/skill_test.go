package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"kranz/contrib/harness"
)

func TestSkillInstall(t *testing.T) {
	t.Parallel()
	const file = "kranz-services/SKILL.md"
	want := exampleTree(t, "../skills")[file]
	env := harness.New(t)

	tools := env.Project(map[string]string{"with/claude": "#!/bin/sh\n", "config/settings.json": "{}"})
	bare := env.With("PATH="+tools.Dir, "CLAUDE_CONFIG_DIR=")
	wantInstalled := func(r *harness.Runner, dirs ...string) {
		t.Helper()
		var installed struct{ Files []string }
		r.JSON(&installed, "skill", "install")
		wantEqual(t, "the number of files", len(installed.Files), len(dirs))
		for _, dir := range dirs {
			path := filepath.Join(dir, "skills", file)
			if got, err := os.ReadFile(path); err != nil || want == "" || string(got) != want {
				t.Errorf("%s is not the skill: %v", path, err)
			}
			mustDo(t, os.Remove(path))
		}
	}
	shared, claude := filepath.Join(env.Home, ".agents"), filepath.Join(env.Home, ".claude")
	wantInstalled(bare, shared)
	wantInstalled(bare.With("PATH="+tools.Path("with")), shared, claude)
	wantInstalled(bare, shared, claude)
	wantInstalled(bare.With("CLAUDE_CONFIG_DIR="+tools.Path("config")), shared, tools.Path("config"))

	p := env.Project(map[string]string{"skills/" + file: "an older one", "skills/other/SKILL.md": "mine", "file": ""})
	env.OK("-C", p.Dir, "skill", "install", "skills")
	if p.Read("skills/"+file) != want || p.Read("skills/other/SKILL.md") != "mine" {
		t.Error("install must replace its own skill, and no other")
	}
	if failure := p.Fail(3, "skill", "install", "file"); failure.Code != "directory" {
		t.Errorf("installing into a file gave %+v", failure)
	}
}
