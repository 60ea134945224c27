package place

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"kranz/translate/config"
)

// Worktree is the git checkout that a directory is in. The zero value stands for none.
type Worktree struct {
	Root string `json:"root,omitempty"`
	// GitDir has its HEAD. For a linked worktree it is inside CommonDir, which is otherwise empty.
	GitDir    string `json:"git_dir,omitempty"`
	CommonDir string `json:"common_dir,omitempty"`
	// The identities that Root/.git, GitDir and CommonDir had when the worktree was found.
	LinkID   Identity `json:"link_id,omitempty"`
	GitID    Identity `json:"git_id,omitempty"`
	CommonID Identity `json:"common_id,omitempty"`
}

// Find returns the worktree that holds a directory. A submodule counts as part of the linked worktree around it.
func Find(directory string) Worktree {
	own := nearest(directory)
	if own.CommonDir == "" && strings.Contains(own.GitDir, "/modules/") {
		if around := Find(filepath.Dir(own.Root)); around.CommonDir != "" && strings.HasPrefix(own.GitDir, around.GitDir+"/") {
			return around
		}
	}
	return own
}

func nearest(directory string) Worktree {
	for dir := directory; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		link := filepath.Join(dir, ".git")
		info, err := os.Stat(link)
		switch {
		case err == nil && info.IsDir():
			return Worktree{Root: dir, GitDir: link}
		case err == nil:
			return linkedAt(dir, link)
		case dir == "/":
			return Worktree{}
		}
	}
	return Worktree{}
}

// linkedAt reads a .git file, which a submodule has too.
func linkedAt(root, link string) Worktree {
	target, ok := strings.CutPrefix(firstLine(link), "gitdir: ")
	if !ok {
		return Worktree{}
	}
	w := Worktree{Root: root, GitDir: resolve(root, target)}
	w.GitID = Identify(w.GitDir)
	if common := firstLine(filepath.Join(w.GitDir, "commondir")); common != "" {
		w.CommonDir = resolve(w.GitDir, common)
		w.LinkID = Identify(link)
		w.CommonID = Identify(w.CommonDir)
	}
	return w
}

func resolve(base, path string) string {
	path = config.Absolute(base, path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// firstLine is empty for a file that cannot be read.
func firstLine(path string) string {
	// O_NONBLOCK keeps a FIFO from hanging the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // it is only read
	data, _ := io.ReadAll(io.LimitReader(file, 2*syscall.PathMax))
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r")
}

// Linked reports whether `git worktree add` has made the checkout.
func (w Worktree) Linked() bool { return w.CommonDir != "" }

// InMain returns the place in the main checkout that matches a path in a linked worktree. It is empty in any
// other checkout, and where git knows of no main one: in a bare repository, and with --separate-git-dir.
func (w Worktree) InMain(path string) string {
	if root := w.mainRoot(); root != "" && Rebase(path, w.Root, root) != path {
		return Rebase(path, w.Root, root)
	}
	return ""
}

func (w Worktree) mainRoot() string {
	switch {
	case !w.Linked() || isBare(w.CommonDir):
		return ""
	case filepath.Base(w.CommonDir) == ".git":
		return filepath.Dir(w.CommonDir)
	}
	// A submodule's repository names its checkout. Git fails if the key is not set.
	named, _ := git(w.CommonDir, nil, "config", "--null", "--file", "config", "core.worktree")
	if len(named) == 0 {
		return ""
	}
	return resolve(w.CommonDir, named[0])
}

// git runs git in a directory, with NUL after each item of its input and of its output.
func git(dir string, input []string, args ...string) ([]string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(strings.Join(input, "\x00"))
	// In one of git's hooks, these would point it at the checkout that ran the hook.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	out, err := cmd.Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// IsTracked reports whether git has a file.
func IsTracked(path string) bool {
	_, err := git(filepath.Dir(path), nil, "ls-files", "--error-unmatch", "--", filepath.Base(path))
	return err == nil
}

// IsSibling reports whether another is a different worktree of the same repository.
func (w Worktree) IsSibling(other Worktree) bool {
	return w.Root != other.Root && w.Root != "" && cmp.Or(w.CommonDir, w.GitDir) == cmp.Or(other.CommonDir, other.GitDir)
}

// HasSiblings reports whether the repository has other worktrees.
func (w Worktree) HasSiblings() bool {
	if w.GitDir == "" || w.CommonDir != "" {
		return w.CommonDir != ""
	}
	linked, _ := os.ReadDir(filepath.Join(w.GitDir, "worktrees")) // it is missing if there are none
	return len(linked) > 0
}

// isBare goes by the index, which only a repository with a checkout of its own has.
func isBare(commonDir string) bool { return Identify(filepath.Join(commonDir, "index")) == "" }

// Branch returns the branch that is checked out, the short commit if there is none, or "" outside git.
func (w Worktree) Branch() string {
	if w.GitDir == "" {
		return ""
	}
	head := firstLine(filepath.Join(w.GitDir, "HEAD"))
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
		return strings.TrimPrefix(branch, ".invalid") // which stands in for a branch that is in a reftable
	}
	return head[:min(len(head), 7)]
}

// Intact reports whether git's entry for the worktree is where it was found. It costs one stat, and none in a main checkout.
func (w Worktree) Intact() bool {
	return w.Root == "" || w.GitDir == filepath.Join(w.Root, ".git") || w.GitID != "" && Identify(w.GitDir) == w.GitID
}

// Repaired reports whether a worktree has a new path to its entry, as after its repository was moved and `git worktree repair`.
func (w Worktree) Repaired() bool {
	now := Find(w.Root)
	return now.Root == w.Root && now.CommonDir != "" && now.GitDir != w.GitDir
}

// Removed reports whether git has removed a linked worktree since it was found. That takes
// its entry out of a repository that is still in its place, which no move or rename does.
func (w Worktree) Removed() bool {
	return w.CommonDir != "" && replaced(w.GitDir, w.GitID) && replaced(filepath.Join(w.Root, ".git"), w.LinkID) && Identify(w.CommonDir) == w.CommonID
}

// replaced reports whether a file is known to be gone from a path. One that merely cannot be reached is not.
func replaced(path string, was Identity) bool {
	if now := Identify(path); now != "" {
		return now != was
	}
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
