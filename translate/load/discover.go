package load

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"kranz/translate/config"
)

// rootFileNames are the names of a directory's configuration, best first.
func rootFileNames() []string {
	return []string{"kranz.yaml", "kranz.yml", "process-compose.yaml", "process-compose.yml", "Procfile.dev", "Procfile"}
}

// Found is the project that a directory belongs to.
type Found struct {
	// Directory is the real path of the project's root.
	Directory string
	// Path is its configuration file, or "" if the directory was claimed.
	Path string
}

// Discover looks for a configuration file in dir and then in its parents, up
// to the root of the git checkout. At each level claimed, which may be nil,
// is asked first whether a live runtime is rooted there.
func Discover(dir string, claimed func(realDir string) bool) (Found, error) {
	start := RealPath(dir)
	for dir := start; ; dir = filepath.Dir(dir) {
		if claimed != nil && claimed(dir) {
			return Found{Directory: dir}, nil
		}
		if path, ok := RootFile(dir); ok {
			if dir != start && belongsToOtherUser(path, os.Geteuid()) {
				return Found{}, config.Invalid(config.Fault(config.Position{File: path},
					"If you trust it, name it with -f.", "this file is above the working directory and belongs to another user"))
			}
			return Found{Directory: dir, Path: path}, nil
		}
		if isCheckoutRoot(dir) || dir == filepath.Dir(dir) {
			break
		}
	}
	return Found{}, &config.Error{Code: config.NoProject, Faults: []config.Diagnostic{{
		Message: fmt.Sprintf("no configuration file in %s or above it; kranz looks for %s", start, strings.Join(rootFileNames(), ", ")),
		Hint:    "Run `kranz init` to write one, or name a file with -f.",
	}}}
}

// CheckoutRoot returns the real path of the git checkout that a directory is in, or else of the directory.
func CheckoutRoot(dir string) string {
	start := RealPath(dir)
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isCheckoutRoot(dir) {
			return dir
		}
	}
	return start
}

func isCheckoutRoot(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// RootFile returns the configuration file in just that directory.
func RootFile(dir string) (string, bool) {
	for _, name := range rootFileNames() {
		path := filepath.Join(dir, name)
		// A dangling link counts: passing over it would pick another project.
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			return path, true
		}
	}
	return "", false
}

// belongsToOtherUser reports whether a file, or the link to it, is owned by
// neither the user nor root.
func belongsToOtherUser(path string, user int) bool {
	for _, stat := range []func(string) (os.FileInfo, error){os.Lstat, os.Stat} {
		if info, err := stat(path); err == nil {
			if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != user {
				return true
			}
		}
	}
	return false
}

// RealPath makes a path absolute and resolves the links in the part of it that exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
