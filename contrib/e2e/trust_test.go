package e2e_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// stranger is a user that no host has.
const stranger = 1999999

func mustDo(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherUsersCanReachNothingWhateverTheUmask(t *testing.T) {
	env := harness.New(t)
	s := stackIn(t, env, `project: @NAME@
services:
  app:
    command: echo hello; sleep 600
    ports: [auto]
    ready_log_line: hello
    actions: {hello: {command: echo hello}}
  console: {command: sleep 600, tty: true}
`)
	// The state is in a directory that kranz has to make, parents and all.
	state := filepath.Join(env.Home, "fresh")
	s.Environ = append(s.Environ, "XDG_STATE_HOME="+filepath.Join(state, "state"))
	result := s.Exec("sh", "-ec", "umask 000; kranz up -d; kranz actions run app/hello; kranz restart app; kranz logs clear app")
	wantEqual(t, result.String(), result.Code, 0)
	defer s.OK("down")

	m := env.Manager()
	roots := []string{state, filepath.Join(m.RuntimeDir, "kranz")}
	if env.Embedded {
		roots = append(roots, filepath.Dir(m.RuntimeDir))
	}
	// Each of these is closed, so modes within them matter only to a file that is moved out.
	for _, root := range roots {
		info, err := os.Stat(root)
		mustDo(t, err)
		wantEqual(t, "the mode of "+root, info.Mode().Perm(), 0o700)
	}
	for _, root := range []string{state, filepath.Join(roots[1], "runtimes", s.Name)} {
		wantModesWithout(t, root, 0o077)
	}
	if env.Embedded {
		cgroup := strings.TrimSpace(env.Systemctl("show", "--property=ControlGroup", "--value").Stdout)
		wantModesWithout(t, filepath.Join(m.CgroupRoot, cgroup, "..", ".."), 0o022)
	}
	wantModesWithout(t, filepath.Join(env.Dir, "tmp"), 0o077)
}

func wantModesWithout(t *testing.T, root string, forbidden fs.FileMode) {
	t.Helper()
	mustDo(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		info, statErr := os.Lstat(path)
		if path == root {
			return err
		}
		// journald gives its files mode 0640 whatever the umask; their directory is closed.
		if filepath.Ext(path) == ".journal" {
			return nil
		}
		// Whatever has just gone is no longer at risk.
		if statErr == nil && entry.Type() != fs.ModeSymlink && info.Mode()&forbidden != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return nil
	}))
}

func TestStateThatOtherUsersCouldHavePlantedIsNotUsed(t *testing.T) {
	spoilers := map[string]func(dir string) error{
		"open to all":            func(dir string) error { return os.Chmod(dir, 0o777) },
		"open to all and sticky": func(dir string) error { return os.Chmod(dir, 0o777|fs.ModeSticky) },
		"in an open directory":   func(dir string) error { return os.Chmod(filepath.Dir(dir), 0o777) },
		"a link to an open one": func(dir string) error {
			return errors.Join(os.Rename(dir, dir+"-real"), os.Chmod(dir+"-real", 0o777), os.Symlink(dir+"-real", dir))
		},
	}
	if os.Geteuid() == 0 {
		spoilers["a stranger's"] = func(dir string) error { return os.Chown(dir, stranger, stranger) }
		spoilers["in a stranger's directory"] = func(dir string) error { return os.Chown(filepath.Dir(dir), stranger, stranger) }
		spoilers["open to a stranger's group"] = func(dir string) error { return errors.Join(os.Chown(dir, 0, stranger), os.Chmod(dir, 0o770)) }
		spoilers["a stranger's link"] = func(dir string) error {
			return errors.Join(os.Rename(dir, dir+"-real"), os.Symlink(dir+"-real", dir), os.Lchown(dir, stranger, stranger))
		}
	}
	s := newStack(t, "services:\n  app: {command: 'echo >>ran'}\n")
	s.OK("up", "-d")
	s.OK("down")
	for name, spoil := range spoilers {
		home := filepath.Join(s.env.Dir, name)
		mustDo(t, os.Mkdir(home, 0o700))
		wantEqual(t, "cp", s.Exec("sh", "-c", `mkdir -m 700 "$1/kranz" && cp -a "$0/kranz/checkouts" "$1/kranz"`, s.env.StateHome, home).Code, 0)
		outside := s.env.With("XDG_STATE_HOME=" + home)
		wantText(t, outside.OK("ps", "--all"), s.Name)

		mustDo(t, spoil(filepath.Join(home, "kranz")))
		wantText(t, outside.In(s.Dir).Fail(6, "up", "-d").Message, "cannot be trusted")
		outside.In(s.Dir).Fail(6, "enable")
		wantText(t, outside.In(s.Dir).Run("runs").Stderr, "cannot be trusted")
		// The state is what leads from a name to the files to run.
		outside.Fail(4, "-p", s.Name, "start", "app")
		wantEqual(t, "with state that is "+name+", what ran", s.Read("ran"), "\n")
	}
}

func TestStateMayBeBehindALinkOfOnesOwn(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: echo hello}\n")
	target := filepath.Join(s.env.Home, "on-another-disk")
	mustDo(t, errors.Join(os.Mkdir(target, 0o755), os.Symlink(target, filepath.Join(s.env.StateHome, "kranz"))))
	s.OK("up", "-d")
	s.awaitLine("hello")
}

func TestAManagerThatOtherUsersCouldHavePlantedIsNotUsed(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: 'echo >>ran'}\n")
	planted := filepath.Join(s.env.Dir, "planted")
	mustDo(t, errors.Join(os.Mkdir(planted, 0o700), os.Chmod(planted, 0o777)))
	refused := func(why string) {
		for _, args := range [][]string{{"up", "-d"}, {"status"}, {"down"}} {
			wantText(t, s.With("KRANZ_MANAGER_DIR="+planted).Fail(6, args...).Message, why)
		}
	}
	refused("other users can write")
	if os.Geteuid() == 0 {
		mustDo(t, errors.Join(os.Chmod(planted, 0o700), os.Chown(planted, stranger, stranger)))
		refused("belongs to another user")
	}
	wantEqual(t, "what ran", s.Read("ran"), "")
}
