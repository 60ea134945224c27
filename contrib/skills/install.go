package skills

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Install writes the skills into dir, over any earlier version, and returns the paths of their files.
func Install(dir string) (written []string, err error) {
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
