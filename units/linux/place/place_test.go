package place

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// repository makes main, with the linked worktree fix, and returns their parent and a way to run shell text there.
func repository(t *testing.T) (string, func(script string)) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	run := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	run(`git config --global user.name test; git config --global user.email test@example.com; git config --global protocol.file.allow always
		git init -q -b trunk main; cd main; mkdir app; echo >app/file; git add .; git commit -qm first; git worktree add -q ../fix`)
	return dir, run
}

func TestOnlyALinkedWorktreeHasAMainCheckout(t *testing.T) {
	dir, run := repository(t)
	run(`git clone -q --bare main bare/.git; git -C bare/.git worktree add -q ../topic
		git clone -q main lib; git -C main submodule -q add ../lib lib; git -C fix submodule -q add ../lib lib
		git -C main/lib worktree add -q ../../libfix
		git clone -q --separate-git-dir store main apart; git -C apart worktree add -q ../side`)
	for _, tc := range []struct {
		path, inMain, branch string
		linked               bool
	}{
		{"main/app", "", "trunk", false},
		{"fix", "main", "fix", true},
		{"fix/app", "main/app", "fix", true},
		{"main/lib", "", "trunk", false},
		{"fix/lib", "main/lib", "fix", true},
		{"libfix/app", "main/lib/app", "libfix", true},
		{"bare/topic", "", "topic", true},
		{"apart", "", "trunk", false},
		{"side", "", "side", true},
	} {
		path := filepath.Join(dir, tc.path)
		w := Find(path)
		if w.Linked() != tc.linked {
			t.Errorf("%s: Linked is %v", tc.path, w.Linked())
		}
		if got := Rebase(w.InMain(path), dir, ""); got != "" && got != "/"+tc.inMain || got == "" && tc.inMain != "" || w.Branch() != tc.branch {
			t.Errorf("%s is %q in the main checkout, on %q", tc.path, got, w.Branch())
		}
	}
}

func TestOnlyGitsRemovalIsARemoval(t *testing.T) {
	for script, want := range map[string]bool{
		"git -C main worktree remove ../fix":                                          true,
		"git -C main worktree remove ../fix; git -C main worktree add -q ../fix":      true,
		"rm -rf fix; git -C main worktree prune":                                      true,
		"git -C main worktree move ../fix ../new; git -C main worktree remove ../new": true,
		"rm -rf fix": false,
		"git -C main worktree move ../fix ../new": false,
		"mv fix new":                 false,
		"mv main new":                false,
		"mkdir new; mv main fix new": false,
		"mkdir new; mv main fix new; git clone -q new/main main": false,
		"rm -r main/.git/worktrees":                              false,
	} {
		dir, run := repository(t)
		w := Find(filepath.Join(dir, "fix"))
		run(script)
		if w.Removed() != want {
			t.Errorf("after %q, Removed is %v", script, !want)
		}
	}
}

func TestAWorktreeGetsWhatIsListedAndIgnoredOnce(t *testing.T) {
	dir, run := repository(t)
	run(`cd main; printf '.env*\nkeys/\n*.log\n' >.gitignore; printf '\357\273\277.env*\r\nkeys/\r\nnotes\r\napp/file\r\n' >.worktreeinclude
		mkdir -m 700 keys; echo key >'keys/é 1'; chmod 600 keys/*; git init -q keys/nested; ln -s .env .env.link
		echo main | tee .env .env.own notes app.log; echo own >../fix/.env.own; rm ../fix/app/file`)
	wantCopied := func(want ...string) {
		t.Helper()
		if got, err := Find(filepath.Join(dir, "fix/app")).CopyIncluded(); err != nil || !slices.Equal(got, want) {
			t.Errorf("copied %q, %v; want %q", got, err, want)
		}
	}
	wantCopied(".env", ".env.link", "keys/é 1")
	run(`cd fix; grep main .env; grep own .env.own; test -L .env.link; test "$(stat -c %a keys keys/* | xargs)" = '700 600'; rm .env`)
	wantCopied()
	run(`git -C main worktree remove -f ../fix; git -C main worktree add -q ../fix`)
	wantCopied(".env", ".env.link", ".env.own", "keys/é 1")

	run(`git -C main worktree add -q ../linking; mkdir outside; ln -s ../outside linking/keys`)
	if _, err := Find(filepath.Join(dir, "linking")).CopyIncluded(); err == nil {
		t.Error("a file that could not be copied went unmentioned")
	}
	run(`rmdir outside`)
}
