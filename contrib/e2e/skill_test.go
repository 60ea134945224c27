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

	env.OK("skill", "install")
	path := filepath.Join(env.Home, ".agents/skills", file)
	if got, err := os.ReadFile(path); err != nil || want == "" || string(got) != want {
		t.Errorf("%s is not the skill: %v", path, err)
	}

	p := env.Project(map[string]string{"skills/" + file: "an older one", "skills/other/SKILL.md": "mine", "file": ""})
	env.OK("-C", p.Dir, "skill", "install", "skills")
	if p.Read("skills/"+file) != want || p.Read("skills/other/SKILL.md") != "mine" {
		t.Error("install must replace its own skill, and no other")
	}
	if failure := p.Fail(3, "skill", "install", "file"); failure.Code != "directory" {
		t.Errorf("installing into a file gave %+v", failure)
	}
}
