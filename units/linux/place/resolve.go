package place

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
)

// Resolver returns a function that tells the user's own files from all others. It takes a path as
// printed by a program that runs in dir, and returns it relative to root if it is a regular file
// under root that belongs to no installed dependency. A relative dir starts at root.
// A program in a container has mounts, from its own paths to the host's, and may run in any of them.
// The function remembers its answers, so it is for one look at the errors and for one goroutine.
func Resolver(root, dir string, mounts map[string]string) func(path string) (string, bool) {
	dir = config.Absolute(root, dir)
	// Node prints paths with their links followed, and Python as they were given.
	if followed, err := filepath.EvalSymlinks(root); err == nil {
		root = followed
	}
	known := map[string]string{}
	return func(path string) (string, bool) {
		name, asked := known[path]
		if !asked {
			name = ownFile(root, config.Absolute(dir, path))
			// A mount comes after the one that it is in, and hides that.
			for _, target := range slices.Sorted(maps.Keys(mounts)) {
				if rest, _ := filepath.Rel(target, config.Absolute(target, path)); filepath.IsLocal(rest) {
					name = cmp.Or(ownFile(root, filepath.Join(mounts[target], rest)), name)
				}
			}
			known[path] = name
		}
		return name, name != ""
	}
}

// ownFile returns an absolute path relative to root, or "" if it is not one of the user's files.
func ownFile(root, path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	name, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(name) {
		return ""
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if holdsDependencies(filepath.Join(root, dir)) {
			return ""
		}
	}
	return name
}

func holdsDependencies(dir string) bool {
	name := filepath.Base(dir)
	if strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor" || name == "site-packages" {
		return true
	}
	// A virtual environment may have any name.
	_, err := os.Stat(filepath.Join(dir, "pyvenv.cfg"))
	return err == nil
}
