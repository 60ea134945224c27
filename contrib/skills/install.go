package skills

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// Directories returns where the user's agents look for skills. Claude Code does not read the shared one.
func Directories() ([]string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	dirs := []string{filepath.Join(home, ".agents", "skills")}
	claude := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	// Its directory appears only with its first run, and an editor's copy is on no PATH.
	_, noDirectory := os.Stat(claude)
	_, noProgram := exec.LookPath("claude")
	if noDirectory == nil || noProgram == nil {
		dirs = append(dirs, filepath.Join(claude, "skills"))
	}
	return dirs, nil
}

// Install writes the skills into each directory, over any earlier version, and returns the paths of their files.
func Install(dirs ...string) ([]string, error) {
	var all []string
	for _, dir := range dirs {
		written, err := install(dir)
		if err != nil {
			return nil, err
		}
		all = append(all, written...)
	}
	return all, nil
}

func install(dir string) (written []string, err error) {
	err = fs.WalkDir(Files, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(path, 0o700)
		}
		text, err := Files.ReadFile(name)
		if err != nil {
			return err
		}
		written = append(written, path)
		return os.WriteFile(path, text, 0o600)
	})
	return written, err
}
