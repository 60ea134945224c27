package load

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"kranz/translate/config"
)

func TestDiscover(t *testing.T) {
	root := tree{
		".git/HEAD": "", "Procfile": "", "kranz.yml": "", "src/deep/x": "", "link": "-> rails",
		"rails/Procfile": "", "rails/Procfile.dev": "", "live/src/x": "", "worktree/.git": "", "worktree/src/x": "",
	}.write(t).Directory
	claimed := func(dir string) bool { return dir == root+"/live" }
	for start, want := range map[string]Found{
		"src/deep": {root, root + "/kranz.yml"},
		"link":     {root + "/rails", root + "/rails/Procfile.dev"},
		"live/src": {root + "/live", ""},
	} {
		if got, err := Discover(filepath.Join(root, start), claimed); err != nil || got != want {
			t.Errorf("from %s: got %v, %v", start, got, err)
		}
	}
	_, err := Discover(root+"/worktree/src", nil)
	if refusal, ok := errors.AsType[*config.Error](err); !ok || refusal.Code != config.NoProject {
		t.Errorf("the search left the worktree: %v", err)
	}
}

func TestStrangersFileIsRecognised(t *testing.T) {
	path := filepath.Join(tree{"kranz.yaml": ""}.write(t).Directory, "kranz.yaml")
	owner := os.Geteuid()
	if owner == 0 { // root's files are trusted
		owner = 1234
		if err := os.Chown(path, owner, -1); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, "for its owner and for another", []bool{belongsToOtherUser(path, owner), belongsToOtherUser(path, owner+1)}, []bool{false, true})
}
