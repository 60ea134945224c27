package filewatch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// List returns, by absolute path, the regular files that paths select and ignore does not.
// The patterns mean what they do in a watch. What cannot be read is left out.
func List(dir string, paths, ignore []string) (map[string]fs.FileInfo, error) {
	var ignored []pattern
	for _, text := range ignore {
		p, err := compile(dir, text)
		if err != nil {
			return nil, err
		}
		ignored = append(ignored, p)
	}
	files := map[string]fs.FileInfo{}
	for _, text := range paths {
		p, err := compile(dir, text)
		if err != nil {
			return nil, err
		}
		_ = filepath.WalkDir(p.base, func(path string, entry fs.DirEntry, err error) error { // it is given no error to return
			if err != nil {
				return nil
			}
			isIgnored := slices.ContainsFunc(ignored, func(p pattern) bool { return p.covers(path) })
			if entry.IsDir() && (isIgnored || !p.reaches(path)) {
				return fs.SkipDir
			}
			if !entry.IsDir() && !isIgnored && p.matches(path) {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					files[path] = info
				}
			}
			return nil
		})
	}
	return files, nil
}
